"""Fits the calibration to the surrogates' out-of-fold errors."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit, gammaln, ndtr, ndtri, stdtr

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data import History
from setpoint.data.design import DesignMatrix, centre_and_scale
from setpoint.scenarios import Scenario
from setpoint.surrogates import Surrogate
from setpoint.surrogates.plant_model import PlantModel
from setpoint.uncertainty.error_model import EDGE_POWER, ERROR_GRID, Calibration, outcome_shapes

MOST_ROWS = 30_000  # More add time but no precision.
DEGREES_OF_FREEDOM = (2.5, 3.0, 3.5, 4.0, 5.0, 6.0, 8.0, 12.0, 20.0, 50.0, 200.0)
# The prior on what moves the scatter: few columns do, each by about this much in log terms per SD.
SHARE_THAT_MATTER, TYPICAL_EFFECT = 0.08, 0.15
# With this many rows, the errors' own distribution counts as much as the fitted Student's t.
ROWS_TO_TRUST_SHAPE = 1000


def calibrate(
    scenario: Scenario,
    history: History,
    surrogates: Mapping[str, Surrogate],
    novelty_of: Callable[[Ints], Floats],
) -> Calibration:
    outcomes = list(surrogates)
    features = {name: _features(scenario, history, name) for name in outcomes}
    design = DesignMatrix.of(
        history, list(dict.fromkeys(name for used in features.values() for name in used))
    )
    sample = np.sort(np.random.default_rng(0).permutation(history.rows)[:MOST_ROWS])
    columns = {name: history.columns[name][sample] for name in design.names}
    matrix = design.matrix(columns, len(sample))
    reach = np.where(np.isnan(design.level), np.quantile(matrix, [0.005, 0.995], axis=0), [[-1.0], [1.0]])
    fitted = PlantModel(scenario.graph, surrogates, {}, design.names)(history.matrix(design.names, sample))

    novelty = novelty_of(sample)
    fits, scores = [], np.full((len(sample), len(outcomes)), np.nan)
    for index, name in enumerate(outcomes):
        held_out = surrogates[name].held_out
        measured, mean, spread = (a[sample] for a in (held_out.measured, held_out.mean, held_out.spread))
        slots = design.slots(features[name])
        rows = _first_of_each(np.column_stack([matrix[:, slots], measured]), np.isfinite(measured - mean))
        refit = fitted.column(name) if name in fitted.values else mean
        fit, scores[rows, index] = _fit_outcome(
            matrix[rows], slots, reach, measured[rows], mean[rows], spread[rows], refit[rows], novelty[rows]
        )
        fits.append(fit)
    stacked = {
        key: np.array([fit[key] for fit in fits]).reshape(len(fits), *shape)
        for key, shape in outcome_shapes(len(design.owner)).items()
    }
    return Calibration(outcomes, design, reach=reach, correlation=_correlation(scores), **stacked)


def _features(scenario: Scenario, history: History, outcome: str) -> list[str]:
    """What history holds of everything behind an outcome, bar what is itself predicted."""
    behind = scenario.graph.behind([outcome])
    return [
        name
        for name in (*scenario.context, *scenario.setpoints, *scenario.expressions)
        if name in behind and name in history.columns and name not in scenario.graph.predicted
    ]


def _growth_at_edge(scaled: Floats, novelty: Floats) -> float:
    """The slope of the squared errors on the novelty's power, less what chance alone might give."""
    edge = novelty.clip(max=1.3) ** EDGE_POWER
    edge -= edge.mean()
    size = float(np.linalg.norm(edge))
    return max(0.0, float(edge @ scaled**2 / size - 1.5 * np.std(scaled**2)) / size) if size else 0.0


def _first_of_each(table: Floats, usable: Bools) -> Ints:
    """Repeated rows are one piece of evidence."""
    rows = np.flatnonzero(usable)
    return np.sort(rows[np.unique(table[rows], axis=0, return_index=True)[1]])


def _fit_outcome(
    matrix: Floats,
    slots: Ints,
    reach: Floats,
    measured: Floats,
    mean: Floats,
    spread: Floats,
    refit: Floats,
    novelty: Floats,
) -> tuple[dict[str, Any], Floats]:
    """One outcome's share of the calibration, and its errors as normal scores."""
    rows, width = matrix.shape
    inputs = matrix[:, slots]
    errors = measured - mean
    # An exact model still needs a scale: that of rounding.
    variance = max(float(np.mean(errors**2)), (1e-9 * (float(np.abs(measured).max()) or 1.0)) ** 2)

    inverse = np.linalg.inv(inputs.T @ inputs + np.eye(len(slots)))
    leverage = (np.sum(inputs @ inverse * inputs, axis=1) + 1 / rows).clip(max=0.9)
    leverage /= 1 - leverage  # As the row looked to a model that had not seen it.

    mean_centre, mean_scale = centre_and_scale(mean)
    level = (mean - mean_centre) / mean_scale
    level_reach = np.quantile(level, [0.005, 0.995])
    terms = np.column_stack([inputs.clip(*reach[:, slots]), level.clip(*level_reach)])
    terms = np.hstack([terms, terms**2])
    effects = _scatter_effects(terms, np.abs(errors))
    shape = np.exp(terms @ effects)

    # The share of a row's error that the model absorbs once it has seen the row is, for a Gaussian process,
    # exactly the share of the error that is the model's own; it serves as that for any model.
    absorbed = np.nanmean(np.nan_to_num(refit - mean) * errors) / variance
    share = float(np.clip(absorbed, min(leverage.mean(), 0.5), 0.6))
    spread = np.nan_to_num(spread)
    sources = np.array([shape, spread**2, leverage])
    typical = np.minimum(sources, np.quantile(sources, 0.99, axis=1)[:, None]).mean(axis=1)
    typical[typical <= 0] = np.inf
    weights = _variance_weights(errors, sources / typical[:, None], share, variance) / typical
    scaled = errors / np.sqrt(weights @ sources)
    table = _normal_scores(scaled)

    def spread_over_design(values: Floats) -> Floats:
        full = np.zeros(width)
        full[slots] = values
        return full

    precision = np.zeros((width, width))
    precision[np.ix_(slots, slots)] = inverse
    linear, quadratic = np.split(effects, 2)
    fit = {
        "distinct_rows": float(rows),
        "rmse": np.sqrt(variance),
        "log_variance": np.log(weights[0]),
        "linear": spread_over_design(linear[:-1]),
        "quadratic": spread_over_design(quadratic[:-1]),
        "mean_centre": mean_centre,
        "mean_scale": mean_scale,
        "mean_terms": [linear[-1], quadratic[-1], *level_reach],
        "precision": precision,
        "spread_weight": weights[1],
        "leverage_weight": weights[2],
        "edge": variance * _growth_at_edge(scaled, novelty),
        "normal_scores": table,
    }
    return fit, np.interp(scaled, ERROR_GRID, table)


def _scatter_effects(terms: Floats, sizes: Floats) -> Floats:
    """Each term's effect on the log variance: posterior means under a spike-and-slab prior.

    The fit is to absolute errors, which a few wild ones can't dominate.
    """
    effects = np.zeros(terms.shape[1])
    scale = terms.std(axis=0)
    live = np.flatnonzero(scale > 1e-9)
    if not sizes.any():
        return effects
    terms = (terms[:, live] - terms[:, live].mean(axis=0)) / scale[live]
    gram, rows = terms.T @ terms / len(terms), len(terms)
    slopes = np.zeros(len(live))
    for _ in range(6):
        ratio = sizes / np.exp(terms @ slopes)
        ratio = (ratio / ratio.mean()).clip(max=8.0)
        noise = max(float(ratio.var()), 0.5) / rows
        gradient = terms.T @ (ratio - ratio.mean()) / rows
        shrink = TYPICAL_EFFECT**2 / (TYPICAL_EFFECT**2 + noise)
        prior = np.log(SHARE_THAT_MATTER / (1 - SHARE_THAT_MATTER)) + 0.5 * np.log(1 - shrink)
        for term in np.argsort(-np.abs(gradient + slopes)):
            alone = slopes[term] + gradient[term]
            slope = expit(prior + 0.5 * shrink * alone**2 / noise) * shrink * alone
            gradient -= gram[term] * (slope - slopes[term])
            slopes[term] = slope
    effects[live] = 2 * slopes / scale[live]
    return effects


def _variance_weights(errors: Floats, sources: Floats, share: float, variance: float) -> Floats:
    """Weights of scatter, spread and leverage, each given with a mean of 1 (or all 0).

    The doubt starts at `share` of the whole, and grows or shrinks as far as the errors of the rows at the
    edge of history, where spread and leverage are large, give reason to.
    """
    kinds = max(int(sources[1:].any(axis=1).sum()), 1)
    powers = np.array(list(product(np.linspace(-2, 2, 5), repeat=2)))
    candidates = np.column_stack([np.full(len(powers), 1 - share), share / kinds * 2.0**powers])
    candidates[:, 1:] *= sources[1:].any(axis=1)
    variances = candidates @ sources
    squares = np.maximum(errors**2, 1e-12 * variance) / variances
    sizes = squares.mean(axis=1, keepdims=True)
    freedom = _tail_weight(np.sqrt(squares[len(powers) // 2] / sizes[len(powers) // 2]))[0]
    misfit = (freedom + 1) * np.log1p(squares / sizes / (freedom - 2)) + np.log(variances * sizes)
    belief = -0.5 * misfit.sum(axis=1) - 0.5 * (powers**2).sum(axis=1)
    belief = np.exp(belief - belief.max())
    weights: Floats = belief @ (candidates * sizes) / belief.sum()
    return weights


def _tail_weight(scaled: Floats) -> tuple[float, float]:
    """Degrees of freedom and scale of the Student's t that fits best."""
    squares = np.maximum(scaled**2, 1e-12)
    fits = []
    for freedom in DEGREES_OF_FREEDOM:
        variance = float(squares.mean())
        for _ in range(12):
            variance = float(np.mean(squares * (freedom + 1) / (freedom + squares / variance)))
        density = gammaln((freedom + 1) / 2) - gammaln(freedom / 2) - 0.5 * np.log(freedom * variance)
        fit = density - (freedom + 1) / 2 * np.log1p(squares / variance / freedom).mean()
        fits.append((fit, freedom, float(np.sqrt(variance))))
    return max(fits)[1:]


def _normal_scores(scaled: Floats) -> Floats:
    """The errors' smoothed distribution, leaning on a Student's t where rows are few and in the far tails."""
    rows = len(scaled)
    freedom, scale = _tail_weight(scaled)
    scale = max(scale, 0.05) * np.sqrt(1 + 1 / rows)
    freedom = min(freedom, max(rows - 1.0, 2.0))  # Few rows leave the scale itself in doubt.
    width = 0.8 * scale * rows ** (-1 / 3)
    trust = rows / (rows + ROWS_TO_TRUST_SHAPE)
    below, above = (
        trust * ndtr(sign * (ERROR_GRID[:, None] - scaled) / width).mean(axis=1)
        + (1 - trust) * stdtr(freedom, sign * ERROR_GRID / scale)
        for sign in (1, -1)
    )
    return np.asarray(np.where(below < 0.5, ndtri(below.clip(1e-300)), -ndtri(above.clip(1e-300))))


def _correlation(scores: Floats) -> Floats:
    """Over the rows that each pair shares, drawn towards zero where those are few."""
    present = np.isfinite(scores).astype(np.float64)
    scores = np.nan_to_num(scores)
    squares, shared = (scores**2).T @ present, present.T @ present
    correlation: Floats = (
        scores.T @ scores / np.sqrt(squares * squares.T).clip(1e-12) * shared / (shared + 10)
    )
    np.fill_diagonal(correlation, 1.0)
    return correlation
