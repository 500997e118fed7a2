"""Speculative computation of values that are likely to be needed soon."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, cast

from askless.core.progress import call_without_progress


class Prefetcher:
    """Runs pure functions on one background thread, so that no result depends on timing."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1, "askless-prefetch")
        self._futures: dict[Hashable, Future[Any]] = {}

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        """A copy starts without pending values, and computes them again."""
        return type(self), ()

    def submit(self, key: Hashable, compute: Callable[[], object]) -> None:
        """Start `compute` in the background, unless `key` is pending."""
        if key not in self._futures:
            self._futures[key] = self._executor.submit(call_without_progress, compute)

    def pop_or_compute[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Wait for the pending value of `key`, or call `compute` if there is none."""
        future = self._futures.pop(key, None)
        return compute() if future is None else cast(T, future.result())
