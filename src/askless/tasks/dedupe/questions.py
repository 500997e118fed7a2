"""The question of the dedupe task."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar

from askless.core.questions import Question


class AuditStratum(StrEnum):
    """The set of pairs that an audit was drawn from. The values are stored in project files."""

    MATCHED = "matched"
    """The pairs within clusters, which are drawn uniformly."""
    ADJACENT = "adjacent"
    """The pairs between two clusters that a candidate pair connects."""
    DISTANT = "distant"
    """All other pairs, which blocking has ruled out."""


@dataclass(frozen=True)
class SameEntity(Question):
    """Do these two records refer to the same entity? The answer is a bool.

    Parameters
    ----------
    left, right : int
        The indices of the records, in either order.
    edit_id : int, optional
        Shared by the answers of one split or merge of clusters, which count as one observation.
    audit_stratum, audit_probability : str and float, optional
        Of an audit: its `AuditStratum`, and the probability that a draw from it gives this pair.

    Notes
    -----
    The optional fields are set by askless. They are stored with the answer, and are not compared.
    """

    kind = "SameEntity"
    json_fields: ClassVar = {
        "left": "left",
        "right": "right",
        "edit": "edit_id",
        "stratum": "audit_stratum",
        "probability": "audit_probability",
    }
    item_fields = ("left", "right")

    left: int
    right: int
    edit_id: int | None = field(default=None, compare=False, repr=False, kw_only=True)
    audit_stratum: str | None = field(default=None, compare=False, repr=False, kw_only=True)
    audit_probability: float | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def is_precision_audit(self) -> bool:
        """Whether, as an audit, this is a uniform draw from the matched pairs."""
        return self.audit_stratum in (None, AuditStratum.MATCHED)

    def has_valid_options(self) -> bool:
        """Return whether the optional fields have their documented types and ranges."""
        if not isinstance(self.edit_id, int | None):
            return False
        if (probability := self.audit_probability) is None:
            return self.audit_stratum is None
        is_probability = isinstance(probability, int | float) and 0 < probability <= 1
        return is_probability and self.audit_stratum in list(AuditStratum)
