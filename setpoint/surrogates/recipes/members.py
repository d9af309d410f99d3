"""The models that `auto` blends, fitted to one sample."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from setpoint.arrays import Floats
from setpoint.surrogates.blending import LEAST_WEIGHT
from setpoint.surrogates.encoding import plain_encoding
from setpoint.surrogates.folds import some_rows
from setpoint.surrogates.forms import Blend, Dense, Form
from setpoint.surrogates.recipe import Sample
from setpoint.surrogates.recipes.boosting import XGBoost
from setpoint.surrogates.recipes.linear import Ridge
from setpoint.surrogates.recipes.trees import ExtraTrees
from setpoint.surrogates.smooth.network import fit_networks
from setpoint.surrogates.smooth.process import Shape, fit_process, learn_shape, with_doubt_scaled

if TYPE_CHECKING:
    from setpoint.surrogates.recipes.auto import Auto

MOST_EXTRA_TREES_ROWS = 20_000


class Members:
    def __init__(
        self, options: "Auto", sample: Sample, seed: int, trees: Collection[str], like: Sequence[Shape] = ()
    ) -> None:
        rng = np.random.default_rng(seed)
        growth = _growth(sample)
        centres, units = options.centres or round(300 + 300 * growth), options.units or round(10 + 8 * growth)
        self.process = fit_process(sample, learn_shape(sample, rng, like), centres, rng)
        self.networks = fit_networks(sample, self.process, options.networks, units, rng)
        ridge = Ridge(sample)
        self.others = {"ridge": ridge.encoding.around(Dense.linear(ridge.slopes, ridge.level))}
        self.others |= {name: TREES[name](sample, seed) for name in trees}

    def predict(self, x: Floats) -> dict[str, Floats]:
        features = self.process.encoding(x)
        smooth = {
            "gp": self.process.kernel.predict(features)[0],
            "networks": self.networks.predict(features)[0],
        }
        return smooth | {name: form.predict(x)[0] for name, form in self.others.items()}

    def blend(self, weights: Mapping[str, float]) -> tuple[Form, dict[str, float]]:
        """The blend and its weights. Its variance is the process's in full, plus the members' disagreement.

        So the process always keeps a little weight: only it knows where rows are few.
        """
        if "gp" not in weights:
            weights = {"gp": LEAST_WEIGHT} | {name: w * (1 - LEAST_WEIGHT) for name, w in weights.items()}
        smooth: dict[str, Form] = {"gp": with_doubt_scaled(self.process.kernel, 1 / weights["gp"])}
        if "networks" in weights:
            smooth["networks"] = self.networks
        together = _blend([(form, weights[name]) for name, form in smooth.items()])
        parts = [(self.process.encoding.around(together), sum(weights[name] for name in smooth))]
        parts += [(form, weights[name]) for name, form in self.others.items() if name in weights]
        return _blend(parts), dict(weights)


def _blend(parts: Sequence[tuple[Form, float]]) -> Form:
    forms, weights = zip(*parts, strict=True)
    return Blend(forms, np.array(weights) / sum(weights)) if len(forms) > 1 else parts[0][0]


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
