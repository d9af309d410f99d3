"""How far a cause that is not logged may bias a prediction, given what the log shows."""

import numpy as np

from setpoint.arrays import Bools, Floats

# The squared bias that an unlogged cause may give a move, over the scatter: see docs/chance.md.
ONE_SETTING, ANY_CAUSE, COMPENSATED = 1.35, 0.08, 1.2
OVERREACTING = 0.03  # What is kept however clear the effect: operators may answer by more than is needed.
SLIGHT_EFFECT, CLEAR_EFFECT = 0.75, 1.0  # Of one deviation's move, in the outcome's scatter.


def possible_biases(
    effects: Floats, joint: Bools, settings: int, shared: float, unlogged: float
) -> tuple[Floats, Floats]:
    """For each direction, the squared bias for a unit of squared move: anywhere, and within one deviation.

    `effects` are the logged ones. `joint` marks the directions that are not of one of the `settings`.
    """
    # Operators who make up for a cause leave a logged effect of up to the scatter, and hide as much again.
    room = 1 / (1 + (effects / CLEAR_EFFECT / max(unlogged / (1 - unlogged), 1.0)) ** 12)
    # The more settings there are, the less likely it is that any given one answers the cause.
    anywhere = np.where(joint, ANY_CAUSE * shared, ONE_SETTING / settings)
    compensated = joint * shared * effects**2 / (SLIGHT_EFFECT**2 / shared + effects**2)
    return anywhere * (OVERREACTING + (1 - OVERREACTING) * room), COMPENSATED * compensated * room


def shared_odds(covariance: Floats, directions: Floats) -> float:
    """Settings that move together may answer one cause, which then has more of their joint variance.

    This is the largest factor on its odds along these directions, a column each, were it half of each
    setting's variance: 1 if they are independent, and at most their number.
    """
    spreads = np.sqrt(np.diag(covariance))
    correlations = (covariance / np.outer(spreads, spreads)).clip(-0.5, 0.5) * (1 - np.eye(len(spreads)))
    scaled = directions * spreads[:, None]
    together = np.sum(scaled * (correlations @ scaled), axis=0)
    return float(1 + 2 * np.max(together / np.sum(scaled**2, axis=0).clip(1e-300), initial=0))
