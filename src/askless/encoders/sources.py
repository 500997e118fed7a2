"""Where a model's files are: a commit on the Hugging Face Hub, or a directory."""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Protocol, Self

from askless.core.errors import EncoderError
from askless.encoders import hub
from askless.encoders.model_config import E5_NAME

SAFETENSORS_FILENAME = "model.safetensors"
WEIGHTS_FILENAMES = (
    SAFETENSORS_FILENAME,
    "onnx/model.onnx",
    "model.onnx",
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
)
"""In order of preference."""
DIGEST_LENGTH = 16
_SETTINGS_FILENAMES = (
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
)


class ModelSource(Protocol):
    """An immutable version of a model's files."""

    def __hash__(self) -> int: ...

    @property
    def location(self) -> str:
        """The Hub name or the absolute path."""

    @property
    def revision(self) -> str:
        """A hash that identifies the files' content."""

    def find_file(self, filename: str) -> Path | None:
        """Return a file's local path, or None if the model has no such file."""

    def check_unchanged(self) -> None:
        """Raise `EncoderError` if the files no longer match `revision`."""


@dataclass(frozen=True)
class HubSource:
    """A commit of a Hub repository. Files are downloaded on first use."""

    location: str
    revision: str

    def find_file(self, filename: str) -> Path | None:
        """Return a file's path in the Hub client's cache, or None if the commit lacks it."""
        if filename not in hub.list_files(self.location, self.revision):
            return None
        return hub.download_file(self.location, self.revision, filename)

    def check_unchanged(self) -> None:
        """Do nothing, since a commit can't change."""


@dataclass(frozen=True)
class DirectorySource:
    """A directory whose files have the digest `revision`."""

    location: str
    revision: str

    @classmethod
    def from_path(cls, directory: Path) -> Self:
        """Return the source for the directory's current content."""
        directory = directory.absolute().resolve()
        return cls(str(directory), _hash_directory(directory))

    def find_file(self, filename: str) -> Path | None:
        """Return a file's path, or None if there is no such file. See `check_unchanged`."""
        self.check_unchanged()
        return path if (path := Path(self.location, filename)).is_file() else None

    def check_unchanged(self) -> None:
        """Raise `EncoderError` if the directory is missing, or its files have changed."""
        directory = Path(self.location)
        if not directory.is_dir() or _hash_directory(directory) != self.revision:
            raise EncoderError(
                f"the text encoder in {directory} "
                f"{'has changed since it was chosen' if directory.is_dir() else 'is missing'}: "
                "restore its files, or switch the project with `askless encoder PROJECT NAME`"
            )


def hash_file(path: Path) -> str:
    """Return a file's SHA-256 digest, which is recomputed only if the file has changed.

    Raises
    ------
    OSError
    """
    status = path.stat()
    return _hash_file_version(path, (status.st_ino, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=64)
def _hash_file_version(path: Path, _version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _hash_directory(directory: Path) -> str:
    """Hash everything that determines the vectors, which includes a name that implies a prefix."""
    try:
        weights = [path for name in WEIGHTS_FILENAMES if (path := directory / name).is_file()]
        settings = [directory / name for name in _SETTINGS_FILENAMES]
        poolings = sorted(directory.glob("*Pooling*/config.json"))
        digests = [
            (path.relative_to(directory).as_posix(), hash_file(path))
            for path in (*weights[:1], *settings, *poolings)
            if path.is_file()
        ]
    except OSError as error:
        raise EncoderError(f"can't read {error.filename} ({error.strerror})") from None
    content = repr((digests, bool(E5_NAME.search(directory.name))))
    return sha256(content.encode()).hexdigest()[:DIGEST_LENGTH]
