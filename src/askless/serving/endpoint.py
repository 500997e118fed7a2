"""The handler of POST /predict: admission, validation and prediction."""

import asyncio
import logging
import time
from http import HTTPStatus
from itertools import batched
from typing import cast

from pydantic_core import to_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from askless.serving.batching import MAX_BATCH_ROW_COUNT, MicroBatcher, RowError
from askless.serving.errors import RequestError, create_field_error
from askless.serving.limits import ServerLimits
from askless.serving.metrics import ServerMetrics
from askless.serving.model import ModelProvider, Prediction

CLIENT_CLOSED_STATUS = 499
RETRY_AFTER_SECONDS = 1

logger = logging.getLogger(__name__)


class PredictionEndpoint:
    """Answers prediction requests, each wholly with the model that was current when it arrived."""

    def __init__(self, provider: ModelProvider, limits: ServerLimits) -> None:
        self._provider, self._limits = provider, limits
        self._queue_length = 0
        self.metrics = ServerMetrics(provider, lambda: self._queue_length)
        self._batcher = MicroBatcher(self.metrics.batch_sizes.observe)

    def close(self) -> None:
        """Stop the worker threads."""
        self._batcher.close()

    async def handle_request(self, request: Request) -> Response:
        """Return the predictions, or the response of a `RequestError`."""
        start_time = time.perf_counter()
        try:
            response = await self._admit_request(request)
        except RequestError as error:
            response = error.build_response()
        except ClientDisconnect:
            response = Response(status_code=CLIENT_CLOSED_STATUS)
        except Exception:
            logger.exception("A prediction failed")
            message = "the prediction failed: see the server's log"
            response = RequestError(HTTPStatus.INTERNAL_SERVER_ERROR, message).build_response()
        self.metrics.requests.labels(int(response.status_code)).inc()
        self.metrics.durations.observe(time.perf_counter() - start_time)
        return response

    async def _admit_request(self, request: Request) -> Response:
        """Check the limits before the body is read, so that they also bound the memory."""
        length = request.headers.get("content-length", "")
        self._check_body_size(int(length) if length.isdecimal() else 0)
        if self._queue_length >= self._limits.max_queue_length:
            message = f"the queue is full, with {self._queue_length:,} requests (--max-queue)"
            headers = {"Retry-After": str(RETRY_AFTER_SECONDS)}
            raise RequestError(HTTPStatus.TOO_MANY_REQUESTS, message, headers=headers)
        self._queue_length += 1
        try:
            return await self._predict_rows(request)
        finally:
            self._queue_length -= 1

    async def _predict_rows(self, request: Request) -> Response:
        body, model = await self._read_body(request), self._provider.model
        rows = model.row_schema.parse_body(body, self._limits.max_row_count)
        predictions: list[Prediction] = []
        # Each part joins the end of the queue, so a large request doesn't hold up small ones.
        for part in batched(rows, MAX_BATCH_ROW_COUNT, strict=False):
            if predictions and await request.is_disconnected():
                raise ClientDisconnect
            try:
                predictions += await self._batcher.predict_rows(model, part)
            except RowError as error:
                path = model.row_schema.format_path(len(predictions) + error.row_index)
                raise create_field_error(path, str(error)) from None
        for prediction in predictions:
            self.metrics.confidences.observe(cast(float, prediction["askless_confidence"]))
        document = {"predictions": predictions, "model": model.version}
        return Response(to_json(document, inf_nan_mode="null"), media_type="application/json")

    async def _read_body(self, request: Request) -> bytes:
        body = bytearray()
        try:
            async with asyncio.timeout(timeout := self._limits.body_timeout_seconds):
                async for chunk in request.stream():
                    body += chunk
                    self._check_body_size(len(body))
        except TimeoutError:
            message = f"the body didn't arrive within {timeout:g} seconds"
            raise RequestError(HTTPStatus.REQUEST_TIMEOUT, message) from None
        return bytes(body)

    def _check_body_size(self, byte_count: int) -> None:
        if byte_count > (limit := self._limits.max_body_bytes):
            message = f"the body exceeds the limit of {limit:,} bytes (--max-body-mb)"
            raise RequestError(HTTPStatus.CONTENT_TOO_LARGE, message)
