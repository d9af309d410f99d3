"""Fits the calibration to the surrogates' out-of-fold errors."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data import History
from setpoint.data.design import DesignMatrix, centre_and_scale
from setpoint.scenarios import Scenario
from setpoint.surrogates import Surrogate
from setpoint.surrogates.plant_model import PlantModel
from setpoint.uncertainty.error_model import COARSE, ERROR_GRID, Calibration, outcome_shapes
from setpoint.uncertainty.error_shape import drawn_within, normal_scores
from setpoint.uncertainty.wild_errors import wild_errors

MOST_ROWS = 30_000  # More add time but no precision.
REDRAWS = 3
MOST_MODEL_SHARE = 0.6
# The prior on what moves the scatter: few columns do, each by about this much in log terms per SD.
SHARE_THAT_MATTER, TYPICAL_EFFECT = 0.08, 0.15


def calibrate(
    scenario: Scenario, history: History, surrogates: Mapping[str, Surrogate], among: Bools | None = None
) -> Calibration:
    """From the errors of the rows `among`, by default all."""
    outcomes = list(surrogates)
    features = {name: _features(scenario, history, name) for name in outcomes}
    design = DesignMatrix.of(
        history, list(dict.fromkeys(name for used in features.values() for name in used))
    )
    sample = np.sort(np.random.default_rng(0).permutation(history.rows)[:MOST_ROWS])
    sample = sample if among is None else sample[among[sample]]
    columns = {name: history.columns[name][sample] for name in design.names}
    matrix = design.matrix(columns, len(sample))
    reach = np.where(np.isnan(design.level), np.quantile(matrix, [0.005, 0.995], axis=0), [[-1.0], [1.0]])
    frozen_models = {name: replace(surrogate, drift=None) for name, surrogate in surrogates.items()}
    fitted = PlantModel(scenario.graph, frozen_models, {}, design.names)(history.matrix(design.names, sample))

    fits, scores = [], np.full((len(sample), len(outcomes)), np.nan)
    for index, (name, surrogate) in enumerate(surrogates.items()):
        held_out, slots = surrogate.held_out, design.slots(features[name])
        measured, latent = held_out.measured[sample], held_out.latent[sample]
        # Coarse results recur by chance, and each of those is evidence of its own.
        low, high = (end[sample] for end in held_out.span)
        coarse = high - low > COARSE * np.nanstd(surrogate.measurement.latent(measured) - latent)
        rows = _first_of_each(
            np.column_stack([matrix[:, slots], measured, coarse * sample]), np.isfinite(measured - latent)
        )
        frozen = latent - held_out.correction[sample]
        gain = np.nan_to_num(fitted.latent.get(name, frozen) - frozen)[rows]
        fit, scores[rows, index] = _fit_outcome(
            matrix[rows], slots, reach, surrogate, sample[rows], gain, coarse.any()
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


def _first_of_each(table: Floats, usable: Bools) -> Ints:
    """Repeated rows are one piece of evidence."""
    rows = np.flatnonzero(usable)
    return rows[~pd.DataFrame(table[rows]).duplicated().to_numpy()]


def _fit_outcome(
    matrix: Floats, slots: Ints, reach: Floats, surrogate: Surrogate, rows: Ints, gain: Floats, coarse: bool
) -> tuple[dict[str, Any], Floats]:
    """One outcome's share of the calibration, and its errors as normal scores.

    `gain` is how far each row's prediction moved once the model had seen it.
    """
    held_out, measurement, inputs = surrogate.held_out, surrogate.measurement, matrix[:, slots]
    latent, spread = held_out.latent[rows], np.nan_to_num(held_out.spread[rows])
    measured = measurement.latent(held_out.measured[rows])
    expected = np.sqrt(held_out.inflation[rows])
    errors = (measured - latent) / expected
    # An exact model still needs a scale: that of rounding.
    least = (1e-9 * (float(np.abs(measured).max()) or 1.0)) ** 2

    inverse = np.linalg.inv(inputs.T @ inputs + np.eye(len(slots)))
    leverage = (np.sum(inputs @ inverse * inputs, axis=1) + 1 / len(rows)).clip(max=0.9)
    leverage /= 1 - leverage  # As the row looked to a model that had not seen it.

    mean_centre, mean_scale = centre_and_scale(latent)
    level = (latent - mean_centre) / mean_scale
    level_reach = np.quantile(level, [0.005, 0.995])
    terms = np.column_stack([inputs.clip(*reach[:, slots]), level.clip(*level_reach)])
    terms = np.hstack([terms, terms**2])

    rng, (low, high) = np.random.default_rng(0), ((end[rows] - latent) / expected for end in held_out.span)
    variances = (measurement.scatter**2 + spread**2 if measurement.scatter else np.mean(errors**2)) + least
    noise_part = measurement.scatter / np.sqrt(variances) if measurement.scatter else 1.0
    for _ in range(REDRAWS if coarse and not measurement.pass_fail else 1):
        if coarse:  # Stochastic expectation-maximisation: a rounded or censored result stands for a range.
            errors = np.sqrt(variances) * drawn_within(
                low / np.sqrt(variances), high / np.sqrt(variances), rng
            )
        # Pass or fail shows only which side a value was on, and so nothing of how the noise varies.
        effects = _scatter_effects(terms, np.abs(errors) * noise_part * (not measurement.pass_fail))
        sources = np.array([np.exp(terms @ effects), spread**2, leverage])
        if measurement.scatter:  # The model was fitted to the ranges, so its own variance is to be believed.
            weights = np.array([measurement.scatter**2 / sources[0].mean(), 1.0, 0.0])
        else:
            weights = _variance_weights(sources, float(gain @ errors / (errors @ errors + least)))
        weights *= np.mean((errors**2 + least) / (weights @ sources))
        variances = weights @ sources
    frozen, noise = latent - held_out.correction[rows], weights[0] * sources[0]
    wild = wild_errors(inputs, frozen, errors * expected * (not measurement.pass_fail), noise)
    scaled = errors / np.sqrt(variances)
    table = normal_scores(scaled)

    def spread_over_design(values: Floats) -> Floats:
        full = np.zeros(matrix.shape[1])
        full[slots] = values
        return full

    precision = np.zeros((matrix.shape[1],) * 2)
    precision[np.ix_(slots, slots)] = inverse
    linear, quadratic = np.split(effects, 2)
    fit = {
        "distinct_rows": float(len(rows)),
        "rmse": np.sqrt(np.mean((errors * expected) ** 2) + least),
        "log_variance": np.log(weights[0]),
        "linear": spread_over_design(linear[:-1]),
        "quadratic": spread_over_design(quadratic[:-1]),
        "wild_slopes": spread_over_design(wild.slopes),
        "wild_level": wild.level,
        "wild_variance": wild.variance,
        "mean_centre": mean_centre,
        "mean_scale": mean_scale,
        "mean_terms": [linear[-1], quadratic[-1], *level_reach],
        "precision": precision,
        "spread_weight": weights[1],
        "leverage_weight": weights[2],
        "noise_share": np.quantile(noise / variances, 0.25),
        "normal_scores": table,
    }
    return fit, np.interp(scaled, ERROR_GRID, table)


def _variance_weights(sources: Floats, absorbed: float) -> Floats:
    """Weights of noise, squared spread and leverage, the last two in equal parts.

    The share of a row's error that a model absorbs once it has seen the row is, for a Gaussian process,
    exactly the share of the error that is the model's own. It serves as that for any model.
    """
    typical = np.minimum(sources, np.quantile(sources, 0.99, axis=1)[:, None]).mean(axis=1)
    share, present = np.clip(absorbed, min(typical[2], 0.5), MOST_MODEL_SHARE), typical > 0
    shares = np.array([1 - share, share, share]) / [1, *[present[1:].sum()] * 2]
    return np.asarray(shares * present / np.where(present, typical, 1.0))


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
