"""The default model: smooth models and trees, blended by their errors out of fold."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from setpoint.arrays import Bools, Floats, Ints
from setpoint.surrogates.estimators.base import (
    Estimator,
    Fitted,
    Sample,
    SearchRange,
    fit_safely,
    nothing_to_learn,
)
from setpoint.surrogates.folds import assign_folds, some_rows

FAVOURED = {"gp": 0.5, "networks": 0.5}
# Trees are not grown for the later folds once the earlier ones show that they add nothing.
DOUBT = 1.5  # The standard errors by which they must fall short.
# A fold's models only give scores and weights, which further rows would barely move.
MOST_FOLD_ROWS = 40_000


class Auto(Estimator):
    centres: int | None = Field(default=None, ge=1, le=4000)  # Left out, this and `units` grow with the rows.
    networks: int = Field(default=3, ge=1, le=50)
    units: int | None = Field(default=None, ge=1, le=40)
    smooth: bool = False  # Leave out the trees.

    space: ClassVar[Mapping[str, SearchRange]] = {
        "centres": SearchRange(100, 800, log=True),
        "units": SearchRange(4, 20),
    }
    monotone = nonparametric = True

    def seconds(self, rows: int) -> float:
        return float(np.sqrt(rows) / 25)

    def fit(self, sample: Sample, seed: int) -> Fitted:
        several_groups = len(np.unique(sample.groups)) > 1
        folds = assign_folds(sample.groups if several_groups else np.arange(len(sample.y)), seed)
        subsets = [*(folds != fold for fold in np.unique(folds)), folds >= 0]
        return list(self.fit_subsets(sample, subsets, folds, seed))[-1]

    def fit_subsets(
        self, sample: Sample, subsets: Sequence[Bools], folds: Ints, seed: int
    ) -> Iterator[Fitted]:
        """Each subset's members, and their weights, are fitted to that subset's rows alone."""
        from setpoint.surrogates.estimators.auto.members import TREES, Members
        from setpoint.surrogates.estimators.auto.weights import blend_weights

        if any(nothing_to_learn(sample.take(rows)) for rows in subsets):
            from setpoint.surrogates.estimators.gaussian import GaussianProcess

            yield from (fit_safely(GaussianProcess(), sample.take(rows), seed) for rows in subsets)
            return

        def weigh(rows: Bools, names: Collection[str]) -> dict[str, float]:
            return blend_weights(
                {name: errors[name][rows] for name in names}, sample.groups[rows], FAVOURED, TREES
            )

        trees: Collection[str] = () if self.smooth else TREES
        errors = {name: np.zeros(len(folds)) for name in (*FAVOURED, "ridge", *trees)}
        by_fold: list[Members] = []
        scored = np.zeros(len(folds), dtype=bool)
        for rows in subsets[: len(np.unique(folds))]:
            some = some_rows(sample.groups[rows], MOST_FOLD_ROWS, np.random.default_rng(seed))
            members = Members(self, sample.take(np.flatnonzero(rows)[some]), seed, dict.fromkeys(trees, 0.0))
            by_fold.append(members)
            for name, predictor in members.predictors.items():
                errors[name][~rows] = predictor.predict(sample.x[~rows])[0] - sample.y[~rows]
            scored |= ~rows
            if not scored.all():
                trees = [name for name in trees if _may_help(errors, name, scored)]
        names = (*FAVOURED, "ridge", *trees)
        for index, rows in enumerate(subsets):
            weights = weigh(rows, names)
            if index < len(by_fold):
                members = by_fold[index]
            else:
                # Only a model of all the rows may start from the folds' settings: they have seen them all.
                like = [members.gp for members in by_fold] if rows.all() else []
                members = Members(
                    self,
                    sample.take(rows),
                    seed,
                    {name: weights[name] for name in trees if name in weights},
                    like,
                )
            rmse = {name: float(np.sqrt(np.mean(errors[name][rows] ** 2))) for name in names}
            predictor, weights = members.blend(weights, min(rmse.values()) ** 2)
            yield Fitted(predictor, {"weights": weights, "member_rmse": rmse})


def _may_help(errors: Mapping[str, Floats], name: str, rows: Bools) -> bool:
    """Whether these rows leave room for the member to deserve a fifth of the blend."""
    smooth = sum(weight * errors[member][rows] for member, weight in FAVOURED.items())
    gap = smooth - errors[name][rows]
    return bool(gap @ smooth + DOUBT * np.sqrt(((gap * smooth) ** 2).sum()) > 0.2 * (gap @ gap))
