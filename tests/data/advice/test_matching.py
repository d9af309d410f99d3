"""Which rows of history came of earlier answers."""

import numpy as np
import pytest

from setpoint.errors import SetpointError
from tests.shifts import ADVICE, ORDER, USUAL, Kiln


def test_a_row_run_as_advised_is_an_experiment(tmp_path):
    kiln = Kiln(tmp_path)
    assert not kiln.history().experiments.any()
    table, _ = kiln.run(1, ["a", "b", "c", "d"], grade=["A", "A", "A", "Z"])
    advised = table.loc[0, list(ADVICE)].to_dict()
    kiln.make(["a"], **advised)
    kiln.make(["b"], **advised | {"heat": advised["heat"] + 8})
    history = kiln.history()
    assert np.flatnonzero(history.experiments).tolist() == [200]
    a, b, c = history.advice
    assert (a.id, a.role, a.row, a.followed, a.pending) == ("a", "advice", 200, True, False)
    assert (a.setpoints, a.context, a.limits) == (advised, ORDER, {"strength": (120, None)})
    assert a.pass_probability == pytest.approx(table["pass_probability"][0], abs=1e-4)
    assert (b.row, b.followed, b.overridden) == (201, False, ("heat",))
    assert (c.row, c.pending) == (None, True)

    subset = history.take(np.array([201, 3, 200]))
    assert subset.experiments.tolist() == [False, False, True]
    assert [each.row for each in subset.advice] == [2, 0, None]


def test_settings_that_the_plant_chose_are_no_experiment(tmp_path):
    kiln = Kiln(tmp_path, max_changes=0)
    kiln.advise(1, ["control"], "control")
    kiln.advise(2, ["trial"], "trial")
    kiln.run(3, ["plan"], **ADVICE)
    kiln.make(["control", "trial", "plan"])
    assert kiln.fates() == ["followed"] * 3
    assert kiln.experiments() == ["trial"]


def test_experiments_change_the_digest_and_pending_answers_do_not(tmp_path):
    kiln = Kiln(tmp_path)
    path = kiln.advise(1, ["a"])
    kiln.make(["a"])
    digest = kiln.history().digest
    kiln.advise(2, ["b"])
    assert kiln.history().digest == digest
    assert path in kiln.scenario.input_files
    path.unlink()
    assert kiln.history().digest != digest


@pytest.mark.parametrize(
    ("heat", "logged", "followed"),
    [
        ({}, 171.9, True),
        ({}, 173.5, False),
        ({}, np.nan, False),
        ({"step": 0.5}, 171.7, True),
        ({"step": 0.5}, 172.0, False),
        ({"tolerance": 3}, 174.5, True),
        ({"tolerance": 3}, 174.6, False),
        ({"tolerance": 0}, 171.52, False),
    ],
)
def test_as_advised_is_to_within_a_step_or_a_trifle(tmp_path, heat, logged, followed):
    kiln = Kiln(tmp_path, setpoints={"heat": heat, "additive": {"price": 3}, "idle": {}})
    kiln.advise(1, ["a"])
    kiln.make(["a"], heat=logged)
    assert kiln.experiments() == ["a"] * followed


def test_a_log_of_whole_numbers_shows_a_move_only_if_it_differs_from_usual(tmp_path):
    kiln = Kiln(tmp_path)
    kiln.log["additive"] = kiln.log["additive"].round()
    kiln.advise(1, ["far"])
    kiln.advise(2, ["near"], setpoints=USUAL | {"additive": 10.4})
    kiln.make(["far"], additive=12)
    kiln.make(["near"], **USUAL)
    assert kiln.experiments() == ["far"]


def test_a_logged_formula_stands_in_for_a_setpoint_that_is_not_logged(tmp_path):
    setpoints = {"heat": {"price": 1}, "additive": {"min": 0, "max": 20}, "idle": {}}
    outcomes = {"strength": {"inputs": ["heat", "dose"]}}
    kiln = Kiln(tmp_path, setpoints=setpoints, formulas={"dose": "additive / size"}, outcomes=outcomes)
    kiln.advise(1, ["a", "b"])
    kiln.make(["a", "b"], additive=[12.25, 14])
    kiln.log["dose"] = kiln.log.pop("additive") / kiln.log["size"]
    assert kiln.experiments() == ["a"]


@pytest.mark.parametrize("time", [None, "day"])
def test_a_row_that_is_older_than_the_answer_did_not_come_of_it(tmp_path, time):
    kiln = Kiln(tmp_path, data={"time": time})
    advised = kiln.run(0, ["x"])[0].loc[0, list(ADVICE)].to_dict()
    kiln.make(["a"], **advised)
    kiln.run(1, ["a"])
    assert kiln.experiments() == []
    assert "older than the answer" in kiln.notes()
    kiln.make(["a"], **advised)
    assert np.flatnonzero(kiln.history().experiments).tolist() == [201]


def test_a_row_that_is_dated_before_the_answer_did_not_come_of_it(tmp_path):
    kiln = Kiln(tmp_path, data={"time": "day"})
    advised = kiln.run(1, ["old", "new"])[0].loc[0, list(ADVICE)].to_dict()
    kiln.make(["old", "new"], day=[150, 199], **advised)
    assert kiln.experiments() == ["new"]


@pytest.mark.parametrize("late", [False, True])
def test_ids_may_start_again_each_shift(tmp_path, late):
    kiln, heats = Kiln(tmp_path), [160.0, 170.0, 180.0]
    for shift, heat in enumerate(heats):
        kiln.advise(shift, ["1", "2"], setpoints=ADVICE | {"heat": heat})
        if shift >= late:
            kiln.make(["1", "2"], heat=[heats[shift - late], 150])
    found = [(each.row, each.followed) for each in kiln.history().advice if each.id == "1"]
    assert found == [(200, True), (202, True), (None, False) if late else (204, True)]
    assert kiln.experiments() == ["1"] * (3 - late)


@pytest.mark.parametrize(("heat", "fates"), [(160, "followed replaced"), (150, "replaced overridden")])
def test_of_two_answers_to_an_order_one_stands(tmp_path, heat, fates):
    kiln = Kiln(tmp_path)
    kiln.advise(1, ["a"], setpoints=ADVICE | {"heat": 160.0})
    kiln.advise(2, ["a"])
    assert kiln.fates() == ["replaced", "waiting"]
    kiln.make(["a"], heat=heat)
    assert kiln.fates() == fates.split()
    assert not any(each.pending for each in kiln.history().advice)


def test_an_order_may_make_several_rows(tmp_path):
    kiln = Kiln(tmp_path)
    kiln.advise(1, ["a"])
    kiln.make(["a"] * 3, heat=[171.5, 171.5, 150])
    assert np.flatnonzero(kiln.history().experiments).tolist() == [200, 201]


def test_a_row_of_another_context_is_another_order(tmp_path):
    kiln = Kiln(tmp_path)
    kiln.advise(1, ["grade", "size", "measured"])
    kiln.make(["grade", "size", "measured"], grade=["B", "A", "A"], size=[20, 28, 20.3])
    assert kiln.experiments() == ["measured"]
    assert "another context" in kiln.notes()


def test_an_answer_is_pending_until_its_results_come_or_it_lapses(tmp_path):
    kiln = Kiln(tmp_path)
    kiln.advise(0, ["cancelled", "booked", "untested"])
    kiln.make(["booked"], **dict.fromkeys([*ADVICE, "strength"], np.nan))
    kiln.make(["untested"], strength=np.nan)
    assert kiln.fates() == ["waiting", "waiting", "followed"]
    for shift in range(1, 6):
        assert all(each.pending for each in kiln.history().advice[:3])
        kiln.advise(shift, [f"S{shift}"])
        kiln.make([f"S{shift}"])
    assert not any(each.pending for each in kiln.history().advice)


@pytest.mark.parametrize(
    ("order", "logged"),
    [("007", "7"), ("1E5", "100000"), ("1E5", "1.00E+05"), ("=A1", "'=A1"), ("ab 1", "AB 1")],
)
def test_an_id_is_found_as_a_spreadsheet_has_left_it(tmp_path, order, logged):
    kiln = Kiln(tmp_path)
    kiln.advise(1, [order])
    kiln.make([logged])
    assert kiln.experiments() == [logged]
    assert "edited" not in kiln.notes()


def test_ids_that_only_a_spreadsheet_would_confuse_are_kept_apart(tmp_path):
    kiln = Kiln(tmp_path)
    kiln.advise(1, ["07"], "control")
    kiln.advise(2, ["007"], "trial")
    kiln.make(["07", "007"])
    assert kiln.experiments() == ["007"]


def test_ids_that_never_match_are_pointed_out(tmp_path):
    kiln = Kiln(tmp_path)
    kiln.advise(1, ["order-1"])
    assert "same ids" not in kiln.notes()
    kiln.make(["heat-1"])
    assert "same ids" in kiln.notes()
    del kiln.log["id"]
    with pytest.raises(SetpointError, match=r"data\.advice.*no column of ids.*data\.id"):
        kiln.history()
