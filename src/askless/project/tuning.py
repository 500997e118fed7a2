"""Fine-tuning of a project's encoder, whose result is stored in the project file."""

from typing import Literal

from askless.core.errors import InputError
from askless.core.interfaces import TunableLearner, TuningReport
from askless.project.learners import LearnerProvider
from askless.project.repository import ProjectRepository
from askless.storage.events import StoredTuning

type TuningStatus = Literal["none", "current", "outdated"]

OUTDATED_TUNING_ADVICE = (
    "The tuned encoder is not used, because answers that it learned from, the labels or the "
    "encoder have changed. Run askless train to tune it again."
)


def fine_tune_project(repository: ProjectRepository, learners: LearnerProvider) -> TuningReport:
    """Fine-tune on the standing answers apart from audits, and store the result if it is kept.

    Nothing is written before the end, so an interrupted run changes nothing.
    """
    with repository.read_state() as state:
        schema_version, task = state.schema_version, state.task
        answer_count = len(state.store.answers)
    with learners.use_task_and_learner(include_audits=False) as (learner_task, shared):
        learner = shared.with_answers(shared.answers)
    if learner_task is not task:  # The labels were edited meanwhile.
        return fine_tune_project(repository, learners)
    if not isinstance(learner, TunableLearner):
        raise InputError(f"a {task.name} project has no encoder to fine-tune")
    report = learner.fine_tune()
    if report.is_kept:
        learner.ask()  # Caches the tuned vectors, so that no open page waits for them.
        repository.write_tuning(StoredTuning(schema_version, answer_count, learner.tuning))
    return report


def get_tuning_status(repository: ProjectRepository) -> TuningStatus:
    """Return whether the project has a tuned encoder, and whether it is in use."""
    if (stored := repository.read_tuning()) is None:
        return "none"
    with repository.read_state() as state:
        return "outdated" if state.find_current_tuning(stored) is None else "current"
