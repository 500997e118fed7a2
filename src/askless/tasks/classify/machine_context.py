"""One `Classifier`'s machine labels: the evidence at each refit, and questions about disputes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from askless.core.learner import round_down_to_refit
from askless.core.machine_labels import MachineLabels
from askless.tasks.classify.interfaces import AnswerCache, QueryContext
from askless.tasks.classify.joint_model import JointModel
from askless.tasks.classify.machine_evidence import MachineEvidence
from askless.tasks.classify.machine_sources import MachineSources
from askless.tasks.classify.questions import HasLabel, LabelAnswer, LabelQuestion, WhichLabels
from askless.tasks.classify.snapshot import ModelSnapshot
from askless.tasks.classify.store import LabelStore


@dataclass(frozen=True)
class MachineContext:
    """The parts of a learner that its machine labels are combined with."""

    model: JointModel
    store: LabelStore
    labels: MachineLabels[LabelQuestion, LabelAnswer]
    get_cached: AnswerCache

    def get_evidence(self) -> MachineEvidence | None:
        """Return the evidence under all answers, or None if no source is better than chance."""
        count = len(self.store.answers)
        return self.get_cached("evidence", lambda: self._fit_evidence(count, for_questions=False))

    def adjust_snapshot(self, snapshot: ModelSnapshot) -> ModelSnapshot:
        """Return `snapshot` with probabilities that include the machine labels."""
        if (evidence := self._get_query_evidence(snapshot.answer_count)) is None:
            return snapshot
        earlier = dict(list(self.store.answers.items())[: snapshot.answer_count])
        states = self.store.with_answers(earlier).get_state_matrix(snapshot.item_indices)
        probabilities = evidence.estimate_probabilities(
            snapshot.item_indices, snapshot.features, states
        )
        return replace(snapshot, probabilities=probabilities)

    def iter_disputes(
        self, context: QueryContext, avoid: list[LabelQuestion]
    ) -> Iterator[LabelQuestion]:
        """Yield open questions on which a source opposes the model, the most uncertain first."""
        evidence = self._get_query_evidence(self.model.get_snapshot(context).answer_count)
        if evidence is None:
            return
        store, (items, variances) = self.store, evidence.disputes
        avoided = {store.canonical_indices[i] for question in avoid for i in question.item_indices}
        for row in (-variances @ context.target_mask).argsort(kind="stable"):
            item = int(items[row])
            open_variances = variances[row] * store.get_unknown_mask(item) * context.target_mask
            if item not in avoided and open_variances.any():
                label = store.taxonomy.labels[open_variances.argmax()]
                yield WhichLabels(item) if context.asks_whole_items else HasLabel(item, label)

    def _get_query_evidence(self, answer_count: int) -> MachineEvidence | None:
        config = self.model.pool.hyperparameters.machine
        count = round_down_to_refit(
            answer_count, config.max_refit_interval, config.refits_per_doubling
        )
        return self.get_cached(
            "query evidence", lambda: self._fit_evidence(count, for_questions=True), count
        )

    def _fit_evidence(self, answer_count: int, for_questions: bool) -> MachineEvidence | None:
        sources = self.get_cached(
            "sources", lambda: MachineSources(self.model.pool, self.store, self.labels), 0
        )
        answers = self.store.get_states_after(answer_count)
        if not (selected := sources.select_sources(*answers, for_questions)):
            return None
        return MachineEvidence(self.model, sources.item_indices, selected, *answers)
