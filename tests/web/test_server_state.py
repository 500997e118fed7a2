"""The token, the port and the names that outlive a server."""

import shutil
import socket
import stat
from urllib.parse import urlsplit

import pytest

from askless import Project
from askless.core.errors import InputError
from askless.labeling.service import LabelingService
from askless.web.people import BrowserRegistry
from askless.web.schemas import JoinRequest
from askless.web.server import serve_page
from askless.web.server_state import ServerStateFile


@pytest.fixture(autouse=True)
def isolate_state(tmp_path, monkeypatch):
    monkeypatch.setenv("ASKLESS_STATE", str(tmp_path / "state"))


def open_state_file(host="127.0.0.1"):
    return ServerStateFile("project", host)


def register_browser(browser_id, name=None, default_name="annotator-1", **fields):
    """Register with a new registry, as after a restart."""
    registry = BrowserRegistry(open_state_file(), default_name)
    return registry.register_browser(JoinRequest(browser_id=browser_id, name=name, **fields))


def test_state_file_is_private():
    (state_file := open_state_file()).update(port=1234)
    assert stat.S_IMODE(state_file.path.stat().st_mode) == 0o600


def test_each_host_has_its_own_token():
    (state_file := open_state_file()).update(port=1234)
    assert open_state_file().state.token == state_file.state.token
    assert open_state_file("0.0.0.0").state.token != state_file.state.token


def test_damaged_state_file_gives_a_new_token():
    (state_file := open_state_file()).update(port=1234)
    state_file.path.write_text('{"token": ""}')
    assert len(open_state_file().state.token) == len(state_file.state.token)


def test_unwritable_state_directory_is_a_warning(tmp_path, caplog):
    (tmp_path / "state").write_text("a file")
    open_state_file().update(port=1234)
    assert "new address after a restart" in caplog.text


def test_copy_of_a_project_has_another_token(project, start_server, tmp_path):
    token = urlsplit(start_server(project).url).query
    (tmp_path / "copy").mkdir()
    with Project(shutil.copy(project.path, tmp_path / "copy")) as copy:
        (server := start_server(copy)).stop()
    assert urlsplit(server.url).query != token


def test_occupied_port_is_an_input_error(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with pytest.raises(InputError, match="choose another --port"):
            serve_page(LabelingService(project), "127.0.0.1", port, None, print)


def test_only_the_first_browser_gets_the_default_name():
    assert [register_browser(key).person for key in "aba"] == ["annotator-1", "", "annotator-1"]


def test_first_browser_follows_a_new_default_name():
    register_browser("a")
    assert register_browser("a", default_name="annotator-2").person == "annotator-2"


def test_taken_name_needs_confirmation_in_any_case():
    register_browser("a")
    assert register_browser("b", "Annotator-1").is_name_taken
    assert register_browser("b", "Annotator-1", allow_shared=True).person == "annotator-1"
