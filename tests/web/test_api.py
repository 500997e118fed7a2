"""The HTTP API, without a browser."""

from unittest.mock import MagicMock

import pytest
from fastapi.testclient import TestClient
from web.api_types import OUTPUT_PATH, generate_declarations

from askless import Project, WhichLabels
from askless.labeling.browser import PAGE_SIZE
from askless.labeling.messages import MAX_QUERY_LENGTH
from askless.labeling.service import LabelingService
from askless.web.app import STATIC_DIRECTORY, create_app
from askless.web.people import BrowserRegistry
from askless.web.server_state import ServerStateFile

SESSION = {"session": {"person": "annotator-1"}}


def create_client(project, shared_host_names=()):
    browsers = BrowserRegistry(ServerStateFile(str(project.path), "127.0.0.1"), "annotator-1")
    app = create_app(LabelingService(project), browsers, "secret", shared_host_names)
    return TestClient(app, "http://127.0.0.1", headers={"X-Askless-Token": "secret"})


def build_submission(item=0, answer=(), kind="WhichLabels", **fields):
    entry = {"question": {"kind": kind, "item": item}, "answer": answer}
    return SESSION | {"submission": {"answers": [entry], **fields}}


@pytest.fixture
def client(project):
    return create_client(project)


@pytest.mark.parametrize(
    ("headers", "status_code"),
    [
        pytest.param({}, 200, id="no origin"),
        pytest.param({"Origin": "http://127.0.0.1"}, 200, id="own origin"),
        pytest.param({"X-Askless-Token": "guess"}, 403, id="wrong token"),
        pytest.param({"Host": "elsewhere.example"}, 403, id="unknown host name"),
        pytest.param({"Host": "192.0.2.1"}, 403, id="non-loopback address"),
        pytest.param({"Origin": "http://elsewhere.example"}, 403, id="other origin"),
        pytest.param({"Origin": "null"}, 403, id="opaque origin"),
        pytest.param({"Content-Length": "99999999"}, 413, id="large body"),
    ],
)
def test_middleware_checks_headers(client, headers, status_code):
    response = client.post("/api/counts", json={}, headers=headers)
    assert response.status_code == status_code
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("host", "status_code"), [("192.0.2.1", 200), ("own.example", 200), ("other.example", 403)]
)
def test_shared_server_accepts_addresses_and_its_own_name(project, host, status_code):
    response = create_client(project, ["own.example"]).post("/api/counts", headers={"Host": host})
    assert response.status_code == status_code


@pytest.mark.parametrize(
    ("path", "status_code"),
    [
        ("/", 403),
        ("/static/web/static/app.js", 200),
        ("/static/tasks/classify/static/task.js", 200),
        ("/static/tasks/classify/task.py", 404),
        ("/static/web/static/%2e%2e/server.py", 404),
    ],
)
def test_only_static_directories_are_public(client, path, status_code):
    assert client.get(path, headers={"X-Askless-Token": ""}).status_code == status_code


@pytest.mark.parametrize(
    ("route", "body"),
    [
        pytest.param("submit", SESSION | {"submission": {"answers": []}}, id="no answers"),
        pytest.param("submit", build_submission(kind="Unknown"), id="unknown kind"),
        pytest.param("submit", build_submission(item=10**30), id="index out of range"),
        pytest.param("submit", build_submission(answer=[["x"]]), id="nested label"),
        pytest.param("submit", build_submission(schema_version=99), id="outdated labels"),
        pytest.param("preview", {"edits": [{"operation": "__init__"}]}, id="unknown edit"),
        pytest.param(
            "preview", {"edits": [{"operation": "rename", "arguments": [None]}]}, id="null label"
        ),
        pytest.param("items", {"indices": [-1]}, id="negative index"),
        pytest.param("history", {"offset": -1}, id="negative offset"),
        pytest.param("query", {"name": "unknown", "arguments": {}}, id="unknown query"),
        pytest.param("withdraw", SESSION | {"annotation_id": 99}, id="unknown answer"),
        pytest.param("join", {"browser_id": "a", "name": " "}, id="blank name"),
        pytest.param("undo", SESSION, id="nothing to undo"),
    ],
)
def test_invalid_request_gets_a_message_and_stores_nothing(client, project, route, body):
    response = client.post(f"/api/{route}", json=body)
    assert response.status_code == 400
    assert response.json()["error"] != ""
    assert project.answers == {}


def test_repeated_request_id_is_applied_once(client, project):
    for item in (0, 1):
        client.post("/api/submit", json=build_submission(item, ["refund"]))
    for _ in range(2):
        client.post("/api/undo", json={"session": SESSION["session"] | {"request_id": "1"}})
    assert list(project.answers) == [WhichLabels(0)]


def test_rule_violation_is_a_conflict_without_opposing_answers(client):
    response = client.post("/api/submit", json=build_submission(answer=["refund", "signup"]))
    assert response.status_code == 409
    assert [entry["opposing"] for entry in response.json()["conflict"]["refused"]] == [[]]


@pytest.mark.parametrize(("query", "has_hits"), [("PARCEL courier", True), (".* ' OR 1=1", False)])
def test_search_takes_text_literally(client, query, has_hits):
    result = client.post("/api/search", json={"search": {"query": query}}).json()
    assert (result["total_count"] > 0) == has_hits


def test_pair_opens_before_first_training(tmp_path):
    names = ["Acme Ltd", "Acme Limited", "Birch plc"]
    question = {"kind": "SameEntity", "left": 0, "right": 1}
    with Project.create(tmp_path / "p", "dedupe", names) as project:
        response = create_client(project).post("/api/question", json={"question": question})
    assert response.json()["question"] == question
    assert "Limited" in response.text


def test_requests_reach_no_opentelemetry_provider(client, monkeypatch):
    provider = MagicMock()
    monkeypatch.setattr("opentelemetry.trace.get_tracer_provider", lambda: provider)
    monkeypatch.setattr("opentelemetry.metrics.get_meter_provider", lambda: provider)
    monkeypatch.setattr("fastapi.telemetry._asgi.get_logger_provider", lambda: provider)
    assert client.post("/api/next", json=SESSION).status_code == 200
    assert client.post("/api/submit", json={}).status_code == 400
    assert provider.mock_calls == []


def test_type_declarations_are_up_to_date():
    assert OUTPUT_PATH.read_text(encoding="utf-8") == generate_declarations()


def test_page_has_the_limits_of_the_server():
    assert f"PAGE_SIZE = {PAGE_SIZE};" in (STATIC_DIRECTORY / "paged_list.js").read_text("utf-8")
    search_source = (STATIC_DIRECTORY / "views/search.js").read_text("utf-8")
    assert f"MAX_QUERY_LENGTH = {MAX_QUERY_LENGTH};" in search_source
