import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

from setpoint.errors import SetpointError
from setpoint.optim import Region, Space


def near_hull(rows, point, slack):
    """Whether SciPy finds a blend of the rows within `slack` of the point."""
    slack = slack + 1e-6 * np.ptp(rows, axis=0)
    limits = np.vstack([rows.T, -rows.T]), np.concatenate([point + slack, slack - point])
    return linprog(np.zeros(len(rows)), *limits, np.ones((1, len(rows))), [1]).status == 0


def scattered(space, count=60, seed=0):
    span = space.upper - space.lower
    return np.random.default_rng(seed).uniform(
        space.lower - span / 4, space.upper + span / 4, (count, space.size)
    )


def repaired(space, count=60):
    points, excess = space.repair(scattered(space, count))
    assert not excess.any()
    assert space.contains(points).all()
    return points


def total(size, value=100.0):
    return np.ones((1, size)), np.array([value])


def test_steps_count_from_zero_and_print_exactly():
    points = repaired(Space([0.05, -0.26, 1101], [0.95, 0.26, 1119], [0.1, 0.05, 5]), 400)
    assert {repr(value) for value in points[:, 0].tolist()} == {f"0.{digit}" for digit in range(1, 10)}
    assert all(len(repr(abs(value))) <= 4 and repr(value) != "-0.0" for value in points[:, 1].tolist())
    assert set(points[:, 2]) == {1105, 1110, 1115}


@pytest.mark.parametrize(
    "steps", [[1, 1, 1, 1, 1], [0.1] * 5, [5, 2, 5, 2, 1], [5, 5, 0, 0, 0], [2, 2, 2, 2, 0], [0] * 5]
)
def test_hull_bounds_steps_and_sum_hold_at_once(steps):
    rng, steps = np.random.default_rng(0), np.array(steps, float)
    rows = 100 * rng.dirichlet([3, 3, 2, 2, 1], 80)
    lower, upper = np.array([20, 0, 0, 0, 0]), np.array([60, 30, 100, 100, 100])
    space = Space(lower, upper, steps, region=Region(rows, np.arange(5)), equalities=total(5))
    points = repaired(space, 25)
    counts = points[:, steps > 0] / steps[steps > 0]
    assert np.abs(counts - np.rint(counts)).max(initial=0) < 1e-9
    assert np.abs(points.sum(axis=1) - 100).max() < 1e-6
    assert ((points >= lower) & (points <= upper)).all()
    assert all(near_hull(rows, point, steps / 2) for point in points)
    assert len(np.unique(points, axis=0)) > 15
    assert np.abs(space.repair(points)[0] - points).max() < 1e-6


def test_two_sums_hold_on_the_steps():
    weights, totals = np.array([[1, 1, 1, 1, 1], [0, 2, -1, 0, 3.0]]), np.array([20, 7.0])
    points = repaired(Space(np.zeros(5), np.full(5, 12), np.ones(5), equalities=(weights, totals)))
    assert (points @ weights.T == totals).all()
    assert len(np.unique(points, axis=0)) > 20


def test_an_addition_out_of_stock_leaves_the_rows_that_did_without():
    rng = np.random.default_rng(0)
    rows = rng.uniform(10, 50, (100, 3))
    rows[:30, 0], rows[:30, 1] = 0, rows[:30, 1] + 40
    points = repaired(Space(np.zeros(3), [0, 100, 100], region=Region(rows, np.arange(3))), 20)
    assert (points[:, 0] == 0).all()
    assert all(near_hull(rows[:30], point, 0) for point in points)
    assert Space(np.zeros(3), [0, 100, 100], region=Region(rows[30:], np.arange(3))).empty


def test_a_point_on_the_hulls_edge_carries_no_rounding_dust():
    rng = np.random.default_rng(0)
    rows = rng.uniform(1, 50, (60, 4)) * (rng.random((60, 4)) < 0.5)
    rows[:, 3] = 7.3
    points = repaired(Space(np.full(4, -10), np.full(4, 60), region=Region(rows, np.arange(4))), 300)
    assert (points == 0).any()
    assert not ((points != 0) & (points < 1e-9)).any()
    assert (points[:, 3] == 7.3).all()


def test_each_choice_has_its_own_hull():
    rows = np.array([[0, 10], [0, 20], [2, 50], [2, 60.0]])
    space = Space([0, 0], [2, 100], choices=[3, 0], region=Region(rows, np.arange(2)))
    points = repaired(space)
    assert set(points[:, 0]) == {0, 2}
    assert space.contains([[0, 15], [2, 55], [0, 55], [1, 35]]).tolist() == [True, True, False, False]
    assert sorted(space.blend(np.array([2, 55.0]))[0]) == [2, 3]
    cut = Space([0, 30], [2, 100], choices=[3, 0], region=Region(rows, np.arange(2)))
    assert set(repaired(cut)[:, 0]) == {2}


COALS = np.array([[8, 22, 1.5], [11, 30, 3.2], [9.5, 35, 2.6], [13, 18, 0.8], [7, 28, 2.0]])
PROPERTIES = {
    "linear": lambda shares: shares @ COALS / 100,
    "ratio": lambda shares: shares @ COALS / shares.sum(axis=1, keepdims=True),
    "log-additive": lambda shares: np.column_stack(
        [shares @ COALS[:, :2] / 100, 10 ** (shares @ COALS[:, 2] / 100)]
    ),
}


@pytest.mark.parametrize("step", [0, 1])
@pytest.mark.parametrize("formulas", PROPERTIES)
def test_a_region_over_formulas_bounds_a_blend(formulas, step):
    derive = PROPERTIES[formulas]
    rows = derive(100 * np.random.default_rng(0).dirichlet([9, 6, 3, 3, 3], 60))
    region = Region(rows, np.empty(0, int), derive)
    points = repaired(
        Space(np.zeros(5), np.full(5, 70), np.full(5, step), region=region, equalities=total(5)), 20
    )
    assert np.abs(points.sum(axis=1) - 100).max() < 1e-6
    assert len(np.unique(points, axis=0)) > 15
    for point in points:
        half_steps = np.abs(derive(point + step / 2 * np.eye(5)) - derive(point[None])).sum(axis=0)
        assert near_hull(rows, derive(point[None])[0], half_steps)


def test_half_a_step_does_not_let_a_blend_exceed_its_sum():
    """Two coals of 10 and 11% ash make 10.0 to 11.0%, and history ran only 10.50 to 10.60%."""
    region = Region(np.array([[10.5], [10.6]]), np.empty(0, int), lambda shares: shares @ [[0.10], [0.11]])
    space = Space([0, 0], [100, 100], [1, 1], region=region, equalities=total(2))
    seconds = np.arange(101)
    assert seconds[space.contains(np.column_stack([100 - seconds, seconds]))].tolist() == list(range(50, 61))


def test_recipes_hold():
    rng = np.random.default_rng(0)
    rows = rng.uniform(0, 40, (150, 5)) * (rng.random((150, 5)) < 0.6)
    region, least = Region(rows, np.arange(5)), np.array([10, 10, 10, 7.5, 0])
    points = repaired(Space(np.zeros(5), np.full(5, 40), np.ones(5), None, region, None, least, max_used=2))
    assert ((points == 0) | (points >= least)).all()
    assert (points[:, :4] > 0).sum(axis=1).max() == 2


def test_changes_are_capped_and_a_plan_off_its_step_counts_as_one():
    plan = np.array([3, 4.5, 5, 6, np.nan])
    points = repaired(Space(np.zeros(5), np.full(5, 10), np.ones(5), plan=plan, max_changes=2))
    assert (points[:, :4] != plan[:4]).sum(axis=1).max() == 2
    assert len(set(points[:, 4])) > 5
    assert not Space([0], [1], plan=[np.nan], max_changes=0).cardinality.apply
    assert Space(np.zeros(5), np.full(5, 10), np.ones(5), plan=plan, max_changes=0).empty


@pytest.mark.parametrize("seed", range(60))
def test_empty_agrees_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    steps = rng.choice([1.0, 2.0, 3.0, 5.0], 4)
    rows = rng.uniform(0, 12, (rng.integers(2, 9), 4)) * (rng.random(4) < 0.9)
    space = Space(
        np.zeros(4),
        rng.uniform(6, 12, 4),
        steps,
        region=Region(rows, np.arange(4)),
        equalities=(rng.integers(1, 4, (1, 4)), rng.integers(25, 50, 1)) if seed % 2 else None,
        min_if_used=rng.choice([0, 5.0], 4),
        max_used=2,
        plan=steps * np.rint(rows[0] / steps) + steps * rng.integers(-1, 2, 4),
        max_changes=int(rng.integers(2, 5)),
    )
    everything = np.array(list(itertools.product(*(np.arange(0, 13, step) for step in steps))))
    assert space.empty == (not space.contains(everything).any())
    if not space.empty:
        repaired(space, 20)


@pytest.mark.parametrize(
    "space",
    [
        Space([1.2], [1.8], [1]),
        Space([2], [1]),
        Space([0, 0], [40, 40], equalities=total(2)),
        Space([0, 0], [99, 99], [3, 3], equalities=total(2)),
        Space([1, 1], [9, 9], min_if_used=[2, 2], max_used=1),
        Space([1], [4], min_if_used=[5]),
        Space([0], [1], region=Region(np.empty((0, 1)), np.arange(1))),
    ],
)
def test_an_empty_space_says_so(space):
    assert space.empty
    assert space.repair(np.ones((2, space.size)))[1].min() > 0


def test_the_region_stands_in_for_missing_bounds():
    region = Region(np.array([[1.0], [4.0]]), np.arange(1))
    assert Space([-np.inf], [np.inf], region=region).repair([[9], [np.nan]])[0].tolist() == [[4], [2.5]]
    with pytest.raises(SetpointError, match="Variable 2 has no region"):
        Space([0, 0], [5, np.inf], region=region)
