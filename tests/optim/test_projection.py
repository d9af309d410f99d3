import numpy as np
import pytest
from scipy.optimize import linprog, nnls

from setpoint.optim import Region, Space


def correlated(rng, rows=200, columns=7):
    return rng.normal(size=(rows, columns)) @ rng.normal(size=(columns, columns))


TABLES = {
    "correlated": correlated,
    "blends that sum to 100": lambda rng: 100 * rng.dirichlet(np.ones(6), 150),
    "constant columns": lambda rng: correlated(rng) * [1, 0, 1, 1, 0, 1, 1] + [0, 5, 0, 0, 0, 0, 0],
    "fewer rows than columns": lambda rng: correlated(rng, 4, 9),
    "one row": lambda rng: correlated(rng, 1, 3),
    "0.01 beside 1600": lambda rng: correlated(rng, 100, 4) * [1e-3, 20, 1e-4, 5] + [0.01, 1600, 0.01, 1600],
    "repeated rows on a grid": lambda rng: rng.integers(3, size=(300, 5)).astype(float),
    "nearly flat": lambda rng: (
        rng.normal(size=(80, 2)) @ rng.normal(size=(2, 6)) + 1e-7 * rng.normal(size=(80, 6))
    ),
    "more rows than the shortlist": lambda rng: correlated(rng, 3000, 12),
}


def ranges(rows):
    return np.where(np.ptp(rows, axis=0) > 0, np.ptp(rows, axis=0), 1.0)


def hull_space(rows):
    return Space(rows.min(axis=0), rows.max(axis=0), region=Region(rows, np.arange(rows.shape[1])))


def scipy_projection(rows, point):
    system = np.vstack([((rows - point) / ranges(rows)).T, np.ones(len(rows))])
    weights = nnls(system, np.eye(len(system))[-1])[0]
    return weights @ rows / weights.sum()


@pytest.mark.parametrize("table", TABLES)
def test_projection_matches_scipy(table):
    rng = np.random.default_rng(0)
    rows = TABLES[table](rng)
    points = rows.mean(axis=0) + ranges(rows) * rng.normal(0, 0.5, (25, rows.shape[1]))
    space = hull_space(rows)
    repaired, excess = space.repair(points)
    expected = np.array([scipy_projection(rows, point) for point in points])
    assert np.abs((repaired - expected) / ranges(rows)).max() < 1e-6
    assert not excess.any()
    assert space.contains(repaired).all()
    assert not space.contains(points[np.abs((points - expected) / ranges(rows)).max(axis=1) > 1e-4]).any()


@pytest.mark.parametrize("table", TABLES)
def test_blend_names_rows_that_make_the_point(table):
    rng = np.random.default_rng(1)
    rows = TABLES[table](rng)
    point = rng.dirichlet(np.full(len(rows), 0.1)) @ rows
    members, weights = hull_space(rows).blend(point)
    assert weights.min() > 0
    assert weights.sum() == pytest.approx(1)
    assert np.abs((weights @ rows[members] - point) / ranges(rows)).max() < 1e-6


def test_points_inside_are_not_moved():
    rng = np.random.default_rng(2)
    rows = correlated(rng)
    points = rng.dirichlet(np.full(len(rows), 0.05), 50) @ rows
    assert (hull_space(rows).repair(points)[0] == points).all()


@pytest.mark.parametrize("seed", range(30))
def test_cut_and_sliced_hulls_agree_with_a_linear_programme(seed):
    """The space is empty just when SciPy finds no blend, and else nothing in it lies nearer."""
    rng = np.random.default_rng(seed)
    size, pins = rng.integers(2, 7), rng.integers(0, 3)
    table = correlated(rng, rng.integers(5, 120), size + pins) * 10.0 ** rng.integers(-2, 3, size + pins)
    rows, scale = table[:, :size], ranges(table)
    lower = rows.min(axis=0) + scale[:size] * rng.uniform(-0.2, 0.55, size)
    upper = lower + scale[:size] * rng.uniform(0.2, 0.9, size)
    context = table[:, size:].mean(axis=0) + scale[size:] * rng.normal(0, 0.15, pins)
    space = Space(lower, upper, region=Region(table, np.arange(size), context=context))

    def least(costs):
        bounded = np.vstack([rows.T, -rows.T]), np.concatenate([upper, -lower])
        pinned = np.vstack([table[:, size:].T, np.ones(len(rows))]), np.append(context, 1)
        return linprog(costs, *bounded, *pinned)

    assert space.empty == (least(np.zeros(len(rows))).status == 2)
    points = rows.mean(axis=0) + scale[:size] * rng.normal(0, 0.6, (0 if space.empty else 4, size))
    for point, repaired in zip(points, space.repair(points)[0], strict=True):
        away = (repaired - point) / scale[:size] ** 2
        assert least(rows @ away).fun == pytest.approx(repaired @ away, abs=1e-6)
