"""askless labels"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from askless.console.options import EditOptions, ProjectPath
from askless.console.output import print_message
from askless.console.parsing import check_unique_keys, order_as_typed, split_names
from askless.core.errors import InputError

if TYPE_CHECKING:
    from askless.core.label_schema import LabelInfo

PATH_SEPARATOR = " > "

_Pairs = list[tuple[str, str]] | None


def edit_labels(
    context: Context,
    project_path: ProjectPath,
    *,
    add: Annotated[
        list[str] | None, Option(help="Add a label; A > B puts B under A.", metavar="LABEL")
    ] = None,
    rename: Annotated[_Pairs, Option(help="Rename a label.", metavar="LABEL NAME")] = None,
    move: Annotated[
        _Pairs, Option(help='Give a label another parent; "" for none.', metavar="LABEL PARENT")
    ] = None,
    merge: Annotated[
        _Pairs, Option(help="Merge a label into another.", metavar="LABEL INTO")
    ] = None,
    describe: Annotated[
        _Pairs, Option(help="Set a label's description.", metavar="LABEL TEXT")
    ] = None,
    keywords: Annotated[
        _Pairs, Option(help="Set a label's keywords.", metavar="LABEL A,B,C")
    ] = None,
    target: Annotated[
        list[str] | None,
        Option(help='Ask only for these labels; "" for all. Repeatable.', metavar="LABEL"),
    ] = None,
    edit_options: EditOptions,
) -> None:
    """List or edit the labels or fields. No answer is deleted.

    Options can be repeated. The edits apply in the order given, in one transaction.
    """
    from askless.cli.project_handle import OpenProject
    from askless.core.label_schema import SchemaEdit
    from askless.project.project import Project

    for flag, pairs in (("--move", move), ("--describe", describe), ("--keywords", keywords)):
        check_unique_keys(flag, [label for label, _ in pairs or ()])
    if target and any(target) and not all(target):
        raise InputError('--target "" selects all labels: give no other --target with it')
    edits_by_option = {
        "add": [SchemaEdit("add", _split_label_path(path)) for path in add or ()],
        "rename": [SchemaEdit("rename", pair) for pair in rename or ()],
        "move": [SchemaEdit("move", pair) for pair in move or ()],
        "merge": [SchemaEdit("merge", pair) for pair in merge or ()],
        "describe": [SchemaEdit("describe", pair) for pair in describe or ()],
        "keywords": [
            SchemaEdit("describe", [label, None, split_names(text)])
            for label, text in keywords or ()
        ],
    }
    edits = list(order_as_typed(context, edits_by_option))
    if target:
        edits.append(SchemaEdit("target", [[label for label in target if label]]))
    with Project(project_path) as project:
        if not project.schema.get_edit_functions():
            raise InputError(f"a {project.task.name} project has no labels")
        handle = OpenProject(project)
        if handle.apply_edits(edits, edit_options):
            print_message("\n".join(_format_label_tree(project.schema.list_labels())))
            handle.print_conflict_count()


def _split_label_path(path: str) -> list[str]:
    """Return the label's name, followed by the path of its parent if it has one."""
    parent, _, name = path.rpartition(PATH_SEPARATOR)
    return [name, parent] if parent else [name]


def _format_label_tree(labels: Sequence[LabelInfo]) -> Iterator[str]:
    """Yield a line for each label, sorted by path and indented by depth."""
    for label in sorted(labels, key=lambda label: label.path.split(PATH_SEPARATOR)):
        indentation = "  " * label.path.count(PATH_SEPARATOR)
        marker = " (target)" if label.is_target else ""
        description = f": {label.description}" if label.description else ""
        yield f"{indentation}{label.key}{marker}{description}"
