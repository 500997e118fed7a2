"""Labelled texts for simulating the entities task."""

from collections.abc import Sequence
from typing import cast

from askless.core.spans import Span
from askless.evaluation.simulation import Method, call_with_method
from askless.sequence.questions import SpanQuestion
from askless.tasks.entities.learner import EntityExtractor
from askless.tasks.entities.questions import WhichEntities
from askless.tasks.spans.simulation import SpanDataset, compute_span_f1


class EntityDataset(SpanDataset):
    """A pool of texts and a test set, each with the true mentions of its texts."""

    metric_name = "F1 of exact mentions in held-out texts"

    def create_learner(self, method: Method, seed: int) -> EntityExtractor:
        """Return a learner without answers. `method` may have `labels`, to describe them."""
        options = dict(method)
        labels = options.pop("labels", None) or self.list_labels()
        return call_with_method(EntityExtractor, [self.pool, labels], options, seed)

    def get_answer(self, question: SpanQuestion) -> Sequence[Span]:
        """Return the true mentions in the question's passage only."""
        return cast(WhichEntities, question).select_spans(self.truth[question.item])

    def score(self, learner: EntityExtractor) -> float:
        """Return the micro-averaged F1 score of the test set's mentions."""
        return compute_span_f1(learner.predict(self.test), self.test_truth)
