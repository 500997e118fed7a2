"""The prediction server's application, called in process: no socket is opened."""

import asyncio
import json
import re
import threading
from contextlib import asynccontextmanager

import httpx
import polars as pl
import pytest
from examples import TASK_NAMES, load_example
from prometheus_client.parser import text_string_to_metric_families

import askless
from askless.annotators.oracle import OracleAnnotator, run_annotator
from askless.loading import load_pipeline
from askless.serving.access import validate_token
from askless.serving.app import create_app
from askless.serving.batching import MAX_BATCH_ROW_COUNT, WORKER_COUNT
from askless.serving.limits import ServerLimits
from askless.serving.model import ModelProvider

pytestmark = pytest.mark.anyio
TOKEN = "0123456789abcdef"
BODY = {"rows": [{"message": "the courier lost my parcel"}]}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def provider(model_path):
    return ModelProvider(model_path)


@asynccontextmanager
async def open_client(provider, token=None, **limits):
    transport = httpx.ASGITransport(create_app(provider, token, ServerLimits(**limits)))
    async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
        yield client


@pytest.fixture
async def client(provider):
    async with open_client(provider) as client:
        yield client


@pytest.fixture
def release_workers(provider, monkeypatch):
    """Blocks every prediction until the returned function is called."""
    event, predict_rows = threading.Event(), provider.model.predict_rows
    monkeypatch.setattr(
        provider.model, "predict_rows", lambda rows: event.wait(30) and predict_rows(rows)
    )
    yield event.set
    event.set()


async def read_metric(client, name, **labels):
    families = text_string_to_metric_families((await client.get("/metrics")).text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


async def start_requests(client, bodies):
    """Return the task of each request, once all are in the queue."""
    tasks = [asyncio.create_task(client.post("/predict", json=body)) for body in bodies]
    async with asyncio.timeout(30):
        while await read_metric(client, "askless_queue_length") < len(bodies):
            await asyncio.sleep(0.01)
    return tasks


def compute_expected(path, table):
    annotated = load_pipeline(path).annotate_table(table)
    return json.loads(annotated[annotated.columns[table.width :]].write_json())


@pytest.mark.parametrize("task_name", TASK_NAMES)
async def test_every_task_predicts_as_in_a_file(task_name, tmp_path):
    example = load_example(task_name)
    with example.create_project(tmp_path / "project") as project:
        learner = project.learner()
        run_annotator(learner, OracleAnnotator(example.get_true_answer), 4)
        for question, answer in learner.answers.items():
            project.teach(question, answer)
        project.save(tmp_path / "model", bundle=True)
    table = example.items.head(6)
    expected = compute_expected(tmp_path / "model", table)
    async with open_client(ModelProvider(tmp_path / "model")) as client:
        together = await client.post("/predict", json={"rows": table.to_dicts()})
        separate = await asyncio.gather(
            *(client.post("/predict", json={"rows": [row]}) for row in table.to_dicts())
        )
        unknown = await client.post("/predict", json={"rows": [{"unrelated": "a"}]})
        document = (await client.get("/openapi.json")).text
    actual = together.json()["predictions"]
    assert [list(row.values()) for row in actual] == [
        pytest.approx(list(row.values())) for row in expected
    ]
    assert [response.json()["predictions"][0] for response in separate] == actual
    assert unknown.status_code == 422
    assert unknown.json()["field"].startswith("rows[0]")
    assert all(json.dumps(name) in document for name in actual[0])


@pytest.mark.parametrize("key", ["message", "Message", "text"])
async def test_single_field_has_aliases(client, key):
    response = await client.post("/predict", json={"rows": [{key: "lost parcel", "id": [1]}]})
    expected = await client.post("/predict", json={"rows": [{"message": "lost parcel"}]})
    assert response.json()["predictions"] == expected.json()["predictions"]


async def test_no_rows_give_no_predictions(client):
    assert (await client.post("/predict", json={"rows": []})).json()["predictions"] == []


async def test_large_request_keeps_its_order(client, model_path):
    texts = [["my parcel", "", "a password"][i % 3] for i in range(2 * MAX_BATCH_ROW_COUNT + 1)]
    table = pl.DataFrame({"message": texts})
    response = await client.post("/predict", json={"rows": table.to_dicts()})
    assert response.json()["predictions"] == compute_expected(model_path, table)


@pytest.mark.parametrize(
    ("body", "field", "message"),
    [
        (b"", "body", "invalid JSON"),
        (b'{"rows": [{"message": "\\ud800"}]}', "body", "invalid JSON"),
        (b'{"rows": [{"message": "\xff"}]}', "body", "invalid JSON"),
        (b'{"rows": [{"message": NaN}]}', "body", "invalid JSON"),
        (b"[" * 5_000, "body", "invalid JSON"),
        (b"[]", "rows", "missing"),
        (b'{"rows": "a"}', "rows", "expected an array, not a string"),
        (b'{"rows": ["a"]}', "rows[0]", "expected an object with 'message', not a string"),
        (b'{"rows": [{"message": "a"}, {"mesage": "b"}]}', "rows[1].message", "missing"),
        (b'{"rows": [{"message": null}]}', "rows[0].message", "expected a string, not null"),
        (b'{"rows": [{"text": 7}]}', "rows[0].text", "expected a string, not a number"),
    ],
    ids=range(11),
)
async def test_invalid_body_names_the_field(client, body, field, message):
    response = await client.post("/predict", content=body)
    assert response.status_code == 422
    assert response.json()["field"] == field
    assert response.json()["error"].startswith(f"{field}: {message}")


async def test_table_model_takes_scalars_and_requires_its_columns(tmp_path):
    rows = [{"size": index % 20, "weight": index % 7} for index in range(60)]
    learner = askless.Classifier(rows, askless.Taxonomy(["small", "large"]), features="words")
    for index in range(20):
        learner.teach(askless.WhichLabels(index), {"small" if index < 10 else "large"})
    learner.save(tmp_path / "model")
    async with open_client(ModelProvider(tmp_path / "model")) as client:
        valid, absent, nested = [
            (await client.post("/predict", json={"rows": [row]})).json()
            for row in ({"size": 18.0, "weight": None}, {"size": 1}, {"size": 1, "weight": {}})
        ]
    assert valid["predictions"][0]["askless_labels"] == "large"
    assert absent["error"] == "rows[0].weight: missing"
    assert nested["field"] == "rows[0].weight"


async def test_size_limits_give_413(provider):
    async def stream_body():
        for _ in range(3):
            yield b" " * 100

    async with open_client(provider, max_body_bytes=200, max_row_count=2) as client:
        at_limits = json.dumps({"rows": [{"text": "a"}] * 2}).ljust(200)
        assert (await client.post("/predict", content=at_limits)).status_code == 200
        assert (await client.post("/predict", content=at_limits + " ")).status_code == 413
        assert (await client.post("/predict", content=stream_body())).status_code == 413
        assert (await client.post("/predict", json={"rows": [{}] * 3})).status_code == 413


async def test_stalled_body_leaves_the_queue(provider):
    async def stream_body():
        yield b"{"
        await asyncio.Event().wait()

    async with open_client(provider, body_timeout_seconds=0.05, max_queue_length=1) as client:
        assert (await client.post("/predict", content=stream_body())).status_code == 408
        assert await read_metric(client, "askless_queue_length") == 0


async def test_full_queue_gives_429_and_then_recovers(provider, release_workers):
    async with open_client(provider, max_queue_length=20) as client:
        tasks = await start_requests(client, [BODY] * 20)
        refused = await client.post("/predict", json=BODY)
        assert refused.status_code == 429
        assert refused.headers["Retry-After"] == "1"
        assert (await client.get("/health")).status_code == 200
        release_workers()
        assert {response.status_code for response in await asyncio.gather(*tasks)} == {200}
        assert await read_metric(client, "askless_batch_rows_count") == WORKER_COUNT + 1
        assert (await client.post("/predict", json=BODY)).status_code == 200
        assert await read_metric(client, "askless_requests_total", status="200") == 21
        assert await read_metric(client, "askless_requests_total", status="429") == 1
        assert await read_metric(client, "askless_confidence_count") == 21


@pytest.mark.parametrize(
    ("error", "status", "field"),
    [(askless.InputError("too long"), 422, "rows[1].message"), (KeyError("secret"), 500, None)],
)
async def test_failure_affects_only_its_own_request(
    provider, client, release_workers, monkeypatch, error, status, field
):
    predict_rows = provider.model.predict_rows

    def predict_or_fail(rows):
        if ("invalid",) in rows:
            raise error
        return predict_rows(rows)

    monkeypatch.setattr(provider.model, "predict_rows", predict_or_fail)
    invalid = {"rows": [{"text": "valid"}, {"text": "invalid"}]}
    tasks = await start_requests(client, [*[BODY] * 6, invalid, BODY])
    release_workers()
    responses = await asyncio.gather(*tasks)
    assert [response.status_code for response in responses] == [200] * 6 + [status, 200]
    assert responses[6].json()["field"] == field
    assert "secret" not in responses[6].text


async def test_waiting_requests_keep_their_model_across_a_reload(
    provider, client, release_workers, model_path, ticket_models
):
    old_version, tasks = provider.model.version, await start_requests(client, [BODY] * 6)
    model_path.write_bytes(ticket_models[1])
    provider.reload_if_changed()
    release_workers()
    new = (await client.post("/predict", json=BODY)).json()
    assert {response.json()["model"] for response in await asyncio.gather(*tasks)} == {old_version}
    assert new["model"] != old_version
    assert new["predictions"] == compute_expected(model_path, pl.DataFrame(BODY["rows"]))


@pytest.mark.parametrize("is_deleted", [False, True])
async def test_unusable_file_keeps_the_old_model(
    provider, client, model_path, ticket_models, is_deleted
):
    expected = (await client.post("/predict", json=BODY)).json()
    model_path.unlink()
    if not is_deleted:
        model_path.write_bytes(ticket_models[1][:-9])
    provider.reload_if_changed()
    provider.reload_if_changed()
    assert (await client.post("/predict", json=BODY)).json() == expected
    assert model_path.name in (await client.get("/health")).json()["reload_error"]
    assert await read_metric(client, "askless_model_reloads_total", outcome="failure") == 1
    model_path.write_bytes(ticket_models[1])
    provider.reload_if_changed()
    assert (await client.get("/health")).json()["reload_error"] is None


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "example.test"])
def test_other_hosts_than_loopback_need_a_token(host):
    with pytest.raises(askless.InputError, match="ASKLESS_TOKEN"):
        validate_token(host, None)
    with pytest.raises(askless.InputError, match="at least 16"):
        validate_token(host, TOKEN[1:])
    validate_token(host, TOKEN)


async def test_token_guards_everything_but_the_health_status(provider):
    async with open_client(provider, TOKEN) as client:
        for value in ("", "Bearer", f"Bearer {TOKEN}0", TOKEN, "Basic !", b"Basic \xe9"):
            response = await client.post("/predict", json=BODY, headers={"Authorization": value})
            assert response.status_code == 401
        for path in ("/metrics", "/docs", "/openapi.json"):
            assert (await client.get(path)).status_code == 401
            assert (await client.get(path, auth=("anyone", TOKEN))).status_code == 200
        assert (await client.get("/health")).json() == {"status": "ok"}
        headers = {"Authorization": f"Bearer {TOKEN}", "Host": "models.example.test"}
        assert (await client.post("/predict", json=BODY, headers=headers)).status_code == 200
        assert (await client.get("/health", headers=headers)).json()["task"] == "classify"


@pytest.mark.parametrize("headers", [{"Host": "example.test"}, {"Origin": "http://example.test"}])
async def test_other_sites_are_refused_without_a_token(client, headers):
    assert (await client.post("/predict", json=BODY, headers=headers)).status_code == 403


async def test_docs_page_links_only_to_the_server(client):
    page = await client.get("/docs")
    paths = re.findall(r'(?:src|href)="([^"]*)"', page.text)
    assert len(paths) == 3
    assert all(re.match(r"/\w", path) for path in paths)
    assert [(await client.get(path)).status_code for path in paths] == [200] * 3
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")
