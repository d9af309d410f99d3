"""Wolfe's nearest-point method, extended to coordinates that must stay in intervals.

A point y is a blend of `atoms` plus any multiples of the `free` directions. The method minimises

    sum((pull * (y - target))**2) + sum((stiffness * distance from y to [low, high])**2)

so a stiff interval acts as a constraint, and intervals that conflict give the least violation and not a
failure. Wolfe, "Finding the nearest point in a polytope", doi:10.1007/BF01580381.
"""

import math
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.compiled import inner, lean
from setpoint.simd import ROW_LANES, add_multiple, dot

# Among more atoms than this, the search works from a shortlist and scans them all only when it runs dry.
SHORTLIST = 512
# The kernel's vectors are rows of one table. The edges and their orthogonal basis follow these, in pairs.
Y, AHEAD, WEIGHT, RESIDUAL, FORCE, SIDE, EDGES, BASIS = range(8)
SOLVED, WANTED, ALONG = -1, -2, -3  # Spare rows under the triangle of the QR factors.


class Face(NamedTuple):
    """Some atoms, and their shares of a blend."""

    members: Ints
    shares: Floats


class Nearest(NamedTuple):
    """A row for each target, and the face that the last answer lies on."""

    values: Floats
    forces: Floats  # Half the gradient there.
    misses: Floats  # How far the stiffest coordinates lie outside their intervals, at the most.
    face: Face


FIRST_ATOM = Face(np.zeros(1, np.int64), np.ones(1))


def nearest_points(
    atoms: Floats, free: Floats, pull: Floats, stiffness: Floats, targets: Floats, low: Floats, high: Floats,
    start: Face = FIRST_ATOM,
) -> Nearest:  # fmt: skip
    """`atoms` holds one atom a column. `low` and `high` have one row, or one for each target.

    The first search sets out from `start`, and each other from the last one's answer. The first coordinate
    is one of the stiffest.
    """
    (size, count), held, ordered = atoms.shape, len(start.members), np.ascontiguousarray
    values, forces, misses = np.empty(targets.shape), np.zeros(targets.shape), np.empty(len(targets))
    members, shares, most = np.empty(size + 2, np.int64), np.empty(size + 2), len(free) + size + 2
    members[:held], shares[:held] = start
    atoms = ordered(atoms)
    names = np.arange(count) if count <= SHORTLIST else np.arange(SHORTLIST) * count // SHORTLIST
    held = _search(
        atoms, ordered(free), pull, stiffness, ordered(targets), ordered(low), ordered(high),
        values, forces, misses, members, shares, held,
        np.zeros((EDGES + 2 * most, -(-size // ROW_LANES) * ROW_LANES)), np.empty((most + 3, most)),
        np.empty(count), atoms if count <= SHORTLIST else atoms.take(names, axis=1), names,
    )  # fmt: skip
    return Nearest(values, forces, misses, Face(members[:held], shares[:held]))


@lean
def _search(
    atoms: Floats, free: Floats, pull: Floats, stiffness: Floats, targets: Floats, low: Floats, high: Floats,
    found: Floats, forces: Floats, misses: Floats, members: Ints, shares: Floats, held: int,
    v: Floats, triangle: Floats, scores: Floats, shortlist: Floats, names: Ints,
) -> int:  # fmt: skip
    """Returns how many `members` and `shares` make the last answer. All from `v` on is room to work in."""
    size, count = atoms.shape
    spare, solved, wanted = len(free), triangle[SOLVED], triangle[WANTED]
    for k in range(size):
        v[WEIGHT, k] = -1.0
        for i in range(held):
            v[Y, k] += shares[i] * atoms[k, members[i]]
        for j in range(spare):
            v[EDGES + 2 * j, k] = free[j, k]
    factored = 0

    for point in range(len(targets)):
        row = point if len(low) > 1 else 0
        below, above = low[row], high[row]
        for k in range(size):  # SIDE is -1 or 1 where the coordinate is held at an end of its interval.
            if v[Y, k] < below[k] or below[k] == above[k]:
                v[SIDE, k] = -1.0
            elif v[Y, k] > above[k]:
                v[SIDE, k] = 1.0
        entered = False
        for _ in range(200 + 40 * size):
            # Least squares on the affine hull of the members, by Gram-Schmidt.
            for k in range(size):
                weight, goal = pull[k], targets[point, k]
                if v[SIDE, k] != 0.0:
                    end = below[k] if v[SIDE, k] < 0.0 else above[k]
                    weight = math.sqrt(weight * weight + stiffness[k] * stiffness[k])
                    v[FORCE, k] = (goal - end) * (pull[k] / weight) * (pull[k] / weight)
                    goal = end + v[FORCE, k]
                if weight != v[WEIGHT, k]:
                    v[WEIGHT, k], factored = weight, 0
                v[AHEAD, k] = atoms[k, members[0]]
                v[RESIDUAL, k] = weight * (goal - v[AHEAD, k])
            columns = spare + held - 1
            for j in range(factored, columns):
                if j >= spare:
                    for k in range(size):
                        v[EDGES + 2 * j, k] = atoms[k, members[j - spare + 1]] - v[AHEAD, k]
                _orthogonalise(v, triangle, j)
            factored = columns
            _take_out(v, int(RESIDUAL), triangle, int(SOLVED), columns)  # A constant would compile it anew.
            wanted[0] = 1.0
            for j in range(columns - 1, -1, -1):
                solved[j] *= triangle[j, j]
                for i in range(j):
                    solved[i] -= triangle[j, i] * solved[j]
                add_multiple(v, AHEAD, solved[j], EDGES + 2 * j)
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
                ahead = v[AHEAD, k]
                if v[SIDE, k] == 0.0 and not below[k] - 1e-13 <= ahead <= above[k] + 1e-13:
                    part = ((below[k] if ahead < below[k] else above[k]) - v[Y, k]) / (ahead - v[Y, k])
                    if part < reach:
                        reach, blocked = part if part > 0.0 else 0.0, k
            for i in range(held):
                shares[i] += reach * (wanted[i] - shares[i])
            if blocked >= 0:
                v[SIDE, blocked] = -1.0 if v[AHEAD, blocked] < below[blocked] else 1.0
            add_multiple(v, AHEAD, -1.0, Y)
            add_multiple(v, Y, reach, AHEAD)
            if blocked >= 0:
                continue
            if leaving >= 0:
                held -= 1
                for i in range(leaving, held):
                    members[i], shares[i] = members[i + 1], shares[i + 1]
                factored = spare + leaving - (leaving > 0)
                continue

            # Let go of an end that no longer pushes, or else admit the atom that helps most.
            released, inward, strength = -1, 1e-22, 0.0
            for k in range(size):
                if v[SIDE, k] != 0.0 and below[k] < above[k]:
                    inside = v[SIDE, k] * (v[RESIDUAL, k] / v[WEIGHT, k] - v[FORCE, k])
                    if inside > inward:
                        released, inward = k, inside
                forces[point, k] = v[FORCE, k] = -v[WEIGHT, k] * v[RESIDUAL, k]
                strength += abs(v[FORCE, k])
            if released >= 0:
                v[SIDE, released] = 0.0
                continue
            if dot(v, RESIDUAL, RESIDUAL) < 1e-24 or held == len(members):
                break
            level = dot(v, FORCE, Y) - 1e-11 * strength
            best = _lowest(shortlist, v, scores)
            if scores[best] >= level and len(names) < count:
                _lowest(atoms, v, scores)
                _relist(atoms, scores, shortlist, names)
                best = _lowest(shortlist, v, scores)
            if scores[best] >= level:
                break
            members[held], shares[held] = names[best], 0.0
            held += 1
            entered = True
        miss = -math.inf
        for k in range(size):
            y = found[point, k] = v[Y, k]
            beyond = below[k] - y if below[k] - y > y - above[k] else y - above[k]
            if stiffness[k] == stiffness[0] and (beyond > miss or beyond != beyond):
                miss = beyond
        misses[point] = miss
    return held


@inner
def _orthogonalise(v: Floats, triangle: Floats, column: int) -> None:
    """Extend the QR factors by one weighted edge. An edge that adds no direction gets a zero column."""
    own = BASIS + 2 * column
    for k in range(v.shape[1]):
        v[own, k] = v[WEIGHT, k] * v[EDGES + 2 * column, k]
    before = dot(v, own, own)
    _take_out(v, own, triangle, column, column)
    after = dot(v, own, own)
    triangle[column, column] = inverse = 1.0 / math.sqrt(after) if after > 1e-28 * before else 0.0
    for k in range(v.shape[1]):
        v[own, k] *= inverse


@inner
def _take_out(v: Floats, row: int, triangle: Floats, into: int, columns: int) -> None:
    """Leave of a row what the first `columns` of the basis don't span, and put how much each did `into` a
    row of the triangle. Weights that differ so much need the second sweep to stay orthogonal."""
    for sweep in range(2):
        for j in range(columns):
            triangle[ALONG, j] = dot(v, BASIS + 2 * j, row)
        for j in range(columns):
            add_multiple(v, row, -triangle[ALONG, j], BASIS + 2 * j)
            triangle[into, j] = triangle[ALONG, j] + (triangle[into, j] if sweep else 0.0)


@inner
def _lowest(atoms: Floats, v: Floats, scores: Floats) -> int:
    """Score every atom along the force, and return the lowest."""
    size, count = atoms.shape
    for i in range(count):
        scores[i] = 0.0
    for k in range(size):
        along = v[FORCE, k]
        if along != 0.0:
            for i in range(count):
                scores[i] += along * atoms[k, i]
    best, least = 0, scores[0]
    for i in range(count):
        if scores[i] < least:
            best, least = i, scores[i]
    return best


@inner
def _relist(atoms: Floats, scores: Floats, shortlist: Floats, names: Ints) -> None:
    """Refill the shortlist with the lowest atom of each block."""
    size, count = atoms.shape
    for place in range(SHORTLIST):
        best = place * count // SHORTLIST
        for i in range(best, (place + 1) * count // SHORTLIST):
            if scores[i] < scores[best]:
                best = i
        names[place] = best
        for k in range(size):
            shortlist[k, place] = atoms[k, best]
