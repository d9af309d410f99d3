"""Wolfe's nearest-point method, extended to coordinates that must stay in intervals.

A point y is a blend of `atoms` plus any multiples of the `free` directions. The method minimises

    sum((pull * (y - target))**2) + sum((stiffness * distance from y to [low, high])**2)

so a stiff interval acts as a constraint, and intervals that conflict give the least violation and not a
failure. Wolfe, "Finding the nearest point in a polytope", doi:10.1007/BF01580381.
"""

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.compiled import vectorised

# Among more atoms than this, the search works from a shortlist and scans them all only when it runs dry.
SHORTLIST = 512


@vectorised
def nearest_points(
    atoms: Floats,
    free: Floats,
    pull: Floats,
    stiffness: Floats,
    targets: Floats,
    low: Floats,
    high: Floats,
    found: Floats,
    forces: Floats,
    members: Ints,
    shares: Floats,
) -> int:
    """Fill `found`, and `forces` (half the gradient there), for each target.

    `atoms` holds one atom a column. `low` and `high` have one row, or one for each target. Each search
    starts from the last one's answer. Returns how many `members` and `shares` make the last answer.
    """
    size, count = atoms.shape
    spare = len(free)
    room = len(members)
    edges, basis = np.empty((spare + room, size)), np.empty((spare + room, size))
    triangle = np.empty((spare + room, spare + room))
    solved, wanted = np.empty(spare + room), np.empty(spare + room)
    y, ahead, weight, goal = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    residual, force, side = np.empty(size), np.empty(size), np.empty(size)
    scores = np.empty(count)
    listed = min(count, SHORTLIST)
    shortlist, names = np.empty((size, listed)), np.empty(listed, np.int64)
    for place in range(listed):
        names[place] = place * count // listed
        for k in range(size):
            shortlist[k, place] = atoms[k, names[place]]
    for k in range(size):
        y[k], side[k], weight[k] = atoms[k, 0], 0.0, -1.0
        for j in range(spare):
            edges[j, k] = free[j, k]
    members[0], shares[0] = 0, 1.0
    held, factored = 1, 0

    for point in range(len(targets)):
        row = point if len(low) > 1 else 0
        for k in range(size):  # `side` is -1 or 1 where the coordinate is held at an end of its interval.
            if y[k] < low[row, k] or low[row, k] == high[row, k]:
                side[k] = -1.0
            elif y[k] > high[row, k]:
                side[k] = 1.0
        entered = False
        for _ in range(200 + 40 * size):
            # Least squares on the affine hull of the members, by modified Gram-Schmidt.
            passes = 1
            for k in range(size):
                fresh, goal[k] = pull[k], targets[point, k]
                if side[k] != 0.0:
                    end = low[row, k] if side[k] < 0.0 else high[row, k]
                    fresh = np.sqrt(pull[k] * pull[k] + stiffness[k] * stiffness[k])
                    ahead[k] = (goal[k] - end) * (pull[k] / fresh) * (pull[k] / fresh)
                    goal[k] = end + ahead[k]
                    passes = 2  # Weights that differ this much need a second sweep to stay orthogonal.
                force[k] = ahead[k]
                if fresh != weight[k]:
                    weight[k], factored = fresh, 0
                ahead[k] = atoms[k, members[0]]
                residual[k] = fresh * (goal[k] - ahead[k])
            columns = spare + held - 1
            for j in range(factored, columns):
                if j >= spare:
                    for k in range(size):
                        edges[j, k] = atoms[k, members[j - spare + 1]] - ahead[k]
                _orthogonalise(edges, weight, basis, triangle, j, passes)
            factored = columns
            _solve(basis, triangle, residual, solved, columns, passes)
            wanted[0] = 1.0
            for j in range(columns):
                for k in range(size):
                    ahead[k] += solved[j] * edges[j, k]
                if j >= spare:
                    wanted[j - spare + 1] = solved[j]
                    wanted[0] -= solved[j]
            if entered and wanted[held - 1] <= 0.0:  # Only rounding made the newest member look useful.
                held -= 1
                factored = spare + held - 1
                break
            entered = False

            # Walk towards that solution until a share reaches zero or a coordinate reaches an end.
            reach, leaving, blocked = 1.0, -1, -1
            for i in range(held):
                if wanted[i] <= 0.0:
                    part = shares[i] / (shares[i] - wanted[i] + 1e-300)
                    if part <= reach:
                        reach, leaving = part, i
            for k in range(size):
                if side[k] == 0.0 and not low[row, k] - 1e-13 <= ahead[k] <= high[row, k] + 1e-13:
                    end = low[row, k] if ahead[k] < low[row, k] else high[row, k]
                    part = (end - y[k]) / (ahead[k] - y[k])
                    if part < reach:
                        reach, blocked = max(part, 0.0), k
            for i in range(held):
                shares[i] += reach * (wanted[i] - shares[i])
            for k in range(size):
                y[k] += reach * (ahead[k] - y[k])
            if blocked >= 0:
                side[blocked] = -1.0 if ahead[blocked] < low[row, blocked] else 1.0
                continue
            if leaving >= 0:
                held -= 1
                for i in range(leaving, held):
                    members[i], shares[i] = members[i + 1], shares[i + 1]
                factored = spare + max(leaving - 1, 0)
                continue

            # Let go of an end that no longer pushes, or else admit the atom that helps most.
            released, inward, level, strength, distance = -1, 1e-22, 0.0, 0.0, 0.0
            for k in range(size):
                if side[k] != 0.0 and low[row, k] < high[row, k]:
                    inside = side[k] * (residual[k] / weight[k] - force[k])
                    if inside > inward:
                        released, inward = k, inside
                force[k] = -weight[k] * residual[k]
                forces[point, k] = force[k]
                level += force[k] * y[k]
                strength += abs(force[k])
                distance += residual[k] * residual[k]
            if released >= 0:
                side[released] = 0.0
                continue
            if distance < 1e-24 or held == room:
                break
            level -= 1e-11 * strength
            best = _lowest(shortlist, force, scores)
            if scores[best] >= level and listed < count:
                _relist(atoms, force, scores, shortlist, names)
                best = _lowest(shortlist, force, scores)
            if scores[best] >= level:
                break
            members[held], shares[held] = names[best], 0.0
            held += 1
            entered = True
        for k in range(size):
            found[point, k] = y[k]
    return held


@vectorised
def _orthogonalise(
    edges: Floats, weight: Floats, basis: Floats, triangle: Floats, column: int, passes: int
) -> None:
    """Extend the QR factors by one weighted edge. An edge that adds no direction gets a zero column."""
    size = len(weight)
    before = after = 0.0
    for k in range(size):
        basis[column, k] = weight[k] * edges[column, k]
        before += basis[column, k] * basis[column, k]
    for sweep in range(passes):
        for j in range(column):
            along = 0.0
            for k in range(size):
                along += basis[j, k] * basis[column, k]
            for k in range(size):
                basis[column, k] -= along * basis[j, k]
            triangle[j, column] = triangle[j, column] + along if sweep else along
    for k in range(size):
        after += basis[column, k] * basis[column, k]
    inverse = 1.0 / np.sqrt(after) if after > 1e-28 * before else 0.0
    triangle[column, column] = inverse
    for k in range(size):
        basis[column, k] *= inverse


@vectorised
def _solve(
    basis: Floats, triangle: Floats, residual: Floats, solved: Floats, columns: int, passes: int
) -> None:
    """Turn a right-hand side into its residual, and fill in the coefficients."""
    for sweep in range(passes):
        for j in range(columns):
            along = 0.0
            for k in range(len(residual)):
                along += basis[j, k] * residual[k]
            for k in range(len(residual)):
                residual[k] -= along * basis[j, k]
            solved[j] = solved[j] + along if sweep else along
    for j in range(columns - 1, -1, -1):
        solved[j] *= triangle[j, j]
        for i in range(j):
            solved[i] -= triangle[i, j] * solved[j]


@vectorised
def _lowest(atoms: Floats, force: Floats, scores: Floats) -> int:
    """Score every atom along `force`, and return the lowest."""
    size, count = atoms.shape
    for i in range(count):
        scores[i] = 0.0
    for k in range(size):
        along = force[k]
        for i in range(count):
            scores[i] += along * atoms[k, i]
    best, least = 0, scores[0]
    for i in range(count):
        if scores[i] < least:
            best, least = i, scores[i]
    return best


@vectorised
def _relist(atoms: Floats, force: Floats, scores: Floats, shortlist: Floats, names: Ints) -> None:
    """Refill the shortlist with the best atom of each block."""
    _lowest(atoms, force, scores)
    size, count = atoms.shape
    for place in range(len(names)):
        best = place * count // len(names)
        for i in range(best, (place + 1) * count // len(names)):
            if scores[i] < scores[best]:
                best = i
        names[place] = best
        for k in range(size):
            shortlist[k, place] = atoms[k, best]
