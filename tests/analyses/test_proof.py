"""What `track` says of earlier answers."""

import numpy as np
import pytest
from scipy import stats

import setpoint
from setpoint.reports import files
from tests.shifts import ADVICE, USUAL, Kiln

SAFE = {"heat": 190.0, "additive": 12.25, "idle": 5.0}


def ids(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


def tracked(kiln):
    plant = kiln.plant()
    plant.train()
    return plant.track()


def book(kiln, shift, advised, controls, setpoints=SAFE):
    """One file, with its orders made as it says. Gives the ids."""
    names = ids(f"a{shift}-", advised), ids(f"c{shift}-", controls)
    first = kiln.advise(shift, names[0], setpoints=setpoints).read_bytes()
    if controls:
        path = kiln.advise(shift, names[1], "control", USUAL)
        path.write_bytes(first + path.read_bytes())
    kiln.make(names[0], **setpoints)
    kiln.make(names[1], **USUAL)
    return kiln.log.index[kiln.log["id"].isin(names[0])], kiln.log.index[kiln.log["id"].isin(names[1])]


def strongest(folder):
    return Kiln(folder, minimize=[], maximize="strength")


def test_with_one_book_of_like_orders_it_is_the_textbook_interval(tmp_path):
    kiln = strongest(tmp_path)
    advised, controls = (kiln.log["strength"][rows] for rows in book(kiln, 1, 30, 8))
    (saving,) = tracked(kiln).advice.savings
    assert (saving.against, saving.orders, saving.compared) == ("controls", 30, 8)
    assert saving.value == pytest.approx(advised.mean() - controls.mean())
    margin = stats.t.ppf(0.95, 7) * controls.std() * np.sqrt(1 / 30 + 1 / 8)
    assert saving.high - saving.value == pytest.approx(margin)
    assert saving.without == pytest.approx(controls.mean())


def test_a_change_between_books_is_no_saving(tmp_path):
    kiln = strongest(tmp_path)
    book(kiln, 1, 10, 20, USUAL)
    later = np.concatenate(book(kiln, 2, 40, 4, USUAL))
    kiln.log.loc[later, "strength"] += 30
    tracking = tracked(kiln)
    (saving,) = tracking.advice.savings
    assert -4 < saving.low < 0 < saving.high < 4
    assert "too little to tell a saving from a loss" in tracking.findings[-1]


def test_overridden_orders_count_towards_the_saving_and_not_against_the_claim(tmp_path):
    kiln = Kiln(tmp_path)
    advised, _ = book(kiln, 1, 20, 6)
    kiln.log.loc[advised[:5], ["heat", "strength"]] = 150, 110
    tracking = tracked(kiln)
    proof = tracking.advice
    assert proof.savings[0].value == pytest.approx(-(0.75 * 40 + 3 * 2.25))
    assert (proof.passing["advice"].rows, proof.passing["advice"].passed) == (15, 15)
    assert proof.overrides[["setpoint", "change"]].to_numpy().tolist() == [["heat", -40]] * 5
    assert "Operators followed 21 of 26 answers (81%). They overrode heat in 5." in tracking.findings
    assert "That is a loss" in tracking.findings[-1]
    html = files(tracking)["report.html"].decode()
    assert "Where operators overrode it" in html
    assert "Realised saving" in html


def test_without_controls_it_is_measured_against_history_and_says_so(tmp_path):
    kiln = strongest(tmp_path)
    book(kiln, 1, 60, 0)
    tracking = tracked(kiln)
    (saving,) = tracking.advice.savings
    assert saving.against == "history"
    assert saving.low < 0.4 * 40 + 1.5 * 2.25 < saving.high
    assert "no controls" in tracking.findings[-1]


def test_a_priced_miss_counts_against_the_saving(tmp_path):
    kiln = Kiln(tmp_path, off_spec_cost=100)
    advised, controls = book(kiln, 1, 20, 10)
    kiln.log.loc[advised, "strength"] = 130
    kiln.log.loc[controls, "strength"] = [110] * 6 + [125] * 4
    assert tracked(kiln).advice.savings[0].value == pytest.approx(60 - 40 - 3 * 2.25)


def test_it_says_when_there_is_too_little_to_tell(tmp_path):
    kiln = Kiln(tmp_path)
    kiln.advise(0, ["waits"])
    assert "too little to tell" in tracked(kiln).findings[-1]
    book(kiln, 1, 3, 1)
    tracking = tracked(kiln)
    assert not tracking.advice.savings
    assert "too little to tell" in tracking.findings[-1]
    assert "Results are awaited for 1." in " ".join(tracking.findings)


@pytest.mark.parametrize(
    ("earlier", "misses", "every", "needs_a_person"),
    [(0, 12, 8, False), (0, 22, 4, True), (300, 22, 4, True), (300, 10, 1, True)],
)
def test_a_pass_rate_clearly_under_the_claim_needs_a_person(tmp_path, earlier, misses, every, needs_a_person):
    kiln = Kiln(tmp_path)
    names = ids("a", earlier + 100)
    kiln.advise(1, names)
    kiln.make(names, **ADVICE, strength=np.random.default_rng(0).uniform(124, 130, len(names)).round(2))
    kiln.log.loc[kiln.log.index[::-every][:misses], "strength"] = 119.9
    tracking = tracked(kiln)
    assert bool(tracking.advice.faults) == needs_a_person
    assert tracking.findings[0].startswith("The advice passes less often") == needs_a_person
    assert tracking.attention or not needs_a_person


def test_a_row_is_judged_by_its_orders_own_limits(tmp_path):
    kiln = Kiln(tmp_path)
    table, _ = kiln.run(1, ["own", "plain"], **{"strength.min": [125, None]})
    kiln.make(["own", "plain"], **{name: table[name].tolist() for name in ADVICE}, strength=123)
    assert tracked(kiln).advice.orders["passed"].tolist() == [0, 1]


def test_the_stored_models_are_found_again_after_more_experiments(tmp_path):
    kiln = Kiln(tmp_path)
    book(kiln, 1, 5, 0)
    setpoint.load(kiln.scenario, kiln.log, store=tmp_path / "store", jobs=1).train()
    book(kiln, 2, 5, 0)
    tracking = setpoint.load(kiln.scenario, kiln.log, store=tmp_path / "store").track()
    assert len(tracking.advice.made) == 10
    assert tracking.timeline["new"].sum() == 5


@pytest.mark.parametrize("role", ["trial", "advice"])
def test_a_trial_is_no_fault_of_the_models_for_going_beyond_them(tmp_path, role):
    kiln, far = Kiln(tmp_path), ADVICE | {"heat": 230.0}
    setpoint.load(kiln.scenario, kiln.log, store=tmp_path / "store", jobs=1).train()
    kiln.advise(1, ids("t", 30), role, far)
    kiln.make(ids("t", 30), **far, strength=np.linspace(130, 136, 30))
    tracking = setpoint.load(kiln.scenario, kiln.log, store=tmp_path / "store").track()
    assert tracking.attention == (role == "advice")
    assert tracking.advice.passing[role].passed == 30
