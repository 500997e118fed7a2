"""Printing messages and the notes of tables."""

from askless.console.output import print_message
from askless.console.tables import read_table_with_notes
from askless.io.source import FileSource


def test_control_characters_are_replaced(capsys):
    print_message("a\x1b[2J\tb\nc\x9b")
    assert capsys.readouterr().out == "a\ufffd[2J\tb\nc\ufffd\n"


def test_table_notes_are_printed_on_stderr(tmp_path, capsys):
    path = tmp_path / "items.csv"
    path.write_text("Ticket report\n\ntext,label\nlate parcel,delivery\nrefund me,refund\n")
    read_table_with_notes(FileSource(path), ["label"])
    output = capsys.readouterr()
    assert "Ticket report" in output.err
    assert output.out == ""
