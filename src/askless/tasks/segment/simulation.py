"""Labelled strings for simulating the segment task."""

from askless.evaluation.simulation import Method, call_with_method
from askless.sequence.span_store import trim_spans
from askless.tasks.segment.learner import Segmenter
from askless.tasks.spans.simulation import SpanDataset, compute_span_f1


class SegmentDataset(SpanDataset):
    """A pool of strings and a test set, each with the true spans of its strings."""

    metric_name = "F1 of whole fields on held-out strings"

    def create_learner(self, method: Method, seed: int) -> Segmenter:
        """Return a learner without answers."""
        return call_with_method(Segmenter, [self.pool, self.list_labels()], method, seed)

    def score(self, learner: Segmenter) -> float:
        """Return the F1 score of the test set's spans, ignoring punctuation at their ends."""
        predicted = map(trim_spans, self.test, learner.predict(self.test), strict=True)
        return compute_span_f1(predicted, map(trim_spans, self.test, self.test_truth, strict=True))
