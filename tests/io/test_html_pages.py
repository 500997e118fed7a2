"""Directories, zip archives and WARC files of pages."""

import gzip
import io
import zipfile

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from askless import InputError
from askless.io.html_pages import MAX_PAGE_CHARACTERS
from askless.io.readers import read_table
from askless.io.source import FileSource

FILES = {
    "10.html": b"<p>ten",
    "2.HTM": b"<p>two",
    "2_files/frame.html": b"<p>frame",
    "more/a.html": b"<p>nested",
    "more/b.html.gz": gzip.compress(b"<p>zipped"),
    "__MACOSX/._2.html": b"\0\5",
    "logo.png": b"\x89PNG",
}
EXPECTED_ROWS = [
    ("2.HTM", "<p>two"),
    ("10.html", "<p>ten"),
    ("more/a.html", "<p>nested"),
    ("more/b.html.gz", "<p>zipped"),
]


def write_directory(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


def write_zip(path, files):
    with zipfile.ZipFile(path := path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def write_warc(path, responses, is_gzipped=True):
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=is_gzipped)
        writer.write_record(writer.create_warcinfo_record(path.name, {}))
        for url, status, headers, content in responses:
            http_headers = StatusAndHeaders(status, list(headers.items()), protocol="HTTP/1.1")
            writer.write_record(
                writer.create_warc_record(
                    url, "response", io.BytesIO(content), len(content), http_headers=http_headers
                )
            )
    return path


def read_rows(path, **options):
    return read_table(FileSource(path, **options)).frame.rows()


@pytest.mark.parametrize("write_source", [write_directory, write_zip])
def test_pages_are_named_by_their_paths_in_natural_order(tmp_path, write_source):
    assert read_rows(write_source(tmp_path / "site", FILES)) == EXPECTED_ROWS


@pytest.mark.parametrize("write_source", [write_directory, write_zip])
def test_oversized_page_is_named_and_left_out(tmp_path, write_source, caplog):
    files = {"big.html": b"x" * (MAX_PAGE_CHARACTERS + 1), "small.html": b"<p>a"}
    assert read_rows(write_source(tmp_path / "site", files)) == [("small.html", "<p>a")]
    assert "big.html is left out: it has over 5,000,000 bytes" in caplog.text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("<meta charset=windows-1251><p>Привет", "cp1251"),
        ("<meta http-equiv=content-type content='text/html; charset=shift_jis'>価格", "shift_jis"),
        ("<meta charset=iso-8859-1><p>10 €", "cp1252"),
        ("<p>Crème brûlée, 10 €", "utf-8"),
        ("<p>Crème brûlée, 10 €", "cp1252"),
        ("<meta charset=koi8-r><p>é", "utf-8-sig"),
        ("<p>é", "utf-16"),
    ],
)
def test_page_is_decoded_as_a_browser_decodes_it(tmp_path, text, encoding):
    (path := tmp_path / "page.html").write_bytes(text.encode(encoding))
    assert read_rows(path) == [("page.html", text)]


def test_encoding_option_overrides_the_declaration(tmp_path):
    (path := tmp_path / "page.html").write_text("<meta charset=latin1>é", "utf-8")
    assert read_rows(path, encoding="utf-8") == [("page.html", "<meta charset=latin1>é")]
    with pytest.raises(InputError, match="unknown encoding 'nope'"):
        read_rows(path, encoding="nope")


@pytest.mark.parametrize("name", ["crawl.warc", "crawl.warc.gz"])
def test_warc_yields_its_successful_html_responses(tmp_path, name):
    html = {"Content-Type": "text/html"}
    responses = [
        (
            "https://shop.example/a",
            "200 OK",
            {"Content-Type": "text/html; charset=KOI8-R"},
            "я".encode("koi8-r"),
        ),
        ("https://shop.example/b", "404 Not Found", html, b"<p>missing"),
        ("https://shop.example/c", "200 OK", {"Content-Type": "image/png"}, b"\x89PNG"),
        (
            "https://shop.example/d",
            "200 OK",
            html | {"Content-Encoding": "gzip"},
            gzip.compress(b"<p>d"),
        ),
        ("https://shop.example/e", "200 OK", {"Content-Type": "text/html; charset=nope"}, b"<p>e"),
    ]
    rows = read_rows(write_warc(tmp_path / name, responses, name.endswith(".gz")))
    assert rows == [
        ("https://shop.example/a", "я"),
        ("https://shop.example/d", "<p>d"),
        ("https://shop.example/e", "<p>e"),
    ]


def test_truncated_warc_record_is_left_out(tmp_path, caplog):
    responses = [
        (f"https://shop.example/{n}", "200 OK", {"Content-Type": "text/html"}, b"x" * 99)
        for n in "ab"
    ]
    path = write_warc(tmp_path / "crawl.warc", responses, is_gzipped=False)
    path.write_bytes(path.read_bytes()[:-50])
    assert [name for name, _ in read_rows(path)] == ["https://shop.example/a"]
    assert "https://shop.example/b is left out: its record is cut short" in caplog.text


def test_damaged_or_empty_archive_is_refused(tmp_path):
    path = write_zip(tmp_path / "site", {"logo.png": b""})
    with pytest.raises(InputError, match="no readable HTML page"):
        read_rows(path)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(InputError, match="damaged or cut short"):
        read_rows(path)
