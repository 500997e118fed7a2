"""Middleware that refuses requests from other users and other web pages."""

import hmac
import ipaddress
from collections.abc import Collection
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from askless.web.schemas import build_error_response

MAX_BODY_BYTES = 1 << 20
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'"
)
_RESPONSE_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class SecurityMiddleware:
    """Requires the token, a known Host, the page's own Origin and a body of bounded length.

    Parameters
    ----------
    app : ASGIApp
    token : str
        The secret that every request needs, except those for static files.
    shared_host_names : collection of str
        The host names of a shared server. If empty, Host must be a loopback address.
    frame_ancestors : str
        The Content-Security-Policy sources that may embed the page.
    """

    def __init__(
        self,
        app: ASGIApp,
        token: str,
        shared_host_names: Collection[str],
        frame_ancestors: str = "'none'",
    ) -> None:
        policy = f"{_CONTENT_SECURITY_POLICY}; frame-ancestors {frame_ancestors}"
        self._response_headers = {**_RESPONSE_HEADERS, "Content-Security-Policy": policy}
        self._app = app
        self._token = token
        self._shared_host_names = shared_host_names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._response_headers)
            await send(message)

        refusal = self._check_request(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _check_request(self, request: Request) -> Response | None:
        """Return the error response if `request` is refused."""
        headers = request.headers
        host = headers.get("host", "")
        if not self._is_allowed_host(host):
            message = "this server doesn't answer to that host name"
            return build_error_response(HTTPStatus.FORBIDDEN, message)
        if headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            message = "requests from other sites are refused"
            return build_error_response(HTTPStatus.FORBIDDEN, message)
        length = headers.get("content-length", "0")
        if "transfer-encoding" in headers or not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            message = f"a request needs a Content-Length of at most {MAX_BODY_BYTES:,} bytes"
            return build_error_response(HTTPStatus.CONTENT_TOO_LARGE, message)
        token = headers.get("x-askless-token") or request.query_params.get("token", "")
        is_public = request.scope["path"].startswith("/static/")
        if not is_public and not hmac.compare_digest(token.encode(), self._token.encode()):
            message = "open the whole address that askless label printed, with its token"
            return build_error_response(HTTPStatus.FORBIDDEN, message)
        return None

    def _is_allowed_host(self, host: str) -> bool:
        """Refuse unknown names, which DNS rebinding needs. An IP address can't be rebound."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name == "localhost" or name in self._shared_host_names:
                return True
            return ipaddress.ip_address(name).is_loopback or bool(self._shared_host_names)
        except ValueError:
            return False
