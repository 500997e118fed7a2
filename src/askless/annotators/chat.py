"""A client for JSON replies from any server with OpenAI's chat completions API."""

import ipaddress
import json
import math
import os
import random
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import StrEnum
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from askless.core.cancellation import raise_if_cancelled
from askless.core.errors import AsklessError, InputError
from askless.core.questions import JsonObject

if TYPE_CHECKING:
    from openai import APIStatusError

DEFAULT_KEY_VARIABLE = "OPENAI_API_KEY"
DEFAULT_TIMEOUT_SECONDS = 60.0
DEFAULT_MAX_TOKENS = 1_024
MAX_ATTEMPT_COUNT = 6
FIRST_BACKOFF_SECONDS = 0.5
MAX_RETRY_DELAY_SECONDS = 300
POLL_INTERVAL_SECONDS = 0.1
BYTES_PER_TOKEN = 4
MAX_DETAIL_CHARACTERS = 300

_FATAL_STATUSES = (401, 402, 403, 404, 405)
_RETRIED_STATUSES = (408, 409, 429)

type Messages = Sequence[Mapping[str, str]]
"""Each has a `role` and a `content`."""


class EndpointError(AsklessError):
    """A fault that would repeat for every request, such as a wrong address or key."""


class Failure(StrEnum):
    """Why a request gave no value. The values are stored in project files."""

    REFUSED = "refused"
    TRUNCATED = "truncated"
    INVALID = "invalid"
    TIMEOUT = "timeout"
    HTTP_ERROR = "http_error"


@dataclass(frozen=True)
class ChatReply:
    """The parsed JSON `value` of a reply, or a `failure` with its `detail`.

    A server may ignore the schema, so the caller must validate `value`. `token_count` is the usage
    that the server reports, or 0.
    """

    value: object = None
    failure: Failure | None = None
    detail: str = ""
    token_count: int = 0


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    total_tokens: int | None = None


class _Completion(BaseModel):
    """The fields that are read. The official client does not validate a response."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class ChatClient:
    """Sends requests to one endpoint. Threads may share it, and then share its backoff.

    Rate limits, server errors and failed connections are retried. A timeout is not, since the
    server may bill the request. Redirects are not followed, and a loopback endpoint uses no proxy.

    Parameters
    ----------
    endpoint : str
        The base URL, such as "http://127.0.0.1:8080/v1".
    model : str
    key_variable : str
        The environment variable that holds the API key. It may be unset.
    timeout_seconds : float
    max_tokens : int
        The limit on a reply, including any reasoning.

    Attributes
    ----------
    host : str
        The host and port that receive the requests.
    is_loopback, has_key : bool

    Raises
    ------
    InputError
        If an argument is invalid, or the `llm` extra is not installed.
    """

    def __init__(
        self,
        endpoint: str,
        model: str,
        *,
        key_variable: str = DEFAULT_KEY_VARIABLE,
        timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
        max_tokens: int = DEFAULT_MAX_TOKENS,
    ) -> None:
        self.host, self.is_loopback = _parse_endpoint(endpoint)
        if not model.strip():
            raise InputError("the model's name is empty")
        if not 0 < timeout_seconds < math.inf or max_tokens < 1:
            raise InputError("the timeout and the token limit must be positive numbers")
        self._key = os.environ.get(key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{key_variable} holds a character that an API key can't have")
        try:
            import openai
        except ImportError:
            message = "this needs the openai package: install askless with its llm extra"
            raise InputError(message) from None
        self.model, self.max_tokens, self.has_key = model, max_tokens, bool(self._key)
        self._key_variable = key_variable
        self._client = openai.OpenAI(
            base_url=endpoint.rstrip("/").removesuffix("/chat/completions"),
            api_key=self._key or "none",  # The client requires one, and a local server ignores it.
            timeout=timeout_seconds,
            max_retries=0,  # Its own retries include timeouts, and pause only one thread.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=not self.is_loopback
            ),
        )
        self._lock = threading.Lock()
        self._resume_time = 0.0

    def close(self) -> None:
        """Close the connections."""
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def request_json(self, messages: Messages, schema: JsonObject) -> ChatReply:
        """Request one reply that follows the JSON `schema`.

        In strict mode, every object of `schema` must require all its properties and allow no other.

        Raises
        ------
        EndpointError
            If the server refuses the key, the model or the path, or stays unreachable or
            rate-limited for `MAX_ATTEMPT_COUNT` attempts.
        """
        import openai

        response_format = {"name": "answer", "strict": True, "schema": schema}
        arguments: dict[str, Any] = {
            "model": self.model,
            "messages": messages,
            "max_completion_tokens": self.max_tokens,
            "response_format": {"type": "json_schema", "json_schema": response_format},
        }
        for attempt_index in range(MAX_ATTEMPT_COUNT):
            self._wait_for_backoff()
            delay = FIRST_BACKOFF_SECONDS * 2**attempt_index * random.uniform(0.75, 1)
            try:
                response = self._client.chat.completions.with_raw_response.create(**arguments)
                return self._parse_completion(response.content)
            except openai.APITimeoutError:
                return ChatReply(failure=Failure.TIMEOUT, detail="no reply within the timeout")
            except openai.APIConnectionError as error:
                status, detail = (
                    None,
                    self.redact_text(f"no connection: {error.__cause__ or error}"),
                )
            except openai.APIStatusError as error:
                status, detail = error.status_code, self._describe_status(error)
                if status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in _RETRIED_STATUSES:
                    break
                delay = parse_retry_delay(error.response.headers) or delay
                if delay > MAX_RETRY_DELAY_SECONDS or error.code == "insufficient_quota":
                    raise EndpointError(f"{self.host}: {detail}. Try again later") from None
            if attempt_index < MAX_ATTEMPT_COUNT - 1:
                with self._lock:
                    self._resume_time = max(self._resume_time, time.monotonic() + delay)
        if status in (None, HTTPStatus.TOO_MANY_REQUESTS):
            raise EndpointError(f"{self.host}: {detail}")
        return ChatReply(failure=Failure.HTTP_ERROR, detail=detail)

    def redact_text(self, text: str) -> str:
        """Return the start of a server's `text` on one line, without the key."""
        text = text.replace(self._key, "[key]") if self._key else text
        return " ".join(text.split())[:MAX_DETAIL_CHARACTERS].rstrip(".")

    def _wait_for_backoff(self) -> None:
        raise_if_cancelled()
        while (delay := self._resume_time - time.monotonic()) > 0:
            time.sleep(min(delay, POLL_INTERVAL_SECONDS))
            raise_if_cancelled()

    def _describe_status(self, error: APIStatusError) -> str:
        """Return the status and the server's message, or raise if no request can succeed."""
        status, body = error.status_code, error.body
        message = body.get("message", body) if isinstance(body, dict) else body
        detail = self.redact_text(f"HTTP {status} {message or ''}")
        if status < HTTPStatus.BAD_REQUEST:
            raise EndpointError(f"{self.host} redirects (HTTP {status}): name the final address")
        if status in _FATAL_STATUSES:
            advice = "Check the model's name, and the endpoint, which usually ends in /v1"
            if status < HTTPStatus.NOT_FOUND:
                advice = f"Check the API key in {self._key_variable}"
            raise EndpointError(f"{self.host}: {detail}. {advice}") from None
        return detail

    def _parse_completion(self, body: bytes) -> ChatReply:
        try:
            completion = _Completion.model_validate_json(body)
        except ValidationError:
            return ChatReply(failure=Failure.HTTP_ERROR, detail="the body is no chat completion")
        choice = completion.choices[0]
        content = choice.message.content or ""
        token_count = (completion.usage and completion.usage.total_tokens) or 0
        if choice.message.refusal or choice.finish_reason == "content_filter":
            failure, detail = Failure.REFUSED, choice.message.refusal or "content filter"
        elif choice.finish_reason == "length":
            failure, detail = Failure.TRUNCATED, f"over {self.max_tokens:,} tokens"
        else:
            # A server that ignores the schema often wraps JSON in a Markdown code block.
            with suppress(ValueError, RecursionError):
                value = json.loads(content.strip().strip("`").removeprefix("json"))
                return ChatReply(value, token_count=token_count)
            failure, detail = Failure.INVALID, f"not JSON: {content!r}"
        return ChatReply(None, failure, self.redact_text(detail), token_count)


def estimate_token_count(messages: Messages, schema: JsonObject) -> int:
    """Estimate a request's input tokens from its size in UTF-8. Servers may bill the schema too."""
    texts = [json.dumps(schema, ensure_ascii=False), *(entry["content"] for entry in messages)]
    return math.ceil(sum(len(text.encode(errors="replace")) for text in texts) / BYTES_PER_TOKEN)


def parse_retry_delay(headers: Mapping[str, str]) -> float | None:
    """Return the positive number of seconds that `headers` ask a client to wait, if any.

    >>> parse_retry_delay({"retry-after": "2"}), parse_retry_delay({"retry-after-ms": "250"})
    (2.0, 0.25)
    """
    delay = 0.0
    with suppress(ValueError):
        delay = parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    for name, seconds_per_unit in (("retry-after", 1), ("retry-after-ms", 0.001)):
        with suppress(KeyError, ValueError):
            delay = float(headers[name]) * seconds_per_unit
    return delay if delay > 0 else None


def _parse_endpoint(endpoint: str) -> tuple[str, bool]:
    """Return the host with its port, and whether it is a loopback address."""
    try:
        parts = urlsplit(endpoint)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not endpoint.isprintable() or " " in endpoint:
        raise InputError("the endpoint must be a URL such as http://127.0.0.1:8080/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError("the endpoint can't hold credentials or a query: set the key's variable")
    with suppress(ValueError):
        return parts.netloc, ipaddress.ip_address(parts.hostname or "").is_loopback
    return parts.netloc, parts.hostname == "localhost"
