"""A Dask backend for `map_parallel`."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from askless.core.errors import AsklessError
from askless.core.parallel import BACKEND

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_TIMEOUT_SECONDS = 10
WORKER_TIMEOUT_SECONDS = 60


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Run the large jobs in the block on a Dask cluster.

    The data is sent to the workers, which need the same version of askless.

    Parameters
    ----------
    scheduler : str or None
        The scheduler's address. With None, the jobs run on this machine.

    Raises
    ------
    AsklessError
        If Dask is not installed, no worker can be reached, or a batch keeps killing its worker.
    """
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise AsklessError("--scheduler needs Dask: install askless with its dask extra") from None
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=WORKER_TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        raise AsklessError(f"can't reach Dask workers at {scheduler}: {error}") from None
    try:
        with BACKEND.set(partial(_map_on_cluster, client)):
            yield
    except KilledWorker:
        message = "a batch repeatedly killed its Dask worker: give the workers more memory"
        raise AsklessError(message) from None
    finally:
        client.close()


def _map_on_cluster[S, T, R](
    client: Client, function: Callable[[S, T], R], shared: S, batches: Iterable[T]
) -> Iterator[R]:
    import dask.config

    # The scheduler keeps a task's arguments, whereas scattered data is lost with its last worker.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
        shared_future = client.submit(_Opaque.copy, _Opaque(shared), pure=False)
    buffer_size = 2 * sum(client.nthreads().values())
    pending: deque[Future[R]] = deque()
    for batch in batches:
        pending.append(client.submit(_call, function, shared_future, _Opaque(batch), pure=False))
        if len(pending) > buffer_size:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


class _Opaque[T]:
    """Prevents Dask from traversing `value` in search of futures."""

    def __init__(self, value: T) -> None:
        self.value = value

    def copy(self) -> _Opaque[T]:
        return _Opaque(self.value)


def _call[S, T, R](function: Callable[[S, T], R], shared: _Opaque[S], batch: _Opaque[T]) -> R:
    return function(shared.value, batch.value)
