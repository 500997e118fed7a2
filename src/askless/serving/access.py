"""Who may use a prediction server."""

import hmac
from base64 import b64decode
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from askless.core.errors import InputError
from askless.core.network import is_loopback
from askless.serving.errors import RequestError

MIN_TOKEN_LENGTH = 16
PUBLIC_PATHS = ("/health",)
_RESPONSE_HEADERS = [
    # Swagger UI starts from an inline script, and has inline styles and images.
    (
        b"content-security-policy",
        b"default-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
]


def validate_token(host: str, token: str | None) -> None:
    """Raise `InputError` if `token` is weak, or is absent although `host` is not loopback."""
    if token is None and not is_loopback(host):
        raise InputError(
            f"other machines can connect to --host {host}, so it needs a token: "
            f"set ASKLESS_TOKEN to {MIN_TOKEN_LENGTH} or more random characters"
        )
    if token is not None and (
        len(token) < MIN_TOKEN_LENGTH or not all("!" <= character <= "~" for character in token)
    ):
        raise InputError(
            f"the token must have at least {MIN_TOKEN_LENGTH} ASCII characters, and no whitespace"
        )


def is_authorized(headers: Headers, token: str | None) -> bool:
    """Return whether `token` is None, the bearer token, or the password that a browser sends."""
    if token is None:
        return True
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    given = credentials.strip().encode() if scheme.lower() == "bearer" else b""
    if scheme.lower() == "basic":
        with suppress(ValueError):
            given = b64decode(credentials).partition(b":")[2]
    return hmac.compare_digest(given, token.encode())


class AccessMiddleware:
    """Requires `token`, or without one a loopback Host, and refuses other sites' pages."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_RESPONSE_HEADERS]
            await send(message)

        error = self._check_request(scope) if scope["type"] == "http" else None
        await (error.build_response() if error else self._app)(scope, receive, send_with_headers)

    def _check_request(self, scope: Scope) -> RequestError | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if self._token is None and not _is_loopback_header(host):  # DNS rebinding needs a name.
            message = "the Host header must be a loopback address, unless the server has a token"
            return RequestError(HTTPStatus.FORBIDDEN, message)
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return RequestError(HTTPStatus.FORBIDDEN, "requests from other sites are refused")
        if scope["path"] not in PUBLIC_PATHS and not is_authorized(headers, self._token):
            message = "expected the header 'Authorization: Bearer TOKEN', with the server's token"
            challenge = {"WWW-Authenticate": 'Basic realm="askless"'}
            return RequestError(HTTPStatus.UNAUTHORIZED, message, headers=challenge)
        return None


def _is_loopback_header(host: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    return False
