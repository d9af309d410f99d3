"""What the reports say agrees with the results, and names what they rest on."""

import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

import setpoint
from setpoint import reports
from setpoint.recommend.side_by_side import SideBySide
from setpoint.reports.content import run as run_content
from setpoint.reports.content import side_by_side
from setpoint.reports.content.front import front_table
from setpoint.reports.content.order_sheet import OrderSheets
from tests.narrow import Narrow
from tests.reports import kiln


def table(section, title):
    (found,) = (block for block in section.blocks if block.title == title)
    return pd.DataFrame([[cell.text for cell in row] for row in found.rows], columns=found.header)


def sheet(result, name):
    header, *rows = openpyxl.load_workbook(io.BytesIO(reports.files(result)["setpoints.xlsx"]))[name].values
    return pd.DataFrame(rows, columns=header)


def test_each_point_of_a_front_is_listed_and_the_compromise_is_the_one_described():
    run = kiln.front_plant().run(kiln.orders(["one"]))
    costs = run.front[["cost", "strength"]] * [1, -1]
    nearest = int(np.argmin(np.linalg.norm((costs - costs.min()) / (costs.max() - costs.min()), axis=1)))
    (page,) = run_content.report(run).sections
    points, stored = table(page, "Each point of the front"), sheet(run, "Front")
    assert points["temperature (°C)"].astype(float).tolist() == run.front["temperature"].tolist()
    assert stored["temperature (°C)"].tolist() == run.front["temperature"].tolist()
    assert stored["gas (m³)"].tolist() == pytest.approx(run.front["gas"].tolist(), abs=0.01)
    assert points["Point"][nearest] == f"{nearest + 1}, chosen"
    assert stored["Point"][stored["Recommended"] == "yes"].tolist() == [nearest + 1]
    assert stored["Why"][nearest].startswith(f"Point {nearest + 1} of {len(points)} is the compromise")


def test_reports_name_the_file_that_was_given_and_not_the_scenarios(tmp_path):
    for name in ("standing", "monday"):
        kiln.orders([name]).to_csv(tmp_path / f"{name}.csv", index=False)
    kiln.history(60, seed=1).to_csv(tmp_path / "march.csv", index=False)
    plant, monday = kiln.load(orders=str(tmp_path / "standing.csv")), tmp_path / "monday.csv"
    run = plant.run(monday)
    for result in (run, plant.check(monday), plant.compare("pso", seeds=1, evaluations=50, orders=monday)):
        page = reports.files(result)["report.html"]
        assert b"<dd>monday.csv</dd>" in page and b"standing.csv" not in page
    assert ["Orders", "monday.csv"] in sheet(run, "About").to_numpy().tolist()
    assert b"<dd>march.csv</dd>" in reports.files(plant.track(tmp_path / "march.csv"))["report.html"]


def test_a_saving_has_its_unit():
    run = kiln.load(minimize="gas").run(kiln.orders(["a", "b"]), explain=False)
    assert "Saving in gas (m³)" in table(run_content.report(run).answer, "Orders")


def test_usual_shares_that_history_lacks_are_marked_as_inferred():
    rng = np.random.default_rng(0)
    history = pd.DataFrame({"ash": rng.uniform(9, 11, 200)})
    history["cri"] = 2 * history["ash"] + rng.normal(0, 0.2, 200)
    shares = {"clean": {"min": 0, "max": 100, "price": 3}, "dirty": {"min": 0, "max": 100, "price": 2}}
    scenario = {
        "data": {},
        "setpoints": shares,
        "formulas": {"ash": "0.08 * clean + 0.12 * dirty", "total": "clean + dirty"},
        "outcomes": {"cri": {"model": "linear", "inputs": ["ash"]}},
        "minimize": "priced",
        "limits": {"total": {"equals": 100}, "cri": {"max": 21.5}},
    }
    run = setpoint.load(scenario, history, jobs=1).run(explain=False)
    assert "Usual (inferred)" in table(run_content.report(run).sections[0], "What to set")
    assert list(sheet(run, "Usual practice"))[1:] == ["clean, inferred", "dirty, inferred"]
    assert "Usual" in table(run_content.report(kiln.mixed_run()).sections[0], "What to set")


def test_side_by_side_says_what_differs_and_takes_means_over_the_same_orders():
    book = kiln.orders(["a", "b", "c"]).assign(grade=["A", "A", kiln.ODD_GRADE])
    specs = [{"when": {"grade": kiln.ODD_GRADE}, "limits": {"strength": {"min": 900}}}]
    now, strict = (
        kiln.load(**each).run(book, explain=False) for each in ({}, {"confidence": 0.97, "specs": specs})
    )
    (answer,) = side_by_side.summary(SideBySide({"now": now, "strict": strict}))
    assert sorted(table(answer, "What differs").to_numpy().tolist()) == [
        ["confidence", "0.9", "0.97"],
        [f"specs (grade {kiln.ODD_GRADE}).strength.min", "not set", "900"],
    ]
    means = table(answer, "Scenarios")["Mean cost"].astype(float).tolist()
    assert strict.answers[2].status == "unreachable"
    assert means == pytest.approx([run.table["cost"][:2].mean() for run in (now, strict)], abs=0.01)


def test_the_brief_view_has_one_sheet_and_every_orders_status(capsys):
    reports.show_briefly(kiln.plant().run(kiln.orders(["a", "b", "c"]), explain=False))
    text = capsys.readouterr().out
    assert text.count("What to set") == 1 and re.findall(r"^  (\w) +ok ", text, re.M) == ["a", "b", "c"]


def test_a_front_gives_one_chance_of_passing():
    rows = kiln.history()
    rows["sound"] = np.where(rows["strength"] > 320, "pass", "fail")
    changes = {
        "outcomes": kiln.SCENARIO["outcomes"] | {"sound": {"model": "linear"}},
        "limits": {"sound": {"equals": "pass"}},
        "maximize": "strength",
    }
    plant = setpoint.load(kiln.SCENARIO | changes, rows, store=False, jobs=1)
    run = plant.run(kiln.orders(["one"]), evaluations=500)
    header = front_table(run, run.answers[0], brief=False).header
    assert run.answers[0].front and "Pass probability" in header and "sound" not in " ".join(header)


def test_a_trials_sheet_does_not_look_like_advice(tmp_path):
    line = Narrow(tmp_path)
    run = line.answer(orders=line.orders(3))[0]
    page = OrderSheets(run).sheet(next(each for each in run.answers if each.role == "trial"), [])
    assert page.lead.startswith("This is a trial: ") and page.tone == "warn"
