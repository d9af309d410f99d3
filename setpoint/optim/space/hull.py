"""The part of history that a search may blend."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from setpoint.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Region:
    """The convex hull of `rows`, which may be flat and holds no NaN.

    Its columns are the problem's `variables`, then those that `derive(points)` computes, then those pinned
    to `context`. Each combination of choice variables has its own hull.
    """

    rows: Floats
    variables: Ints
    derive: Callable[[Floats], Floats] | None = None
    context: Floats = field(default_factory=lambda: np.empty(0))
