"""Micro-batching: the requests that arrive while every worker is busy are predicted together."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice

from askless.core.errors import InputError
from askless.core.parallel import CPU_COUNT
from askless.serving.model import Prediction, ServedModel
from askless.serving.rows import Row

MAX_BATCH_ROW_COUNT = 128
WORKER_COUNT = min(CPU_COUNT, 4)
"""Further threads would mostly wait for the GIL. An encoder spreads a batch over all cores."""

type _Outcome = list[Prediction] | Exception


class RowError(InputError):
    """The model refuses the row at `row_index`."""

    def __init__(self, message: str, row_index: int) -> None:
        super().__init__(message)
        self.row_index = row_index


@dataclass(frozen=True)
class _Job:
    model: ServedModel
    rows: Sequence[Row]
    future: asyncio.Future[list[Prediction]]


class MicroBatcher:
    """Runs predictions on worker threads. An idle worker starts at once, with no batching delay.

    Use it from one event loop.

    Parameters
    ----------
    observe_batch : callable
        Receives the number of rows of each batch.
    """

    def __init__(self, observe_batch: Callable[[int], None]) -> None:
        self._observe_batch = observe_batch
        self._executor = ThreadPoolExecutor(WORKER_COUNT, "askless-predict")
        self._jobs: deque[_Job] = deque()
        self._idle_count = WORKER_COUNT

    async def predict_rows(self, model: ServedModel, rows: Sequence[Row]) -> list[Prediction]:
        """Return the predictions of `model` for at most `MAX_BATCH_ROW_COUNT` rows.

        Raises
        ------
        RowError
            If the model refuses one of `rows`. The other requests of the batch are unaffected.
        """
        job = _Job(model, rows, asyncio.get_running_loop().create_future())
        self._jobs.append(job)
        self._start_batches()
        return await job.future

    def close(self) -> None:
        """Wait for the running batches, and stop the threads."""
        self._jobs.clear()
        self._executor.shutdown()

    def _start_batches(self) -> None:
        while self._jobs and self._idle_count:
            batch = self._take_batch()
            self._idle_count -= 1
            task = asyncio.get_running_loop().run_in_executor(self._executor, _run_batch, batch)
            task.add_done_callback(partial(self._finish_batch, batch))

    def _take_batch(self) -> list[_Job]:
        """Remove the oldest job, and those after it that fit and have the same model."""
        jobs = self._jobs
        batch = [jobs.popleft()]
        row_count = len(batch[0].rows)
        while (
            jobs
            and jobs[0].model is batch[0].model
            and row_count + len(jobs[0].rows) <= MAX_BATCH_ROW_COUNT
        ):
            row_count += len(jobs[0].rows)
            batch.append(jobs.popleft())
        self._observe_batch(row_count)
        return batch

    def _finish_batch(self, batch: Sequence[_Job], task: asyncio.Future[list[_Outcome]]) -> None:
        self._idle_count += 1
        self._start_batches()
        for job, outcome in zip(batch, task.result(), strict=True):
            if job.future.done():  # The request was cancelled.
                continue
            if isinstance(outcome, Exception):
                job.future.set_exception(outcome)
            else:
                job.future.set_result(outcome)


def _run_batch(batch: Sequence[_Job]) -> list[_Outcome]:
    """Return each job's predictions or exception. After a failure, each job runs by itself."""
    model = batch[0].model
    outcome = _try_predict(model, [row for job in batch for row in job.rows])
    if not isinstance(outcome, Exception):
        predictions = iter(outcome)
        return [list(islice(predictions, len(job.rows))) for job in batch]
    if len(batch) > 1:
        return [_run_batch([job])[0] for job in batch]
    if isinstance(outcome, InputError):
        for index, row in enumerate(batch[0].rows):
            if isinstance(error := _try_predict(model, [row]), InputError):
                return [RowError(str(error), index)]
    return [outcome]


def _try_predict(model: ServedModel, rows: Sequence[Row]) -> _Outcome:
    try:
        return model.predict_rows(rows)
    except Exception as error:
        return error
    except BaseException as error:  # A panic in a Rust library is not an `Exception`.
        return RuntimeError(repr(error))
