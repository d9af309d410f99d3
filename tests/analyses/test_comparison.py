import numpy as np
import pandas as pd
import pytest

from setpoint.analyses.comparison import compare_optimizers
from setpoint.api import load_scenario
from setpoint.data import load_history, read_orders
from setpoint.errors import SetpointError
from setpoint.optim import Optimizer
from setpoint.recommend.fitting import fit_plant
from setpoint.workers import Workers


def compare(optimizers, *, seeds=8, evaluations=150, orders=({"size": 0.5},), **changes):
    """Strength is 100 (a + b + c) + 20 size, and `a` is the cheapest way to it."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.random((300, 4)), columns=["size", "a", "b", "c"])
    data["strength"] = 100 * (data.a + data.b + data.c) + 20 * data["size"] + rng.normal(0, 3, 300)
    bounds = {"min": 0, "max": 1}
    settings = {
        "data": {},
        "context": ["size"],
        "setpoints": {name: bounds | {"price": price} for name, price in zip("abc", (1, 2, 3), strict=True)},
        "outcomes": {"strength": {"model": "linear"}},
        "minimize": "priced",
        "limits": {"strength": {"min": 140}},
        "confidence": "none",
        "region": "box",
    }
    scenario = load_scenario({key: value for key, value in (settings | changes).items() if value is not None})
    history = load_history(scenario, data)
    fitted = fit_plant(scenario, history, None, Workers(1), {})
    book = read_orders(scenario, history, pd.DataFrame(orders)).orders
    return compare_optimizers(fitted, book, optimizers, seeds, evaluations, Workers(1))


@pytest.fixture(scope="module")
def comparison():
    return compare(["pso", "auto"])


def test_every_run_gets_the_same_evaluations_and_random_search_takes_part(comparison):
    table = comparison.table
    assert list(table) == ["order", "optimizer", "seed", "evaluations", "objective", "feasible", "seconds"]
    assert table.groupby("optimizer").seed.agg(list).to_dict() == {
        name: list(range(8)) for name in ("auto", "pso", "random")
    }
    assert (table.evaluations == 150).all()
    assert table.drop(columns="seconds").equals(compare(["pso", "auto"]).table.drop(columns="seconds"))


def test_the_optimizer_that_finds_the_known_optimum_wins(comparison):
    summary = comparison.summary.set_index("optimizer")
    assert summary.verdict.to_dict() == {
        "auto": "best",
        "pso": "worse",
        "random": "worse",
        "best past row": "baseline",
    }
    assert summary.loc["auto", "median"] == pytest.approx(1 + 2 * 0.3, abs=0.03)
    assert summary.loc["best past row", "median"] > summary.loc["auto", "median"]
    assert comparison.gaps.set_index("optimizer").loc["auto", "1%"] < 40
    assert comparison.findings[0].startswith("auto is reliably better than")


def test_best_values_only_improve(comparison):
    values = comparison.checkpoints.set_index("optimizer")
    assert not (values.diff(axis=1) > 0).any(axis=None)
    assert values.loc["auto", "150"] == pytest.approx(comparison.summary["median"][0])
    assert all(curve["median"].is_monotonic_decreasing for _, curve in comparison.curves.groupby("optimizer"))


def test_the_models_error_is_what_one_rmse_of_the_limit_costs(comparison):
    assert comparison.benchmarks[0].model_error == pytest.approx(3 / 100 * 2, rel=0.15)


def test_equal_results_are_a_tie_within_the_models_error():
    comparison = compare(["auto", "cmaes"], evaluations=1500, seeds=3)
    assert comparison.summary.verdict.tolist() == ["tie", "tie", "tie", "baseline"]
    said = " ".join(comparison.findings)
    assert "smaller than the model's error" in said
    assert "too few runs" in said


def test_a_tie_has_no_best_and_the_ranking_follows_its_columns():
    comparison = compare(["auto", "cmaes"], evaluations=1500)
    ranked = comparison.summary[:-1]
    assert ranked.verdict.tolist() == ["tie", "tie", "worse"] and comparison.findings[0].endswith("a tie.")
    shown = ranked[["beaten_by", "gap", "gap.mean"]].round(4).to_numpy().tolist()
    assert shown == sorted(shown)


def test_maximising_ranks_the_other_way():
    comparison = compare(["auto"], minimize=None, maximize="strength", limits={"priced": {"max": 2}})
    assert comparison.summary.optimizer[0] == "auto"
    assert comparison.summary["median"][0] == pytest.approx(160, abs=2)
    assert (comparison.summary.gap >= 0).all()


def test_fronts_are_compared_by_hypervolume():
    comparison = compare(["auto"], maximize="strength", evaluations=400)
    assert comparison.objective == "hypervolume"
    assert comparison.summary.verdict.tolist() == ["best", "worse", "baseline"]
    assert comparison.table.objective.between(0.3, 1.21).all()
    assert comparison.gaps.empty


def test_unreachable_and_unreadable_orders_are_set_apart():
    orders = [{"size": 0.5}, {"size": 0.5, "strength.min": 999}, {"size": "large"}]
    comparison = compare(["auto"], seeds=2, orders=orders)
    assert comparison.table.groupby("order").feasible.mean().tolist() == [1, 0]
    assert comparison.notes[0].startswith("Order 3 is left out")
    assert "1 of the orders" in comparison.findings[-1]
    hopeless = compare(["auto"], seeds=2, orders=orders[1:2])
    assert hopeless.findings[0].startswith("No optimizer found")
    assert (hopeless.summary.feasible == 0).all()


def test_rows_that_an_optimizer_scores_count_against_it():
    rows_only = Optimizer("rows", lambda evaluator, rng: evaluator.evaluate(evaluator.starts), 1, "one")
    assert compare([rows_only], seeds=1, evaluations=20).table.evaluations.tolist() == [20, 20]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seeds": 0}, "seeds is 0"),
        ({"evaluations": 0}, "evaluations: 0"),
        ({"orders": [{"size": 50}]}, "no order"),
    ],
)
def test_bad_requests(arguments, message):
    with pytest.raises(SetpointError, match=message):
        compare(["auto"], **arguments)


def test_where_no_start_meets_the_limits_every_optimizer_gets_the_one_that_a_run_falls_back_on():
    """Only a corner that no row of history is near gives so much strength."""
    table = compare(["pso", "auto"], seeds=2, evaluations=5, limits={"strength": {"min": 303}}).table
    assert table[table.optimizer != "random"].feasible.all()
