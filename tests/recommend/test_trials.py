"""Trials, against the truth of a simulated kiln whose operators keep to a recipe."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML
from scipy.stats import norm

import setpoint
from setpoint import SetpointError
from setpoint.cli import main
from tests import kiln
from tests.narrow import BOUNDS, LIMIT, NAMES, SETPOINTS, Narrow

USUAL = np.array([190.0, 10.0])
SPAN = np.ptp(list(BOUNDS.values()), axis=1)


def trials(table):
    return table[table["role"] == "trial"]


def steps(table):
    return np.linalg.norm((table[NAMES].to_numpy() - USUAL) / SPAN, axis=1)


def attainable(table):
    """All the additive, and the least heat that then passes nine times in ten."""
    heat = (LIMIT + norm.ppf(0.9) * kiln.SCATTER - kiln.strength(table.assign(heat=0, additive=20))) / 0.4
    return (220 - heat - 60).mean()


def test_trials_find_the_saving_that_history_hides(tmp_path):
    line = Narrow(tmp_path, data={"time": "day"})
    before = line.answer("run", line.orders(5))[1]
    assert before["saving"].mean() < 0.15 * attainable(before)
    books, tables = zip(*(line.play() for _ in range(6)), strict=True)
    tried = trials(pd.concat(tables))
    assert len(tried) > 100
    assert line.true_chance(tried).mean() > 0.8
    after = line.answer("run")[1]
    assert (220 - after["priced"]).mean() > 0.75 * attainable(after)
    assert line.true_chance(after).mean() > 0.89
    assert all(
        answer.usual == pytest.approx({"heat": 190, "additive": 10}, abs=0.6) for answer in books[-1].answers
    )
    first, last = books[0].outlook, books[-1].outlook
    assert not first.stop and first.orders > 0
    assert last.remaining < first.remaining / 2
    assert last.step > first.step


def test_the_first_steps_are_short_distinct_and_sure(tmp_path):
    line = Narrow(tmp_path)
    book, table = line.answer()
    assert len(trials(table)) == len(table)
    assert not table.duplicated(NAMES).any()
    assert 0.05 < steps(table).max() < 0.15, "A tenth of the range, from advice that is a little off usual."
    assert np.median(steps(table)) < 0.06
    assert (table["additive"] != 10).any(), "It never moved in history, so `run` holds it."
    assert (table["pass_probability"] >= 0.8).all()
    for answer, cost in zip(book.answers, table["priced"], strict=True):
        advice = answer.trial.advice
        assert answer.trial.expected_cost == pytest.approx(cost - advice["heat"] - 3 * advice["additive"])
        assert set(answer.trial.tests) == {name for name in NAMES if answer.setpoints[name] != advice[name]}


def test_the_off_spec_rate_holds_beside_a_cliff_that_no_model_sees(tmp_path):
    def cliff(rows):
        return kiln.strength(rows) - 40 * (rows["heat"] + 3 * rows["additive"] < 214)

    line = Narrow(tmp_path, cliff)
    books, tables = zip(*(line.play() for _ in range(4)), strict=True)
    chances = line.true_chance(trials(pd.concat(tables)))
    assert chances.min() < 0.01, "Some do go over."
    assert all(chances[:count].mean() > 0.79 for count in (20, 40, 60, 80))
    assert books[1].outlook.step < books[0].outlook.step, "With no miss it would nearly double."
    assert line.true_chance(line.answer("run")[1]).mean() > 0.9


def test_roles_depend_on_the_seed_and_the_order_alone(tmp_path):
    line = Narrow(tmp_path, trial={"share": 0.4, "control": 0.3})
    orders, plant = line.orders(24).assign(size=20.0), line.plant()
    table = plant.trial(orders, explain=False).table.set_index("id")
    assert table["role"].value_counts().between(3, 15).sum() == 3
    shuffled = plant.trial(orders[::-1], explain=False).table.set_index("id")
    pd.testing.assert_frame_equal(shuffled.loc[table.index], table)
    assert (plant.trial(orders, seed=1, explain=False).table["role"].to_numpy() != table["role"]).any()
    advice = plant.run(orders[:1], explain=False).table.loc[0, NAMES]
    assert (table.loc[table["role"] == "advice", NAMES] == advice).all(axis=None)
    assert (table.loc[table["role"] == "control", NAMES] == USUAL).all(axis=None)


def test_two_shifts_do_not_run_the_same_trial(tmp_path):
    line = Narrow(tmp_path)
    orders = line.orders(10).assign(size=20.0)
    book, first = line.answer(orders=orders)
    line.keep(book)
    again = line.answer(orders=orders)[1]
    assert again[NAMES].equals(first[NAMES]), "Its own earlier answers don't stand in a book's way."
    second = line.answer(orders=orders.assign(id=orders["id"] + "b"))[1]
    both = trials(pd.concat([first, second]))
    assert len(both) == 20 and not both.duplicated(NAMES).any()


def test_a_plan_that_is_unlikely_to_pass_is_no_control(tmp_path):
    line = Narrow(tmp_path, trial={"share": 0, "control": 1, "confidence": 0.8})
    orders = line.orders(3).assign(heat=[189.5, 150, 230], additive=10)
    book, table = line.answer(orders=orders)
    assert table["role"].tolist() == ["control", "advice", "advice"]
    assert table.loc[0, "heat"] == 189.5
    assert (line.true_chance(table) > 0.9).all()
    assert "2 orders drawn as a control" in " ".join(book.notes)


def test_trials_keep_every_rule(tmp_path):
    setpoints = {
        "heat": SETPOINTS["heat"] | {"max_move": 4},
        "additive": SETPOINTS["additive"] | {"min_if_used": 9.5},
    }
    rules = {
        "formulas": {"load": "heat + additive"},
        "limits": {"strength": {"min": LIMIT}, "load": {"min": 197}},
    }
    line = Narrow(tmp_path, setpoints=setpoints, max_changes=1, **rules)
    table = trials(line.answer(orders=line.orders().assign(heat=190, additive=10))[1])
    assert len(table) > 10
    assert table["heat"].between(186, 194).all() and (table["heat"] % 0.5 == 0).all()
    assert (table["additive"] >= 9.5).all() and (table["load"] >= 197).all()
    assert ((table[NAMES] != USUAL).sum(axis=1) <= 1).all()


def test_trials_keep_a_sum(tmp_path):
    limits = {"strength": {"min": LIMIT}, "load": {"equals": 200}}
    line = Narrow(tmp_path, straying=0, formulas={"load": "heat + additive"}, limits=limits)
    table = trials(line.answer(orders=line.orders(4))[1])
    assert len(table) and (table["additive"] != 10).all()
    assert np.allclose(table["heat"] + table["additive"], 200)


def test_with_no_bounds_a_setpoint_stays_within_history(tmp_path):
    line = Narrow(tmp_path, straying=2, setpoints=SETPOINTS | {"heat": {"price": 1}})
    book, table = line.answer()
    assert len(trials(table)) > 10
    assert table["heat"].between(line.log["heat"].min(), line.log["heat"].max()).all()
    sheet = next(answer for answer in book.answers if answer.trial).explanation
    assert any("heat has no declared min and max" in text for text in sheet)


@pytest.mark.parametrize(
    "changes",
    [
        {"off_spec_cost": 30, "confidence": None},
        {"confidence": "none"},
        {"minimize": None, "target": {"strength": 126}},
        {"minimize": None, "maximize": "strength"},
    ],
)
def test_other_aims_keep_the_trials_confidence(tmp_path, changes):
    line = Narrow(tmp_path, **changes)
    line.keys = {key: value for key, value in line.keys.items() if value is not None}
    table = trials(pd.concat([line.play()[1] for _ in range(2)]))
    assert len(table) > 30
    assert (table["pass_probability"] >= 0.8).all()
    assert line.true_chance(table).mean() > 0.8


def test_a_pass_or_fail_outcome_and_a_choice(tmp_path):
    changes = {
        "setpoints": SETPOINTS | {"burner": {"choices": ["gas", "oil"]}},
        "outcomes": {"surface": {"model": "linear"}},
        "limits": {"surface": {"equals": "OK"}},
    }
    line = Narrow(tmp_path, lambda rows: kiln.strength(rows) - 4, **changes)
    line.log["surface"] = np.where(line.log["strength"] >= LIMIT, "OK", "NG")
    line.log["burner"] = np.resize(["gas", "gas", "oil"], len(line.log))
    book, table = line.answer(orders=line.orders().assign(size=14.0))
    assert len(trials(table)) > 10
    assert line.true_chance(trials(table)).mean() > 0.8
    assert all(each.setpoints["burner"] == each.trial.advice["burner"] for each in book.answers if each.trial)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"totals": {"additive": {"max": 100}}}, "totals"),
        ({"maximize": "strength"}, "one objective"),
        ({"data": {"clean": {"outliers": "clip"}}}, "outliers on purpose"),
        ({"setpoints": {"additive": {"price": 3}}}, "nothing to try"),
    ],
)
def test_what_trials_cannot_serve_is_refused(tmp_path, changes, message):
    with pytest.raises(SetpointError, match=message):
        Narrow(tmp_path).answer(**changes)


def test_the_command_writes_roles_and_says_when_to_stop(tmp_path):
    line = Narrow(
        tmp_path, data={"path": "log.csv"}, orders="orders.csv", trial={"share": 0.5, "control": 0.25}
    )
    line.log.to_csv(tmp_path / "log.csv", index=False)
    line.orders(12).to_csv(tmp_path / "orders.csv", index=False)
    YAML().dump(line.keys, path := tmp_path / "scenario.yaml")
    done = CliRunner().invoke(main, ["trial", str(path), "--out", str(tmp_path / "out"), "--jobs", "1"])
    assert done.exit_code == 0, done.output
    assert "Stop when" in done.output
    written, stored = (
        pd.read_csv(tmp_path / "out/setpoints.csv"),
        setpoint.read_result(tmp_path / "out/result.json"),
    )
    assert written["role"].tolist() == [each.role for each in stored.orders]
    assert written["role"].tolist() == setpoint.trial(path, jobs=1, explain=False)["role"].tolist()
    assert set(written["role"]) == {"trial", "control", "advice"}
    assert stored.outlook.remaining > 0


def test_trials_that_fill_in_do_not_trade_their_way_over_a_cliff(tmp_path):
    """Less heat with more additive saves nothing, and still goes where nothing has been run."""
    line = Narrow(tmp_path, lambda rows: kiln.strength(rows) + 20)
    edge = line.play()[1]["heat"].min()
    line.truth = lambda rows: kiln.strength(rows) + 20 - 60 * (rows["heat"] < edge)
    chances = line.true_chance(trials(line.answer()[1]))
    assert 0 < (chances < 0.5).sum() <= 8, "A fifth of these 20, and of the 20 that passed."


def test_books_of_one_order_share_the_risk_until_results_come(tmp_path):
    line = Narrow(
        tmp_path, lambda rows: kiln.strength(rows) - 40 * (rows["heat"] + 3 * rows["additive"] < 214)
    )
    tables = []
    for _ in range(10):
        book, table = line.answer(orders=line.orders(1))
        line.keep(book)
        tables.append(table)
    chances = line.true_chance(trials(pd.concat(tables)))
    assert len(chances) == 10 and 0 < (chances < 0.5).sum() <= 2


def test_steps_start_short_for_a_grade_that_is_new_to_the_trials(tmp_path):
    line = Narrow(tmp_path)
    line.log.loc[::2, "grade"] = "B"
    line.play()
    book, table = line.answer(orders=line.orders().assign(grade="B"))
    assert book.outlook.step > 0.18
    assert 0.05 < steps(trials(table)).max() < 0.15


def test_a_clean_record_at_most_doubles_the_misses_of_a_small_book(tmp_path):
    line = Narrow(tmp_path, lambda rows: kiln.strength(rows) + 20)
    edge = line.play()[1]["priced"].min()
    line.truth = lambda rows: kiln.strength(rows) + 20 - 60 * (rows["heat"] + 3 * rows["additive"] < edge - 1)
    chances = line.true_chance(trials(line.answer(orders=line.orders(5))[1]))
    assert 0 < (chances < 0.5).sum() <= 2
