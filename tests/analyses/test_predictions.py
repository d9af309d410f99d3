import pandas as pd
import pytest
from scipy.stats import norm

from tests import kiln


def test_rows_keep_their_order_and_get_their_own_limits():
    specs = [{"when": {"grade": "B"}, "limits": {"strength": {"min": 124}}}]
    rows = pd.DataFrame(
        {"grade": ["A", "Z", "B"], "size": 20, "heat": 150, "additive": [15, 15, 10], "idle": 5}
    )
    table = kiln.load(specs=specs).predict(rows).table
    assert table["strength"].tolist() == pytest.approx([122.5, float("nan"), 125], abs=0.3, nan_ok=True)
    assert table["priced"][0] == 195
    assert table["pass_probability"][[0, 2]].tolist() == pytest.approx(norm.cdf([1.25, 0.5]), abs=0.05)
    assert "grade 'Z'" in table["reason"][1]


def test_a_blank_gets_a_chance_only_where_history_has_blanks_too():
    history = kiln.history(300)
    history.loc[::5, "size"] = None
    rows = pd.DataFrame([{"grade": "A", "size": 20, "heat": 150, "additive": 15, "idle": 5}] * 4)
    for row, name in enumerate(["heat", "size", "idle"]):
        rows[name] = rows[name].mask(rows.index == row)
    outcomes = {"strength": {"model": "linear", "inputs": ["grade", "size", "heat", "additive"]}}
    table = kiln.load(history, outcomes=outcomes, limits={"strength": {"min": 100}}).predict(rows).table
    assert table["strength"].notna().all()
    assert table["pass_probability"].isna().tolist() == [True, False, False, False]
    assert table["reason"].tolist() == ["No pass probability without heat.", "", "", ""]


def test_a_row_outside_its_limits_is_traced_to_the_setpoint_at_fault():
    rows = pd.DataFrame({"grade": "A", "size": 20, "heat": 150, "additive": [10, 1], "idle": 5})
    predictions = kiln.load(limits={"strength": {"min": 110}}).predict(rows)
    (trace,) = predictions.traces
    assert (trace.row, trace.causes[0].setpoint) == (1, "additive")
    assert trace.causes[0].effect == pytest.approx(1.5 * (1 - 10), abs=1.5)
    assert predictions.table["reason"].str.contains("additive").tolist() == [False, True]


def test_training_scores_and_importance_match_the_truth():
    training = kiln.load().train()
    assert training.table.loc[0, "rmse"] == pytest.approx(kiln.SCATTER, rel=0.06)
    variances = pd.Series({"grade": 25, "size": 100 / 12, "heat": 1600 / 12, "additive": 900 / 12, "idle": 0})
    assert training.importance["strength"].to_dict() == pytest.approx(
        (variances / variances.sum()).to_dict(), abs=0.06
    )
