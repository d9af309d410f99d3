"""One combination of choices: its polytope, with the steps and cardinality rules laid over it."""

from functools import cached_property

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.optim.space.cardinality import Cardinality
from setpoint.optim.space.hull import Region
from setpoint.optim.space.polytope import NOISE, Polytope
from setpoint.optim.space.steps import StepGrid

# How far a point that can't be repaired where it is moves towards one known to be good, try by try.
RETREATS = (0.0, 0.05, 0.2, 0.5, 0.8)
# A given point may miss by this share of a column's range: well above what `repair` leaves.
TOLERANCE = 1e-6


def as_keys(points: Floats) -> list[bytes]:
    keys: list[bytes] = np.ascontiguousarray(points).view(f"V{8 * points.shape[1]}").ravel().tolist()
    return keys


class Piece:
    def __init__(
        self,
        region: Region,
        lower: Floats,
        upper: Floats,
        grid: StepGrid,
        sums: tuple[Floats, Floats],
        cardinality: Cardinality,
    ):
        self.region, self.lower, self.upper = region, lower, upper
        self.grid, self.sums, self.cardinality = grid, sums, cardinality
        self.polytope = Polytope(region, lower, upper, grid.steps, sums)
        self.slack = grid.steps / 2
        self._widest = self.polytope.low - self.slack, self.polytope.high + self.slack

        # The box that holds every point of the piece.
        least, most = lower.copy(), upper.copy()
        settings = region.rows[:, : len(region.variables)]
        least[region.variables], most[region.variables] = settings.min(axis=0), settings.max(axis=0)
        noise = NOISE * self.polytope.scale * grid.stepped
        self.least = np.clip(grid.above(least - self.slack - noise), lower, upper)
        self.most = np.clip(grid.below(most + self.slack + noise), lower, upper)
        dust = np.where(grid.stepped, -np.inf, NOISE / 10 * self.polytope.scale)
        self._edges = self.least + dust, self.most - dust

        noise = 1e-12 * np.maximum(np.abs(lower), np.abs(upper))
        self._loose = lower - noise, upper + noise

        self._has_cardinality = cardinality.apply
        self._rounding_can_fail = bool(grid.in_sums.any()) or region.derive is not None
        plan = cardinality.plan
        self._needed = self.least > NOISE * self.polytope.scale
        self._must_change = ~((self.least <= plan) & (plan <= self.most) & grid.holds(plan))
        self._must_change |= (plan != 0) & (plan < cardinality.least)

    @cached_property
    def anchor(self) -> Floats | None:
        """A good point near the middle, or None if the piece has none."""
        middle = self.polytope.middle[None]
        points, misses = self._attempt(middle, 0 * self.slack)
        if not misses[0]:
            return np.array(points[0])
        if self.region.derive is None and self.polytope.project(middle, *self._widest)[1][0] > NOISE:
            return None
        tries = np.random.default_rng(0).uniform(self.least, self.most, (64, len(self.least)))
        rows = self.region.rows[:: 1 + len(self.region.rows) // 48, : len(self.region.variables)]
        tries[: len(rows), self.region.variables] = rows
        points, misses = self._attempt(np.vstack([middle, tries]), self.slack)
        if not misses.all():
            good = points[~misses]
            return np.array(good[np.argmin((((good - middle) / self.polytope.scale) ** 2).sum(axis=1))])
        from setpoint.optim.space.exact import find_point

        point = find_point(self.polytope, self.lower, self.upper, self.grid, self.sums, self.cardinality)
        return point if point is not None and self.holds(point[None], TOLERANCE)[0] else None

    @cached_property
    def _known_good(self) -> set[bytes]:
        """At first, the rows that are whole points and fit the other rules: they lie in their own hull."""
        rows, size = self.region.rows, len(self.lower)
        if rows.shape[1] != size or self.region.variables.tolist() != list(range(size)):
            return set()
        return set(as_keys(rows[self.fits(rows, NOISE)]))

    def repair(self, points: Floats) -> Floats:
        """A good point near each of `points`. The piece must have an anchor."""
        if self.grid.has_steps and (good := (self.grid.nearest(points) == points).all(axis=1)).any():
            # A good point on the steps may lie just outside the hull, and must not be moved for it.
            unknown = good & [key not in self._known_good for key in as_keys(points)]
            if unknown.any():
                good[unknown] = self.holds(points[unknown], NOISE)
            repaired = points.copy()
            if not good.all():
                repaired[~good] = self._moved(points[~good])
            return repaired
        return self._moved(points)

    def _moved(self, points: Floats) -> Floats:
        repaired, misses = self._attempt(points, None)
        if not misses.any():
            return repaired
        assert self.anchor is not None
        failed = np.flatnonzero(misses)
        near = self.polytope.project(points[failed], *self._widest)[0]
        for retreat in RETREATS:
            repaired[failed], misses = self._attempt(near + retreat * (self.anchor - near), self.slack)
            failed, near = failed[misses], near[misses]
            if not len(failed):
                break
        repaired[failed] = self.anchor
        return repaired

    def holds(self, points: Floats, tolerance: float) -> Bools:
        """Whether each point meets every rule. `tolerance` is a share of each column's range."""
        good = self.fits(points, tolerance)
        if good.any():
            good[good] = self.polytope.distance(points[good], self.slack) <= tolerance
        return good

    def fits(self, points: Floats, tolerance: float) -> Bools:
        """Whether each point meets every rule but the hull, which costs more to check."""
        low, high = self._loose
        good = np.asarray(((points >= low) & (points <= high) & self.grid.holds(points)).all(axis=1))
        weights, totals = self.sums
        if len(totals):
            allowed = tolerance * np.abs(weights * self.polytope.scale).max(axis=1)
            good &= (np.abs(points @ weights.T - totals) <= allowed).all(axis=1)
        if self._has_cardinality:
            good &= self.cardinality.hold(points)
        return good

    def separate(self, points: Floats) -> tuple[Bools, Floats, Floats]:
        """As `Polytope.separate`, for points that fit the other rules. `repair` need not check them again."""
        inside, normals, levels = self.polytope.separate(points, self.slack)
        self._known_good.update(as_keys(points[inside]))
        return inside, normals, levels

    def relaxed(self, point: Floats, low: Floats, high: Floats, *, off_steps: bool = False) -> Floats:
        """The nearest point of the polytope within the bounds, heedless of steps and cardinality rules.

        Trees often split right on a step, where no slope can be measured. `off_steps` moves a little inwards.
        """
        point = point + 1e-3 * off_steps * (self.polytope.middle - point)
        return np.clip(self.polytope.project(point[None], low[None], high[None])[0], low, high).ravel()

    def bounds_at(self, points: Floats) -> tuple[Floats, Floats]:
        """Bounds that keep the cardinality rules, for the additions and changes that each point suggests."""
        low, high = self.polytope.low, self.polytope.high
        if not self._has_cardinality:
            return low, high
        return self.cardinality.bounds(
            points, low, high, self.polytope.scale, self._needed, self._must_change
        )

    def _attempt(self, points: Floats, slack: Floats | None) -> tuple[Floats, Bools]:
        """Project, with bounds widened by `slack`, and round. Also says where that failed."""

        def project(targets: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
            ends = (low, high) if slack is None else (low - slack, high + slack)
            reached, misses = self.polytope.project(targets, *ends)
            return np.minimum(np.maximum(reached, low), high), misses

        low, high = self.polytope.low, self.polytope.high
        points, misses = project(points, low, high)
        if self._has_cardinality:
            low, high = self.bounds_at(points)
            points, misses = project(points, low, high)
        if not self.grid.all_stepped:  # So that an addition left out reads 0 and not 3e-15.
            points = np.where(points < self._edges[0], self.least, points)
            points = np.where(points > self._edges[1], self.most, points)
        if self.grid.has_steps:
            points = self.grid.balanced(points, low, high)
        if self.grid.shares_sums:
            low, high = np.where(self.grid.in_sums, points, low), np.where(self.grid.in_sums, points, high)
            points = self.grid.nearest(np.clip(self.polytope.project(points, low, high)[0], low, high))
        if slack is not None:
            return points, ~self.holds(points, 2 * NOISE)
        # Bounds that miss the hull send every point to one corner, even if that rounds to a good point.
        good = misses <= NOISE
        if self._rounding_can_fail:
            return points, ~(good & self.holds(points, 2 * NOISE))
        if self._has_cardinality:
            good &= self.cardinality.hold(points) & (points >= self.lower).all(axis=1)
        return points, ~good
