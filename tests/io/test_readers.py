import gzip
import json
import zipfile

import polars as pl
import pytest
import xlsxwriter

from askless import InputError, ProjectError
from askless.io.readers import read_table
from askless.io.source import FileSource
from askless.io.writers import unescape_formulas, write_table

ROWS = [("007", "N/A", "café"), ("1e5", "null", ""), ("3", 'two\nlines, "quoted"; naïve', "Müller")]
CLEAN = 'id,text,note\n007,N/A,café\n1e5,null,\n3,"two\nlines, ""quoted""; naïve",Müller\n'
SEMICOLONS = CLEAN.replace(",", ";").replace("lines;", "lines,")


def read(tmp_path, content, name="f.csv", wanted=(), **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(FileSource(tmp_path / name, **options), wanted).frame


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        CLEAN.replace(",", "\t").replace("lines\t", "lines,"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Ticket export\n\n" + CLEAN,
        "Ticket export,,\n,,\n" + CLEAN + ",,\n\n",
        CLEAN.replace("null,", "null\n"),
        CLEAN.replace("id,text,note", " id , text ,note,"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=range(14),
)
def test_a_saved_file_reads_like_the_clean_one(tmp_path, content):
    frame = read(tmp_path, content)
    assert frame.columns == ["id", "text", "note"] and frame.rows() == ROWS


def test_a_row_of_group_names_is_not_the_header(tmp_path):
    (tmp_path / "f.csv").write_text("Who,,Where,\nid,name,city,zip\n7,Acme,Leeds,1\n")
    assert read_table(FileSource(tmp_path / "f.csv")).frame.columns == ["id", "name", "city", "zip"]


def test_a_nul_does_not_hide_the_delimiter(tmp_path):
    (tmp_path / "f.csv").write_text("\ntext,label\nx\0 y,a; b\nz,c\n")
    assert read_table(FileSource(tmp_path / "f.csv")).frame.rows() == [
        ("x\0 y", "a; b"),
        ("z", "c"),
    ]


def test_a_first_quote_late_in_the_file(tmp_path):
    assert read(tmp_path, "a,b\n" + "x,y\n" * 30_000 + '"p,q",r\n').row(-1) == ("p,q", "r")


def test_a_text_file_is_one_item_a_line(tmp_path):
    lines = '1 Mill Lane, Leeds\n\n"Oak" House, 2 High St, York\n'
    assert read(tmp_path, lines, "f.txt")["text"].to_list() == [
        line for line in lines.split("\n") if line
    ]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("address\n1 Mill Lane, Leeds\n2 High St, York\n3 Oak Rd, Hull\n", "f.csv", r"\.txt"),
        ("a,b\n1,x\n2,y,z\n", "f.csv", "row 3: it has 3 cells and the header has 2"),
        ('a,b\n1,"open\n2,y\n', "f.csv", "row 2: a quote"),
        ("", "f.csv", "empty"),
        (b"text\nundefined \x81 byte\n", "f.txt", "--encoding"),
        ('{"a": 1}\n{"a":\n', "f.jsonl", "row 2: it isn't JSON"),
        ("[" * 100_000, "f.json", "nested"),
        (b"PK\3\4junk", "f.xlsx", "damaged"),
        (b"PAR1junk", "f.parquet", "damaged"),
        (gzip.compress(CLEAN.encode())[:-12], "f.csv.gz", "cut short"),
        ("a\n" + "x" * 1_000_001, "f.csv", "over 1,000,000 characters"),
        (gzip.compress(b"a\n" + (b"x" * 999 + b"\n") * 80_000), "f.csv.gz", "unpacks"),
    ],
    ids=range(12),
)
def test_a_bad_file_gets_a_message_with_its_cause(tmp_path, content, name, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name)


def test_json_keeps_values_as_written(tmp_path):
    rows = read(tmp_path, '{"a": 1.10, "b": null}\n\n{"a": "007", "c": ["x"]}\n', "f.jsonl").rows()
    assert rows == [("1.10", "", ""), ("007", "", json.dumps(["x"]))]


def test_a_workbook_with_several_sheets(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "f.xlsx") as book:
        book.add_worksheet("Notes").write_row(0, 0, ["read me"])
        sheet = book.add_worksheet("Data")
        for number, row in enumerate([["Export"], [], ["ID", "Text"], [7, "007"]]):
            sheet.write_row(number, 0, row)
    assert read_table(FileSource(tmp_path / "f.xlsx"), ["text"]).frame.rows() == [("7", "007")]
    with pytest.raises(InputError, match="--sheet"):
        read_table(FileSource(tmp_path / "f.xlsx"))


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "jsonl", "parquet", "csv.gz"])
def test_written_text_stays_text(tmp_path, ending):
    frame = pl.DataFrame([*ROWS, ("-5", "=1+1", "'@x")], ["id", "=text", "note"], orient="row")
    write_table(path := tmp_path / f"f.{ending}", [frame[:2], frame[2:]])
    back = read_table(FileSource(path)).frame
    if "sv" in ending:
        assert back.columns[1] == "'=text" and back.row(-1) == ("-5", "'=1+1", "''@x")
        back = back.select(unescape_formulas(pl.all()))
    assert back.rows() == frame.rows()
    assert ending != "xlsx" or b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def full_disk():
        yield pl.DataFrame({"a": ["x"]})
        raise OSError(28, "No space left on device")

    (tmp_path / "f.csv").write_text("old")
    with pytest.raises(ProjectError, match="No space"):
        write_table(tmp_path / "f.csv", full_disk())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
