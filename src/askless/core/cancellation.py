"""Cooperative cancellation, so that a background thread can be joined during long work."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_STOP_EVENTS: ContextVar[tuple[Event, ...]] = ContextVar("stop_events", default=())


@contextmanager
def cancel_on(stop_event: Event) -> Iterator[None]:
    """Leave the block at the first `raise_if_cancelled` after `stop_event` is set."""
    with _STOP_EVENTS.set((*_STOP_EVENTS.get(), stop_event)):
        try:
            yield
        except CancelledError:
            if not stop_event.is_set():
                raise


def bind_stop_event[T, R](function: Callable[[T], R], stop_event: Event) -> Callable[[T], R]:
    """Return `function` for another thread, cancelled by `stop_event` or with the calling one."""
    stop_events = (*_STOP_EVENTS.get(), stop_event)

    def call_function(argument: T) -> R:
        with _STOP_EVENTS.set(stop_events):
            raise_if_cancelled()
            return function(argument)

    return call_function


def raise_if_cancelled() -> None:
    """Raise `CancelledError` if a stop event of this thread is set."""
    if any(stop_event.is_set() for stop_event in _STOP_EVENTS.get()):
        raise CancelledError
