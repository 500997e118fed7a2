"""The schedule on which a labelling session fine-tunes its encoder, in a child process."""

import logging
import subprocess
import sys
import tempfile
import threading

from askless.labeling import tuning_worker
from askless.project.repository import ProjectRepository
from askless.tuning import is_training_installed

FIRST_ANSWER_COUNT = 50
GROWTH_FACTOR = 1.5
"""A tuned encoder is replaced when the answers have grown by this factor."""
RETRY_EVENT_COUNT = 10
"""An outdated one is replaced once the log has grown by this many events since the last run."""
POLL_SECONDS = 1.0

logger = logging.getLogger(__name__)


class BackgroundTuner:
    """Runs `tuning_worker`, one process at a time, whenever enough has changed."""

    def __init__(self, repository: ProjectRepository) -> None:
        self._repository = repository
        self._attempted_answer_count = 0
        self._attempted_event_id = -RETRY_EVENT_COUNT
        self._may_retry = True
        self._checked: tuple[object, ...] = ()

    def run_until_stopped(self, stop_event: threading.Event) -> None:
        """Poll the project, and terminate any run when `stop_event` is set."""
        if not is_training_installed():
            return
        while not stop_event.wait(POLL_SECONDS):
            if self.start_attempt_if_due():
                previous = self._repository.read_tuning()
                self._run_worker(stop_event)
                self._may_retry = self._repository.read_tuning() is not previous

    def start_attempt_if_due(self) -> bool:
        """Return whether to fine-tune now, and if so record the attempt."""
        stored = self._repository.read_tuning()
        with self._repository.read_state() as state:
            previous, self._checked = self._checked, (state.last_event_id, state.task, id(stored))
            if self._checked == previous:
                return False
            answer_count = len(state.store.answers)
            if answer_count < FIRST_ANSWER_COUNT or not state.task.is_tunable():
                return False
            tuned_count = max(self._attempted_answer_count, stored.answer_count if stored else 0)
            is_due = answer_count >= GROWTH_FACTOR * tuned_count or (
                stored is not None
                and self._may_retry
                and state.last_event_id >= self._attempted_event_id + RETRY_EVENT_COUNT
                and state.find_current_tuning(stored) is None
            )
            if is_due:
                self._attempted_answer_count = answer_count
                self._attempted_event_id = state.last_event_id
            return is_due

    def _run_worker(self, stop_event: threading.Event) -> None:
        command = [sys.executable, "-P", "-m", tuning_worker.__name__, str(self._repository.path)]
        with (
            tempfile.TemporaryFile("w+", errors="replace") as output,
            # In its own process group, it doesn't receive the terminal's Ctrl-C.
            subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=output, stderr=output, process_group=0
            ) as process,
        ):
            while process.poll() is None and not stop_event.wait(POLL_SECONDS):
                pass
            if process.poll() is None:
                process.terminate()
            elif process.returncode:
                output.seek(0)
                reason = output.read().strip().rpartition("\n")[2]
                logger.warning("Fine-tuning failed: %s", reason or process.returncode)
