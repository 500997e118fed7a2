"""The model that a project saves."""

from os import PathLike

from askless.core.errors import InputError
from askless.core.interfaces import Predictor
from askless.io.input_files import rebase_fingerprints
from askless.prediction.abstention import AbstainingPredictor
from askless.prediction.pipeline import PredictionPipeline
from askless.project.acceptance import describe_acceptance, use_audited_model
from askless.project.learners import LearnerProvider
from askless.project.repository import ProjectRepository
from askless.project.result_cache import ResultCache


def build_pipeline(
    repository: ProjectRepository,
    learners: LearnerProvider,
    model_path: str | PathLike[str],
    min_precision: float | None,
) -> PredictionPipeline:
    """Train the model of a file at `model_path`. With `min_precision`, it learns from no audit."""

    def train_predictor() -> Predictor:
        with learners.use_task_and_learner() as (task, learner):
            return task.create_predictor(learner)

    if min_precision is None:
        predictor = ResultCache(repository).load_or_train(train_predictor)
    else:
        with use_audited_model(repository, learners, min_precision, for_new_rows=True) as audited:
            task, acceptance = audited.task, audited.acceptance
            if acceptance.threshold is None:
                raise InputError(describe_acceptance(acceptance))
            predictor = AbstainingPredictor(
                task.create_predictor(audited.learner),
                acceptance.threshold,
                acceptance.min_precision,
            )
    with repository.read_state() as state:
        text_columns = state.task.items.text_columns
    fingerprints = repository.read_settings().input_fingerprints
    fingerprints = rebase_fingerprints(fingerprints, repository.path, model_path)
    return PredictionPipeline(predictor, text_columns, fingerprints)
