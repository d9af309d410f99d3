"""The time to project a point onto a hull, against SciPy's `nnls`: python -m benchmarks.hull_speed"""

import time

import numpy as np
from scipy.optimize import nnls
from threadpoolctl import threadpool_limits

from setpoint.optim import Region, Space

# Rows, columns, and how many points to time.
SIZES = ((200, 7, 2000), (2000, 15, 200), (20_000, 30, 30))


def with_scipy(scaled: np.ndarray, point: np.ndarray) -> np.ndarray:
    system = np.vstack([(scaled - point).T, np.ones(len(scaled))])
    weights = nnls(system, np.eye(len(system))[-1])[0]
    return weights @ scaled / weights.sum()


def measure(count: int, columns: int, repeats: int) -> str:
    """Each point is drawn afresh from the rows' box, so no search gains from the one before."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(count, columns)) @ rng.normal(size=(columns, columns))
    rows = (rows - rows.min(axis=0)) / np.ptp(rows, axis=0)
    points = rng.random((repeats, columns))
    space = Space(np.zeros(columns), np.ones(columns), region=Region(rows, np.arange(columns)))
    space.repair(points[:1])

    started = time.process_time()
    ours = space.repair(points)[0]
    middle = time.process_time()
    theirs = np.array([with_scipy(rows, point) for point in points])
    fast, slow = (1e6 * seconds / repeats for seconds in (middle - started, time.process_time() - middle))
    return (
        f"{count:>6} x {columns:<2}  Setpoint {fast:8.1f} µs  nnls {slow:8.1f} µs  {slow / fast:5.1f}x  "
        f"largest difference {np.abs(ours - theirs).max():.0e}"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        for size in SIZES:
            print(measure(*size))
