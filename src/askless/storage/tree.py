"""The type of the JSON tree in a model file."""

type JsonTree = bool | int | float | str | list[JsonTree] | dict[str, JsonTree] | None
