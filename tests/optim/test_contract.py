"""What every optimizer must do."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from setpoint.errors import SetpointError
from setpoint.optim import Problem, Region, Space, optimizer_names, solve

NAMES = optimizer_names()
every_optimizer = pytest.mark.parametrize("name", NAMES)


def run(name, space, cost, constraint=None, *, budget=400, seed=0, sign=1):
    """Solve, and also return every point scored. A front optimizer gets the cost twice."""
    count, scored = 1 if name in optimizer_names(1) else 2, []

    def evaluate(points):
        scored.append(points.copy())
        limits = np.empty((len(points), 0)) if constraint is None else constraint(points)[:, None]
        return np.tile(sign * cost(points)[:, None], count), limits

    problem = Problem(space, evaluate, (sign < 0,) * count)
    options = {"population": 4} if name == "tpe" else {"population": 20} if count == 2 else {}
    solution = solve(problem, name, options, seed=seed, evaluations=budget // 6 if name == "tpe" else budget)
    return solution, np.vstack(scored)


def bowl(points):
    return ((points - 0.3) ** 2).sum(axis=1)


def cube(size):
    return Space(np.zeros(size), np.ones(size))


def tied_run(name):
    return run(name, cube(3), bowl, lambda points: 1.0 * (points[:, 0] < 0.9), budget=200)[1].sum()


@every_optimizer
def test_keeps_to_the_space_and_spends_exactly_its_budget(name):
    rows = 10 * np.random.default_rng(0).dirichlet([2, 2, 2], 30)
    space = Space([2, 0, 0], [10, 5, 10], [0.5, 0, 0], region=Region(rows, np.arange(3)))
    solution, scored = run(name, space, bowl, budget=331)
    assert solution.evaluations == len(scored) == (55 if name == "tpe" else 331)
    assert ((scored >= space.lower) & (scored <= space.upper)).all()
    inside = space.contains(scored)
    assert inside.all() or name == "auto"  # Only `auto` probes for slopes, and a probe is never the answer.
    assert space.contains(solution.point).all()
    assert solution.objectives[0] == bowl(solution.point[None])[0] == solution.trace.objectives[-1]
    assert name == "auto" or solution.objectives[0] == bowl(scored).min()


@every_optimizer
def test_a_budget_smaller_than_a_population_still_gives_an_answer(name):
    solution, scored = run(name, cube(2), bowl, budget=6)
    assert solution.feasible
    assert solution.evaluations == len(scored) <= 6


def test_repeats_from_its_seed_in_another_process_when_violations_tie():
    script = "from test_contract import *; print([float(tied_run(name)) for name in NAMES])"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent, text=True)
    assert printed.strip() == str([float(tied_run(name)) for name in NAMES])


@every_optimizer
def test_seeds_differ(name):
    first, second = (run(name, cube(2), bowl, budget=30, seed=seed)[1] for seed in (0, 1))
    assert (first != second).any()


@every_optimizer
def test_never_answers_with_nan(name):
    solution, _ = run(
        name,
        cube(2),
        lambda points: np.where(points[:, 0] < 0.5, np.nan, bowl(points)),
        lambda points: np.where(points[:, 1] < 0.5, np.nan, -1.0),
    )
    assert solution.feasible
    assert solution.point.min() >= 0.5
    assert not run(name, cube(2), lambda points: np.full(len(points), np.nan), budget=150)[0].feasible


@every_optimizer
def test_fixed_and_single_variables(name):
    solution, scored = run(name, Space([0, 7], [1, 7]), bowl)
    assert (scored[:, 1] == 7).all()
    assert solution.point[0] == pytest.approx(0.3, abs=0.03)
    assert run(name, cube(1), bowl)[0].point[0] == pytest.approx(0.3, abs=0.03)
    assert run(name, Space([7], [7]), bowl, budget=150)[0].point == [7]


@every_optimizer
def test_categories(name):
    space = Space([0, 0], [3, 1], choices=[4, 0])
    solution, scored = run(name, space, lambda x: np.array([3, 5, 1, 4])[x[:, 0].astype(int)] + x[:, 1])
    assert set(scored[:, 0]) == {0, 1, 2, 3}
    assert solution.point[0] == 2


@every_optimizer
def test_the_origin_and_the_objectives_sign_and_scale_do_not_matter(name):
    plain, _ = run(name, cube(3), bowl)
    assert plain.objectives[0] < 0.03
    assert (run(name, cube(3), bowl, sign=-1)[0].point == plain.point).all()
    moved, _ = run(name, Space(np.full(3, 200), np.full(3, 201)), lambda x: 1024 * bowl(x - 200) - 5000)
    assert moved.point - 200 == pytest.approx(plain.point, abs=0.02 if name == "cmaes" else 1e-4)


@every_optimizer
def test_with_no_feasible_point_gives_the_least_violating(name):
    solution, _ = run(name, cube(2), lambda points: -points.sum(axis=1), lambda points: 1 + bowl(points))
    assert not solution.feasible
    assert solution.constraints[0] == pytest.approx(1, abs=0.02)
    assert not len(solution.trace.evaluations)


@every_optimizer
def test_an_unknown_option_is_an_error(name):
    problem = Problem(cube(1), None, (False,) * (1 if name in optimizer_names(1) else 2))
    with pytest.raises(SetpointError, match=r"no option 'evaluation'\. Did you mean 'evaluations'"):
        solve(problem, name, {"evaluation": 5}, seed=0)
