import numpy as np
import pytest

from setpoint.errors import SetpointError
from setpoint.optim import Problem, Space, check_optimizer, register_optimizer, registry, solve
from setpoint.optim.algorithms.diipso import cluster_quotas

PROBLEM = Problem(Space([0], [10], [1]), lambda points: ((points - 4) ** 2, np.empty((len(points), 0))))


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


@pytest.mark.parametrize(
    ("name", "options", "objectives", "message"),
    [
        ("psso", {}, 1, "no optimizer 'psso'. Did you mean 'pso'?"),
        ("pso", {"populaton": 9}, 1, "Did you mean 'population'?"),
        ("pso", {"population": 0}, 1, "population: 0. It should be greater than or equal to 4"),
        ("pso", {"population": "many"}, 1, "valid integer"),
        ("pso", {"social": float("inf")}, 1, "finite"),
        ("auto", {"evaluations": 10**7}, 1, "less than or equal to 1000000"),
        ("auto", {"evaluations": True}, 1, "valid integer"),
        ("pso", {}, 2, "takes one objective, and there are 2. Choose from: auto, random, nsga2"),
        ("nsga2", {}, 1, "takes two or more objectives"),
    ],
)
def test_bad_choices_are_named(name, options, objectives, message):
    with pytest.raises(SetpointError) as raised:
        check_optimizer(name, options, objectives)
    assert message in str(raised.value)


def test_a_users_optimizer_gets_its_options_the_steps_and_the_budget():
    def sweep(evaluator, rng, *, count: int = 2):
        while True:
            evaluator.evaluate(np.linspace(evaluator.lower, evaluator.upper, count))

    register_optimizer("sweep", sweep, evaluations=50)
    assert solve(PROBLEM, "sweep", seed=0).point == [0]
    solution = solve(PROBLEM, "sweep", {"count": 30}, seed=0)
    assert (solution.point, solution.evaluations) == ([4], 50)
    with pytest.raises(SetpointError, match="no option 'counts'"):
        solve(PROBLEM, "sweep", {"counts": 3}, seed=0)


@pytest.mark.parametrize(
    ("optimizer", "message"),
    [
        (lambda evaluator, rng: None, "evaluated no point"),
        (lambda evaluator, rng: evaluator.evaluate(np.zeros((2, 5))), "shape"),
        (lambda evaluator: None, "must be a function of an evaluator and a generator"),
        ("pso", "must be a function"),
    ],
)
def test_a_faulty_optimizer_is_told_what_is_wrong(optimizer, message):
    with pytest.raises(SetpointError, match=message):
        register_optimizer("mine", optimizer)
        solve(PROBLEM, "mine", seed=0)


def test_a_built_in_name_is_taken():
    with pytest.raises(SetpointError, match="built in"):
        register_optimizer("pso", lambda evaluator, rng: None)


def test_diipso_stops_early_unless_given_a_budget_without_a_patience():
    assert solve(PROBLEM, "diipso", seed=0).evaluations < 800
    assert solve(PROBLEM, "diipso", seed=0, evaluations=2000).evaluations == 2000
    assert solve(PROBLEM, "diipso", {"patience": 3}, seed=0, evaluations=2000).evaluations < 300


def test_diipsos_best_cluster_gets_the_most_particles():
    assert cluster_quotas(30).tolist() == [9, 6, 5, 4, 3, 2, 1]
    assert all(cluster_quotas(count).sum() == count for count in range(4, 200))
