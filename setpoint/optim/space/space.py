"""Where a search may go: bounds, steps, choices, sums, cardinality rules and the region, all at once."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.errors import SetpointError
from setpoint.optim.space.cardinality import Cardinality
from setpoint.optim.space.hull import Region
from setpoint.optim.space.piece import TOLERANCE, Piece
from setpoint.optim.space.steps import StepGrid


class Space:
    """A step of 0 is continuous. `choices` counts a variable's choices (0 if numeric); its value is an index.

    A variable with a `min_if_used` is 0 or at least that, and `max_used` caps how many of those are not 0.
    `max_changes` caps how many variables differ from `plan`, in which NaN is a variable with no plan.
    """

    def __init__(
        self,
        lower: Floats,
        upper: Floats,
        steps: Floats | None = None,
        choices: Ints | None = None,
        region: Region | None = None,
        equalities: tuple[Floats, Floats] | None = None,
        min_if_used: Floats | None = None,
        max_used: int | None = None,
        plan: Floats | None = None,
        max_changes: int | None = None,
    ):
        self.size = size = len(lower)
        self.bounds = (
            np.array(lower, float),
            np.array(upper, float),
        )  # As given; `lower` and `upper` are tight.
        self.choices = np.zeros(size, np.int64) if choices is None else np.array(choices, np.int64)
        chosen = self.choices > 0
        self.steps = np.where(chosen, 1.0, _floats(steps, size, 0.0))
        weights, totals = equalities or (np.empty(0), np.empty(0))
        self.equalities = np.array(weights, float).reshape(-1, size), np.array(totals, float).reshape(-1)
        self.min_if_used, self.plan = _floats(min_if_used, size, 0.0), _floats(plan, size, np.nan)
        self.max_used, self.max_changes = max_used, max_changes
        self.grid = StepGrid(self.steps, self.equalities)
        self.cardinality = Cardinality(
            self.grid.above(self.min_if_used),
            max_used,
            self.plan,
            None if plan is None or np.isnan(plan).all() else max_changes,
        )
        self.region = region
        self._region = Region(np.empty((1, 0)), np.empty(0, np.int64))
        if region is not None:
            self._region = replace(
                region, rows=np.asarray(region.rows, float), variables=np.asarray(region.variables, np.int64)
            )
        self.lower, self.upper = self._tightened(np.array(lower, float), np.array(upper, float))

        # The choice variables that pick a hull, and the combinations of them that history holds.
        picks = chosen[self._region.variables]
        self._pickers = self._region.variables[picks]
        self._row_picks = self._region.rows[:, np.flatnonzero(picks)]
        known = np.unique(self._row_picks, axis=0) if picks.any() else self._row_picks[:1]
        allowed = (known >= self.lower[self._pickers]) & (known <= self.upper[self._pickers])
        self._combinations = known[allowed.all(axis=1) & (self.lower <= self.upper).all()]
        self._built: dict[int, Piece] = {}

    def replace(self, **changes: Any) -> "Space":
        """The same space, but for these arguments."""
        names = "steps", "choices", "region", "equalities", "min_if_used", "max_used", "plan", "max_changes"
        given = {name: getattr(self, name) for name in names}
        given["lower"], given["upper"] = self.bounds
        return Space(**given | changes)

    def pinned(self, point: Floats, held: Bools) -> "Space":
        """The same space, with the `held` variables fixed as in `point`."""
        return self.replace(
            lower=np.where(held, point, self.bounds[0]), upper=np.where(held, point, self.bounds[1])
        )

    @cached_property
    def empty(self) -> bool:
        """Whether the rules together leave no point."""
        return next(self._open(), None) is None

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        """The combinations of choices that hold a point."""
        return tuple(self._open())

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        """The smallest and largest value that the bounds and the region allow each variable."""
        if self.empty:
            return self.lower, self.upper
        least, most = zip(*((piece.least, piece.most) for piece in self.pieces), strict=True)
        return np.min(least, axis=0), np.max(most, axis=0)

    def repair(self, points: Floats) -> tuple[Floats, Floats]:
        """A point of the space near each of `points`, and an excess that is above 0 if the space is empty."""
        points = np.asarray(points, float)
        if not np.isfinite(points).all():
            least, most = self.box
            points = np.clip(np.where(np.isnan(points), (least + most) / 2, points), least, most)
        if self.empty or not len(points):
            return np.clip(self.grid.nearest(points), self.lower, self.upper), np.ones(len(points))
        if len(self._pickers):
            repaired, homes = np.empty(points.shape), self._homes(points)
            for home in np.unique(homes):
                piece, own = self.pieces[home], points[homes == home]
                own[:, self._pickers] = piece.lower[self._pickers]
                repaired[homes == home] = piece.repair(own)
        else:
            repaired = self.pieces[0].repair(points)
        return repaired, np.zeros(len(points))

    def contains(self, points: Floats) -> Bools:
        """Whether each point, as given, meets every rule, and the region to within half a step."""
        points = np.atleast_2d(np.asarray(points, float))
        good = np.zeros(len(points), bool)
        finite = np.isfinite(points).all(axis=1)
        for index, combination in enumerate(self._combinations):
            own = finite & (points[:, self._pickers] == combination).all(axis=1)
            if own.any():
                good[own] = self._piece(index).holds(points[own], TOLERANCE)
        return good

    def blend(self, point: Floats) -> tuple[Ints, Floats]:
        """The region's rows that the point blends, and their weights, largest first."""
        if self.region is None or self.empty:
            return np.empty(0, np.int64), np.empty(0)
        piece = self.piece_at(point)
        members, weights = piece.polytope.blend(np.asarray(point, float))
        return self._rows_of(piece.lower[self._pickers])[members], weights

    def piece_at(self, point: Floats) -> Piece:
        return self.pieces[self._homes(point[None])[0] if len(self._pickers) else 0]

    def _tightened(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """Finite bounds that lie on the steps."""
        lower = np.where(self.choices > 0, np.fmax(lower, 0), lower)
        upper = np.where(self.choices > 0, np.fmin(upper, self.choices - 1), upper)
        hulled = self._region.variables
        if len(self._region.rows) and not np.isfinite(upper - lower).all():
            settings = self._region.rows[:, : len(hulled)]
            lower[hulled] = np.fmax(lower[hulled], settings.min(axis=0) - self.steps[hulled] / 2)
            upper[hulled] = np.fmin(upper[hulled], settings.max(axis=0) + self.steps[hulled] / 2)
        if len(self._region.rows) and not np.isfinite(upper - lower).all():
            variable = np.argmin(np.isfinite(upper - lower)) + 1
            raise SetpointError(f"Variable {variable} has no region to bound it. Give it a min and a max.")
        lower, upper, least = self.grid.above(lower), self.grid.below(upper), self.cardinality.least
        lower = np.where(least > 0, np.where(lower > 0, np.maximum(lower, least), 0.0), lower)
        return lower, np.where((least > 0) & (upper < least), np.minimum(upper, 0.0), upper)

    def _rows_of(self, combination: Floats) -> Ints:
        return np.flatnonzero((self._row_picks == combination).all(axis=1))

    def _piece(self, index: int) -> Piece:
        if index not in self._built:
            region, lower, upper = self._region, self.lower.copy(), self.upper.copy()
            if len(self._pickers):
                lower[self._pickers] = upper[self._pickers] = self._combinations[index]
                region = replace(region, rows=region.rows[self._rows_of(self._combinations[index])])
            self._built[index] = Piece(region, lower, upper, self.grid, self.equalities, self.cardinality)
        return self._built[index]

    def _open(self) -> Iterator[Piece]:
        pieces = (self._piece(index) for index in range(len(self._combinations)))
        return (piece for piece in pieces if piece.anchor is not None)

    def _homes(self, points: Floats) -> Ints:
        """For each point, the piece whose choices differ from its own in the fewest places."""
        combinations = np.array([piece.lower[self._pickers] for piece in self.pieces])
        gaps = np.abs(points[:, None, self._pickers] - combinations)
        homes: Ints = ((gaps > 0.5) + 1e-6 * gaps).sum(axis=2).argmin(axis=1)
        return homes


def _floats(values: Floats | None, size: int, default: float) -> Floats:
    return np.full(size, default) if values is None else np.array(values, float)
