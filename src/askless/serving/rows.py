"""Validation of the body of a prediction request."""

from dataclasses import dataclass
from http import HTTPStatus

from pydantic_core import from_json

from askless.core.errors import format_names
from askless.io.grid import find_column
from askless.serving.errors import RequestError, create_field_error

TEXT_FIELD = "text"
"""Every model with one input field also reads it under this name."""

type Cell = str | int | float | bool | None
type Row = tuple[Cell, ...]
"""The values of `RowSchema.fields`, in order."""

_JSON_TYPE_NAMES = {
    bool: "a boolean",
    dict: "an object",
    float: "a number",
    int: "a number",
    list: "an array",
    str: "a string",
    type(None): "null",
}


@dataclass(frozen=True)
class RowSchema:
    """The fields that a model reads from each row. Other fields are ignored.

    Attributes
    ----------
    fields : tuple of str
    required_fields : frozenset of str
        An absent field that is not among these is a missing value.
    is_text : bool
        Whether each value must be a string. Otherwise it is any JSON scalar.
    """

    fields: tuple[str, ...]
    required_fields: frozenset[str]
    is_text: bool

    def parse_body(self, body: bytes, max_row_count: int) -> list[Row]:
        """Return the rows of the JSON ``{"rows": [...]}``, or raise `RequestError`."""
        try:
            document = from_json(body, allow_inf_nan=False, cache_strings=False)
        except ValueError as error:
            raise create_field_error("body", f"invalid JSON ({error})") from None
        if not isinstance(document, dict) or "rows" not in document:
            raise create_field_error("rows", 'missing: expected {"rows": [{...}, ...]}')
        if not isinstance(rows := document["rows"], list):
            raise _create_type_error("rows", "an array", rows)
        if len(rows) > max_row_count:
            message = f"{len(rows):,} rows exceed the limit of {max_row_count:,} (--max-rows)"
            raise RequestError(HTTPStatus.CONTENT_TOO_LARGE, message, "rows")
        return [self._parse_row(row, f"rows[{index}]") for index, row in enumerate(rows)]

    def format_path(self, row_index: int) -> str:
        """Return the path of a row's only field, or of the row if the model reads several."""
        return f"rows[{row_index}]" + f".{self.fields[0]}" * (len(self.fields) == 1)

    def _parse_row(self, row: object, path: str) -> Row:
        if not isinstance(row, dict):
            raise _create_type_error(path, f"an object with {format_names(self.fields)}", row)
        keys = self._match_keys(row)
        for field, key in zip(self.fields, keys, strict=True):
            if key is None:
                if field in self.required_fields:
                    raise create_field_error(f"{path}.{field}", "missing")
            elif self.is_text and not isinstance(row[key], str):
                raise _create_type_error(f"{path}.{key}", "a string", row[key])
            elif isinstance(row[key], dict | list):
                expected = "a string, a number, a boolean or null"
                raise _create_type_error(f"{path}.{key}", expected, row[key])
        if all(key is None for key in keys):
            raise create_field_error(path, f"has none of the fields {format_names(self.fields)}")
        return tuple(None if key is None else row[key] for key in keys)

    def _match_keys(self, row: dict[str, object]) -> list[str | None]:
        """Return the key of each field in `row`, matched like the column names of a file."""
        if all(field in row for field in self.fields):
            return list(self.fields)
        other_keys = [key for key in row if key not in self.fields]
        keys = [field if field in row else find_column(field, other_keys) for field in self.fields]
        return [find_column(TEXT_FIELD, other_keys)] if keys == [None] else keys


def _create_type_error(path: str, expected: str, value: object) -> RequestError:
    return create_field_error(path, f"expected {expected}, not {_JSON_TYPE_NAMES[type(value)]}")
