"""Process-wide state while a command runs: signal handlers, log records and warnings."""

import logging
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from types import FrameType
from typing import TYPE_CHECKING, override

from askless.console.output import print_message
from askless.console.parsing import StrictCommand

if TYPE_CHECKING:
    from typer._click import Context

_TERMINATION_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_CLEANUP_SECONDS = 1.0


class InterruptibleCommand(StrictCommand):
    """A command in which SIGINT also interrupts a wait for input or for a thread."""

    @override
    def invoke(self, ctx: Context) -> object:
        # Importing Polars wraps the SIGINT handler with SA_RESTART, which resumes blocking calls.
        import_module("polars")
        if sys.platform != "win32":
            signal.siginterrupt(signal.SIGINT, True)
        return super().invoke(ctx)


@contextmanager
def handle_termination() -> Iterator[None]:
    """Raise `KeyboardInterrupt` on SIGINT, SIGTERM or SIGHUP, so that cleanup code runs.

    The process then exits with status 128 plus the signal number, unless the command handles the
    interrupt. A signal that was ignored at startup, as under ``nohup``, stays ignored.
    """
    signal_number: int | None = None
    cleanup_deadline = 0.0

    def raise_interrupt(number: int, _: FrameType | None) -> None:
        nonlocal signal_number, cleanup_deadline
        # Shells and supervisors often send two signals at once. The second must not abort cleanup.
        if time.monotonic() >= cleanup_deadline:
            signal_number, cleanup_deadline = number, time.monotonic() + _CLEANUP_SECONDS
            raise KeyboardInterrupt

    with ExitStack() as stack:
        for number in _TERMINATION_SIGNALS:
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                stack.callback(signal.signal, number, signal.signal(number, raise_interrupt))
        try:
            yield
        except BaseException as error:
            # Extension modules can convert the interrupt to another type, such as ImportError.
            is_success = isinstance(error, SystemExit) and not error.code
            if signal_number is None or is_success:
                raise
            sys.exit(128 + signal_number)


@contextmanager
def configure_diagnostics() -> Iterator[None]:
    """Print the ``askless`` logger's warnings as plain lines on stderr, and no Python warning.

    The warning filters are unchanged, so ``-W error`` still raises. I/O errors in finalizers
    are not printed: they repeat a failed write that the command has already reported.
    """
    logger, handler = logging.getLogger("askless"), _StderrHandler(logging.WARNING)
    previous_hook = sys.unraisablehook

    def report_unraisable(unraisable: sys.UnraisableHookArgs) -> None:
        # ValueError is what an operation on a closed file raises.
        if not issubclass(unraisable.exc_type, OSError | ValueError | KeyboardInterrupt):
            previous_hook(unraisable)

    sys.unraisablehook = report_unraisable
    logger.addHandler(handler)
    logging.captureWarnings(True)
    try:
        yield
    finally:
        sys.unraisablehook = previous_hook
        logging.captureWarnings(False)
        logger.removeHandler(handler)


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_message(record.getMessage(), to_stderr=True)
