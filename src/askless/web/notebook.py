"""The labelling page in a notebook cell."""

import atexit
import threading
from html import escape
from typing import TYPE_CHECKING

from askless.labeling.service import LabelingService
from askless.web.server import PageServer

if TYPE_CHECKING:
    from askless.project.project import Project


class NotebookPage:
    """A labelling page that background threads serve on loopback. `Project.label` returns one.

    Attributes
    ----------
    url : str
        The address of the page. Its token expires when the page is closed, so a saved notebook
        holds no lasting secret.
    """

    def __init__(self, project: Project, person: str | None, port: int | None, height: int) -> None:
        self._server = PageServer(
            LabelingService(project), "127.0.0.1", port, person, is_embedded=True
        )
        self.url, self._height = self._server.url, height
        # A daemon thread doesn't keep the interpreter from reaching its exit handlers.
        self._thread = threading.Thread(target=self._serve_page, name="askless-page", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def close(self) -> None:
        """Stop the server and its training. Every answer is already in the project file."""
        self._server.should_exit = True
        self._thread.join()
        atexit.unregister(self.close)

    def _serve_page(self) -> None:
        self._server.serve_until_stopped(announce=lambda _: None)

    def __repr__(self) -> str:
        return f"Label at {self.url}" if self._thread.is_alive() else "<closed labelling page>"

    def _repr_html_(self) -> str | None:
        if not self._thread.is_alive():
            return None
        url, height = escape(self.url), escape(str(self._height))
        return (
            f'<iframe src="{url}" title="askless labelling page" width="100%" height="{height}" '
            'style="border: 1px solid #8884"></iframe>'
            f'<a href="{url}" target="_blank" rel="noopener noreferrer">Open in a new tab</a>'
        )
