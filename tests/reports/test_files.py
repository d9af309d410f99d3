import csv
import errno
import io
import json
import os

import openpyxl
import pandas as pd
import pytest

from setpoint import reports
from setpoint.errors import SetpointError
from setpoint.recommend.side_by_side import SideBySide
from setpoint.reports.csv_file import csv_bytes
from tests.reports import kiln

RUN_FILES = {"setpoints.csv", "setpoints.xlsx", "result.json", "report.html"}


def read_csv(content):
    return list(csv.reader(io.StringIO(content.decode(), newline="")))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def files():
    return reports.files(kiln.mixed_run())


@pytest.fixture(scope="module")
def front_run():
    return kiln.front_plant().run(kiln.orders(["one"]))


@pytest.mark.parametrize("text", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =A1", "\t1", "\r=A1"])
def test_csv_defuses_formulas_in_cells_and_headers(text):
    assert read_csv(csv_bytes(pd.DataFrame({text: [text]}))) == [[f"'{text}"], [f"'{text}"]]


@pytest.mark.parametrize("text", ["007", "-5", "+1.5e3", "1E5", "NA", "A-1", 'a,"b"\r\nc', "a\rb", "牌号"])
def test_csv_leaves_plain_text_alone(text):
    assert read_csv(csv_bytes(pd.DataFrame({"id": [text, None], "n": [-1 / 3, None]})))[1:] == [
        [text, repr(-1 / 3)],
        ["", ""],
    ]


def test_setpoints_csv_holds_the_table_at_full_precision(files):
    assert set(files) == RUN_FILES
    table = pd.read_csv(io.BytesIO(files["setpoints.csv"]), dtype={"id": str}, engine="pyarrow")
    assert list(table["id"][:5]) == ["007", "far", "hard", "unread", "'=1+1"]
    assert list(table["status"][:4]) == ["ok", "outside_history", "unreachable", "invalid"]
    pd.testing.assert_frame_equal(
        table.select_dtypes("number"), kiln.mixed_run().table.select_dtypes("number"), check_exact=True
    )


def test_json_keeps_text_exactly(files):
    assert [order["id"] for order in json.loads(files["result.json"])["orders"]][4:] == kiln.ODD_IDS


def test_workbook_is_ready_for_the_shift(files):
    book = openpyxl.load_workbook(io.BytesIO(files["setpoints.xlsx"]))
    header, *rows = book["Setpoints"].values
    sheet = pd.DataFrame(rows, columns=header)
    answer, _, refused = kiln.mixed_run().answers[:3]
    assert sheet["temperature (°C)"][0] == answer.setpoints["temperature"]
    assert sheet["minutes (min)"][0] == round(answer.setpoints["minutes"], 2)
    assert sheet["cooling"][0] == answer.setpoints["cooling"]
    assert (sheet["Status"][2], sheet["Reason"][2]) == ("unreachable", refused.reason)
    assert sheet["temperature (°C)"][1:4].isna().all()
    assert kiln.NAME in next(book["About"].values)


def test_workbook_keeps_text_as_text(files):
    book = openpyxl.load_workbook(io.BytesIO(files["setpoints.xlsx"]))
    ids = [cell.value for cell in book["Setpoints"]["A"][1:]]
    assert [ids[0], ids[4], ids[5], ids[7]] == ["007", *kiln.ODD_IDS[:2], kiln.ODD_IDS[3]]
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)


def test_scenarios_side_by_side_keep_repeated_ids_apart():
    book = kiln.orders(["same", "same"])
    result = SideBySide(
        {"now": kiln.plant().run(book), "stronger": kiln.plant().run(book.assign(**{"strength.min": 340}))}
    )
    files = reports.files(result)
    assert set(files) == RUN_FILES
    assert "In B, cost rises by" in files["report.html"].decode()
    assert {"Setpoints 1", "Setpoints 2"} <= set(
        openpyxl.load_workbook(io.BytesIO(files["setpoints.xlsx"])).sheetnames
    )


def test_a_run_with_no_front_removes_the_earlier_front(tmp_path, front_run):
    assert {path.name for path in reports.save(front_run, tmp_path)} == RUN_FILES | {"front.csv"}
    (tmp_path / "notes.txt").write_text("mine")
    reports.save(kiln.mixed_run(), tmp_path)
    assert set(contents(tmp_path)) == RUN_FILES | {"notes.txt"}


def test_a_strangers_front_is_left(tmp_path):
    (tmp_path / "front.csv").write_text("the front furnace")
    for _ in range(2):
        reports.save(kiln.mixed_run(), tmp_path)
    assert (tmp_path / "front.csv").read_text() == "the front furnace"


def test_a_full_disk_leaves_the_earlier_results_whole(tmp_path, monkeypatch, front_run):
    reports.save(front_run, tmp_path)
    before, written = contents(tmp_path), []

    def fill_up(descriptor):
        written.append(descriptor)
        if len(written) == len(RUN_FILES):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(SetpointError, match="No space left"):
        reports.save(kiln.mixed_run(), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("held", ["setpoints.xlsx", "report.html"])
def test_a_file_held_open_leaves_the_folder_as_it_was(tmp_path, monkeypatch, front_run, held):
    folder, replace = tmp_path / "shift", os.replace
    reports.save(front_run, folder)
    (folder / "result.json").unlink()
    before = contents(folder)

    def as_on_windows(source, target):
        if folder / held in (source, target):
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    with pytest.raises(SetpointError, match=f"{held}.*close it") as error:
        reports.save(kiln.mixed_run(), folder)
    assert contents(folder) == before
    (spare,) = set(tmp_path.iterdir()) - {folder}
    assert str(spare) in str(error.value)
    assert set(contents(spare)) == RUN_FILES


@pytest.mark.parametrize("name", ["setpoints.csv", "front.csv"])
@pytest.mark.parametrize("linked", [False, True])
def test_output_never_overwrites_an_input(tmp_path, name, linked):
    folder = tmp_path / "data"
    folder.mkdir()
    (folder / name).write_text("orders")
    (tmp_path / "link").symlink_to(folder)
    with pytest.raises(SetpointError, match="is an input"):
        reports.save(kiln.mixed_run(), tmp_path / "link" if linked else folder, [folder / name])
    assert contents(folder) == {name: b"orders"}


def test_a_file_is_no_folder_for_results(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(SetpointError, match="taken is a file"):
        reports.save(kiln.mixed_run(), tmp_path / "taken" / "out")
