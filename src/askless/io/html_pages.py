"""Read saved HTML pages from a directory, a zip archive, a WARC file or a single file."""

import gzip
import logging
import os
import zipfile
import zlib
from collections.abc import Iterator
from email.message import Message
from pathlib import Path, PurePath
from typing import IO, Any

import polars as pl
from natsort import natsorted

from askless.core.errors import InputError
from askless.io.grid import Batch
from askless.io.source import FileSource

NAME_COLUMN = "page"
HTML_COLUMN = "html"
MAX_PAGE_CHARACTERS = 5_000_000
"""Also the limit in bytes of a page in a file."""
BATCH_CHARACTERS = 16_000_000

_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_HTML_MEDIA_TYPES = ("text/html", "application/xhtml+xml")
_BOM_BYTES = 3
_ZIP_MAGIC = b"PK\3\4"
_WARC_MAGIC = b"WARC/"
_ASSET_DIRECTORY_SUFFIX = "_files"
"""A browser saves the frames of NAME.html in NAME_files."""

type _RawPage = tuple[str, bytes | str, str | None]
"""A name, the content or else why it is unreadable, and the encoding that HTTP declared."""

logger = logging.getLogger(__name__)


def decode_html(content: bytes, encoding: str | None = None) -> str:
    """Decode as a browser does: by the byte order mark, `encoding`, `<meta>`, or the content."""
    import turbohtml
    from turbohtml.detect import detect

    if encoding is None:
        codec = detect(content).codec or "utf-8"
    else:  # The parser resolves the label, and `detect` has registered the codecs.
        codec = f"whatwg-{turbohtml.parse(content[:_BOM_BYTES], encoding=encoding).encoding}"
    return content.decode(codec, "replace").removeprefix("\ufeff")


def is_page_source(source: FileSource) -> bool:
    """Return whether `source` is one that `read_page_batches` reads."""
    path = Path(source.path)
    if path.is_dir():
        return next(_walk_pages(path), None) is not None
    with source.open_binary() as file:
        magic = file.read(len(_WARC_MAGIC))
    if magic.startswith(_ZIP_MAGIC):
        return source.suffix == ".zip"
    return magic == _WARC_MAGIC or source.suffix in _HTML_SUFFIXES


def list_page_files(directory: Path) -> list[Path]:
    """Return the HTML files under `directory`, in natural order."""
    return natsorted(_walk_pages(directory), key=str)


def read_page_batches(source: FileSource) -> Iterator[Batch]:
    """Stream the columns `page`, a relative path or a URL, and `html`.

    A page that is too large or unreadable is left out, with a logged warning.

    Raises
    ------
    InputError
        If the archive is damaged, or the source holds no readable page.
    """
    names: list[str] = []
    pages: list[str] = []
    page_count = character_count = 0
    for name, content, declared_encoding in _read_raw_pages(source):
        if len(content) > MAX_PAGE_CHARACTERS:
            content = f"it has over {MAX_PAGE_CHARACTERS:,} bytes"
        if isinstance(content, str):
            logger.warning("%s: %s is left out: %s", source.path, name, content)
            continue
        names.append(name.encode(errors="replace").decode())
        pages.append(_decode_page(source, content, declared_encoding))
        page_count, character_count = page_count + 1, character_count + len(pages[-1])
        if character_count >= BATCH_CHARACTERS:
            yield _create_batch(names, pages, page_count)
            names, pages, character_count = [], [], 0
    if not page_count:
        raise source.create_error("it holds no readable HTML page")
    if pages:
        yield _create_batch(names, pages, page_count)


def _create_batch(names: list[str], pages: list[str], page_count: int) -> Batch:
    frame = pl.DataFrame({NAME_COLUMN: names, HTML_COLUMN: pages})
    return Batch(frame, range(page_count - len(pages) + 1, page_count + 1))


def _decode_page(source: FileSource, content: bytes, declared_encoding: str | None) -> str:
    try:
        if source.encoding is not None:
            return content.decode(source.encoding, "replace")
        return decode_html(content, declared_encoding)
    except LookupError:
        if source.encoding is not None:
            raise source.create_error(f"unknown encoding {source.encoding!r}") from None
        return decode_html(content)  # A browser ignores a charset that it doesn't know.


def _is_page_name(path: PurePath) -> bool:
    is_hidden = any(part.startswith(".") or part == "__MACOSX" for part in path.parts)
    return FileSource(path).suffix in _HTML_SUFFIXES and not is_hidden


def _walk_pages(directory: Path) -> Iterator[Path]:
    for parent, directory_names, file_names in os.walk(directory):
        page_names = [name for name in file_names if _is_page_name(PurePath(name))]
        assets = {name.rpartition(".")[0] + _ASSET_DIRECTORY_SUFFIX for name in page_names}
        directory_names[:] = [
            name for name in directory_names if not name.startswith(".") and name not in assets
        ]
        yield from (Path(parent, name) for name in page_names)


def _read_raw_pages(source: FileSource) -> Iterator[_RawPage]:
    path = Path(source.path)
    if path.is_dir():
        yield from (_read_file(file, path) for file in list_page_files(path))
        return
    with source.open_binary() as file:
        magic = file.read(len(_WARC_MAGIC))
        file.seek(0)
        if magic == _WARC_MAGIC:
            yield from _read_warc(source, file)
        elif magic.startswith(_ZIP_MAGIC):
            yield from _read_zip(source, file)
        else:
            yield _read_file(path, path.parent)


def _read_file(path: Path, directory: Path) -> _RawPage:
    name = path.relative_to(directory).as_posix()
    if not path.is_file():
        return name, "it is no regular file", None
    try:
        with FileSource(path).open_binary() as file:
            return name, file.read(MAX_PAGE_CHARACTERS + 1), None
    except InputError as error:
        return name, str(error).removeprefix(f"{path}: "), None


def _read_zip(source: FileSource, file: IO[bytes]) -> Iterator[_RawPage]:
    try:
        archive = zipfile.ZipFile(file)
    except zipfile.BadZipFile:
        raise source.create_error("the zip file is damaged or cut short") from None
    names = natsorted(name for name in archive.namelist() if _is_page_name(PurePath(name)))
    assets = {name.rpartition(".")[0] + _ASSET_DIRECTORY_SUFFIX for name in names}
    size, archive_size = 0, os.path.getsize(source.path)
    for name in names:
        if name.rpartition("/")[0] in assets:
            continue
        try:
            with archive.open(name) as member:
                stream = gzip.open(member) if name.lower().endswith(".gz") else member  # noqa: SIM115
                content = stream.read(MAX_PAGE_CHARACTERS + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
            yield name, f"it can't be unpacked ({error})", None
        else:
            size += len(content)
            source.check_size(size, archive_size, max_bytes=size)
            yield name, content, None


def _is_truncated(record: Any) -> bool:
    """Return whether the crawler or the end of the file has cut `record`, once it is read."""
    record.raw_stream.read(MAX_PAGE_CHARACTERS)
    missing_bytes = getattr(record.raw_stream, "limit", 0)
    return bool(missing_bytes or record.rec_headers.get_header("WARC-Truncated"))


def _read_warc(source: FileSource, file: IO[bytes]) -> Iterator[_RawPage]:
    """Yield the successful HTML responses and the HTML resources."""
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    try:
        for record in ArchiveIterator(file):
            headers = record.http_headers or record.rec_headers
            is_success = not record.http_headers or headers.get_statuscode() == "200"
            message = Message()
            message["Content-Type"] = headers.get_header("Content-Type", "")
            is_page = message.get_content_type() in _HTML_MEDIA_TYPES
            if record.rec_type in ("response", "resource") and is_success and is_page:
                content = record.content_stream().read(MAX_PAGE_CHARACTERS + 1)
                if len(content) <= MAX_PAGE_CHARACTERS and _is_truncated(record):
                    content = "its record is cut short"
                url = record.rec_headers.get_header("WARC-Target-URI", "")
                yield url, content, message.get_content_charset()
    except ArchiveLoadFailed:
        raise source.create_error("the WARC file is damaged") from None
