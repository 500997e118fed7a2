"""askless serve"""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from askless.cli.commands.label import MAX_PORT
from askless.console.output import print_message
from askless.serving.limits import BYTES_PER_MB, DEFAULT_LIMITS, ServerLimits

DEFAULT_PORT = 8000


def run_server(
    model_path: Annotated[Path, Argument(help="A saved model or a project.", metavar="MODEL")],
    port: Annotated[int, Option(help="With 0, any free port.", min=0, max=MAX_PORT)] = DEFAULT_PORT,
    host: Annotated[
        str, Option(help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(
            help="The secret that clients send. Other users can read arguments: "
            "prefer the variable ASKLESS_TOKEN.",
            envvar="ASKLESS_TOKEN",
            show_envvar=False,
        ),
    ] = None,
    max_body_mb: Annotated[
        int, Option(help="A larger request gets status 413.", min=1)
    ] = DEFAULT_LIMITS.max_body_bytes // BYTES_PER_MB,
    max_rows: Annotated[
        int, Option(help="A request with more rows gets status 413.", min=1)
    ] = DEFAULT_LIMITS.max_row_count,
    max_queue: Annotated[
        int, Option(help="While this many requests wait, another gets status 429.", min=1)
    ] = DEFAULT_LIMITS.max_queue_length,
) -> None:
    """Predict over HTTP, and reload the model when its file is replaced."""
    from askless.serving.server import serve_model

    def announce_url(url: str) -> None:
        print_message(f"Serving {url}/predict\nThe API is described at {url}/docs")

    limits = ServerLimits(max_body_mb * BYTES_PER_MB, max_rows, max_queue)
    with suppress(KeyboardInterrupt):
        serve_model(model_path, host, port, token, limits, announce_url)
