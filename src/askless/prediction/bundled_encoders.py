"""Encoders whose files are stored in a model file."""

import atexit
import shutil
import tempfile
import threading
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

import numpy as np
import regex

from askless.core.errors import EncoderError
from askless.encoders.interface import Encoder
from askless.encoders.minilm import FILE_DIGESTS, MiniLM
from askless.encoders.model_files import ModelFiles
from askless.encoders.registry import BUNDLED_ENCODERS
from askless.encoders.sources import ModelSource
from askless.encoders.transformer import TransformerEncoder
from askless.storage.stored_types import stored_type

_FILENAME = regex.compile(r"(\w+/)?\w+\.(json|onnx|safetensors)")
"""A filename comes from a model file, so it must not leave the extraction directory."""

_digests_by_name: dict[str, str] = {}
_lock = threading.Lock()


@stored_type(
    "prediction.bundled_encoder",
    {"name": "name", "latin_script_only": "latin_script_only", "files": "files"},
)
@dataclass(frozen=True, eq=False, repr=False)
class BundledEncoder:
    """The files of an encoder.

    Attributes
    ----------
    name : str
        The name that `get_stored_encoder` resolves.
    latin_script_only : bool
    files : dict of str to numpy.ndarray
        The bytes of each file, by its relative path.
    """

    name: str
    latin_script_only: bool
    files: dict[str, np.ndarray]

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not isinstance(self.files, dict):
            raise TypeError("name must be a string, and files a dictionary")
        for filename, content in self.files.items():
            if not _FILENAME.fullmatch(filename) or not isinstance(content, np.ndarray):
                raise ValueError(f"invalid encoder file {filename!r}")
        if self.name == MiniLM.name and self.files.keys() != FILE_DIGESTS.keys():
            raise ValueError(f"the encoder {self.name!r} needs the files {list(FILE_DIGESTS)}")


@dataclass(frozen=True)
class _ExtractedSource:
    """A `ModelSource` in a private directory.

    `revision` is the digest of the files, and not the commit that the model file claims, so that
    their vectors never enter the disk cache under the key of other weights.
    """

    location: str
    revision: str
    directory: Path

    def find_file(self, filename: str) -> Path | None:
        return path if (path := self.directory / filename).is_file() else None

    def check_unchanged(self) -> None:
        """Do nothing, since no other process writes to the directory."""


@dataclass(frozen=True)
class _RecordingSource:
    """A `ModelSource` that records in `paths` the files that are read from `source`."""

    location: str
    revision: str
    source: ModelSource
    paths: dict[str, Path] = field(default_factory=dict, compare=False)

    def find_file(self, filename: str) -> Path | None:
        if (path := self.source.find_file(filename)) is not None:
            self.paths[filename] = path
        return path

    def check_unchanged(self) -> None:
        self.source.check_unchanged()


def pack_encoder(name: str, encoder: Encoder) -> BundledEncoder:
    """Read the files of `encoder`, which are downloaded if necessary.

    Raises
    ------
    EncoderError
        If they are unavailable, or `encoder` is a user's own object.
    """
    if isinstance(encoder, MiniLM):
        paths = encoder.find_files()
    elif isinstance(encoder, TransformerEncoder):
        source = _RecordingSource(encoder.source.location, encoder.source.revision, encoder.source)
        _ = ModelFiles(source).weights_path  # Also reads the configuration and the tokenizer.
        paths = source.paths
    else:
        raise EncoderError(
            f"the encoder {name!r} is a Python object, so it can't be bundled: "
            "use a Hub name or a model's directory"
        )
    try:
        files = {filename: np.fromfile(path, np.uint8) for filename, path in paths.items()}
    except OSError as error:
        raise EncoderError(f"can't read {error.filename} ({error.strerror})") from None
    return BundledEncoder(name, encoder.latin_script_only, files)


def unpack_encoder(bundled: BundledEncoder) -> None:
    """Make `get_stored_encoder` use these files for `bundled.name`, until the process ends.

    Raises
    ------
    EncoderError
        If the temporary directory is not writable, or other files are in use under that name.
    """
    digest = _hash_files(bundled.files)
    with _lock:
        if bundled.name not in _digests_by_name:
            directory = _extract_files(bundled.files)
            BUNDLED_ENCODERS[bundled.name] = _create_encoder(bundled, digest, directory)
            _digests_by_name[bundled.name] = digest
        elif _digests_by_name[bundled.name] != digest:
            raise EncoderError(
                f"another bundle with different files for the encoder {bundled.name!r} is "
                "loaded: load this one in a new process"
            )


def _create_encoder(bundled: BundledEncoder, digest: str, directory: Path) -> Encoder:
    if bundled.name == MiniLM.name:
        return MiniLM(str(directory))
    source = _ExtractedSource(bundled.name.rpartition("@")[0], digest, directory)
    return TransformerEncoder(ModelFiles(source), latin_script_only=bundled.latin_script_only)


def _hash_files(files: dict[str, np.ndarray]) -> str:
    digests = sorted((name, sha256(content.data).hexdigest()) for name, content in files.items())
    return sha256(repr(digests).encode()).hexdigest()


def _extract_files(files: dict[str, np.ndarray]) -> Path:
    """Write `files` to a temporary directory, which is deleted when the process ends."""
    try:
        directory = Path(tempfile.mkdtemp(prefix="askless-encoder-"))
        atexit.register(shutil.rmtree, directory, ignore_errors=True)
        for filename, content in files.items():
            (directory / filename).parent.mkdir(exist_ok=True)
            (directory / filename).write_bytes(content.data)
    except OSError as error:
        raise EncoderError(
            f"can't extract the bundled encoder ({error}): set TMPDIR to a writable directory"
        ) from None
    return directory
