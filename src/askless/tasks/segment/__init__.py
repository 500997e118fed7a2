"""Segmentation of strings into fields."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from askless.sequence.questions import WhichFields as WhichFields
    from askless.tasks.segment.fields import Field as Field
    from askless.tasks.segment.learner import Segmenter as Segmenter
    from askless.tasks.segment.predictor import TrainedSegmenter as TrainedSegmenter

EXPORTS = {
    "Field": "askless.tasks.segment.fields",
    "Segmenter": "askless.tasks.segment.learner",
    "TrainedSegmenter": "askless.tasks.segment.predictor",
    "WhichFields": "askless.sequence.questions",
}
