"""askless rules"""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from askless.console.interface import ProjectHandle
from askless.console.options import AsJson, EditOptions
from askless.console.output import print_message
from askless.console.parsing import order_as_typed
from askless.core.errors import InputError

if TYPE_CHECKING:
    from askless.tasks.classify.cards import DeclaredGroup, DeclaredRule, RuleReport

_Rules = list[str] | None


def edit_rules(
    project: ProjectHandle,
    /,
    context: Context,
    *,
    add: Annotated[
        _Rules, Option(help="Add a rule, or accept a proposed one.", metavar="RULE")
    ] = None,
    reject: Annotated[_Rules, Option(help="Stop proposing a rule.", metavar="RULE")] = None,
    withdraw: Annotated[
        _Rules, Option(help="Remove a rule, and what was deduced from it.", metavar="RULE")
    ] = None,
    check: Annotated[
        _Rules, Option(help="Count a rule's exceptions, without adding it.", metavar="RULE")
    ] = None,
    why: Annotated[
        list[tuple[int, str]] | None,
        Option(help="Explain why a row (from 0) has or lacks a label.", metavar="ROW LABEL"),
    ] = None,
    as_json: AsJson = False,
    edit_options: EditOptions,
) -> None:
    """List, check, edit and explain the rules of a classify project.

    Options can be repeated. The edits apply in the order given, in one transaction.
    """
    from askless.core.label_schema import SchemaEdit
    from askless.tasks.classify.cards import RuleReport

    if as_json and edit_options.dry_run:
        raise InputError("--json prints the result of the edits: don't combine it with --dry-run")
    edits_by_option = {
        "add": [SchemaEdit("add_rule", [rule]) for rule in add or ()],
        "reject": [SchemaEdit("reject_rule", [rule]) for rule in reject or ()],
        "withdraw": [SchemaEdit("withdraw_rule", [rule]) for rule in withdraw or ()],
    }
    edits = list(order_as_typed(context, edits_by_option))
    if not project.apply_edits(edits, edit_options, to_stderr=as_json):
        return
    if why or check:
        _print_queries(project, why or (), check or (), as_json)
        return
    report = project.run_query("rules", RuleReport)
    if as_json:
        print_message(report.model_dump_json(indent=2, ensure_ascii=True))
        return
    for line in _format_declared_rules(report):
        print_message(line)
    project.print_conflict_count()
    for line in _format_proposals(report):
        print_message(line)


def _print_queries(
    project: ProjectHandle,
    item_labels: Sequence[tuple[int, str]],
    rules: Sequence[str],
    as_json: bool,
) -> None:
    """Print the results of `--why` and `--check`, each with a heading if there are several."""
    from askless.tasks.classify.cards import LabelExplanation, RuleCheck

    results = []
    report: dict[str, list[dict[str, object]]] = {"why": [], "check": []}
    for item, label in item_labels:
        steps = project.run_query("why", LabelExplanation, item=item, label=label).steps
        report["why"].append({"row": item, "label": label, "steps": list(steps)})
        explanation = "\n  ".join(steps) or "No answer settles that: it is only predicted."
        results.append((f"Row {item}, {label}", explanation))
    for rule in rules:
        count = project.run_query("check_rule", RuleCheck, rule=rule).exception_count
        report["check"].append({"rule": rule, "exceptions": count})
        results.append((rule, f"The rule is possible. Answered items that break it: {count:,}"))
    if as_json:
        print_message(json.dumps(report, indent=2))
        return
    for heading, result in results:
        print_message(f"{heading}: {result}" if len(results) > 1 else result)


def _format_declared_rules(report: RuleReport) -> Iterator[str]:
    for rule in report.rules:
        yield rule.rule + _format_warning(rule)
    for group in report.groups:
        quantifier = "exactly" if group.required else "at most"
        yield f"{quantifier} one of ({', '.join(group.labels)}){_format_warning(group)}"


def _format_warning(rule: DeclaredRule | DeclaredGroup) -> str:
    return f"  <- people contradicted this {rule.contradicted} times" if rule.flagged else ""


def _format_proposals(report: RuleReport) -> Iterator[str]:
    if not report.proposed:
        yield "No rule to propose yet."
        return
    yield "\nProposed from the answers (accept with --add):"
    for proposal in report.proposed:
        yield (
            f"{proposal.rule}  ({proposal.exceptions} exceptions in {proposal.support}; "
            f"fails on at most {proposal.bound:.0%})"
        )
