"""However a table was saved, it gives the same history or a clear message."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from setpoint import caps
from setpoint.data import load_history
from setpoint.data.sources import read_tables
from setpoint.errors import SetpointError
from setpoint.files.reading import Upload
from setpoint.scenarios.data_sections import Layout

HEADER = "grade,C,plate_mm,discharge_c,soak,strength\n"


def csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def workbook(**sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return buffer.getvalue()


def ods(frame, repeats=1):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f'<table:table-row table:number-rows-repeated="{repeats}">{"".join(map(cell.format, row))}'
        '<table:table-cell table:number-columns-repeated="16000"/></table:table-row>'
        for row in [frame.columns, *frame.to_numpy()]
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="log">{rows}</table:table>')
    return buffer.getvalue()


def below_header(frame, line):
    return csv(frame).replace("\n", f"\n{line}\n", 1)


def grouped(frame, mark):
    return frame.assign(discharge_c=[f"{value:,.0f}".replace(",", mark) for value in frame.discharge_c])


# Each form, and words from the note that must report it.
FORMS = {
    "plain": (csv, ""),
    "tabs": (lambda frame: csv(frame, sep="\t"), ""),
    "decimal commas": (lambda frame: csv(frame, sep=";", decimal=","), "decimal comma"),
    "quoted decimal commas": (lambda frame: csv(frame, decimal=","), "decimal comma"),
    "thousands commas": (lambda frame: csv(grouped(frame, ",")), "40 cells read without the thousands"),
    "thousands points": (lambda frame: csv(grouped(frame, "."), sep=";", decimal=","), "thousands"),
    "thousands spaces": (lambda frame: csv(grouped(frame, "\u202f")), "thousands"),
    "utf-16": (lambda frame: csv(frame, sep="\t").replace("\n", "\r\n").encode("utf-16"), ""),
    "byte-order mark": (lambda frame: csv(frame).encode("utf-8-sig"), ""),
    "cp1251": (lambda frame: ("Журнал плавок\n" + csv(frame)).encode("cp1251"), "cp1251"),
    "separator hint": (lambda frame: "sep=|\n" + csv(frame, sep="|"), ""),
    "titles": (lambda frame: "Mill 2, export\n\nFrom:,May\n" + csv(frame), "2 rows above the header"),
    "units": (lambda frame: below_header(frame, "-,%,mm,°C,min,MPa"), "1 row of units"),
    "blank rows": (lambda frame: below_header(frame, ",,,,,\n"), "2 rows with nothing"),
    "trailing separator": (lambda frame: csv(frame).replace("\n", ",\n").replace("h,\n", "h\n"), ""),
    "pasted together": (lambda frame: csv(frame[:9]) + csv(frame[9:]), "header again"),
    "totals": (lambda frame: csv(frame) + "Total,6,900,48000,6000,13000\n\nPrinted by night shift", "2 rows"),
    "retyped headers": (
        lambda frame: csv(frame.rename(columns={"plate_mm": "Plate\nMM ", "grade": " GRADE"})),
        "took the column 'Plate MM'",
    ),
    "stray case": (lambda frame: csv(frame).replace("S355", " s355 ", 2), "2 cells under another spelling"),
    "padding": (lambda frame: csv(frame, quoting=1).replace(",", " , "), ""),
    "percent signs": (lambda frame: csv(frame.assign(C=frame.C.map("{}%".format))), "percentage shown"),
    "units in cells": (
        lambda frame: csv(frame.assign(soak=frame.soak.map("{} min".format))),
        "the unit shown",
    ),
    "other order": (lambda frame: csv(frame[frame.columns[::-1]]), ""),
    "ods": (ods, ""),
    "semicolons in a remark": (lambda frame: csv(frame.assign(remark="ok;next")), ""),
    "32-bit numbers": (lambda frame: frame.astype({"C": "float32"}).to_parquet(), ""),
    "parquet": (lambda frame: frame.to_parquet(), ""),
    "sheets": (lambda frame: workbook(notes=frame[["grade"]], log=frame), "sheet 'log'"),
    "numbers as text": (lambda frame: workbook(log=frame.astype(str)), ""),
}


@pytest.mark.parametrize("form", FORMS)
def test_same_history(form, mill, scenario, history_of):
    save, note = FORMS[form]
    frame = mill[:40]
    history = history_of(save(frame))
    assert history.frame().drop(columns="id").to_dict("list") == frame.to_dict("list")
    assert history.digest == load_history(scenario(), frame).digest
    assert note in " ".join(history.notes)


@pytest.mark.parametrize("grade", ["Saë Fébä", "\t°C ✅", "牌号", "Марка"])
def test_utf8_is_never_taken_for_a_code_page(grade, history_of):
    assert history_of(f"{HEADER}{grade},1,2,3,4,5\n").categories["grade"] == (grade.strip(),)


def test_encoding_can_be_given(history_of):
    content = f"{HEADER}Çelik ş,1,2,3,4,5\n".encode("cp1254")
    assert history_of(content, {"encoding": "cp1254"}).categories["grade"] == ("Çelik ş",)
    with pytest.raises(SetpointError, match="not utf-8"):
        history_of(content, {"encoding": "utf-8"})


def test_ambiguous_number(history_of):
    text = HEADER.replace(",", ";") + "A;1;2;1.200;4;5\nA;1;2;980;4;6\n"
    with pytest.raises(
        SetpointError, match=r"history.csv, row 2, column 'discharge_c': '1.200'.*data.decimal"
    ):
        history_of(text)
    assert history_of(text, {"decimal": ","}).columns["discharge_c"].tolist() == [1200, 980]
    assert history_of(text, {"decimal": "."}).columns["discharge_c"].tolist() == [1.2, 980]
    bounded = {"discharge_c": {"min": 900, "max": 1300}}
    assert history_of(text, setpoints=bounded).columns["discharge_c"].tolist() == [1200, 980]


def test_exact_header_wins(history_of):
    roles = {"context": [], "setpoints": ["Tt", "TT"], "outcomes": []}
    columns = history_of("TT,Tt\n1,2\n", **roles).columns
    assert (columns["Tt"][0], columns["TT"][0]) == (2, 1)
    with pytest.raises(SetpointError, match="no column 'Tt'"):
        history_of("TT,x\n1,2\n", **roles)


def test_repeated_and_missing_headers(history_of):
    roles = {"context": [], "setpoints": ["Mn", "first"], "outcomes": []}
    text = ",Mn,Mn\n7,0,0.0133\n"
    columns = {"first": {"position": 1}}
    with pytest.raises(SetpointError, match=r"columns 2, 3.*occurrence"):
        history_of(text, {"columns": columns}, **roles)
    history = history_of(text, {"columns": columns | {"Mn": {"occurrence": 2, "scale": 100}}}, **roles)
    assert (history.columns["Mn"][0], history.columns["first"][0]) == (1.33, 7)


def test_files_with_other_columns_in_another_order(mill, scenario, tmp_path):
    (tmp_path / "a.csv").write_text(csv(mill[:20].assign(unused=1)))
    mill[20:40][mill.columns[::-1]].to_parquet(tmp_path / "b.parquet")
    history = load_history(scenario(data={"path": ["a.csv", "b.parquet"]}))
    assert history.digest == load_history(scenario(), mill[:40]).digest
    assert history.ids[0] == "a.csv row 2"


def test_like_sheets_must_be_chosen(mill, history_of):
    content = workbook(May=mill[:5], June=mill[5:12])
    with pytest.raises(SetpointError, match=r"May, June.*data.sheet"):
        history_of(content)
    assert history_of(content, {"sheet": "june"}).rows == 7
    assert history_of(content, {"sheet": ["May", "June"]}).rows == 12


def edited_workbook(frame, edit):
    book, buffer = openpyxl.load_workbook(io.BytesIO(workbook(log=frame))), io.BytesIO()
    edit(book.active)
    book.save(buffer)
    return buffer.getvalue()


def test_merged_cells(mill, history_of):
    history = history_of(edited_workbook(mill[:3], lambda sheet: sheet.merge_cells("A2:A4")))
    assert history.frame().grade.tolist() == [mill.grade[0]] * 3


def test_rows_that_slipped(mill, history_of):
    history = history_of(below_header(mill[:40], "S355,0,15,20,1200,150,330"))
    assert history.rows == 40
    assert "Left out 1 row with more cells than the header: row 2." in history.notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (HEADER, "no rows"),
        (f'{HEADER}A,1,2,3,4,5\nA,1,2,3,4,"5\nA,1,2,3,4,5\n', "row 3.*never closed"),
        (f"{HEADER}A,0,1,2,3,4,5\n", "Row 2 has more cells"),
        (f"{HEADER}A,1,2,3,4,high\n", "row 2, column 'strength': 'high' is not a number"),
        (HEADER.replace("strength", "strenght") + "A,1,2,3,4,5\n", "Did you mean 'strenght'"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "damaged"),
        (b"PAR1 cut short PAR1", "damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not text"),
        ("a," * 3000, "2,000 columns"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_refusals(content, message, history_of):
    with pytest.raises(SetpointError, match=message):
        history_of(content)


def test_a_sheet_of_endless_repeats_is_refused_before_it_is_built(mill, history_of):
    with pytest.raises(SetpointError, match="more than the limit"):
        history_of(ods(mill[:9], repeats=1_000_000))


def test_durations_are_minutes(mill, scenario):
    history = load_history(scenario(), mill.assign(soak=pd.to_timedelta(mill.soak, "min")))
    np.testing.assert_allclose(history.columns["soak"], mill.soak)


def test_size_limits(history_of, monkeypatch):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2 * caps.MEGABYTE))
    monkeypatch.setattr(caps, "UNPACKED_BYTES", caps.MEGABYTE)
    monkeypatch.setattr(caps, "FILE_BYTES", caps.MEGABYTE)
    with pytest.raises(SetpointError, match="unpacks to more than the limit of 1 MB"):
        history_of(buffer.getvalue())
    with pytest.raises(SetpointError, match="larger than the limit of 1 MB"):
        history_of(bytes(2 * caps.MEGABYTE))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["01/02/2026", "13/02/2026 14:30"], ["2026-02-01", "2026-02-13T14:30"]),
        (["01/02/26", "2/13/26 2:30 PM"], ["2026-01-02", "2026-02-13T14:30"]),
        (["01.02.2026", "?"], ["2026-02-01", "NaT"]),
        ([46054, 46056.5], ["2026-02-01", "2026-02-03T12:00"]),
        (["2026/2/1", "3 Feb 2026"], ["2026-02-01", "2026-02-03"]),
        (["2026-02-01T10:00:00+02:00", "2026年2月3日"], ["2026-02-01T08:00", "2026-02-03"]),
    ],
)
def test_dates(cells, expected, mill, history_of):
    history = history_of(csv(mill[:2].assign(date=cells)), {"time": "date"})
    np.testing.assert_array_equal(history.time, np.array(expected, dtype="datetime64[us]"))


def test_ambiguous_dates(mill, history_of):
    text = csv(mill[:3].assign(at=["01/02/2026", "05/06/2026", "03/04/2026"]))
    with pytest.raises(SetpointError, match=r"row 2, column 'at'.*data.dates"):
        history_of(text, {"time": "at"})
    assert history_of(text, {"time": "at", "dates": "month_first"}).time[0] == np.datetime64("2026-01-02")


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.binary(max_size=40) | st.text('ab1.,;\t"\n\r# %', max_size=40).map(str.encode))
def test_any_bytes_give_a_table_or_a_clear_error(content):
    try:
        (table,) = read_tables(Upload("any.csv", content), Layout(), ["a"])
    except SetpointError as error:
        assert str(error).startswith("any.csv")
    else:
        assert [len(column) for column in table.columns] == [table.rows] * len(table.headers)
