"""Validation of the keyword options."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, StrictInt

from askless.core.errors import lookup_option
from askless.core.validation import translate_validation_errors


def _convert_integer(value: object) -> object:
    return int(value) if isinstance(value, int | np.integer) else value


Integer = Annotated[StrictInt, BeforeValidator(_convert_integer)]
"""The type of integer options: a Python or NumPy integer, and no string or float."""


class Options(BaseModel):
    """The base class of option sets. The field names of a task's options are stored keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")


def validate_options[O: Options](options_type: type[O], options: Mapping[str, object]) -> O:
    """Return `options` as an `options_type`, or raise an `InputError` that names the option."""
    for name in options:
        lookup_option("option", name, options_type.model_fields)
    with translate_validation_errors("invalid option"):
        return options_type.model_validate(options)
