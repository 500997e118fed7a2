"""Extraction of entities from free text."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from askless.tasks.entities.labels import EntityLabel as EntityLabel
    from askless.tasks.entities.learner import EntityExtractor as EntityExtractor
    from askless.tasks.entities.predictor import TrainedEntityExtractor as TrainedEntityExtractor
    from askless.tasks.entities.questions import WhichEntities as WhichEntities

EXPORTS = {
    "EntityExtractor": "askless.tasks.entities.learner",
    "EntityLabel": "askless.tasks.entities.labels",
    "TrainedEntityExtractor": "askless.tasks.entities.predictor",
    "WhichEntities": "askless.tasks.entities.questions",
}
