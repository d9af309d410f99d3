"""The models that `auto` blends, fitted to one sample."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from setpoint.surrogates.blending import LEAST_WEIGHT
from setpoint.surrogates.encoding import plain_encoding
from setpoint.surrogates.folds import some_rows
from setpoint.surrogates.forms import Blend, Dense, Form, Sum
from setpoint.surrogates.recipe import Sample
from setpoint.surrogates.recipes.boosting import XGBoost
from setpoint.surrogates.recipes.linear import Ridge
from setpoint.surrogates.recipes.trees import ExtraTrees
from setpoint.surrogates.smooth.network import fit_networks
from setpoint.surrogates.smooth.process import Shape, fit_process, learn_shape

if TYPE_CHECKING:
    from setpoint.surrogates.recipes.auto import Auto

MOST_EXTRA_TREES_ROWS = 20_000
# Processes of several shapes are averaged, at a cost in speed, if that saves this share of the squared error.
WORTH_AVERAGING = 0.01


class Members:
    def __init__(
        self, options: "Auto", sample: Sample, seed: int, trees: Collection[str], like: Sequence[Shape] = ()
    ) -> None:
        """`like` are the shapes that were learned from parts of this sample."""
        rng, growth = np.random.default_rng(seed), _growth(sample)
        centres, units = options.centres or round(300 + 300 * growth), options.units or round(10 + 8 * growth)
        self.process = fit_process(sample, learn_shape(sample, rng, like), centres, rng)
        ridge = Ridge(sample)
        self.forms = {
            "gp": self.process.form(doubt=0),
            "networks": fit_networks(sample, self.process, options.networks, units, rng),
            "ridge": ridge.encoding.around(Dense.linear(ridge.slopes, ridge.level)),
        } | {name: TREES[name](sample, seed) for name in trees}
        # Few rows, or few groups, leave the length scales in doubt.
        self._variants = [] if growth else [fit_process(sample, s, centres, rng).form(doubt=0) for s in like]
        self._disagreement = _disagreement([self.forms["gp"], *self._variants], sample, rng)

    def blend(self, weights: Mapping[str, float], squared_error: float) -> tuple[Form, dict[str, float]]:
        """The blend and its weights. Its variance is the process's in full, plus the members' disagreement.

        So the process always keeps a little weight: only it knows where rows are few.
        """
        if "gp" not in weights:
            weights = {"gp": LEAST_WEIGHT} | {name: w * (1 - LEAST_WEIGHT) for name, w in weights.items()}
        process = self.process.form(doubt=1 / weights["gp"])
        if weights["gp"] ** 2 * self._disagreement > WORTH_AVERAGING * squared_error:
            count = 1 + len(self._variants)
            doubting = self.process.form(doubt=count**2 / weights["gp"])
            process = Sum((doubting, *self._variants), np.full(count, 1 / count))
        parts = tuple(process if name == "gp" else self.forms[name] for name in weights)
        return Blend(parts, np.array(list(weights.values()))), dict(weights)


def _disagreement(forms: Sequence[Form], sample: Sample, rng: np.random.Generator) -> float:
    """The variance among the forms, halfway between rows: at the rows themselves they agree."""
    first, second = sample.x[rng.integers(len(sample.y), size=(2, 256))]
    between = np.where((sample.levels > 0) | np.isnan(second), first, (first + second) / 2)
    return float(np.var([form.predict(between)[0] for form in forms], axis=0).mean())


def _growth(sample: Sample) -> float:
    """0 up to 3,000 rows and 1 from 30,000: more rows can tell more detail from scatter."""
    return float(np.clip(np.log10(len(sample.y) / 3000), 0, 1))


def _boosted(sample: Sample, seed: int) -> Form:
    encoding = plain_encoding(sample)
    recipe = XGBoost(trees=250, rate=0.06, depth=4 + round(3 * _growth(sample)), features=0.3, leaf=3)
    return encoding.around(
        recipe.boost(encoding(sample.x), sample.y, seed, encoding.directions(sample), max_bin=64)
    )


def _extra_trees(sample: Sample, seed: int) -> Form:
    from sklearn.ensemble import ExtraTreesRegressor

    rows = some_rows(sample.groups, MOST_EXTRA_TREES_ROWS, np.random.default_rng(seed))
    recipe = ExtraTrees(depth=14, features=0.5)
    encoding, trees = recipe.grow_bare(ExtraTreesRegressor, sample.take(rows), seed, n_estimators=40)
    # As a sum they have no doubt of their own. Their disagreement is mostly the scatter of the rows.
    return encoding.around(replace(trees, value=trees.value / len(trees.roots), averaged=False))


TREES = {"boosted_trees": _boosted, "extra_trees": _extra_trees}
