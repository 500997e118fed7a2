"""The ASGI application: the API, the static files and the mapping of errors to responses."""

import mimetypes
from collections.abc import Collection
from http import HTTPStatus
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles

from askless.core.errors import AsklessError, ProjectError
from askless.core.network import NO_TELEMETRY
from askless.labeling.messages import SubmissionConflict
from askless.labeling.service import LabelingService
from askless.tasks.registry import TASK_PACKAGES
from askless.web.labeling_api import router
from askless.web.people import BrowserRegistry
from askless.web.schemas import ConflictReport, build_error_response
from askless.web.security import SecurityMiddleware

STATIC_DIRECTORY = Path(__file__).parent / "static"
NOTEBOOK_ORIGINS = (
    "http://localhost:* http://127.0.0.1:* https://localhost:* https://127.0.0.1:* "
    "vscode-file: vscode-webview:"
)


def create_app(
    service: LabelingService,
    browsers: BrowserRegistry,
    token: str,
    shared_host_names: Collection[str] = (),
    *,
    is_embedded: bool = False,
) -> SecurityMiddleware:
    """Return the application. See `SecurityMiddleware` for `token` and `shared_host_names`.

    With `is_embedded`, the pages of `NOTEBOOK_ORIGINS` may show it in a frame.
    """
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it registered as plain text.
    app = FastAPI(openapi_url=None, telemetry=NO_TELEMETRY)
    app.state.service, app.state.browsers = service, browsers
    app.include_router(router)

    # The URLs mirror the package, so relative imports resolve as they do on disk.
    task_name = service.browser.get_setup().task_name
    task_directory = str(files(TASK_PACKAGES[task_name]) / "static")
    app.mount("/static/web/static", StaticFiles(directory=STATIC_DIRECTORY))
    app.mount(f"/static/tasks/{task_name}/static", StaticFiles(directory=task_directory))

    @app.get("/")
    def get_page() -> FileResponse:
        return FileResponse(STATIC_DIRECTORY / "index.html")

    @app.exception_handler(AsklessError)
    def handle_askless_error(_: Request, error: AsklessError) -> Response:
        if isinstance(error, SubmissionConflict):
            report = ConflictReport(refused=error.refused, submitted_count=error.submitted_count)
            return build_error_response(HTTPStatus.CONFLICT, error.refused[0].summary, report)
        if isinstance(error, ProjectError):
            return build_error_response(HTTPStatus.INSUFFICIENT_STORAGE, str(error))
        return build_error_response(HTTPStatus.BAD_REQUEST, str(error))

    @app.exception_handler(RequestValidationError)
    def handle_validation_error(_: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]
        message = f"{problem['loc'][-1]!a}: {problem['msg']}"
        return build_error_response(HTTPStatus.BAD_REQUEST, message)

    frame_ancestors = NOTEBOOK_ORIGINS if is_embedded else "'none'"
    return SecurityMiddleware(app, token, shared_host_names, frame_ancestors)
