"""Running a prediction server."""

from collections.abc import Callable
from pathlib import Path

import uvicorn

from askless.core.network import create_listener, format_url
from askless.core.parallel import limit_blas_threads
from askless.serving.access import validate_token
from askless.serving.app import create_app
from askless.serving.limits import ServerLimits
from askless.serving.model import ModelProvider

SHUTDOWN_TIMEOUT_SECONDS = 25
"""Less than the 30 seconds after which Kubernetes kills a process."""


def serve_model(
    model_path: Path,
    host: str,
    port: int,
    token: str | None,
    limits: ServerLimits,
    announce: Callable[[str], None],
) -> None:
    """Serve until a signal arrives, and then finish the requests that were accepted.

    Parameters
    ----------
    model_path : Path
        A model file or a project.
    host : str
    port : int
        With 0, any free port.
    token : str or None
        Required unless `host` is a loopback address.
    limits : ServerLimits
    announce : callable
        Receives the URL once the model is ready and connections are accepted.

    Raises
    ------
    AsklessError
        If `token`, the model or the address is unusable.
    """
    validate_token(host, token)
    config = uvicorn.Config(
        create_app(ModelProvider(model_path), token, limits),
        log_config=None,
        access_log=False,
        lifespan="on",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
    )
    # The matrices are small, and idle BLAS threads would spin on the encoder's cores.
    with create_listener(host, [port]) as listener, limit_blas_threads():
        announce(format_url(host, listener.getsockname()[1]))
        uvicorn.Server(config).run([listener])
