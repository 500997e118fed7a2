import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
from chat_server import Response, build_completion, build_error, run_chat_server

from askless.annotators import chat
from askless.annotators.chat import ChatClient, EndpointError, Failure, parse_retry_delay
from askless.core.errors import InputError

MESSAGES = [{"role": "user", "content": "hello"}]
SCHEMA = {"type": "object"}


@pytest.fixture(autouse=True)
def shorten_backoff(monkeypatch):
    monkeypatch.setattr(chat, "FIRST_BACKOFF_SECONDS", 0.001)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


def request_once(*responses):
    """Return the reply and the requests, from a server that repeats its last response."""
    remaining = list(responses)
    with (
        run_chat_server(lambda _: remaining.pop(0) if remaining[1:] else remaining[0]) as server,
        ChatClient(server.url, "tiny") as client,
    ):
        return client.request_json(MESSAGES, SCHEMA), server.requests


def test_request_has_the_schema_and_the_key_from_the_environment(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    reply, [request] = request_once(build_completion({"a": 1}))
    assert (reply.value, reply.failure, reply.token_count) == ({"a": 1}, None, 10)
    assert request["path"] == "/v1/chat/completions"
    assert request["authorization"] == "Bearer test-key"
    assert request["response_format"]["json_schema"]["schema"] == SCHEMA


def test_json_in_a_code_block_is_parsed():
    assert request_once(build_completion('```json\n{"a": 1}\n```'))[0].value == {"a": 1}


@pytest.mark.parametrize(
    ("response", "failure"),
    [
        (build_completion(None, refusal="no"), Failure.REFUSED),
        (build_completion("", "content_filter"), Failure.REFUSED),
        (build_completion('{"a"', "length"), Failure.TRUNCATED),
        (build_completion("Sure!"), Failure.INVALID),
        (build_completion(None), Failure.INVALID),
        (build_completion("[" * 100_000), Failure.INVALID),
        (Response("<html>"), Failure.HTTP_ERROR),
        (Response({"choices": []}), Failure.HTTP_ERROR),
        (build_error(400, "the context is too long"), Failure.HTTP_ERROR),
    ],
)
def test_bad_reply_is_a_failure_and_is_not_retried(response, failure):
    reply, requests = request_once(response)
    assert reply.failure is failure
    assert len(requests) == 1


def test_server_errors_are_retried_up_to_the_limit():
    assert request_once(build_error(503), build_completion(1))[0].value == 1
    reply, requests = request_once(build_error(500))
    assert reply.failure is Failure.HTTP_ERROR
    assert len(requests) == chat.MAX_ATTEMPT_COUNT


def test_timeout_is_not_retried():
    is_finished = threading.Event()
    with (
        run_chat_server(lambda _: is_finished.wait() and build_completion(1)) as server,
        ChatClient(server.url, "tiny", timeout_seconds=0.5) as client,
    ):
        reply = client.request_json(MESSAGES, SCHEMA)
        is_finished.set()
    assert reply.failure is Failure.TIMEOUT
    assert len(server.requests) <= 1


def test_rate_limit_pauses_every_thread():
    times = []

    def respond(_):
        times.append(time.monotonic())
        return build_completion(1) if times[1:] else build_error(429, retry_after="0.6")

    with (
        run_chat_server(respond) as server,
        ChatClient(server.url, "tiny") as client,
        ThreadPoolExecutor() as executor,
    ):
        first = executor.submit(client.request_json, MESSAGES, SCHEMA)
        while not client._resume_time and not first.done():
            time.sleep(0.01)
        assert client.request_json(MESSAGES, SCHEMA).value == first.result().value == 1
    assert min(times[1:]) - times[0] >= 0.6


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (build_error(401, "bad key test-key"), r"bad key \[key\]. Check the API key in OPENAI_API"),
        (build_error(404), "usually ends in /v1"),
        (build_error(429), "HTTP 429"),
        (build_error(429, code="insufficient_quota"), "Try again later"),
        (build_error(429, retry_after="86400"), "Try again later"),
        (Response("", 307, {"Location": "/elsewhere"}), "redirects"),
    ],
)
def test_fault_of_every_request_is_an_error(response, message, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    with pytest.raises(EndpointError, match=message):
        request_once(response)


def test_stopped_server_is_an_error():
    with run_chat_server(None) as server:
        pass
    with ChatClient(server.url, "tiny") as client, pytest.raises(EndpointError, match="no conn"):
        client.request_json(MESSAGES, SCHEMA)


def test_loopback_endpoint_uses_no_proxy(monkeypatch):
    with run_chat_server(lambda _: build_error(400)) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert request_once(build_completion(1))[0].value == 1
    assert proxy.requests == []


@pytest.mark.parametrize(
    "endpoint", ["", "127.0.0.1:80", "ftp://127.0.0.1", "http://a:b@127.0.0.1", "http://[::1]:x"]
)
def test_malformed_endpoint_is_refused(endpoint):
    with pytest.raises(InputError, match="endpoint"):
        ChatClient(endpoint, "tiny")


def test_retry_delay_may_be_a_date():
    date = formatdate(time.time() + 100, usegmt=True)
    assert 90 < parse_retry_delay({"retry-after": date}) <= 100
    assert parse_retry_delay({"retry-after": "soon"}) is None
    assert parse_retry_delay({"retry-after": "nan"}) is None
