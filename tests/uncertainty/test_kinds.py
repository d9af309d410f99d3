"""Each kind of outcome, against the truth of a simulated line with one setpoint."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import brier_score_loss, log_loss

import setpoint
from setpoint import reports

DOSES = np.array([3.5, 4.5, 5.0, 5.5, 6.5])


def line(result, limits, *, rows=1000, seed=0, outcome=None, **keys):
    """`result` makes the column from the dose and a standard normal draw."""
    rng = np.random.default_rng(seed)
    dose = rng.uniform(0, 10, rows).round(2)
    scenario = {
        "data": {},
        "setpoints": ["dose"],
        "outcomes": {"y": outcome or {}},
        "minimize": "dose",
        "limits": limits,
        "confidence": 0.9,
        "unlogged": 0,
    }
    return setpoint.load(
        scenario | keys, pd.DataFrame({"dose": dose, "y": result(dose, rng.normal(size=rows))}), jobs=1
    )


def predicted(plant, doses=DOSES):
    return plant.predict(pd.DataFrame({"dose": doses})).table


def under(limit):
    return lambda dose, noise: [f"<{limit}" if y < limit else f"{y:.3f}" for y in 10 - dose + noise]


def over(limit):
    return lambda dose, noise: [f">{limit}" if y > limit else f"{y:.3f}" for y in 10 - dose + noise]


# In each, a row passes where its dose, less its noise, is at least 5.
KINDS = {
    "skewed": (lambda dose, noise: np.exp(0.5 * (noise - dose)), {"max": float(np.exp(-2.5))}, "skewed"),
    "floor": (lambda dose, noise: (5 - dose + noise).clip(0), {"min": 0, "max": 0}, "floor 0"),
    "ceiling": (
        lambda dose, noise: (94 + dose - noise).clip(max=100),
        {"min": 99, "max": 100},
        "ceiling 100",
    ),
    "rounded": (lambda dose, noise: 2 * np.round((20 - dose + noise) / 2), {"max": 14}, "rounded to 2"),
    "under": (under(5), {"max": 5}, "not measured under 5"),
    "over": (over(5), {"max": 5}, "not measured over 5"),
    "words": (lambda dose, noise: np.where(dose - noise > 5, "OK", "NG"), {"equals": "OK"}, "pass or fail"),
    "digits": (lambda dose, noise: 1 * (dose - noise < 5), {"max": 0}, "pass or fail"),
}


@pytest.mark.parametrize("model", ["auto", "linear"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_chance_is_true_for_each_kind(kind, model):
    # A straight line stays one unless it is told otherwise.
    declared = {"kind": kind} if (kind, model) == ("skewed", "linear") else {}
    result, limit, name = KINDS[kind]
    plant = line(result, {"y": limit}, outcome={"model": model} | declared)
    assert name in str(plant.fitted.surrogates["y"].measurement)
    assert predicted(plant)["pass_probability"].to_numpy() == pytest.approx(
        stats.norm.cdf(DOSES - 5), abs=0.1
    )
    (answer,) = plant.run().answers
    assert 0.87 < stats.norm.cdf(answer.setpoints["dose"] - 5) < 0.96


@pytest.mark.parametrize(
    ("formula", "limit"),
    [("y - 14", {"max": 0}), ("14 / y", {"min": 1}), ("abs(y - 7)", {"max": 7}), ("y - 14", {"max": 1.9})],
)
def test_rounding_holds_through_a_formula(formula, limit):
    keys = {"outcome": {"model": "linear"}}
    direct = predicted(line(KINDS["rounded"][0], {"y": {"max": 14}}, **keys))
    through = predicted(line(KINDS["rounded"][0], {"f": limit}, formulas={"f": formula}, **keys))
    assert through["pass_probability"].to_numpy() == pytest.approx(direct["pass_probability"], abs=1e-6)


def test_a_formula_of_a_pass_or_fail_outcome_and_another():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"dose": rng.uniform(0, 10, 1500)})
    data["cracked"] = 1 * (data["dose"] - rng.normal(size=1500) < 5)
    data["wear"] = data["dose"] + rng.normal(size=1500)
    scenario = {
        "data": {},
        "setpoints": ["dose"],
        "outcomes": {"cracked": {}, "wear": {"model": "linear"}},
        "formulas": {"loss": "wear + 100 * cracked"},
        "limits": {"loss": {"max": 50}},
        "unlogged": 0,
    }
    chances = predicted(setpoint.load(scenario, data, jobs=1))["pass_probability"]
    assert chances.to_numpy() == pytest.approx(stats.norm.cdf(DOSES - 5), abs=0.08)


def test_nothing_passes_a_bound_and_no_saving_is_counted_beyond_it():
    plant = line(KINDS["floor"][0], {}, minimize="y")
    table = predicted(plant, np.linspace(0, 14, 15))
    assert (table[["y", "y.low"]] >= 0).all(axis=None)
    # The mean of a normal value that is held at its own mean.
    assert table["y"][5] == pytest.approx(stats.norm.pdf(0), abs=0.08)
    saving = plant.run(pd.DataFrame({"dose": [4.0]})).answers[0].savings[0]
    assert 0.9 < saving.value <= saving.reference < 1.25


def test_an_unproven_floor_is_shown_but_raises_no_chance():
    plant = line(lambda dose, noise: 10 + 3 * dose + noise, {"y": {"min": 0}}, outcome={"model": "linear"})
    row = predicted(plant, [-5.0]).iloc[0]
    assert (row["y"], row["y.low"]) == (0, 0)
    assert row["pass_probability"] < 0.01


@pytest.mark.parametrize(("result", "limit"), [(under(5), {"max": 4}), (over(5), {"min": 6})])
def test_a_limit_beyond_the_labs_range_is_never_shown_to_be_met(result, limit):
    assert line(result, {"y": limit}, rows=300).run().answers[0].status == "unreachable"


def test_what_is_inferred_can_be_overridden():
    def kind(name, **outcome):
        return line(KINDS[name][0], {}, rows=200, outcome=outcome).train().table["kind"][0]

    assert kind("rounded", resolution=0, model="linear") == "continuous"
    assert kind("floor", min="none", model="linear") == "continuous"
    assert kind("skewed", kind="continuous", model="gp") == "continuous"
    assert "pass" not in kind("digits", kind="continuous", model="linear")
    assert kind("floor", max=20, model="linear") == "floor 0 and ceiling 20"
    with pytest.raises(setpoint.SetpointError, match=r"outcomes\.y\.max.*under `limits`"):
        kind("floor", max=2)


def test_round_settings_do_not_make_a_rounded_result():
    doses = np.arange(40.0)
    scenario = {"data": {}, "setpoints": ["dose"], "outcomes": {"y": {"model": "linear"}}, "minimize": "dose"}
    plant = setpoint.load(
        scenario | {"limits": {"y": {"min": 50}}}, pd.DataFrame({"dose": doses, "y": 10 * doses})
    )
    assert 5 <= plant.run().answers[0].setpoints["dose"] < 5.1


def test_a_classifier_has_its_own_scores_and_chart():
    training = line(KINDS["words"][0], {"y": {"equals": "OK"}}, rows=600).train()
    rows, scores = training.held_out("y"), training.table.iloc[0]
    assert scores["brier"] == pytest.approx(brier_score_loss(rows["measured"], rows["predicted"]))
    assert scores["log_loss"] == pytest.approx(log_loss(rows["measured"], rows["predicted"]), rel=1e-6)
    # The true chances score 1 / (10 √π).
    assert scores["brier"] == pytest.approx(0.0564, abs=0.012)
    assert b"Chance given to OK" in reports.files(training)["report.html"]


@pytest.mark.parametrize("share", [0.03, 0.08])
def test_rare_failures_that_no_setting_explains_cap_the_chance(share):
    def result(dose, noise):
        return np.where(np.arange(len(dose)) % round(1 / share), 150 + 10 * dose, 20) + 3 * noise

    plant = line(result, {"y": {"min": 60}}, rows=500, outcome={"model": "linear"})
    assert 1 - predicted(plant)["pass_probability"].mean() == pytest.approx(share, rel=0.35)


def two_doses(a, b, limit):
    """Each result follows its own dose, and their sum is limited."""
    rng = np.random.default_rng(2)
    data = pd.DataFrame(rng.uniform(0, 10, (1500, 2)), columns=["x", "z"])
    data = data.assign(a=a(data["x"], rng.normal(size=1500)), b=b(data["z"], rng.normal(size=1500)))
    scenario = {
        "data": {},
        "setpoints": ["x", "z"],
        "outcomes": {"a": {"model": "linear"}, "b": {"model": "linear"}},
        "formulas": {"total": "a + b"},
        "limits": {"total": {"max": limit}},
        "unlogged": 0,
    }
    plant = setpoint.load(scenario, data, jobs=1)
    return lambda x, z: plant.predict(pd.DataFrame({"x": [x], "z": [z]})).table["pass_probability"][0]


def test_what_the_lab_cannot_show_does_not_offset_another_result():
    chance = two_doses(under(5), under(5), 10.5)
    assert chance(9, 9) > 0.95
    assert chance(2, 10) < 0.05
    chance = two_doses(over(5), under(5), 20)
    assert chance(8, 5) > 0.95
    assert chance(2, 5) < 0.05


@pytest.mark.parametrize("limit", [10, 10.9])
def test_a_sum_of_rounded_results_moves_in_steps(limit):
    def rounded(dose, noise):
        return np.round(10 - dose + 0.5 * noise)

    noise = np.random.default_rng(3).normal(size=(2, 100_000))
    true = (rounded(4.8, noise[0]) + rounded(5.3, noise[1]) <= limit).mean()
    # Without the step it would be about 0.55 for the one limit and 0.89 for the other.
    assert true - 0.06 < two_doses(rounded, rounded, limit)(4.8, 5.3) < true + 0.02


@pytest.mark.parametrize("rows", [30, 150])
@pytest.mark.parametrize(
    ("result", "limit"), [(0, {"max": 0}), ("<0.002", {"max": 0.002}), ("OK", {"equals": "OK"})]
)
def test_what_has_never_failed_passes_as_far_as_its_rows_can_show(result, limit, rows):
    (answer,) = line(lambda dose, _: [result] * len(dose), {"y": limit}, rows=rows).run().answers
    assert answer.setpoints == answer.usual
    assert 0.9 <= answer.pass_probability <= (rows + 1) / (rows + 2)


def test_one_large_heat_is_not_a_pile():
    def result(dose, noise):
        dose[:12], noise[:12] = 0, 4
        return 20 - dose + noise

    assert "ceiling" not in str(line(result, {}, rows=100).fitted.surrogates["y"].measurement)


def test_a_pass_or_fail_outcome_carries_its_parents_error():
    rng = np.random.default_rng(4)
    data = pd.DataFrame({"dose": rng.uniform(0, 10, 1000)})
    data["depth"] = data["dose"] + rng.normal(size=1000)
    data["y"] = 1 * (data["depth"] > 5)
    outcomes = {"depth": {"model": "linear"}, "y": {"inputs": ["depth"]}}
    scenario = {
        "data": {},
        "setpoints": ["dose"],
        "outcomes": outcomes,
        "limits": {"y": {"min": 1}},
        "unlogged": 0,
    }
    chances = predicted(setpoint.load(scenario, data, jobs=1))["pass_probability"]
    assert chances.to_numpy() == pytest.approx(stats.norm.cdf(DOSES - 5), abs=0.08)


def test_a_slight_effect_on_a_mostly_censored_outcome_counts_as_skill():
    def zinc(dose, noise):
        return [f"{y:.3f}" if y >= 0.2 else "<0.2" for y in 0.19 * np.exp(0.06 * (5 - dose) + 0.35 * noise)]

    assert line(zinc, {"y": {"max": 0.4}}, rows=2000).fitted.surrogates["y"].skilled
