"""A setpoint's unit must not matter, however small its steps and bounds then are."""

import io

import openpyxl
import pandas as pd
import pytest

from setpoint import reports
from tests import kiln

HISTORY = kiln.history(300)
TINY = 1e-15
RULES = {
    "step": lambda unit: ({"price": 3 / unit, "max": 8 * unit, "step": unit}, {}),
    "bound": lambda unit: ({"price": 30 / unit, "min": 4 * unit}, {}),
    "sum": lambda unit: ({"price": 3 / unit}, {"twice": {"equals": 16 * unit}}),
}


def run(history, additive, limits, **changes):
    return kiln.load(
        history,
        setpoints={"heat": {"price": 1, "step": 1}, "additive": additive},
        formulas={"twice": "2 * additive"},
        limits={"strength": {"min": 120}} | limits,
        **changes,
    ).run(explain=False)


@pytest.mark.parametrize("rule", RULES)
def test_a_tiny_unit_gives_the_same_answer_in_every_file(rule, capsys):
    (plain,) = run(HISTORY, *RULES[rule](1.0)).answers
    tiny = run(HISTORY.assign(additive=HISTORY["additive"] * TINY), *RULES[rule](TINY))
    wanted = pytest.approx(plain.setpoints["additive"] * TINY, rel=1e-9, abs=0)
    files = reports.files(tiny)
    assert tiny.answers[0].setpoints == {"heat": plain.setpoints["heat"], "additive": wanted}
    assert pd.read_csv(io.BytesIO(files["setpoints.csv"]))["additive"][0] == wanted
    cell = openpyxl.load_workbook(io.BytesIO(files["setpoints.xlsx"]))["Setpoints"]["D2"]
    assert cell.value == wanted and cell.number_format.startswith("0." + "0" * 15)
    reports.show(tiny)
    row = next(line.split() for line in capsys.readouterr().out.splitlines() if line.startswith("  additive"))
    assert float(row[1]) == wanted and f">{row[1]}<".encode() in files["report.html"]


@pytest.mark.parametrize("step", [{}, {"step": 0.5}])
def test_a_bound_just_above_zero_rules_out_zero(step):
    history = HISTORY.assign(additive=HISTORY["additive"].where(HISTORY.index % 3 > 0, 0.0))
    found = run(history, {"price": 30, "min": TINY} | step, {"strength": {"min": 60}}, region="box")
    assert TINY <= found.answers[0].setpoints["additive"] <= 0.5
