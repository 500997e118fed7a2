import datetime
import zipfile

import pytest
import xlsxwriter

from askless.io.readers import read_table
from askless.io.source import FileSource

DATE = datetime.date(2024, 3, 5)


@pytest.mark.parametrize("date_1904", [False, True])
@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (2134, "00000", "02134"),
        (0.256, "0.0%", "25.6%"),
        (1234.5, '#,##0.00 "€"', "1,234.50 €"),
        (12.5, 44, "$12.50"),
        (5551234567, "(000) 000-0000", "(555) 123-4567"),
        (5, ";;;", "5"),
        (1.234e-10, "General", "1.234e-10"),
        (0.1 + 0.2, "General", "0.3"),
        (4006381333931, "General", "4006381333931"),
        (True, "General", "TRUE"),
        ("007", "0.00", "007"),
        (datetime.time(9, 30), "hh:mm", "09:30"),
        (1.5, "[h]:mm", "36:00"),
        (DATE, "dd/mm/yyyy", "05/03/2024"),
        (DATE, 14, "2024-03-05"),
        (datetime.datetime(2024, 3, 5, 12), 22, "2024-03-05 12:00:00"),
    ],
)
def test_cell_is_read_as_displayed(tmp_path, value, number_format, expected, date_1904):
    with xlsxwriter.Workbook(tmp_path / "f.xlsx", {"date_1904": date_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A3", ["name", "value"])
        sheet.write("A4", "x")
        sheet.write("B4", value, book.add_format({"num_format": number_format}))
    table = read_table(FileSource(tmp_path / "f.xlsx"))
    assert (table.frame.rows(), list(table.row_numbers)) == ([("x", expected)], [4])


def test_error_cells_titles_totals_and_hidden_sheets(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "f.xlsx") as book:
        sheet = book.add_worksheet()
        rows = [["Sales"], ["name", "amount", "rate"], ["Acme", 10], ["Oak", 20], ["Total"]]
        for index, row in enumerate(rows):
            sheet.write_row(index, 1, row)
        sheet.write_formula("D3", "=NA()", None, "#N/A")
        sheet.write_formula("D4", "=1/0", None, "#DIV/0!")
        sheet.write_formula("C5", "=SUM(C3:C4)", None, 30)
        lookup = book.add_worksheet()
        lookup.write("A1", "rates")
        lookup.hide()
    table = read_table(FileSource(tmp_path / "f.xlsx"))
    assert table.frame["name", "rate"].rows() == [("Acme", "#N/A"), ("Oak", "#DIV/0!")]
    assert table.notes == (
        "left out row 1 ('Sales') above the header",
        "left out the totals in row 5 ('Total, 30')",
    )


def test_ods_dates_and_times(tmp_path):
    rows = [
        [f'"string" office:string-value="{name}"' for name in ("day", "time")],
        ['"date" office:date-value="2024-03-05"', '"time" office:time-value="PT09H30M00S"'],
    ]
    xml = "".join(
        "<table:table-row>"
        + "".join(f"<table:table-cell office:value-type={cell}/>" for cell in row)
        + "</table:table-row>"
        for row in rows
    )
    with zipfile.ZipFile(tmp_path / "f.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{xml}</table:table>')
    assert read_table(FileSource(tmp_path / "f.ods")).frame.rows() == [("2024-03-05", "09:30:00")]
