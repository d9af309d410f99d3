"""Linear algebra on positive definite matrices that may be nearly singular."""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from setpoint.arrays import Floats, Ints

_LIFTS = np.logspace(1, 17, 9)  # In units of rounding.


def cholesky(matrix: Floats) -> Floats:
    """The lower factor, with the least lift of the diagonal that rounding makes necessary.

    This and the rest work in the matrix's own precision, single or double.
    """
    lifted, factor = matrix, lapack.spotrf if matrix.dtype == np.float32 else lapack.dpotrf
    for lift in _LIFTS:
        root, failed = factor(lifted.T, lower=True, clean=True)
        if not failed:
            break
        lifted = plus_diagonal(matrix, lift * np.finfo(matrix.dtype).eps * matrix.diagonal())
    return np.asarray(root)


def plus_diagonal(matrix: Floats, diagonal: Floats | float) -> Floats:
    total = matrix.copy()
    total.flat[:: len(matrix) + 1] += diagonal
    return total


def inverse_root(root: Floats) -> Floats:
    invert = lapack.strtri if root.dtype == np.float32 else lapack.dtrtri
    return np.asarray(invert(root, lower=True)[0])


def inverse(root: Floats) -> tuple[Floats, float]:
    """P⁻¹ and the logarithm of P's determinant, given its Cholesky factor."""
    undone = inverse_root(root)
    return undone.T @ undone, 2 * float(np.log(root.diagonal()).sum())


def solve(root: Floats, target: Floats) -> Floats:
    """P⁻¹ target, given P's Cholesky factor."""
    substitute = lapack.spotrs if root.dtype == np.float32 else lapack.dpotrs
    return np.asarray(substitute(root, target, lower=True)[0])


def solve_signed(root: Floats, target: Floats, signs: Ints) -> Floats:
    """As `solve`, but the best weights that have their sign in `signs`, or any sign where that is 0."""
    weights, signed = solve(root, target), np.flatnonzero(signs)
    if (weights * signs >= 0).all():
        return weights
    # Find the signed weights with the others integrated out; the others then follow them.
    covariance = solve(root, np.eye(len(root))[:, signed])
    inner = cholesky(covariance[signed])
    metric = inverse_root(inner)
    settled = signs[signed] * nnls(metric * signs[signed], metric @ weights[signed])[0]
    weights += covariance @ solve(inner, settled - weights[signed])
    weights[signed] = settled
    return weights
