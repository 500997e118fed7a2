"""The ASGI application of a prediction server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from http import HTTPStatus

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from askless.core.network import NO_TELEMETRY
from askless.serving.access import AccessMiddleware, is_authorized
from askless.serving.endpoint import PredictionEndpoint
from askless.serving.errors import RequestError
from askless.serving.limits import DEFAULT_LIMITS, ServerLimits
from askless.serving.model import ModelProvider
from askless.serving.openapi import build_document


def create_app(
    provider: ModelProvider, token: str | None = None, limits: ServerLimits = DEFAULT_LIMITS
) -> AccessMiddleware:
    """Return the application. During its lifespan, `provider` reloads a changed model file."""
    endpoint = PredictionEndpoint(provider, limits)

    @asynccontextmanager
    async def run_lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(endpoint), provider.watch_file():
            yield

    async def get_health(request: Request) -> Response:
        model = provider.model
        details = {
            "task": model.task_name,
            "model": model.version,
            "reload_error": provider.reload_error,
        }
        shown_details = details if is_authorized(request.headers, token) else {}
        return JSONResponse({"status": "ok", **shown_details})

    async def get_metrics(_: Request) -> Response:
        return Response(generate_latest(endpoint.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    async def redirect_to_docs(_: Request) -> Response:
        return RedirectResponse("docs")

    async def handle_http_error(_: Request, error: HTTPException) -> Response:
        status = HTTPStatus(error.status_code)
        return RequestError(status, error.detail, headers=error.headers).build_response()

    app = FastAPIOffline(
        redoc_url=None,
        title="askless",
        lifespan=run_lifespan,
        telemetry=NO_TELEMETRY,
        exception_handlers={HTTPException: handle_http_error},
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
    )
    app.add_route("/predict", endpoint.handle_request, ["POST"])
    app.add_route("/health", get_health)
    app.add_route("/metrics", get_metrics)
    app.add_route("/", redirect_to_docs)
    # Replacing this method is FastAPI's documented way to supply the document.
    app.openapi = lambda: build_document(  # type: ignore[method-assign]
        provider.model, limits, token is not None
    )
    return AccessMiddleware(app, token)
