"""History is not an experiment: what it can't show is no licence to save."""

import numpy as np
import pandas as pd
import pytest

import setpoint
from setpoint.region.isolation import isolated
from tests import kiln


def ladle(**outcome):
    """Operators trade two alloys, and top up for manganese that they see but nobody logs."""
    rng = np.random.default_rng(0)
    unlogged, share = rng.normal(0, 6, 800), rng.uniform(0.1, 0.9, 800)
    data = pd.DataFrame({"dear": share * (100 - unlogged), "cheap": (1 - share) * (100 - unlogged)})
    data["residual"] = rng.normal(0, 2, 800)
    data["Mn"] = data["dear"] + data["cheap"] + data["residual"] + unlogged + rng.normal(0, 1.5, 800)
    scenario = {
        "data": {},
        "context": ["residual"],
        "orders": [{"residual": 0}],
        "setpoints": {"dear": {"price": 1.1}, "cheap": {"price": 1}},
        "outcomes": {"Mn": {"model": "linear"} | outcome},
        "minimize": "priced",
        "limits": {"Mn": {"min": 85}},
        "confidence": 0.9,
    }
    return setpoint.load(scenario, data)


def test_a_total_that_operators_corrected_stays_usual_while_the_trade_is_free():
    (found,) = ladle().run().answers
    assert sum(found.setpoints.values()) == pytest.approx(100, abs=2)
    assert found.setpoints["cheap"] > 85
    assert all(leeway.held for leeway in found.leeway.values())
    assert any("can't show" in sentence for sentence in found.explanation)


def test_a_baseline_frees_it():
    (found,) = ladle(baseline="dear + cheap").run().answers
    assert sum(found.setpoints.values()) == pytest.approx(85 + 1.28 * np.hypot(6, 1.5), abs=1)
    assert {leeway.evidence for leeway in found.leeway.values()} == {"baseline"}


def test_what_if_flags_settings_that_history_cannot_vouch_for():
    inside, starved = ladle().assess(pd.DataFrame({"residual": 0, "dear": [50, 20], "cheap": [50, 20]}))
    assert (inside.inside, starved.inside) == (True, False)


@pytest.mark.parametrize("region", ["similar", "box"])
def test_a_setpoint_that_only_followed_the_context_stays_with_it(region):
    data = kiln.history()
    data["heat"] = 100 + 3 * data["size"] + np.random.default_rng(1).normal(0, 0.05, len(data))
    data["strength"] = kiln.strength(data) + np.random.default_rng(2).normal(0, 2, len(data))
    found = kiln.answer(data, region=region)
    assert found.setpoints["heat"] == pytest.approx(160, abs=0.5)
    assert found.leeway["heat"].evidence == "unshown"


def test_a_setpoint_that_feeds_only_formulas_is_never_held():
    data = kiln.history()
    data["idle"] = 0.3 * data["size"]
    outcomes = {"strength": {"model": "linear", "inputs": ["grade", "size", "heat", "additive"]}}
    setpoints = {"heat": {"price": 1}, "additive": {"price": 3}, "idle": {"price": 5}}
    found = kiln.answer(data, outcomes=outcomes, setpoints=setpoints, region="box")
    assert found.setpoints["idle"] == pytest.approx(data["idle"].min(), abs=0.01)
    assert found.leeway["idle"].evidence == "formula"


def test_an_isolated_row_does_not_stretch_the_hull():
    data = kiln.history(300)
    data["additive"] = (200 - data["heat"]) / 5 + np.random.default_rng(3).uniform(0, 6, 300)
    data.loc[0, ["grade", "size", "heat", "additive"]] = "A", 20, 105, 1
    found = kiln.answer(data, limits={}, confidence="none")
    assert found.predicted["priced"].value > 155


def test_two_heats_that_log_no_alloy_stand_out_among_many_sparse_additions():
    rng = np.random.default_rng(4)
    main = rng.normal(1400, 50, 200)
    main[:2] = 0
    sparse = rng.uniform(10, 50, (200, 11)) * (rng.random((200, 11)) < np.linspace(0.05, 0.6, 11))
    alone = isolated(np.column_stack([main, sparse]))
    assert alone[:2].all()
    assert alone.sum() < 15


@pytest.mark.parametrize("columns", [1, 3, 7, 20])
def test_ordinary_rows_are_rarely_isolated(columns):
    rng = np.random.default_rng(columns)
    assert isolated(rng.normal(size=(200, columns))).sum() <= 2
    assert not isolated(rng.uniform(size=(200, columns))).any()


def test_a_setting_that_is_usual_only_for_other_contexts_is_doubted():
    rng = np.random.default_rng(5)
    data = kiln.history(300)
    data["heat"] = 90 + 3 * data["size"] + rng.normal(0, 5, 300)
    # Too little heat for the size ruins the product, which history only begins to show.
    short = np.logaddexp(0, 80 + 3 * data["size"] - data["heat"])
    data["strength"] = kiln.strength(data) - 3 * short + rng.normal(0, 2, 300)
    found = kiln.answer(data, limits={"strength": {"min": 95}})
    assert 135 < found.setpoints["heat"] < 148
