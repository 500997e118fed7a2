"""Ordered, streaming maps over threads or over a cluster."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache, partial
from threading import Event
from typing import Protocol, cast

from threadpoolctl import ThreadpoolController

from askless.core.cancellation import bind_stop_event, raise_if_cancelled

CPU_COUNT = os.process_cpu_count() or 1


class Backend(Protocol):
    """An implementation of `map_parallel`."""

    def __call__[S, T, R](
        self, function: Callable[[S, T], R], shared: S, batches: Iterable[T]
    ) -> Iterator[R]: ...


BACKEND: ContextVar[Backend | None] = ContextVar("backend", default=None)


def map_threads[T, R](function: Callable[[T], R], batches: Iterable[T]) -> Iterator[R]:
    """Map a `function` that releases the GIL over `batches`, reading only a few ahead.

    Calls that are still running when the iteration ends are cancelled.
    """
    if isinstance(batches, list) and len(batches) == 1:  # Starting a thread takes a millisecond.
        raise_if_cancelled()
        yield function(batches[0])
        return
    stop_event = Event()
    cancellable = bind_stop_event(function, stop_event)
    with ThreadPoolExecutor(CPU_COUNT) as executor:
        try:
            for result in executor.map(cancellable, batches, buffersize=CPU_COUNT + 1):
                raise_if_cancelled()
                yield result
        finally:
            stop_event.set()


def map_parallel[S, T, R](
    function: Callable[[S, T], R], shared: S, batches: Iterable[T]
) -> Iterator[R]:
    """Yield `function(shared, batch)` for each batch, on the current cluster or else on threads."""
    if (backend := BACKEND.get()) is not None:
        return backend(function, shared, batches)
    return map_threads(partial(function, shared), batches)


def limit_blas_threads() -> AbstractContextManager[object]:
    """Make BLAS single-threaded in this process, for a block that is parallel by itself."""
    controller = _get_thread_controller("scipy.linalg" in sys.modules)
    return cast(AbstractContextManager[object], controller.limit(limits=1, user_api="blas"))


@cache
def _get_thread_controller(_has_scipy_blas: bool) -> ThreadpoolController:
    """A controller knows only the libraries that were loaded before it, and is slow to create."""
    return ThreadpoolController()


def split_range(length: int, batch_size: int) -> list[slice]:
    """Return consecutive slices that cover `range(length)`, or one empty slice if it is empty."""
    starts = range(0, max(length, 1), batch_size)
    return [slice(start, min(start + batch_size, length)) for start in starts]
