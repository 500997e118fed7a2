"""askless label"""

import getpass
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

from typer import Option

from askless.cli.sessions import create_session
from askless.console.options import ProjectPath
from askless.console.output import print_message
from askless.core.errors import InputError

if TYPE_CHECKING:
    from askless.labeling.service import LabelingService

MAX_PORT = 65_535
SWITCH_INTERVAL_SECONDS = 0.0003
"""A request releases the GIL many times, and by default waits 5 ms for it while a model trains."""


def label_items(
    project_path: ProjectPath,
    port: Annotated[
        int | None, Option(help="By default 8765, or any free port.", min=0, max=MAX_PORT)
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    host: Annotated[
        str, Option(help="The address to listen on; 0.0.0.0 shares the page with a team.")
    ] = "127.0.0.1",
    terminal: Annotated[
        bool, Option("--terminal", help="Answer in the terminal, without the page.")
    ] = False,
    person: Annotated[str | None, Option(help="Your name, stored with your answers.")] = None,
    overlap: Annotated[
        float, Option(help="The share of questions that a second person answers too.")
    ] = 0.0,
    audits_only: Annotated[
        bool, Option("--audits-only", help="With --terminal: answer only audits.")
    ] = False,
    no_train: Annotated[
        bool, Option("--no-train", help="Don't fine-tune the encoder in the background.")
    ] = False,
) -> None:
    """Answer questions on a local page, or in the terminal."""
    from askless.cli.terminal import TerminalSession
    from askless.labeling.scheduler import AUDIT_MODE
    from askless.labeling.service import LabelingService
    from askless.project.project import Project

    if audits_only and not terminal:
        raise InputError('--audits-only needs --terminal. On the page, press "Only audits"')
    session = create_session(person or "")
    with Project(project_path) as project, _shorten_switch_interval(), suppress(KeyboardInterrupt):
        service = LabelingService(project, overlap, tunes_encoder=not no_train)
        if terminal:
            session = session if person else create_session(getpass.getuser())
            session = session.model_copy(update={"mode": AUDIT_MODE if audits_only else ""})
            TerminalSession(project, service, session).run()
        else:
            _serve_page(service, host, port, person, opens_browser=not no_browser)


@contextmanager
def _shorten_switch_interval() -> Iterator[None]:
    previous_interval = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(previous_interval)


def _serve_page(
    service: LabelingService,
    host: str,
    port: int | None,
    person: str | None,
    *,
    opens_browser: bool,
) -> None:
    from askless.web.server import serve_page

    with ExitStack() as stack:

        def announce_address(address: str) -> None:
            print_message(f"Label at {address}\nEvery answer is saved at once. Stop with Ctrl-C.")
            if opens_browser:
                stack.enter_context(_launch_browser(address))

        serve_page(service, host, port, person, announce_address)


@contextmanager
def _launch_browser(address: str) -> Iterator[None]:
    """Open `address` from a child process: `webbrowser.open` can block until the browser exits."""
    from subprocess import DEVNULL, Popen

    command = [sys.executable, "-I", "-m", "webbrowser", address]
    with Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL) as launcher:
        try:
            yield
        finally:
            launcher.terminate()
