"""Reading lines from stdin, without letting type-ahead answer a question that was not seen."""

import sys
from time import monotonic

from askless.console.output import print_message
from askless.console.prompts import YES_NO_ANSWERS

MIN_RESPONSE_SECONDS = 0.3
"""An interactive line that ends sooner after its prompt is a repeated key press."""


def is_interactive() -> bool:
    """Return whether stdin is a terminal."""
    return sys.stdin is not None and sys.stdin.isatty()


def read_line(prompt: str) -> str | None:
    """Return the next line without surrounding whitespace, or None at the end of the input."""
    try:
        return input(prompt).strip()
    except EOFError:
        return None


def read_response(prompt: str) -> str | None:
    """Return the first line that was typed in response to `prompt`. Piped lines all count."""
    if not is_interactive():
        return read_line(prompt)
    _discard_pending_input()
    deadline = monotonic() + MIN_RESPONSE_SECONDS
    while (line := read_line(prompt)) is not None and monotonic() < deadline:
        print_message("Ignored: that was typed before the question could be read.")
    return line


def confirm_action(question: str) -> bool:
    """Ask a yes-or-no `question`. Any response other than yes declines."""
    response = read_response(f"{question} (y or n) > ") or ""
    return YES_NO_ANSWERS.get(response.lower(), False)


def _discard_pending_input() -> None:
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
