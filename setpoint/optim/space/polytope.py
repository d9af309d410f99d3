"""The convex part of a space: one hull, cut by bounds and sums, on scaled columns."""

import math
from functools import cache, cached_property

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.optim.space.hull import Region
from setpoint.optim.space.wolfe import Face, Nearest, nearest_points

# A point that is pulled one range beyond a bound ends 1 / STIFFNESS**2 of a range beyond it.
STIFFNESS = 1e5
# A linearised limit yields before the polytope does, so a step towards an unreachable limit stays inside.
LIMIT_STIFFNESS = 1e3
# Distances below this share of a column's range are rounding noise.
NOISE = 1e-8
COMPUTED_ZERO = 1e-12  # What rounding may leave of a formula that is 0 in every row.
FORMULA_ROUNDS = 12


class Polytope:
    """Each variable, derived column, pinned column and sum is one coordinate, linear in the rows' weights."""

    def __init__(
        self, region: Region, lower: Floats, upper: Floats, steps: Floats, sums: tuple[Floats, Floats]
    ):
        self._derive = region.derive
        self._size = size = len(lower)
        rows, hulled = region.rows, len(region.variables)
        least, most = rows.min(axis=0), rows.max(axis=0)
        centres = (least + most) / 2
        self._centre, ranges = (lower + upper) / 2, upper - lower
        self._centre[region.variables], ranges[region.variables] = centres[:hulled], (most - least)[:hulled]
        self.scale = _usable(np.maximum(ranges, steps), self._centre)

        self._tie_centre = centres[hulled:]
        self._tie_scale = _usable((most - least)[hulled:], self._tie_centre, COMPUTED_ZERO)
        self._derived = slice(size, size + rows.shape[1] - hulled - len(region.context))
        self._sums = slice(size + rows.shape[1] - hulled, None)
        self._ties = ((rows[:, hulled:] - self._tie_centre) / self._tie_scale).T
        weights = sums[0] * self.scale
        norms = _usable(np.abs(weights).max(axis=1), np.zeros(len(weights)))

        # Each coordinate is `_linear @ scaled variables`, plus the rows' value if derived or pinned.
        self._linear = np.vstack([np.eye(size), np.zeros((len(self._ties), size)), weights / norms[:, None]])
        self._fixed = np.zeros(len(self._linear))
        pinned = slice(self._derived.stop - size, None)
        self._fixed[self._derived.stop : self._sums.start] = (
            region.context - self._tie_centre[pinned]
        ) / self._tie_scale[pinned]
        self._fixed[self._sums] = (sums[1] - sums[0] @ self._centre) / norms
        # Half a step on every share would make a blend of over 100%, and formulas that no blend can reach.
        self._ties_end = self._sums.start if region.derive is None else len(self._linear)
        self._hulled = region.variables
        self._unhulled = np.delete(np.arange(size), region.variables)
        self._blends = ((rows[:, :hulled] - centres[:hulled]) / self.scale[region.variables]).T
        self._pull = (np.arange(len(self._linear)) < size).astype(float)
        self._stiffness = np.full(len(self._linear), STIFFNESS)
        self._is_box = hulled == 0 and len(self._linear) == size
        self.low, self.high = lower[None], upper[None]
        self._own_ends = self._ends(self.low, self.high)
        self._assemble()

        self.middle = self._centre.copy()
        self.middle[region.variables] = rows[:, :hulled].mean(axis=0)
        if self._derive is not None:
            self._linearise(lower, upper)

    def project(self, points: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The nearest points within the bounds (one row of them, or one for each point), and by how far
        each misses, as a share of a column's range."""
        if self._is_box:
            return np.minimum(np.maximum(points, low), high), np.zeros(len(points))
        ends = self._own_ends if low is self.low and high is self.high else self._ends(low, high)
        if self._derive is None:
            return self._reach(points, ends)

        # Formulas need not be linear, so each point seeks its own offsets from the linear ones, by secants.
        # Points that miss the sums start from the middle's: a formula may mean nothing there.
        starts = np.clip(points, low, high)
        sums = self._targets(starts)[:, : self._size] @ self._linear[self._sums].T - self._fixed[self._sums]
        starts[(np.abs(sums) > 1e-3).any(axis=1)] = self.middle
        below, above = self._tied(ends, starts)
        moved = error = np.zeros(below[:, self._derived].shape)
        for _ in range(FORMULA_ROUNDS):
            reached, misses = self._reach(points, (below, above))
            before, error = error, self._offsets(np.clip(reached, low, high)) - below[:, self._derived]
            if np.abs(error).max() < NOISE:
                break
            closed = ((before - error) * moved).sum(axis=1)
            rate = np.divide((moved**2).sum(axis=1), closed, out=np.ones(len(points)), where=closed > 0)
            moved = rate.clip(0.1, 5)[:, None] * error
            below[:, self._derived] = above[:, self._derived] = below[:, self._derived] + moved
        return reached, np.maximum(misses, np.abs(error).max(axis=1))

    def distance(self, points: Floats, slack: Floats) -> Floats:
        """How far from the hull each point lies, when each variable may be off by its `slack`."""
        misses: Floats = np.abs(self._overshoots(points, slack)).max(axis=1)
        return misses

    def separate(self, points: Floats, slack: Floats) -> tuple[Bools, Floats, Floats]:
        """Which points lie within `slack` of the hull and, for those that don't, planes that cut them off.

        Every point that does has `normals @ point >= levels`.
        """
        overshoots = self._overshoots(points, slack)
        misses = np.abs(overshoots).max(axis=1)
        clear = misses > 1e3 * NOISE
        normals = overshoots[clear, : self._size] / self.scale
        levels = (normals * points[clear]).sum(axis=1) + 0.99 * (overshoots[clear] ** 2).sum(axis=1)
        return misses <= NOISE, normals, levels

    def equations(self) -> tuple[Floats, Floats, Floats]:
        """The hull as `per_row @ weights + per_variable @ point == totals`."""
        ties = slice(self._size, self._ties_end)
        per_variable = np.vstack([-np.eye(self._size)[self._hulled], self._linear[ties]]) / self.scale
        fixed = self._tied(self._ends(self.middle[None], self.middle[None]), self.middle[None])[0][0, ties]
        totals = np.concatenate([np.zeros(len(self._hulled)), fixed]) + per_variable @ self._centre
        per_row = np.vstack([self._blends, self._ties])
        return np.pad(per_row, ((0, len(totals) - len(per_row)), (0, 0))), per_variable, totals

    def blend(self, point: Floats) -> tuple[Ints, Floats]:
        """The rows, and their weights, that blend to the hull's nearest point."""
        ends = self._around(point[None], 0.0)
        members, shares = self._nearest(self._targets(point[None]), *ends, self._pull).face
        order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > NOISE)]
        return members[order], shares[order] / shares[order].sum()

    def swing(self, slopes: Floats) -> float:
        """About how much a linear function changes across the polytope, with slopes per unit of `scale`."""
        slopes = slopes @ self.along_sums
        levels = slopes[self._hulled] @ self._blends
        return float(levels.max() - levels.min()) + math.hypot(*slopes[self._unhulled].tolist())

    @cached_property
    def along_sums(self) -> Floats:
        """Takes out of a slope what only a move that breaks the sums would feel."""
        sums, whole = self._linear[self._sums], np.eye(self._size)
        return whole - np.linalg.pinv(sums) @ sums if len(sums) else whole

    def descend(
        self,
        point: Floats,
        low: Floats,
        high: Floats,
        slack: Floats,
        root: Floats,
        aim: Floats,
        slopes: Floats,
        room: Floats,
        start: Face,
    ) -> Nearest:
        """Minimise |root @ move - aim|² / 2 with slopes @ move <= room, for each row of bounds or of room.

        Moves start at `point`, in units of `scale`. A variable with `slack` is fixed by its bounds, and the
        hull need only come that near to it. The values are the ends, and the forces the limits' multipliers.
        """
        size, own, first_limit = self._size, len(self._linear), len(self._linear) + len(root)
        if own > self._sums.start:
            # A limit that only restates a sum can't give way, so any margin on it would raise a vast force.
            restated = np.abs(slopes @ self.along_sums).max(axis=1) < 1e-5 * np.abs(slopes).max(axis=1)
            room = np.where(restated, np.inf, room)
        extra = np.concatenate([root, slopes])
        origins = (point - np.where(slack > 0, low, self._centre)) / self.scale @ extra.T
        extra *= slack == 0
        atoms = np.concatenate([self._atoms, extra @ self._atoms[:size]])
        free = np.concatenate([self._free, self._free[:, :size] @ extra.T], axis=1)
        pull, stiffness, blank = _frame(own, len(root), len(slopes))
        frame = blank.repeat(max(len(low), len(room)), axis=1)
        targets, below, above = frame[0], frame[1], frame[2]
        targets[:, own:first_limit] = origins[:, : len(root)] + aim
        below[:, :size] = (low - slack - self._centre) / self.scale
        above[:, :size] = (high + slack - self._centre) / self.scale
        frame[1:, :, size:own] = self._fixed[size:]
        if self._derive is not None:
            frame[1:, :, self._derived] = self._offsets(point[None])
        above[:, first_limit:] = origins[:, len(root) :] + room
        values, forces, misses, face = nearest_points(
            atoms, free, pull, stiffness, targets, below, above, start
        )
        ends = self._centre + values[:, :size] * self.scale
        return Nearest(np.minimum(np.maximum(ends, low), high), forces[:, first_limit:], misses, face)

    def _reach(self, points: Floats, ends: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        targets = self._targets(points)
        values, _, misses, _ = self._nearest(targets, *ends, self._pull)
        moves = (values - targets)[:, : self._size]
        moves[np.abs(moves) < 1e-11] = 0.0  # A point that is already inside stays exactly as it is.
        return points + moves * self.scale, misses

    def _around(self, points: Floats, slack: Floats | float) -> tuple[Floats, Floats]:
        """Intervals that hold each variable within `slack` of a point."""
        low, high = self._tied(self._ends(points - slack, points + slack), points)
        low[:, self._ties_end :], high[:, self._ties_end :] = -np.inf, np.inf
        return low, high

    def _overshoots(self, points: Floats, slack: Floats) -> Floats:
        if self._is_box:
            return np.zeros(points.shape)
        low, high = self._around(points, slack)
        values = self._nearest(self._targets(points), low, high, 1e-2 * self._pull).values
        return values - np.minimum(np.maximum(values, low), high)

    def _assemble(self) -> None:
        self._atoms = self._linear[:, self._hulled] @ self._blends
        self._atoms[self._size : self._sums.start] += self._ties
        self._free = self._linear[:, self._unhulled].T.copy()

    def _linearise(self, lower: Floats, upper: Floats) -> None:
        """Take the formulas' slopes at a point of the region. What they miss is corrected point by point."""
        ends = self._ends(lower[None], upper[None])
        ends[0][:, self._derived], ends[1][:, self._derived] = -np.inf, np.inf
        nudges = np.vstack([np.zeros(self._size), 1e-4 * np.eye(self._size), -1e-4 * np.eye(self._size)])
        for attempt in range(FORMULA_ROUNDS):
            values = self._nearest(self._targets(self.middle[None]), *ends, self._pull).values
            self.middle = self._centre + values[0, : self._size] * self.scale
            probes = np.clip(self.middle + nudges * self.scale, lower, upper)
            if attempt and np.abs(self._offsets(probes[:1]) - ends[0][:, self._derived]).max() < 1e-4:
                return
            rises, runs = self._derived_at(probes)[1:], (probes[1:] - probes[0]).sum(axis=1)
            runs = (runs[: self._size] - runs[self._size :]) / self.scale
            slopes = (rises[: self._size] - rises[self._size :]).T / np.where(runs > 0, runs, np.inf)
            self._linear[self._derived] = -np.clip(slopes, -1e4, 1e4)
            self._assemble()
            ends = self._tied(ends, probes[:1])

    def _derived_at(self, points: Floats) -> Floats:
        assert self._derive is not None
        count = self._derived.stop - self._size
        with np.errstate(all="ignore"):
            values = (self._derive(points) - self._tie_centre[:count]) / self._tie_scale[:count]
        return np.where(np.isfinite(values), values, 1e6)  # A formula with no value lies far outside.

    def _offsets(self, points: Floats) -> Floats:
        linear: Floats = (points - self._centre) / self.scale @ self._linear[self._derived].T
        return self._derived_at(points) + linear

    def _targets(self, points: Floats) -> Floats:
        scaled, others = (points - self._centre) / self.scale, len(self._linear) - self._size
        return np.concatenate([scaled, np.zeros((len(points), others))], axis=1) if others else scaled

    def _ends(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        below, above = self._targets(low), self._targets(high)
        below[:, self._size :] = above[:, self._size :] = self._fixed[self._size :]
        return below, above

    def _tied(self, ends: tuple[Floats, Floats], points: Floats) -> tuple[Floats, Floats]:
        """The intervals, with the hull's derived columns tied to the formulas as they are near `points`."""
        if self._derive is None:
            return ends
        below, above = (np.broadcast_to(end, (len(points), end.shape[1])).copy() for end in ends)
        below[:, self._derived] = above[:, self._derived] = self._offsets(points)
        return below, above

    def _nearest(self, targets: Floats, low: Floats, high: Floats, pull: Floats) -> Nearest:
        return nearest_points(self._atoms, self._free, pull, self._stiffness, targets, low, high)


@cache
def _frame(own: int, pulled: int, limits: int) -> tuple[Floats, Floats, Floats]:
    """The pull and stiffness of a descent's coordinates, and targets and ends that ask nothing of them."""
    counts = own, pulled, limits
    blank = np.repeat([[[0.0]], [[-np.inf]], [[np.inf]]], sum(counts), axis=2)
    return np.repeat([0.0, 1.0, 0.0], counts), np.repeat([STIFFNESS, *[LIMIT_STIFFNESS] * 2], counts), blank


def compile_search() -> None:
    """Project one point. After an install, that compiles the kernel which orders wait longest for."""
    point, one = np.zeros((1, 1)), np.ones(1)
    nearest_points(point, np.zeros((0, 1)), one, one, point, point - 1, point + 1)


def _usable(ranges: Floats, centres: Floats, zero: float = 0.0) -> Floats:
    """Each range, or the column's own size where it is constant to within rounding."""
    sizes = np.abs(centres)
    return np.where(ranges > 1e-9 * sizes + zero, ranges, np.where(sizes > zero, sizes, 1.0))
