"""Whether the latest results are better explained by a setpoint that is not what it reads.

That moves a cliff, which no change of level or slope can imitate.
"""

import numpy as np

from setpoint.arrays import Floats
from setpoint.compiled import compiled
from setpoint.surrogates.drift import RIVAL_NOISE, Shifted
from setpoint.uncertainty.drift.kalman import SWITCH, likelihood

SIZES = np.array(
    [0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0]
)  # In the spread of the setpoint that its context leaves.
PRIOR = 0.2  # For all the shifts together.
LEAST_WEIGHT, MOST_KEPT = 0.03, 3


def likely_shifts(
    model: Shifted,
    spreads: Floats,
    errors: Floats,
    sides: Floats,
    filtered: Floats,
    variances: Floats,
    calm: float,
    size: float,
) -> tuple[Floats, Floats]:
    """The shifts worth keeping, a row each, and the weights of the filters and then of those.

    `errors` are the model's on the latest rows, and `filtered` the filters' predictions of them.
    """
    shifts = np.kron(np.diag(spreads), np.append(SIZES, -SIZES)[:, None])
    unshifted = model(np.zeros(len(spreads)))[0]
    expected = np.array([filtered, *(np.nan_to_num(model(shift)[0] - unshifted) / size for shift in shifts)])
    prior = np.append(1 - PRIOR, np.full(len(shifts), PRIOR / max(len(shifts), 1)))
    _weigh(errors - expected, sides, variances, RIVAL_NOISE * calm, prior, weights := prior.copy())
    kept = np.argsort(-weights[1:], kind="stable")[:MOST_KEPT]
    kept = kept[weights[1:][kept] >= LEAST_WEIGHT]
    weights = np.append(weights[0], weights[1:][kept])
    return shifts[kept], weights / weights.sum()


@compiled
def _weigh(
    errors: Floats, sides: Floats, variances: Floats, rivals_variance: float, prior: Floats, weights: Floats
) -> None:
    for row in range(errors.shape[1]):
        if errors[0, row] == errors[0, row]:
            total = 0.0
            for rival in range(len(weights)):
                weights[rival] *= likelihood(
                    errors[rival, row], sides[row], rivals_variance if rival else variances[row]
                )
                total += weights[rival]
            for rival in range(len(weights)):
                weights[rival] = (1 - SWITCH) * weights[rival] / total + SWITCH * prior[rival]
