"""The read-only reports of a classify project. `cards` lists them with their results."""

from collections.abc import Callable, Mapping

import numpy as np
from pydantic import BaseModel, PositiveInt

from askless.tasks.classify.cards import LabelExplanation, RuleCheck, RuleReport, SimilarItems
from askless.tasks.classify.learner import Classifier
from askless.tasks.classify.new_labels import LabelProposer, ProposedLabels
from askless.tasks.classify.questions import HasLabel, WhichLabels, describe_answer
from askless.tasks.classify.rule_report import build_rule_report, count_rule_exceptions
from askless.tasks.classify.schema import TaxonomyVersion
from askless.tasks.classify.store import LabelStore
from askless.tasks.interface import ProjectAccess

DEFAULT_SIMILAR_COUNT = 200


class LabelQueries:
    """The queries on a project whose labels are `schema`."""

    def __init__(
        self,
        access: ProjectAccess[LabelStore, Classifier],
        schema: TaxonomyVersion,
        create_proposer: Callable[[], LabelProposer],
    ) -> None:
        self._access = access
        self._schema = schema
        self._create_proposer = create_proposer

    def get_functions(self) -> Mapping[str, Callable[..., BaseModel]]:
        """Return each query by its name."""
        return {
            "rules": self.report_rules,
            "check_rule": self.check_rule,
            "why": self.explain_label,
            "similar": self.find_similar_items,
            "proposals": self.propose_labels,
        }

    def report_rules(self) -> RuleReport:
        """Return the declared rules, how often answers contradicted each, and proposed rules."""
        violations = [
            (question, answer)
            for question, answer in self._access.list_rule_violations()
            if isinstance(question, WhichLabels) and isinstance(answer, frozenset)
        ]
        with self._access.use_store() as store:
            taxonomy, states = store.taxonomy, store.get_answered_states()
        return build_rule_report(taxonomy, states, violations, self._schema.rejected_rules)

    def check_rule(self, rule: str) -> RuleCheck:
        """Count the answered items that break `rule`, or raise if it can't be added."""
        with self._access.use_store() as store:
            taxonomy, states = store.taxonomy, store.get_answered_states()
        taxonomy.with_changes(rules=[*taxonomy.rules, rule])
        return RuleCheck(exception_count=count_rule_exceptions(taxonomy, rule, states))

    def explain_label(self, item: int, label: str) -> LabelExplanation:
        """Return the answers and deduction steps that settle `label` for `item`."""
        with self._access.use_store() as store:
            label = store.taxonomy.resolve_label(label)
            label_index = store.taxonomy.get_label_index(label)
            states = store.get_label_states(store.validate_index(item))
            if not states[label_index]:
                return LabelExplanation(steps=[])
            opposite = np.zeros_like(states)
            opposite[label_index] = -states[label_index]
            source = store.find_answered_copy(item)
            steps = store.explain_contradiction(source, opposite)
        conclusion = describe_answer(HasLabel(item, label), bool(states[label_index] > 0))
        copy_steps = [] if source == item else [f"it is a copy of item {source}"]
        return LabelExplanation(steps=[f"item {item}: {conclusion}", *copy_steps, *steps])

    def find_similar_items(
        self, item: int, max_count: PositiveInt = DEFAULT_SIMILAR_COUNT
    ) -> SimilarItems:
        """Return the items nearest to `item` in the feature space."""
        with self._access.use_learner(include_audits=False) as learner:
            indices = learner.pool.find_similar(learner.store.validate_index(item), max_count)
        return SimilarItems(indices=indices.tolist())

    def propose_labels(self, count: PositiveInt | None = None) -> ProposedLabels:
        """Return the topics that no label covers, of `count` topics in all."""
        with self._access.use_store() as shared:
            store = shared.with_answers(shared.answers)
        if not len(store.taxonomy):
            return self._create_proposer().propose_first_labels(store, count)
        with self._access.use_learner(include_audits=False) as learner:
            return self._create_proposer().propose_new_labels(learner, store, count)
