"""The wrapper of one field: a list of clauses, each a committee of rules."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from askless.storage.stored_types import stored_type
from askless.tasks.pages.document import Page
from askless.tasks.pages.features import FEATURE_COUNT
from askless.tasks.pages.rule_kernels import collect_votes
from askless.tasks.pages.slicer import Slicer

COMMITTEE_SIZE = 60
"""A set of members is a bit mask in an int64."""
ALL_MEMBERS = (1 << COMMITTEE_SIZE) - 1
RULE_WIDTH = 8

type TextSpan = tuple[int, int]


class Extraction(NamedTuple):
    """A field's values on a page, as sorted spans of its text, and the members that disagree."""

    spans: list[TextSpan]
    dissenters: int

    @property
    def agreement(self) -> float:
        """The share of the committee that gives exactly these values."""
        return 1 - self.dissenters.bit_count() / COMMITTEE_SIZE


def _is_majority(members: int) -> bool:
    return 2 * members.bit_count() > COMMITTEE_SIZE


@stored_type(
    "pages.clause",
    {"rules": "rules", "slicers": "slicers", "is_fallback": "is_fallback", "anchors": "anchors"},
)
@dataclass(frozen=True, eq=False)
class Clause:
    """A sample from the posterior over rules, which finds values by majority vote.

    Attributes
    ----------
    rules : ndarray of shape (rule_count, RULE_WIDTH)
        See `collect_votes`.
    slicers : list of Slicer
    is_fallback : bool
        Whether the clause applies only where the earlier ones find nothing.
    anchors : list of str
        The description of its most probable rules.
    """

    rules: np.ndarray
    slicers: list[Slicer]
    is_fallback: bool
    anchors: list[str]

    def __post_init__(self) -> None:
        # The kernel checks no bounds, and the rules may come from a file.
        rules = self.rules
        if rules.dtype != np.int64 or rules.shape[1:] != (RULE_WIDTH,):
            raise ValueError(f"rules must be an int64 matrix with {RULE_WIDTH} columns")
        indices = rules[:, [0, 1, 2, 6]]
        if ((indices < 0) | (indices >= [*[FEATURE_COUNT] * 3, len(self.slicers)])).any():
            raise ValueError("a rule refers to a feature or slicer that doesn't exist")

    def extract_values(self, page: Page, keeps_repeats: bool) -> Extraction:
        """Return the values that most members find, anywhere on `page`.

        With `keeps_repeats`, a value is returned for each position that most members select.
        """
        votes: dict[str, dict[TextSpan, int]] = {}
        ends = [0] * len(self.slicers)
        for node, slicer_index, members in collect_votes(
            page.features, self.rules, len(self.slicers)
        ):
            for start, end in self.slicers[slicer_index].slice_node(page, node):
                if end > ends[slicer_index]:  # Otherwise it is the tail of a longer value.
                    ends[slicer_index] = end if _is_majority(members) else ends[slicer_index]
                    positions = votes.setdefault(page.text[start:end], {})
                    positions[start, end] = positions.get((start, end), 0) | members
        supporters, voters = dict.fromkeys(votes, 0), 0
        for value, positions in votes.items():
            for members in positions.values():
                supporters[value] |= members
            voters |= supporters[value]
        accepted = {value for value, members in supporters.items() if _is_majority(members)}
        if not accepted and _is_majority(voters):
            accepted = {max(supporters, key=lambda value: supporters[value].bit_count())}
        spans, dissenters = [], 0
        for value, positions in votes.items():
            if value not in accepted:
                dissenters |= supporters[value]
                continue
            dissenters |= ALL_MEMBERS & ~supporters[value]
            repeats = [
                span for span in positions if keeps_repeats and _is_majority(positions[span])
            ]
            spans += repeats or [max(positions, key=lambda span: positions[span].bit_count())]
        return Extraction(sorted(spans), dissenters)


@stored_type(
    "pages.wrapper",
    {"clauses": "clauses", "is_record_field": "is_record_field", "is_optional": "is_optional"},
)
@dataclass(frozen=True, eq=False)
class FieldWrapper:
    """The clauses of one field, in the order in which they apply.

    Attributes
    ----------
    clauses : list of Clause
    is_record_field : bool
        Whether the field repeats in the records of a list page, where equal values are all kept.
    is_optional : bool
        Whether an answered page lacks the field.
    """

    clauses: list[Clause]
    is_record_field: bool = False
    is_optional: bool = False

    def extract_values(self, page: Page) -> Extraction:
        """Apply the clauses to `page`, which has its template features."""
        spans: list[TextSpan] = []
        dissenters = 0
        for clause in self.clauses:
            if spans and clause.is_fallback:
                continue
            extraction = clause.extract_values(page, self.is_record_field)
            dissenters |= extraction.dissenters
            if not spans:
                spans = extraction.spans
                continue
            values = set() if self.is_record_field else {page.text[a:b] for a, b in spans}
            spans += [
                (start, end)
                for start, end in extraction.spans
                if page.text[start:end] not in values
                and not any(a < end and start < b for a, b in spans)
            ]
        return Extraction(sorted(spans), dissenters)

    def list_anchors(self) -> list[str]:
        """Return the anchors of all clauses, each marked with its relation to the previous one."""
        lines: list[str] = []
        for clause in self.clauses:
            marker = "otherwise: " if clause.is_fallback else "also: "
            lines.append((marker if lines else "") + clause.anchors[0])
            lines += [f"or: {anchor}" for anchor in clause.anchors[1:]]
        return lines
