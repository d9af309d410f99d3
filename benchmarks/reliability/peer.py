"""The peer: a conformal predictive system from crepes, on scikit-learn's extra trees."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold

from setpoint.arrays import Floats, Ints


def conformal_chances(x: Floats, y: Floats, groups: Ints, new: Floats, limits: Floats) -> Floats:
    """The chance of meeting each limit, as a row a limit and a column a new row.

    It is calibrated on out-of-fold errors, scaled by how much the trees disagree, so it too learns from
    every row.
    """
    from crepes import ConformalPredictiveSystem

    def predicted(rows: Ints | slice, at: Floats) -> tuple[Floats, Floats]:
        forest = ExtraTreesRegressor(100, min_samples_leaf=2, max_features=0.7, random_state=0)
        trees = np.array([tree.predict(at) for tree in forest.fit(x[rows], y[rows]).estimators_])
        return trees.mean(axis=0), trees.std(axis=0)

    centre, disagreement = np.empty((2, len(y)))
    for rows, left_out in GroupKFold(5).split(x, groups=groups):
        centre[left_out], disagreement[left_out] = predicted(rows, x[left_out])
    floor = disagreement.mean()  # trees that happen to agree don't make a row certain
    system = ConformalPredictiveSystem().fit(y - centre, sigmas=disagreement + floor)
    centre, disagreement = predicted(slice(None), new)

    def below(value: float) -> Floats:
        if np.isinf(value):
            return np.full(len(new), float(value > 0))
        return system.predict_p(centre, np.full(len(new), value), sigmas=disagreement + floor, seed=0)

    # A result equal to a limit passes, and crepes knows nothing of rounding, so each end moves half a step.
    half_step = np.median(np.diff(np.unique(y))) / 2
    return np.array([below(high + half_step) - below(low - half_step) for low, high in limits])
