"""Refused requests, and their responses."""

from collections.abc import Mapping
from http import HTTPStatus

from starlette.responses import JSONResponse


class RequestError(Exception):
    """A request that gets an error response.

    Parameters
    ----------
    status : HTTPStatus
    message : str
    field : str, optional
        The path of the invalid value, such as ``rows[2].text``.
    headers : mapping, optional
    """

    def __init__(
        self,
        status: HTTPStatus,
        message: str,
        field: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.status, self.field, self.headers = status, field, headers

    def build_response(self) -> JSONResponse:
        """Return the response, whose body has `error` and `field`."""
        return JSONResponse({"error": str(self), "field": self.field}, self.status, self.headers)


def create_field_error(field: str, message: str) -> RequestError:
    """Return the error with status 422 for the value at the path `field`."""
    return RequestError(HTTPStatus.UNPROCESSABLE_CONTENT, message, field)
