import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pandas.testing import assert_frame_equal
from ruamel.yaml import YAML

import setpoint
from setpoint import SetpointError, reports
from setpoint.analyses.backtest import replay
from setpoint.cli import main
from tests import kiln

ADVICE = ["status", "heat", "additive", "idle", "strength", "priced", "pass_probability"]
DATED = {"time": "at"}


@pytest.fixture(autouse=True)
def short_curve(monkeypatch):
    """The curve against confidence is most of a short replay's work."""
    monkeypatch.setattr(replay, "CURVE_ROWS", 1)


def history(rows=300):
    return kiln.history(rows).assign(at=pd.date_range("2026-01-01", periods=rows, freq="h"))


def load(frame, data=DATED, jobs=1, **changes):
    return setpoint.load(kiln.scenario(data=data, **changes), frame, jobs=jobs)


def advice_from(earlier, row, data=DATED, **changes):
    order = row[["grade", "size", *data.get("time", "").split()]]
    return load(earlier, data, **changes).run(order, explain=False).table[ADVICE]


def last_advice(frame, data=DATED, **options):
    return load(frame, data).backtest(1, **options).table[ADVICE]


@pytest.fixture(scope="module")
def month():
    """Operators who play safe, so that there is something to save."""
    frame, rng = history(660), np.random.default_rng(1)
    frame = frame.assign(additive=rng.uniform(5, 15, len(frame)))
    frame["heat"] += (126 - kiln.strength(frame) + rng.normal(0, 4, len(frame))) / 0.4
    frame["strength"] = kiln.strength(frame) + rng.normal(0, kiln.SCATTER, len(frame))
    frame["fuel"] = frame["heat"] + 2 * frame["additive"] + rng.normal(0, 3, len(frame))
    frame.loc[650, "size"] = 45
    outcomes = {name: {"model": "linear"} for name in ("strength", "fuel")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(replay, "CURVE_ROWS", 3)
        test = load(frame, outcomes=outcomes, minimize="fuel", unlogged=0).backtest(40, every=10)
    return frame[-40:].reset_index(drop=True), test


def test_the_saving_is_the_simulators_own(month):
    run, test = month
    table, (cost,) = test.table, test.costs
    true = (run["heat"] + 2 * run["additive"] - table["heat"] - 2 * table["additive"]).fillna(0).mean()
    assert true > 3 and cost.saving == pytest.approx(true, rel=0.1) and cost.low < true < cost.high
    assert cost.as_run == pytest.approx(run["fuel"].mean())
    assert cost.as_advised == pytest.approx(cost.as_run - table["saving"].sum() / 40)


def test_a_refused_row_counts_as_it_was_run(month):
    run, test = month
    table, passed = test.table, run["strength"] >= 120
    assert table["status"][30] == "outside_history" and np.isnan(table["saving"][30])
    assert list(table["actual.passed"]) == list(passed)
    assert test.passing.rate == passed.mean()
    assert test.passing.claimed == pytest.approx(table["pass_probability"].fillna(1.0 * passed).mean())


def test_the_closest_rows_are_judged_by_their_measurements(month):
    run, test = month
    closest, others = test.bands
    names = ["heat", "additive", "idle"]
    gaps = (((run[names] - test.table[names]) / run[names].std()) ** 2).sum(axis=1)
    assert gaps[closest.rows].mean() < gaps[others.rows].mean() / 2
    assert closest.passing.passed == (run["strength"][closest.rows] >= 120).sum()
    assert closest.as_run == pytest.approx(run["fuel"][closest.rows].mean())


def test_confidence_costs_what_the_scatter_says(month):
    _, test = month
    curve = {point.confidence: point.saving for point in test.curve}
    assert curve[0.9] == pytest.approx(test.costs[0].saving)
    # From 50% to 90% is 1.28 deviations of strength, and heat buys that at 2.5 a unit.
    assert curve[0.5] - curve[0.9] == pytest.approx(1.28 * kiln.SCATTER * 2.5, rel=0.3)
    assert list(curve.values()) == sorted(curve.values(), reverse=True)


def test_the_table_has_the_columns_of_a_run_and_then_what_was_run(month):
    _, test = month
    first = list(load(history()).run().table)
    assert [name for name in test.table if name != "fuel"][: len(first)] == first
    assert list(test.table)[len(first) + 1 :] == [
        *(f"{name}.actual" for name in ("heat", "additive", "idle", "strength", "fuel")),
        *(f"{name}.{end}" for name in ("strength", "fuel") for end in ("predicted", "low", "high")),
        "actual.pass_probability",
        "actual.passed",
    ]


def test_the_report_says_which_figures_are_measured(month):
    run, test = month
    page = reports.files(test)["report.html"].decode()
    assert f"<dt>Off-spec as run (measured)</dt><dd>{(run['strength'] < 120).mean():.1%}" in page
    assert "<dt>Mean fuel as advised (estimated)</dt>" in page and "t rely on" not in page


def test_advice_is_what_run_gives_on_the_earlier_rows_whatever_the_files_order():
    frame = history().sample(frac=1, random_state=0)
    table = load(frame).backtest(2).table
    for place, moment in enumerate(frame["at"].nlargest(2)[::-1]):
        expected = advice_from(frame[frame["at"] < moment], frame[frame["at"] == moment])
        assert_frame_equal(table[ADVICE][place : place + 1].reset_index(drop=True), expected)


@pytest.mark.parametrize("data", [DATED, {}], ids=["dated", "in file order"])
def test_changing_later_rows_changes_no_earlier_answer(data):
    frame = history()
    frame.loc[100, "size"] = 300  # Mistyped, until later rows bear it out.
    later = history(312)[300:].assign(size=np.linspace(30, 300, 12), grade="AA", strength=0.5)
    longer = pd.concat([frame, later])
    before, after = load(frame, data), load(longer, data)
    assert before.history.set_aside and not any(each.column == "size" for each in after.history.set_aside)
    assert_frame_equal(before.backtest(3).table, after.backtest(15).table[:3], check_exact=True)


def test_a_rows_own_settings_and_results_change_its_saving_but_not_its_advice():
    frame = history()
    other = frame.copy()
    other.loc[299, ["heat", "strength"]] += 7
    one, two = (load(each).backtest(1).table for each in (frame, other))
    assert_frame_equal(one[ADVICE], two[ADVICE], check_exact=True)
    assert two["saving"][0] - one["saving"][0] == pytest.approx(7)


@pytest.mark.parametrize("delay", [4, "5h", "strength=300 min", {"strength": pd.Timedelta(hours=5)}])
def test_a_delay_holds_results_back(delay):
    frame = history(320)
    earlier = frame[:-1].copy()
    earlier.loc[315:, "strength"] = np.nan
    assert_frame_equal(last_advice(frame, delay=delay), advice_from(earlier, frame[-1:]))


def test_rows_of_the_same_moment_or_heat_are_not_earlier():
    frame = history().assign(melt=np.arange(300) // 3)
    data = DATED | {"group": "melt"}
    assert_frame_equal(last_advice(frame, data), advice_from(frame[:297], frame[-1:], data))
    frame.loc[295:, "at"] = frame["at"][295]
    assert_frame_equal(last_advice(frame), advice_from(frame[:295], frame[-1:]))


@pytest.mark.parametrize("kind", ["a recurring group", "a copied lab result"])
def test_a_result_that_the_row_shares_is_never_learned_from(kind):
    frame, data = history(), DATED
    if kind == "a recurring group":
        frame["mix"], data = np.arange(300) % 50, DATED | {"group": "mix"}
        shared = frame["mix"] == 49
    else:
        frame["strength"] = frame["strength"].groupby(frame.index // 4).transform("mean")
        shared = frame.index >= 296
    other = frame.assign(strength=frame["strength"] + 9 * shared)
    one, two = (load(each, data).backtest(1).table["strength.predicted"] for each in (frame, other))
    assert one.notna().all() and one.equals(two)


def test_a_new_grade_is_refused_until_it_has_been_made():
    frame = history()
    frame.loc[299, "grade"] = "AA"
    row = load(frame).backtest(1).table.iloc[0]
    assert (
        row["status"] == "outside_history" and "AA" in row["reason"] and np.isnan(row["strength.predicted"])
    )


def test_rows_with_too_little_before_them_are_refused():
    test = load(history(12)).backtest(11)
    assert "ok" not in set(test.table["status"]) and test.costs[0].saving == 0
    assert b"No row got advice" in reports.files(test)["report.html"]


def test_historys_own_limits_bind_the_advice_and_judge_the_row():
    frame = history().assign(**{"strength.min": np.nan})
    frame.loc[299, ["strength.min", "strength"]] = 130, 125
    row = load(frame).backtest(1).table.iloc[0]
    assert row["strength"] > 130 and not row["actual.passed"]


def test_limits_that_only_orders_give_are_not_dropped():
    with pytest.raises(SetpointError, match=r"its own strength\.min"):
        load(history(), limits={}, orders=[{"grade": "A", "size": 20, "strength.min": 120}]).backtest(1)


def test_a_cap_on_moves_counts_from_usual_practice():
    setpoints = {"heat": {"price": 1}, "additive": {"price": 3, "max_move": 1}, "idle": {}}
    (answer,) = load(history(), setpoints=setpoints).backtest(1).answers
    assert answer.setpoints["additive"] == pytest.approx(answer.usual["additive"] + 1, abs=0.01)


@pytest.mark.parametrize(("cell", "passed"), [(">125", True), (">110", None), ("<110", False), ("", None)])
def test_only_a_result_that_settles_it_passes_or_fails(cell, passed):
    frame = history().astype({"strength": object})
    frame.loc[299, "strength"] = cell
    verdict = load(frame).backtest(1).table["actual.passed"][0]
    assert pd.isna(verdict) if passed is None else verdict == passed


def test_the_report_warns_when_measurements_belie_the_models():
    frame = history()
    frame.loc[280:, "strength"] -= 30
    page = reports.files(load(frame).backtest(20, delay=30, every=20))["report.html"].decode()
    assert "t rely on these estimates" in page


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (DATED, {"last": 300}, "history has 300 usable rows"),
        (DATED, {"last": 0}, "1 or more"),
        (DATED, {"last": 2, "delay": 1000}, "Shorten the delay"),
        (DATED, {"delay": -1}, "number of rows"),
        (DATED, {"delay": "1,5h"}, "two for all outcomes"),
        (DATED, {"delay": "strenght=2h"}, "strength"),
        ({}, {"delay": "2h"}, "data.time"),
    ],
)
def test_bad_options_are_named(data, options, words):
    with pytest.raises(SetpointError, match=words):
        load(history(), data).backtest(**options)


def test_the_command_writes_the_same_table_on_two_processes_and_stores_nothing(tmp_path):
    history().to_csv(tmp_path / "history.csv", index=False)
    YAML().dump(kiln.scenario(data=DATED | {"path": "history.csv"}), scenario := tmp_path / "kiln.yaml")
    words = ["backtest", str(scenario), "--last", "3", "--jobs", "2", "--out", str(tmp_path / "out")]
    done = CliRunner().invoke(main, words, catch_exceptions=False)
    assert done.exit_code == 0 and "Off-spec as run (measured)" in done.stdout
    setpoint.backtest(scenario, 3, jobs=1, out=tmp_path / "again")
    assert (tmp_path / "out/backtest.csv").read_bytes() == (tmp_path / "again/backtest.csv").read_bytes()
    assert not (tmp_path / ".setpoint").exists()
