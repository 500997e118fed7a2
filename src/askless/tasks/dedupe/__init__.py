"""Deduplication of a list of records, and linkage of several lists."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from askless.tasks.dedupe.learner import Deduplicator as Deduplicator
    from askless.tasks.dedupe.predictor import TrainedDeduplicator as TrainedDeduplicator
    from askless.tasks.dedupe.questions import SameEntity as SameEntity

EXPORTS = {
    "Deduplicator": "askless.tasks.dedupe.learner",
    "SameEntity": "askless.tasks.dedupe.questions",
    "TrainedDeduplicator": "askless.tasks.dedupe.predictor",
}
