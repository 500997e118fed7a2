"""The JSON models of the classify task's cards, page settings and queries.

Queries, as `Project.run_query` and the HTTP API name them:

- ``rules()`` returns a `RuleReport`.
- ``check_rule(rule)`` returns a `RuleCheck`.
- ``why(item, label)`` returns a `LabelExplanation`.
- ``similar(item, max_count=200)`` returns `SimilarItems`.
- ``proposals(count=None)`` returns `ProposedLabels`.

The edit operations are ``add(label, parent, description)``, ``rename(label, name)``,
``move(label, parent)``, ``merge(label, into)``, ``describe(label, description, keywords)``,
``add_proposed(labels, is_exclusive)``, ``target(labels)``,
``add_rule(rule)``, ``withdraw_rule(rule)`` and ``reject_rule(rule)``.
"""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, ConfigDict

from askless.core.html import HtmlReport


class _FrozenModel(BaseModel, HtmlReport):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class LabelCard(_FrozenModel):
    """The content of a `WhichLabels`, `HasLabel` or `HasRelation` card.

    Attributes
    ----------
    items : list of dict
        The non-empty cells of each item of the question, by column name.
    known : list of str
        On a `WhichLabels` card, the deepest labels that are already known to apply.
    evidence : list of str
        On a `HasRelation` card, the other cells of the pair's rows among the candidate pairs.
    """

    items: Sequence[Mapping[str, str]]
    known: Sequence[str] = ()
    evidence: Sequence[str] = ()


class LabelProbability(_FrozenModel):
    """A label's key, and the probability that it applies."""

    label: str
    probability: float


class LabelHints(_FrozenModel):
    """What the model offers on a `WhichLabels` or `HasLabel` card.

    Attributes
    ----------
    likely : list of LabelProbability
        The labels to suggest, best first. A `HasLabel` card has only its own label.
    words : list of str
        The item's words that most favour the first of them.
    """

    likely: Sequence[LabelProbability]
    words: Sequence[str]


class PageSettings(_FrozenModel):
    """What the cards need besides the list of labels.

    Attributes
    ----------
    is_single_label : bool
        Whether no two leaves can apply together, so that choosing one completes an answer.
    question_mode : str
        The project's `questions` option: "labels", "yes-no" or "tasks".
    """

    is_single_label: bool
    question_mode: str


class DeclaredRule(_FrozenModel):
    """A rule, how many answers `contradicted` it, and whether that is enough to doubt it."""

    rule: str
    contradicted: int
    flagged: bool


class DeclaredGroup(_FrozenModel):
    """Labels of which at most one applies, or exactly one if `required`."""

    labels: Sequence[str]
    required: bool
    contradicted: int
    flagged: bool


class ProposedRule(_FrozenModel):
    """A rule that the answers support, with the fields of `RuleProposal`."""

    rule: str
    kind: str
    labels: tuple[str, str]
    support: int
    exceptions: int
    bound: float


class RuleReport(_FrozenModel):
    """The declared rules and groups, and the proposals that nobody has rejected."""

    rules: Sequence[DeclaredRule]
    groups: Sequence[DeclaredGroup]
    proposed: Sequence[ProposedRule]


class RuleCheck(_FrozenModel):
    """How many answered items break a rule that is not declared yet."""

    exception_count: int


class LabelExplanation(_FrozenModel):
    """The answers and deduction steps that settle a label. Empty if the label is open."""

    steps: Sequence[str]


class SimilarItems(_FrozenModel):
    """The indices of the items nearest to an item, most similar first."""

    indices: Sequence[int]
