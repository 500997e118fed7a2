"""Host names and listening sockets, for the labelling page and the prediction server."""

import ipaddress
import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from askless.core.errors import InputError

NO_TELEMETRY: Any = {"auto_configure": False, "tracing": False, "metrics": False, "logs": False}
"""By default FastAPI reports requests to any OpenTelemetry provider in the process."""


def is_loopback(host: str) -> bool:
    """Return whether only this machine can connect to `host`, a name or an IP address."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def format_url(host: str, port: int) -> str:
    """Return the URL, without a path, of a server that listens on `host` and `port`."""
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def create_listener(host: str, ports: Sequence[int]) -> socket.socket:
    """Listen on the first of `ports` that is free, or raise `InputError`."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, ports[0]), family=family)
    except (OSError, OverflowError) as error:
        if ports[1:]:
            return create_listener(host, ports[1:])
        raise InputError(
            f"can't listen on {host}, port {ports[0]} ({error}): choose another --port or --host"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
