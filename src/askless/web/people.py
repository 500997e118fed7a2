"""The name that each browser answers under."""

import threading

from askless.web.schemas import JoinRequest, JoinResponse
from askless.web.server_state import ServerStateFile


class BrowserRegistry:
    """Gives the default name to the first browser, and no name to two browsers unless confirmed.

    Parameters
    ----------
    state_file : ServerStateFile
        Keeps the names across restarts.
    default_name : str
        If empty, every browser must ask for a name.
    """

    def __init__(self, state_file: ServerStateFile, default_name: str) -> None:
        self._state_file = state_file
        self._default_name = default_name
        self._lock = threading.Lock()

    def register_browser(self, request: JoinRequest) -> JoinResponse:
        """Return the browser's name, after assigning the requested or the default one if free."""
        with self._lock:
            stored_names = self._state_file.state.browser_names
            names = {key: name or self._default_name for key, name in stored_names.items()}
            current_name = names.pop(request.browser_id, "")
            name = request.name or current_name or self._default_name
            if name == current_name:
                return JoinResponse(person=name)
            is_taken = name.casefold() in {other.casefold() for other in names.values()}
            if is_taken and not (request.allow_shared and request.name):
                return JoinResponse(person=current_name, is_name_taken=request.name is not None)
            # One person has one spelling, or their answers would count as two people's.
            name = next((n for n in names.values() if n.casefold() == name.casefold()), name)
            stored_name = name if request.name else None
            self._state_file.update(browser_names=stored_names | {request.browser_id: stored_name})
            return JoinResponse(person=name)
