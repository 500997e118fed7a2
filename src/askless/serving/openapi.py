"""The OpenAPI document, with the fields of the model that is in use."""

from collections.abc import Mapping

import polars as pl

from askless.serving.limits import ServerLimits
from askless.serving.model import WARM_UP_TEXT, ServedModel

type Schema = dict[str, object]

_STRING: Schema = {"type": "string"}
_OPTIONAL_STRING: Schema = {"type": ["string", "null"]}


def build_document(model: ServedModel, limits: ServerLimits, has_token: bool) -> Schema:
    """Return the OpenAPI 3.1 description of the server."""
    health = _describe_object(
        {"status": _STRING, "task": _STRING, "model": _STRING, "reload_error": _OPTIONAL_STRING}
    )
    document: Schema = {
        "openapi": "3.1.0",
        "info": {"title": f"askless {model.task_name} model", "version": model.version},
        "paths": {
            "/predict": {"post": _describe_predict(model, limits)},
            "/health": {
                "get": {
                    "summary": "Check that the server is ready",
                    "responses": {"200": _describe_json("The model in use.", health)},
                }
            },
            "/metrics": {
                "get": {
                    "summary": "Read the Prometheus metrics",
                    "responses": {"200": {"description": "The text exposition format."}},
                }
            },
        },
    }
    if has_token:
        schemes = {"token": {"type": "http", "scheme": "bearer"}}
        document |= {"components": {"securitySchemes": schemes}, "security": [{"token": []}]}
    return document


def _describe_predict(model: ServedModel, limits: ServerLimits) -> Schema:
    schema = model.row_schema
    cell = _STRING if schema.is_text else {"type": ["string", "number", "boolean", "null"]}
    row = _describe_object(dict.fromkeys(schema.fields, cell)) | {
        "required": [field for field in schema.fields if field in schema.required_fields]
    }
    rows = {"type": "array", "items": row, "maxItems": limits.max_row_count}
    example = {"rows": [dict.fromkeys(schema.fields, WARM_UP_TEXT)]}
    request = _describe_object({"rows": rows}) | {"required": ["rows"], "examples": [example]}
    prediction = _describe_object(
        {name: _describe_dtype(dtype) for name, dtype in model.output_types.items()}
    )
    response = _describe_object(
        {"predictions": {"type": "array", "items": prediction}, "model": _STRING}
    )
    error = _describe_object({"error": _STRING, "field": _OPTIONAL_STRING})
    errors = {
        "408": f"The body took over {limits.body_timeout_seconds:g} seconds to arrive.",
        "413": f"Over {limits.max_body_bytes:,} bytes or {limits.max_row_count:,} rows.",
        "422": "The value at `field` is invalid.",
        "429": f"{limits.max_queue_length:,} requests are already waiting.",
    }
    return {
        "summary": "Predict for each row",
        "requestBody": {"required": True, **_describe_json("Other fields are ignored.", request)},
        "responses": {
            "200": _describe_json("One prediction for each row, in order.", response),
            **{status: _describe_json(text, error) for status, text in errors.items()},
        },
    }


def _describe_object(properties: Mapping[str, object]) -> Schema:
    return {"type": "object", "properties": properties}


def _describe_json(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _describe_dtype(dtype: pl.DataType) -> Schema:
    if dtype.is_numeric():
        return {"type": ["integer" if dtype.is_integer() else "number", "null"]}
    return {"type": ["boolean", "null"]} if dtype == pl.Boolean else _OPTIONAL_STRING
