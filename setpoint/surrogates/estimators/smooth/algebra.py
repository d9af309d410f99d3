"""Linear algebra on positive definite matrices that may be nearly singular."""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from setpoint.arrays import Floats, Ints

_LIFTS = np.logspace(-14, 2, 9)


def cholesky(matrix: Floats) -> Floats:
    """The lower factor, with the least lift of the diagonal that rounding makes necessary."""
    lifted = matrix
    for lift in _LIFTS:
        root, failed = lapack.dpotrf(lifted, lower=True, clean=True)
        if not failed:
            break
        lifted = matrix + np.diag(lift * matrix.diagonal())
    return np.asarray(root)


def inverse_root(root: Floats) -> Floats:
    return np.asarray(lapack.dtrtri(root, lower=True)[0])


def inverse(root: Floats) -> tuple[Floats, float]:
    """P⁻¹ and the logarithm of P's determinant, given its Cholesky factor."""
    undone = inverse_root(root)
    return undone.T @ undone, 2 * float(np.log(root.diagonal()).sum())


def solve(root: Floats, target: Floats) -> Floats:
    """P⁻¹ target, given P's Cholesky factor."""
    return np.asarray(lapack.dpotrs(root, target, lower=True)[0])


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
