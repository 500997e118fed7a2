"""The process that fine-tunes a project while people label. Its argument is the project's path.

It stops when its standard input closes, so it never outlives its parent.
"""

import os
import signal
import sys
import threading

LOWEST_PRIORITY = 19


def main() -> None:
    """Fine-tune at the lowest priority. An expected failure exits with its message."""
    # Threads inherit these settings, so they precede every import that starts one.
    if hasattr(os, "nice"):
        os.nice(LOWEST_PRIORITY)
    threading.Thread(target=_terminate_with_parent, daemon=True).start()

    from askless.core.errors import AsklessError, InputError
    from askless.project.project import Project

    try:
        with Project(sys.argv[1]) as project:
            project.fine_tune()
    except InputError:  # The items have no text, or too few are answered.
        return
    except AsklessError as error:
        sys.exit(str(error))


def _terminate_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    main()
