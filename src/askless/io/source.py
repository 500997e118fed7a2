"""An input file: its read options, its bytes and its decoded text."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import IO, Self, cast

from askless.core import limits
from askless.core.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"
_BLOCK_BYTES = 1 << 20
_BLOCK_CHARACTERS = 1 << 16
_INFLATION_CHECK_MIN_BYTES = 64 << 20
_MIN_ENCODING_CONFIDENCE = 0.12
_MIN_FOREIGN_LETTERS = 4
"""With less evidence than either, chardet reads the `£` or `½` of Windows-1252 as a letter."""


@dataclass(frozen=True)
class FileSource:
    """A path with the options that override format detection.

    Parameters
    ----------
    path : str or path-like
        A file, which may be gzipped, or a directory of Parquet files.
    encoding : str, optional
        The name of a Python codec.
    delimiter : str, optional
        One character, or ``"tab"``.
    sheet : str, optional
        The name of a worksheet.
    header_row : int, optional
        The 1-based number of the row that holds the column names.
    max_cell_characters : int, optional
    """

    path: str | PathLike[str]
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    max_cell_characters: int = limits.MAX_CELL_CHARACTERS

    def with_cell_limit(self, max_characters: int) -> Self:
        """Return the same source with another `max_cell_characters`."""
        return replace(self, max_cell_characters=max_characters)

    def create_error(self, problem: str, row: int | None = None) -> InputError:
        """Build an error whose message names the file and, if given, the row number."""
        return InputError(f"{self.path}{'' if row is None else f', row {row}'}: {problem}")

    @property
    def suffix(self) -> str:
        """The lowercase file extension, ignoring a final ``.gz``."""
        return Path(Path(self.path).name.lower().removesuffix(".gz")).suffix

    @cached_property
    def codec(self) -> str:
        """`encoding`, or the encoding of the first block that is not plain ASCII."""
        if self.encoding is not None:
            return self.encoding
        for block in self._read_byte_blocks(limits.MAX_FILE_BYTES):
            if not block.isascii() or b"\0" in block:
                return _detect_encoding(block)
        return "utf-8"

    @contextmanager
    def open_binary(self) -> Iterator[IO[bytes]]:
        """Open the file for reading, and decompress it if it is gzipped."""
        try:
            with open(self.path, "rb") as file:
                is_gzipped = file.peek(2).startswith(_GZIP_MAGIC)
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_gzipped else file
        except gzip.BadGzipFile, EOFError, zlib.error:
            raise self.create_error("the gzip file is damaged or cut short") from None
        except OSError as error:
            raise self.create_error(f"can't read it: {error.strerror or error}") from None

    def read_bytes(self, max_bytes: int = limits.MAX_FILE_BYTES) -> bytes:
        """Read the decompressed content, which must not exceed `max_bytes`."""
        return b"".join(self._read_byte_blocks(max_bytes))

    def read_lines(self, max_bytes: int = limits.MAX_FILE_BYTES) -> Iterator[str]:
        """Stream the decoded lines, with CR and CRLF translated to LF."""
        return chain.from_iterable(map(io.StringIO, self._read_text_blocks(max_bytes)))

    def check_size(
        self, size: int, compressed_size: int, max_bytes: int = limits.MAX_FILE_BYTES
    ) -> None:
        """Raise `InputError` if `size` exceeds `max_bytes` or the compression ratio limit."""
        if size > max_bytes:
            raise self.create_error(
                f"it holds more than {max_bytes >> 20:,} MB, the limit for such a file"
            )
        if size > max(_INFLATION_CHECK_MIN_BYTES, limits.MAX_INFLATION * compressed_size):
            raise self.create_error(
                f"it unpacks to over {limits.MAX_INFLATION} times its size, the limit"
            )

    def _read_byte_blocks(self, max_bytes: int) -> Iterator[bytes]:
        size = 0
        with self.open_binary() as file:
            # Ending on a line break keeps a UTF-8 sequence in one block.
            while block := file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES):
                size += len(block)
                self.check_size(size, _get_disk_offset(file), max_bytes)
                yield block

    def _read_text_blocks(self, max_bytes: int) -> Iterator[str]:
        codec, size = self.codec, 0
        with self.open_binary() as file:
            try:
                text = io.TextIOWrapper(file, codec)
                while block := text.read(_BLOCK_CHARACTERS):
                    line_end = text.readline(limits.MAX_LINE_CHARACTERS)
                    if len(line_end) == limits.MAX_LINE_CHARACTERS:
                        raise self.create_error(
                            f"a line has over {limits.MAX_LINE_CHARACTERS:,} characters"
                        )
                    block = (block if size else block.removeprefix("\ufeff")) + line_end
                    size += len(block)
                    self.check_size(size, _get_disk_offset(file), max_bytes)
                    yield block
            except UnicodeError:
                problem = f"it isn't all {codec}: name its encoding with --encoding"
                raise self.create_error(problem) from None
            except LookupError:
                raise self.create_error(f"unknown encoding {codec!r}") from None


def _detect_encoding(sample: bytes) -> str:
    import chardet

    result = chardet.detect(
        sample,
        max_bytes=len(sample),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    encoding = result["encoding"]
    if encoding is None or (sample.isascii() and not encoding.startswith("utf")):
        return "utf-8"  # ASCII with NUL characters
    characters = set(sample.decode(encoding, "ignore")) - set(sample.decode("cp1252", "ignore"))
    is_reliable = (
        encoding.startswith("utf")
        or result["confidence"] >= _MIN_ENCODING_CONFIDENCE
        or sum(map(str.isalpha, characters)) >= _MIN_FOREIGN_LETTERS
    )
    return encoding if is_reliable else "cp1252"


def _get_disk_offset(file: IO[bytes]) -> int:
    """Return the number of bytes read from disk, before decompression."""
    return int(getattr(file, "fileobj", file).tell())
