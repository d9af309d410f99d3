"""Intervals and pass probabilities, against the truth of simulated plants."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests import kiln

ROWS = 6000


def chance_at(plant, **settings):
    point = {"grade": "A", "size": 20, "heat": 150, "additive": 10, "idle": 5} | settings
    return plant.assess(pd.DataFrame([point]))[0].pass_probability


def with_errors(errors, **more):
    frame = kiln.history(ROWS)
    return frame.assign(strength=kiln.strength(frame) + errors(frame), **more)


def test_intervals_follow_scatter_that_grows_with_a_setting():
    rng = np.random.default_rng(1)

    def scatter(frame):
        return np.exp((frame["heat"] - 150) / 50)

    plant = kiln.load(with_errors(lambda frame: rng.normal(0, scatter(frame))), limits={})
    fresh = kiln.history(200, seed=5)
    table = plant.predict(fresh).table
    widths = (table["strength.high"] - table["strength.low"]) / (2 * stats.norm.ppf(0.95) * scatter(fresh))
    assert widths.between(0.85, 1.2).all()


@pytest.mark.parametrize(
    "errors", [stats.t(3), stats.gumbel_l(), stats.gumbel_r()], ids=["heavy", "left", "right"]
)
@pytest.mark.parametrize("miss", [0.1, 0.01])
def test_tails_and_skew_are_those_of_the_errors(errors, miss):
    data = with_errors(lambda _: errors.rvs(ROWS, random_state=2))
    plant = kiln.load(data, limits={"strength": {"min": 115 + float(errors.ppf(miss))}})
    # A short tail is drawn a little towards a symmetric one, which errs on the safe side.
    assert 0.75 * miss < 1 - chance_at(plant) < (2 if errors.dist.name == "gumbel_r" else 1.3) * miss


@pytest.fixture(scope="module")
def twins():
    """Strength, and a hardness of the same mean whose errors have a correlation of 0.9 with it."""
    errors = np.random.default_rng(3).multivariate_normal([0, 0], [[4, 3.6], [3.6, 4]], ROWS)
    data = with_errors(lambda _: errors[:, 0])
    return data.assign(hardness=kiln.strength(data) + errors[:, 1])


@pytest.mark.parametrize(
    ("formulas", "limits", "passes"),
    [
        ({}, {"strength": {"min": 113}, "hardness": {"min": 113}}, lambda s, h: (s >= 113) & (h >= 113)),
        ({}, {"strength": {"min": 113}, "hardness": {"max": 117}}, lambda s, h: (s >= 113) & (h <= 117)),
        ({"gap": "strength - hardness"}, {"gap": {"max": 1}}, lambda s, h: s - h <= 1),
        ({"off": "abs(strength - 115)"}, {"off": {"max": 3}}, lambda s, h: abs(s - 115) <= 3),
        ({"worst": "min(strength, hardness)"}, {"worst": {"min": 112}}, lambda s, h: np.minimum(s, h) >= 112),
    ],
)
def test_correlated_errors_are_carried_through_limits_and_formulas(twins, formulas, limits, passes):
    outcomes = {"strength": {"model": "linear"}, "hardness": {"model": "linear"}}
    plant = kiln.load(twins, outcomes=outcomes, formulas=formulas, limits=limits)
    draws = np.random.default_rng(4).multivariate_normal([115, 115], [[4, 3.6], [3.6, 4]], 200_000)
    assert chance_at(plant) == pytest.approx(passes(*draws.T).mean(), abs=0.025)


def test_a_chained_outcome_carries_its_parents_error():
    data = kiln.history(ROWS)
    data["wear"] = 3 * data["strength"] + np.random.default_rng(6).normal(0, 1, ROWS)
    outcomes = {"strength": {"model": "linear"}, "wear": {"model": "linear", "inputs": ["strength"]}}
    table = (
        kiln.load(data, outcomes=outcomes).predict(kiln.history(20, seed=7).drop(columns="strength")).table
    )
    width = 2 * stats.norm.ppf(0.95) * np.hypot(3 * kiln.SCATTER, 1)
    assert (table["wear.high"] - table["wear.low"]).to_numpy() == pytest.approx(width, rel=0.1)


def test_doubt_grows_away_from_history():
    rows = pd.DataFrame({"grade": "A", "size": 20, "heat": [150, 900], "additive": 10, "idle": 5})
    table = kiln.load(kiln.history(100)).predict(rows).table
    near, far = table["strength.high"] - table["strength.low"]
    assert far > 1.5 * near


def test_answers_hold_on_the_true_process_even_from_short_histories():
    margins = [kiln.true_strength(kiln.answer(kiln.history(120, seed))) - 120 for seed in range(12)]
    assert 0.9 <= stats.norm.cdf(np.array(margins) / kiln.SCATTER).mean() <= 0.97


def test_the_default_confidence_is_that_of_usual_practice_within_bounds():
    def default(least):
        scenario = kiln.scenario(limits={"strength": {"min": least}})
        del scenario["confidence"]
        return kiln.setpoint.load(scenario, kiln.history()).run().answers[0].confidence

    usual = stats.norm.cdf((kiln.strength(kiln.history(50_000).assign(grade="A", size=20)) - 92) / 2).mean()
    assert 0.92 < usual < 0.97
    assert default(92) == pytest.approx(usual, abs=0.03)
    assert (default(120), default(0)) == (0.9, 0.99)


def test_a_short_history_says_how_many_rows_it_needs_and_repeats_do_not_count():
    found = kiln.answer(pd.concat([kiln.history(100)] * 5), confidence=0.99)
    assert (found.status, found.shortfall.rows_needed) == ("unreachable", 230)
    assert "230" in found.reason
    assert "has 100" in found.reason
