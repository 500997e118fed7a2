import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askless import InputError
from askless.io.grid import BATCH_ROWS
from askless.io.readers import TableFormat, read_batches, read_table
from askless.io.source import FileSource

FIRMS = "name,city,amount\nAcme,Leeds,10\nZenith,York,20\nOak,Hull,30\n"
FIRM_ROWS = [("Acme", "Leeds", "10"), ("Zenith", "York", "20"), ("Oak", "Hull", "30")]
FILLER_COUNT = 60
FILLER = "a,b\n" + "x,y\n" * FILLER_COUNT


def read_text(directory, text, encoding="utf-8"):
    (directory / "f.csv").write_bytes(text.encode(encoding))
    return read_table(FileSource(directory / "f.csv"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("value", ["12.99€", "£5", "½ cup", "it’s", "crème à la", "Århus Ø", "®"])
@pytest.mark.parametrize("row_count", [1, 200])
def test_western_text_is_decoded(tmp_path, encoding, value, row_count):
    text = "product,price\n" + "".join(f"Widget {n},{value}\n" for n in range(row_count))
    assert set(read_text(tmp_path, text, encoding).frame["price"]) == {value}


@pytest.mark.parametrize(
    ("value", "encoding"),
    [("Привет как дела у тебя сегодня", "cp1251"), ("東京都の請求書が届きません", "cp932")],
)
def test_legacy_encodings_are_detected(tmp_path, value, encoding):
    assert read_text(tmp_path, f"text\n{value}\n", encoding).frame.item() == value


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_accent_after_megabytes_of_ascii(tmp_path, encoding):
    text = "text\n" + "the parcel is late again\n" * 100_000 + "café\n"
    assert read_text(tmp_path, text, encoding).frame["text"][-1] == "café"


@pytest.mark.parametrize(
    "values",
    [
        ["Oak", "Smith; Jones", "Brown; Lee", "Elm", "York; Co", "Ash"],
        ["Smith; Jones", "Brown; Lee", "York; Co"],
        ["Oak", "Elm", "Ash", "Smith;Jones"],
        ["Oak", "Smith, Jones", "Elm", "Brown, Lee, Co", "Ash"],
        ["Oak", "a|b", "Elm", "c|d", "Ash"],
    ],
)
def test_one_column_keeps_unquoted_delimiters(tmp_path, values):
    table = read_text(tmp_path, "\n".join(["name", *values]))
    assert table.frame.to_dict(as_series=False) == {"name": values}


@pytest.mark.parametrize(
    "title",
    [
        "Customers\n",
        "Customer list,March 2024,\n,,\n",
        "Customer list,March 2024\n",
        "Customer list,Sales,\n",
        "Customer list,Exported,2024-03-01\n\n",
        "Report:,Customers,\nDate:,2024-03-01,\n,,\n",
    ],
)
def test_title_rows_are_skipped_and_reported(tmp_path, title):
    table = read_text(tmp_path, title + FIRMS)
    assert table.frame.columns == ["name", "city", "amount"]
    assert table.frame.rows() == FIRM_ROWS
    assert "left out row 1" in str(table)


def test_title_above_one_column(tmp_path):
    table = read_text(tmp_path, "Customer list March 2024\n\nname\nAcme\nOak\n")
    assert table.frame.to_dict(as_series=False) == {"name": ["Acme", "Oak"]}


@pytest.mark.parametrize(
    "header", ["name,city,\n", ",name,city\n", "name,city,county\n\n", "name,city,sales 2024\n"]
)
def test_irregular_header_is_not_a_title(tmp_path, header):
    table = read_text(tmp_path, header + "Acme,Leeds,West\nOak,Hull,East\nElm,York,North\n")
    assert (table.frame.height, table.notes) == (3, ())


@pytest.mark.parametrize(
    "footer",
    ["Total,,60", "\nGRAND TOTAL:,,$60.00", ",,60", ",Summe,60", "Total,3,", "Total sales,,60"],
)
def test_totals_row_is_dropped_and_reported(tmp_path, footer):
    table = read_text(tmp_path, FIRMS + footer)
    assert table.frame.rows() == FIRM_ROWS
    assert "left out the totals in row" in str(table)


@pytest.mark.parametrize(
    ("record", "notes"),
    [
        ("Total,Paris,60", ()),
        ("Total Wine,,3", ()),
        (",,7", ()),
        ("Total,,45", ("kept row 5 ('Total, 45'), which may be a totals row",)),
    ],
)
def test_record_that_resembles_totals_is_kept(tmp_path, record, notes):
    table = read_text(tmp_path, FIRMS + record)
    assert (table.frame.row(-1), table.notes) == (tuple(record.split(",")), notes)


def test_streaming_logs_the_totals_row(tmp_path, caplog):
    row_count = 2 * BATCH_ROWS
    (tmp_path / "f.csv").write_text("name;sum\n" + "x;1,5\n" * row_count + "Total;60.000,00\n")
    batches = list(read_batches(FileSource(tmp_path / "f.csv")))
    assert sum(batch.frame.height for batch in batches) == row_count
    assert batches[0].format is TableFormat.DELIMITED
    assert f"left out the totals in row {row_count + 2}" in caplog.text


@given(st.text('x^ ,"\n\0é', max_size=25))
def test_parser_agrees_with_the_csv_module(tmp_path_factory, body):
    path = tmp_path_factory.getbasetemp() / "differential.csv"
    path.write_text(FILLER + body, encoding="utf-8")
    source = FileSource(path, encoding="utf-8", delimiter=",", header_row=1)
    try:
        records = list(csv.reader(io.StringIO(FILLER + body), strict=True))
    except csv.Error:
        records = None
    if records is None or any("".join(cells[2:]).strip() for cells in records):
        with pytest.raises(InputError):
            read_table(source)
    else:
        table = read_table(source)
        assert list(zip(table.row_numbers, table.frame.rows(), strict=True)) == [
            (number, (*cells, "")[:2])
            for number, cells in enumerate(records, 1)
            if number > 1 and "".join(cells).strip()
        ]


@pytest.mark.parametrize("record", ['x,"one\ntwo\nthree"\n', '5" disk,"one\ntwo"\n'])
def test_row_numbers_count_records_across_batches(tmp_path, record):
    with pytest.raises(InputError, match=f"row {BATCH_ROWS + 3}: it has 3 cells"):
        read_text(tmp_path, "a,b\n" + record * BATCH_ROWS + "\n1,2,3\n")


@pytest.mark.parametrize(
    ("encoding", "cell"),
    [
        ("cp1252", "£5 for ½ or ¾"),
        ("cp1252", "25°C"),
        ("cp1250", "Łukasz z Łodzi i Małgorzata z Gdańska proszą o zwrot pieniędzy"),
        ("cp1253", "Γιώργος Παπαδόπουλος Αθήνα"),
        ("cp932", "山田太郎は東京に住んでいます"),
    ],
)
def test_short_file_in_a_legacy_encoding_is_decoded(tmp_path, encoding, cell):
    (tmp_path / "f.csv").write_bytes(f"id,text\na,{cell}\n".encode(encoding))
    assert read_table(FileSource(tmp_path / "f.csv")).frame["text"].to_list() == [cell]
