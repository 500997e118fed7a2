"""The labelling session of a command's `--person` option."""

from typing import TYPE_CHECKING

from askless.core.errors import InputError

if TYPE_CHECKING:
    from askless.labeling.messages import Session


def create_session(person: str) -> Session:
    """Return the session of `person`, or raise `InputError` if the name is too long."""
    from askless.labeling.messages import MAX_NAME_LENGTH, Session

    if len(person) > MAX_NAME_LENGTH:
        raise InputError(f"--person must have at most {MAX_NAME_LENGTH} characters")
    return Session(person=person)
