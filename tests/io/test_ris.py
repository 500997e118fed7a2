import pytest

from askless import InputError
from askless.io.readers import TableFormat, read_table
from askless.io.source import FileSource

REFERENCES = """Provider: a database

TY  - JOUR
TI  - Naps
AU  - Lee, A.
AU  - Roy, B.
AB  - Short naps
  help memory.
ZZ  - custom
ER  -

TY  - BOOK
T1  - Dreams
N2  - No end tag follows.
"""


@pytest.mark.parametrize("name", ["f.ris", "f.txt"])
def test_each_reference_is_a_row(tmp_path, name):
    (tmp_path / name).write_text(REFERENCES, encoding="utf-8-sig", newline="\r\n")
    table = read_table(FileSource(tmp_path / name))
    assert (table.format, list(table.row_numbers)) == (TableFormat.RIS, [3, 12])
    assert table.frame.to_dict(as_series=False) == {
        "type_of_reference": ["JOUR", "BOOK"],
        "title": ["Naps", "Dreams"],
        "authors": ["Lee, A.; Roy, B.", ""],
        "abstract": ["Short naps help memory.", "No end tag follows."],
        "ZZ": ["custom", ""],
    }


def test_file_without_records_is_rejected(tmp_path):
    (tmp_path / "f.ris").write_text("title\nNaps\n")
    with pytest.raises(InputError, match="no RIS record"):
        read_table(FileSource(tmp_path / "f.ris"))
