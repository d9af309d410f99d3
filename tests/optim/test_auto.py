import itertools
import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import linprog, minimize

from setpoint.optim import Problem, Region, Space, gains_between_steps, solve


def linear(costs, weights, least):
    """Least cost with `weights @ x >= least`."""
    return lambda points: (points @ costs[:, None], 1 - points @ weights.T / least)


@pytest.mark.parametrize("seed", range(8))
def test_solves_a_linear_programme_over_a_hull(seed):
    rng = np.random.default_rng(seed)
    rows, costs, weights = rng.uniform(1, 9, (150, 8)), rng.random(8), rng.random((3, 8))
    least = weights @ rows.mean(axis=0)
    space = Space(np.zeros(8), np.full(8, 7), region=Region(rows, np.arange(8)))
    solution = solve(Problem(space, linear(costs, weights, least), starts=rows), seed=0)
    limits = np.vstack([-weights @ rows.T, rows.T]), np.append(-least, np.full(8, 7))
    assert solution.feasible
    assert solution.objectives[0] == pytest.approx(linprog(rows @ costs, *limits, [[1] * 150], [1]).fun)
    assert solution.evaluations < 1000


@pytest.mark.parametrize("seed", range(8))
def test_a_local_polish_matches_slsqp_on_curved_limits(seed):
    rng = np.random.default_rng(seed)
    costs, centres = rng.normal(size=6), rng.normal(0, 0.2, (3, 6))

    def evaluate(points):
        return points @ costs[:, None], ((points[:, None] - centres) ** 2).sum(axis=2) - 1

    inside = {"type": "ineq", "fun": lambda point: -evaluate(point[None])[1][0]}
    expected = minimize(lambda point: point @ costs, np.zeros(6), method="SLSQP", constraints=inside).fun
    problem = Problem(Space(np.full(6, -2), np.full(6, 2)), evaluate, starts=np.zeros((1, 6)))
    solution = solve(problem, "auto", {"local": True}, seed=0)
    assert solution.feasible
    assert solution.objectives[0] == pytest.approx(expected, rel=2e-3)
    assert solution.evaluations < 120


@pytest.mark.parametrize("rule", ["none", "sum", "additions", "changes"])
@pytest.mark.parametrize("seed", range(4))
def test_finds_the_enumerated_optimum_on_steps(rule, seed):
    rng = np.random.default_rng(seed)
    rules = {
        "none": {},
        "sum": {"equalities": (np.ones((1, 4)), np.array([24]))},
        "additions": {"min_if_used": np.full(4, 4), "max_used": 3},
        "changes": {"plan": np.full(4, 8), "max_changes": 2},
    }
    space = Space(np.zeros(4), np.full(4, 14), np.ones(4), **rules[rule])
    weights = rng.random((2, 4))
    evaluate = linear(weights.sum(axis=0) + rng.random(4), weights, 5.5 * weights.sum(axis=1))
    everything = np.array(list(itertools.product(range(15), repeat=4)), float)
    costs, constraints = evaluate(everything[space.contains(everything)])
    expected = costs[(constraints <= 0).all(axis=1)].min()
    assert solve(Problem(space, evaluate), seed=0).objectives[0] == pytest.approx(expected)


@pytest.mark.parametrize("start", [0.4, 0.499, 0.501, 0.9])
@pytest.mark.parametrize("slope", [0.05, 1, 30])
def test_a_polish_meets_limits_that_nearly_coincide(start, slope):
    def evaluate(points):
        short = slope * (1.5 - points.sum(axis=1, keepdims=True))
        return points @ [[2.0], [1.0]], np.hstack([short, short + 5e-7])

    problem = Problem(Space([0, 0], [1, 1]), evaluate, starts=np.array([[start, 1]]))
    solution = solve(problem, "auto", {"local": True}, seed=0)
    assert solution.feasible
    assert solution.point == pytest.approx([0.5, 1], abs=2e-3)


def test_looks_into_each_choices_own_hull():
    rng = np.random.default_rng(0)
    rows = np.column_stack([np.arange(90) % 3, rng.uniform(-1, 1, (90, 3))])
    space = Space([0, -1, -1, -1], [2, 1, 1, 1], choices=[3, 0, 0, 0], region=Region(rows, np.arange(4)))

    def evaluate(points):
        """The last choice is the worst nearly everywhere, and the best at its centre."""
        depth, width = np.array([[0, 1], [1, 1], [-1, 80]])[points[:, 0].astype(int)].T
        return (depth + width * (points[:, 1:] ** 2).sum(axis=1))[:, None], np.empty((len(points), 0))

    assert solve(Problem(space, evaluate, starts=rows), seed=0).point == pytest.approx([2, 0, 0, 0], abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_finds_a_deeper_well_that_the_starts_are_not_in(seed):
    def evaluate(points):
        near, far = (((points - centre) ** 2).sum(axis=1) for centre in (0.25, 0.8))
        return np.minimum(near, 2 * far - 0.02)[:, None], np.empty((len(points), 0))

    problem = Problem(Space(np.zeros(4), np.ones(4)), evaluate, starts=np.full((3, 4), 0.2))
    assert solve(problem, seed=seed).point == pytest.approx(0.8, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_follows_the_trend_where_the_slope_on_each_terrace_points_the_wrong_way(seed):
    def evaluate(points):
        strength = (1.2 * np.floor(40 * points) / 40 - 0.2 * points) @ np.array([[1.0], [2.0], [4.0]])
        return points.sum(axis=1, keepdims=True), 4.99 - strength

    problem = Problem(Space(np.zeros(3), np.ones(3)), evaluate, starts=np.ones((1, 3)), rough=True)
    assert solve(problem, seed=seed, evaluations=400).objectives[0] == pytest.approx(1.5, abs=0.03)


@pytest.mark.parametrize("rough", [False, True])
def test_sees_through_terraces(rough):
    def evaluate(points):
        return points.sum(axis=1, keepdims=True), 2.0 - np.floor(10 * points) @ np.arange(1, 6)[:, None] / 40

    solution = solve(Problem(Space(np.zeros(5), np.ones(5)), evaluate, rough=rough), seed=0)
    assert solution.feasible
    assert solution.objectives[0] < 1.81  # Sixteen terraces make at most 78 of the 80 needed, so 1.7 is best.


def test_between_conflicting_limits_it_finds_the_least_violation():
    def evaluate(points):
        return points[:, :1], np.column_stack([3 - points.sum(axis=1), 2 * (points.sum(axis=1) - 1)])

    solution = solve(Problem(Space(np.zeros(4), np.ones(4)), evaluate), seed=0)
    assert not solution.feasible
    assert solution.constraints == pytest.approx([1.6, 0.8], abs=1e-4)


def test_the_default_search_imports_nothing_heavy():
    script = """
import sys
from setpoint.optim import Problem, Space, solve
for maximize in [(False,), (False, True)]:
    solve(Problem(Space([0, 0], [1, 1]), lambda x: (x[:, : len(maximize)], x - 1), maximize), seed=0)
print([name for name in ("pymoo", "optuna", "scipy.optimize", "scipy.stats") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def eased_balls(steps, radii):
    """The gains of growing a ball that holds a linear cost back, and what they are exactly."""
    costs = np.array([1.0, -2.0, 0.5, 3.0])

    def within(radius):
        return lambda points: (points @ costs[:, None], ((points**2).sum(axis=1) - radius**2)[:, None])

    problem = Problem(Space(np.full(4, -2), np.full(4, 2), np.full(4, steps)), within(1.0))
    spaces = [problem.space] * len(radii)
    gains = gains_between_steps(
        problem, solve(problem, seed=0), spaces, lambda count: within(radii.repeat(count))
    )
    return gains, np.linalg.norm(costs) * (radii - 1)


@pytest.mark.parametrize("steps", [0, 0.01])
def test_eased_limits_are_priced_side_by_side(steps):
    gains, exact = eased_balls(steps, np.array([1, 1.02, 1.2, 1.8]))
    assert gains == pytest.approx(exact, rel=0.02)


def test_coarse_steps_are_not_priced_as_if_they_were_fine():
    assert eased_balls(0.5, np.array([1.02]))[0] == [None]


def test_a_restated_sum_does_not_stall_the_pricing_of_a_dear_limit():
    costs = np.array([1.0, 2.0, 4.0])

    def least(share):
        def evaluate(points):
            excess = points.sum(axis=1) - 1
            return points @ costs[:, None], np.column_stack(
                [0.01 * (share - points[:, 2]), excess - 1e-6, -excess - 1e-6]
            )

        return evaluate

    problem = Problem(Space(np.zeros(3), np.ones(3), equalities=(np.ones(3), np.ones(1))), least(0.5))
    gains = gains_between_steps(problem, solve(problem, seed=0), [problem.space], lambda _: least(0.4))
    assert gains == pytest.approx([0.1 * (4 - 1)], rel=0.02)


def test_finds_one_of_the_deepest_among_many_basins():
    def evaluate(points):
        away = points - [1.3, -2.1, 0.4, 2.8, -0.7, 1.9]
        return (away**2 + 12 * np.sin(2.5 * away) ** 2).sum(axis=1, keepdims=True), points[:, :0]

    problem = Problem(Space(np.full(6, -6), np.full(6, 6)), evaluate)
    # A neighbouring basin costs 1.56, so at most one variable is in the wrong one.
    assert np.median([solve(problem, seed=seed).objectives[0] for seed in range(7)]) < 2 * 1.56
