"""The server of a project's page."""

import getpass
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import override

import uvicorn

from askless.core.network import create_listener, format_url, is_loopback
from askless.labeling.service import LabelingService
from askless.web.app import create_app
from askless.web.people import BrowserRegistry
from askless.web.schemas import JoinRequest, JoinResponse
from askless.web.server_state import TOKEN_BYTES, ServerStateFile

DEFAULT_PORT = 8765
SHUTDOWN_TIMEOUT_SECONDS = 2


class _SingleUserRegistry(BrowserRegistry):
    """Treats all browsers as one: a frame's storage is partitioned, or lost with its port."""

    def __init__(self, state_file: ServerStateFile, default_name: str) -> None:
        state_file.update(browser_names={})
        super().__init__(state_file, default_name)

    @override
    def register_browser(self, request: JoinRequest) -> JoinResponse:
        return super().register_browser(request.model_copy(update={"browser_id": "notebook"}))


class PageServer(uvicorn.Server):
    """A server that listens from its construction. See `serve_page` for the parameters.

    With `is_embedded`, a notebook on this machine may frame the page, and the token is not reused.

    Attributes
    ----------
    url : str
        The address of the page, with the token.
    """

    def __init__(
        self,
        service: LabelingService,
        host: str,
        port: int | None,
        person: str | None,
        *,
        is_embedded: bool = False,
    ) -> None:
        is_shared = not is_loopback(host)
        # On a shared page there is no default name, so that each person gives their own.
        default_name = person or ("" if is_shared else _get_user_name())
        host_names = (host.lower(), socket.gethostname().lower()) if is_shared else ()
        state_file = ServerStateFile(
            service.browser.get_project_key(), f"{host} notebook" if is_embedded else host
        )
        # A notebook stores the address in its output, and notebooks are passed around.
        token = secrets.token_urlsafe(TOKEN_BYTES) if is_embedded else state_file.state.token
        registry_type = _SingleUserRegistry if is_embedded else BrowserRegistry
        browsers, last_port = registry_type(state_file, default_name), state_file.state.port
        app = create_app(service, browsers, token, host_names, is_embedded=is_embedded)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
        )
        super().__init__(config)
        self._service = service
        ports = [last_port or (0 if is_embedded else DEFAULT_PORT), 0] if port is None else [port]
        self._listener = create_listener(host, ports)
        bound_port = self._listener.getsockname()[1]
        state_file.update(port=bound_port)
        self.url = f"{format_url(host, bound_port)}/?token={token}"

    def serve_until_stopped(self, announce: Callable[[str], None]) -> None:
        """Train and serve until a signal arrives or `should_exit` is set."""
        with self._listener, self._service.run_in_background():
            announce(self.url)
            self.run([self._listener])


def serve_page(
    service: LabelingService,
    host: str,
    port: int | None,
    person: str | None,
    announce: Callable[[str], None],
) -> None:
    """Serve the page, and train in the background, until the process is interrupted.

    Parameters
    ----------
    service : LabelingService
    host : str
        The address to listen on. Any but a loopback address shares the page.
    port : int, optional
        By default the project's last port, or `DEFAULT_PORT`, or any free port if that is taken.
    person : str, optional
        The name of the first browser. On loopback the default is the user's login name.
    announce : callable
        Receives the address of the page once it accepts connections.

    Raises
    ------
    InputError
        If it is not possible to listen on `host` and `port`.
    """
    PageServer(service, host, port, person).serve_until_stopped(announce)


def _get_user_name() -> str:
    with suppress(OSError):  # A container's user may have no name.
        return getpass.getuser()
    return ""
