"""What a server keeps across restarts, so that open pages keep working."""

import hashlib
import logging
import os
import secrets
from pathlib import Path

from platformdirs import user_state_path
from pydantic import BaseModel, Field, ValidationError

from askless.core.errors import ProjectError
from askless.io.atomic import write_atomically

TOKEN_BYTES = 24

logger = logging.getLogger(__name__)


class ServerState(BaseModel, frozen=True):
    """The secret token, the last port, and each browser's name (None for the default name)."""

    token: str = Field(
        default_factory=lambda: secrets.token_urlsafe(TOKEN_BYTES), min_length=TOKEN_BYTES
    )
    port: int | None = None
    browser_names: dict[str, str | None] = {}


class ServerStateFile:
    """A file with mode 600 in `ASKLESS_STATE`, or else in the user's state directory.

    The token is not stored in the project, because project files are passed around. If the file
    can't be read or written, the state lasts until the server stops.

    Parameters
    ----------
    project_key : str
        Identifies the project.
    host : str
        Each host has its own token, so a shared address never opens a loopback server.
    """

    def __init__(self, project_key: str, host: str) -> None:
        directory = Path(os.environ.get("ASKLESS_STATE") or user_state_path("askless"), "servers")
        digest = hashlib.sha256(ascii((project_key, host)).encode()).hexdigest()
        self.path = directory / f"{digest[:32]}.json"
        try:
            self.state = ServerState.model_validate_json(self.path.read_bytes())
        except OSError, ValidationError:
            self.state = ServerState()

    def update(self, **changes: object) -> None:
        """Replace fields of `state`, and write the file."""
        self.state = self.state.model_copy(update=changes)
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with write_atomically(self.path) as temporary_path:
                temporary_path.write_text(self.state.model_dump_json(), encoding="utf-8")
        except (OSError, ProjectError) as error:
            logger.warning("Open pages will need a new address after a restart: %s", error)
