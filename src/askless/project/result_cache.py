"""Reuse of a project's trained model and status between processes."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from typing import cast

from askless.core.cache import open_cache
from askless.core.errors import EncoderError, InputError, ProjectError
from askless.core.interfaces import Predictor
from askless.core.version import compute_code_fingerprint
from askless.encoders.registry import get_stored_encoder
from askless.project.repository import ProjectRepository
from askless.storage.model_file import deserialize_model, serialize_model
from askless.tasks.registry import import_stored_types


class ResultCache:
    """The results for the project as it is at construction, in the user's disk cache.

    Construct it before reading the inputs of a result. If the project has changed since, nothing
    is read or written. A project has one entry for each name, which a later result replaces.
    """

    def __init__(self, repository: ProjectRepository) -> None:
        self._repository = repository
        self._fingerprint = self._compute_fingerprint()

    def load_or_compute[T](self, name: str, compute: Callable[[], T]) -> T:
        """Return the cached result `name`, or else `compute()`.

        An unusable cache, a damaged entry or a result that can't be serialised only costs time.
        """
        key = f"{name} of {self._repository.read_settings().project_id}".encode()
        prefix = self._fingerprint
        with suppress(EncoderError, ProjectError), open_cache(writable=False) as cache:
            content = cache.read_entries([key]).get(key, b"")
            if content.startswith(prefix) and self._is_current():
                return cast(T, deserialize_model(content[len(prefix) :], name, import_stored_types))
        result = compute()
        if self._is_current():
            with suppress(EncoderError, ProjectError), open_cache() as cache:
                cache.write_entries({key: prefix + serialize_model(result)})
        return result

    def load_or_train(self, train: Callable[[], Predictor]) -> Predictor:
        """Return the model of all answers. One that holds rows is never copied to the cache."""
        with self._repository.read_state() as state:
            holds_rows = state.task.predictor_holds_rows
        return train() if holds_rows else self.load_or_compute("model", train)

    def _is_current(self) -> bool:
        return self._compute_fingerprint() == self._fingerprint

    def _compute_fingerprint(self) -> bytes:
        with self._repository.read_state() as state:
            encoder_name = state.task.get_encoder_name()
        parts = [compute_code_fingerprint(), self._repository.describe_revision()]
        with suppress(InputError):  # "words", or an encoder that training will report as missing
            parts.append(get_stored_encoder(encoder_name).fingerprint)
        return blake2b(repr(parts).encode(), digest_size=16).digest()
