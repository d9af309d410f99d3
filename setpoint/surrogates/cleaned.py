"""Fitting under `data.clean`: each subset of the rows learns its own rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.errors import SetpointError
from setpoint.scenarios import Clean
from setpoint.scenarios.cleaning import cleaned, learn_cleaning
from setpoint.surrogates.forms import Explained, Fenced, Form
from setpoint.surrogates.recipe import Fitted, Recipe, Sample, fit_safely
from setpoint.surrogates.tuning import fit_tuned

_FEWEST_ROWS = 5


def fit_cleaned(
    recipe: Recipe,
    trials: int,
    clean: Clean,
    sample: Sample,
    subsets: Sequence[Bools],
    folds: Ints,
    seed: int,
) -> Iterator[Fitted]:
    """As `Recipe.fit_subsets`. Rows are dropped from training only, so every row is still scored."""
    for rows in subsets:
        x = sample.x[rows]
        rules, keep = learn_cleaning(clean, x, sample.levels == 0)
        if keep.sum() < _FEWEST_ROWS:
            raise SetpointError(
                f"data.clean leaves {keep.sum()} of {len(x):,} rows to learn from. Don't use `drop`."
            )
        own = replace(sample.take(rows), x=cleaned(x, rules)).take(keep)
        if trials:
            fitted = next(
                fit_tuned(recipe, trials, own, [np.ones(len(own.y), dtype=bool)], folds[rows][keep], seed)
            )
        else:
            fitted = fit_safely(recipe, own, seed)
        changed = int(((own.x != x[keep]) & ~np.isnan(own.x)).sum())
        note = f"data.clean left {(~keep).sum():,} rows out of training, and replaced {changed:,} values."
        yield Fitted(
            _fenced(rules, fitted.form),
            fitted.details,
            (*fitted.notes, note),
            partial(_rivals, rules, fitted),
        )


def _fenced(rules: Floats, form: Form) -> Form:
    if isinstance(form, Explained):
        return Explained(
            Fenced(rules, form.form), form.labels, tuple(Fenced(rules, term) for term in form.terms)
        )
    return Fenced(rules, form)


def _rivals(rules: Floats, fitted: Fitted) -> dict[str, Form]:
    return {name: Fenced(rules, form) for name, form in fitted.rivals().items()}
