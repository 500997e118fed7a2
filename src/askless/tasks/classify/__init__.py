"""Classification of items into a taxonomy."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from askless.tasks.classify.learner import Classifier as Classifier
    from askless.tasks.classify.predictor import TrainedClassifier as TrainedClassifier
    from askless.tasks.classify.proposals import LabelProposal as LabelProposal
    from askless.tasks.classify.proposals import propose_labels as propose_labels
    from askless.tasks.classify.questions import HasLabel as HasLabel
    from askless.tasks.classify.questions import HasRelation as HasRelation
    from askless.tasks.classify.questions import WhichLabels as WhichLabels
    from askless.tasks.classify.relations import RelationClassifier as RelationClassifier

EXPORTS = {
    "Classifier": "askless.tasks.classify.learner",
    "HasLabel": "askless.tasks.classify.questions",
    "HasRelation": "askless.tasks.classify.questions",
    "LabelProposal": "askless.tasks.classify.proposals",
    "RelationClassifier": "askless.tasks.classify.relations",
    "TrainedClassifier": "askless.tasks.classify.predictor",
    "WhichLabels": "askless.tasks.classify.questions",
    "propose_labels": "askless.tasks.classify.proposals",
}
