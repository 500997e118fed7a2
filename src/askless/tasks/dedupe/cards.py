"""The JSON models of the pair card and of the dedupe task's queries.

Queries, as `Project.run_query` and the HTTP API name them:

- ``explain(left, right)`` returns a `PairExplanation`.
- ``columns()`` returns a `ColumnReport`.
- ``clusters(offset=0, limit=20)`` returns a `ClusterPage`.
- ``cluster(item)`` returns the `ClusterDetail` of the cluster that holds a record.
- ``changes(offset=0, limit=20, since=None)`` returns a `ChangePage`.

A submission with a selection treats each `SameEntity` answer as a template:

- ``SameEntity(0, 0)`` = True says that all selected records are the same. The template's indices
  are ignored, and n records give n - 1 answers. To merge two clusters, select both whole.
- ``SameEntity(left, 0)`` = False says that record ``left`` differs from each selected record, and
  nothing about the selected records among themselves. ``right`` is ignored. To split a cluster,
  send one template for each ticked record, and select the unticked records.

Either request grows linearly with the number of records.
"""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from askless.core.html import HtmlReport


class _FrozenModel(BaseModel, HtmlReport):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class TextSegment(_FrozenModel):
    """Consecutive characters of a cell. `is_different` if the other record's cell lacks them."""

    text: str
    is_different: bool


class FieldRow(_FrozenModel):
    """One column of both records. An empty cell has no segments, and marks no difference."""

    name: str
    left: Sequence[TextSegment]
    right: Sequence[TextSegment]


class PairCard(_FrozenModel):
    """Two records side by side, named by file and row. Compared columns come first."""

    left_name: str
    right_name: str
    fields: Sequence[FieldRow]


class FieldEvidence(_FrozenModel):
    """One compared column's contribution to a match.

    Attributes
    ----------
    field, left, right : str
        The column's name and both cells.
    similarity : float or None
        From 0 to 1, or None if a cell is empty.
    evidence : float
        The log odds that would be lost if both cells were empty.
    """

    field: str
    left: str
    right: str
    similarity: float | None
    evidence: float


class PairExplanation(_FrozenModel):
    """Why two records do or don't match.

    Attributes
    ----------
    left_name, right_name : str
    probability : float
        The probability of a match, from the two records alone.
    known_match : bool or None
        What the answers state or imply, or None if they leave the pair open.
    rule : str or None
        The always-match or never-match rule that applies, unless the answers override it.
    is_same_cluster : bool
    fields : list of FieldEvidence
    """

    left_name: str
    right_name: str
    probability: float
    known_match: bool | None
    rule: str | None
    is_same_cluster: bool
    fields: Sequence[FieldEvidence]


class ComparedColumn(_FrozenModel):
    """A compared column and its kind, such as "name" or "phone"."""

    name: str
    kind: str


class ColumnReport(_FrozenModel):
    """The compared columns, most informative first."""

    columns: Sequence[ComparedColumn]


class RecordView(_FrozenModel):
    """A record in a cluster. `confidence` is in its membership, from 0 to 1."""

    index: int
    name: str
    text: str
    confidence: float


class ClusterView(_FrozenModel):
    """A cluster with its records, least confident first.

    Attributes
    ----------
    id : int
        The lowest index of its records, which is a valid `item` of the "cluster" query.
    size : int
    confidence : float
        The lowest confidence of its records.
    records : list of RecordView
        All of them from the "cluster" query; only the first few from "clusters".
    """

    id: int
    size: int
    confidence: float
    records: Sequence[RecordView]


class ClusterDetail(ClusterView):
    """A cluster, and the `rival` that it came closest to merging with, if any came close."""

    rival: ClusterView | None


class ClusterPage(_FrozenModel):
    """Consecutive `rows` of all `total_count` clusters, least confident first."""

    rows: Sequence[ClusterDetail]
    total_count: int


class ClusterChange(ClusterView):
    """A cluster that retraining has changed.

    Attributes
    ----------
    added, removed : list of RecordView
        The first few differences from the earlier cluster that had most of its records.
    """

    added: Sequence[RecordView]
    removed: Sequence[RecordView]


class ChangePage(_FrozenModel):
    """Consecutive `rows` of the `total_count` clusters that `answer_count` answers have changed.

    They are the latest answers. The clusters that they are about don't count.
    """

    rows: Sequence[ClusterChange]
    total_count: int
    answer_count: int
