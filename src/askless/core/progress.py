"""Progress bars on standard error. Each step is also a cancellation point."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

from askless.core.cancellation import raise_if_cancelled

DELAY_SECONDS = 2
TERMINAL_INTERVAL_SECONDS = 0.2
LOG_FILE_INTERVAL_SECONDS = 15

_IS_HIDDEN = ContextVar("is_hidden", default=False)

tqdm.monitor_interval = 0  # The monitor is a daemon thread that nothing would join.
tqdm.set_lock(threading.RLock())  # The default is a named semaphore, which a kill would leak.


@contextmanager
def show_progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar by a count. The bar appears after two seconds."""
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    bounded_format = "{desc}: {percentage:3.0f}% {bar:24} {n}/{total}, {remaining} left"
    with tqdm(
        desc=description,
        total=total,
        disable=_IS_HIDDEN.get(),
        delay=DELAY_SECONDS,
        leave=False,
        miniters=1,
        mininterval=TERMINAL_INTERVAL_SECONDS if is_terminal else LOG_FILE_INTERVAL_SECONDS,
        bar_format=bounded_format if total else "{desc}: {n} so far",
    ) as bar:

        def advance(count: int) -> None:
            raise_if_cancelled()
            bar.update(count)

        yield advance


def call_without_progress[T](function: Callable[[], T]) -> T:
    """Return `function()`, and show none of its bars."""
    with _IS_HIDDEN.set(True):
        return function()


def track_progress[T](description: str, steps: Iterable[T], total: int | None) -> Iterator[T]:
    """Yield `steps`, and advance a bar by one for each."""
    with show_progress(description, total) as advance:
        for step in steps:
            advance(1)
            yield step
