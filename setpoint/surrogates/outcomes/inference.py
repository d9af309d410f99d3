"""An outcome's kind, from its column and from what the scenario declares."""

import math

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.data import History
from setpoint.data.design import MOST_LEVELS, DesignMatrix
from setpoint.scenarios import Scenario
from setpoint.surrogates.outcomes.measurement import Ends, Measurement
from setpoint.wording import figure

FEWEST_IN_PILE = 5
PILE_RATIO = 3  # An end value must be this many times as common as any of the next few.
MOST_FIGURES = 6
# Logarithms must fit better by this many nats in all, and by this many a row.
LOG_EVIDENCE, LOG_GAIN = 5.0, 0.02
PILOT_ROWS, MOST_CROSSED = 2000, 12


def measurement_of(scenario: Scenario, history: History, name: str, may_log: bool) -> Measurement:
    if name in history.pass_fail:
        if scenario.outcomes[name].baseline:
            problem = (
                f"'{name}' is pass or fail, so no baseline can be added to it. List the formula in `inputs`."
            )
            raise scenario.error(("outcomes", name, "baseline"), problem)
        return Measurement(pass_fail=True, resolution=1.0, bounds=(0.0, 1.0), plausible=(0.0, 1.0))
    declared, column, censoring = scenario.outcomes[name], history.columns[name], history.censoring.get(name)
    present = np.isfinite(column)
    sides = np.zeros(present.sum()) if censoring is None else censoring[present]
    results = column[present]
    # One heat's result is one result, on however many rows it stands.
    distinct = np.unique((results + 1j * history.groups[present])[sides == 0])  # Quicker than sorting pairs.
    exact, counts = np.unique(distinct.real, return_counts=True)
    low, high = float(results.min()), float(results.max())
    detected = (
        low if (sides[results == low] < 0).any() else -math.inf,
        high if (sides[results == high] > 0).any() else math.inf,
    )
    likely = (
        0.0 if low >= 0 else -math.inf,
        100.0 if scenario.unit(name) == "%" and high <= 100 else math.inf,
    )

    def end(index: int, key: str, extreme: float) -> Ends:
        """This end's bound and plausible value."""
        given, sign = getattr(declared, key), (-1, 1)[index]
        if given == "none":
            return sign * math.inf, sign * math.inf
        if given is not None:
            if sign * extreme > sign * given:
                problem = (
                    f"History holds a {name} of {figure(extreme)}, beyond this {key}, which no result "
                    "can pass."
                )
                raise scenario.error(("outcomes", name, key), f"{problem} A requirement goes under `limits`.")
            return given, given
        if math.isinf(detected[index]) and (_piled(counts[::-sign]) or (low == high and not sides.any())):
            return extreme, extreme
        return sign * math.inf, likely[index]

    bounds, plausible = zip(end(0, "min", low), end(1, "max", high), strict=True)
    resolution = _common_step(exact) if declared.resolution is None else declared.resolution
    log = declared.kind == "skewed"
    if log and (low <= 0 or declared.baseline):
        problem = (
            "A skewed outcome is learned by its logarithm, so it needs results above 0, and no baseline."
        )
        raise scenario.error(("outcomes", name, "kind"), problem)
    log |= may_log and low > 0 and not declared.kind and _logs_fit_better(scenario, history, name, resolution)
    return Measurement(False, log, resolution, bounds, plausible, detected)


def _piled(counts: Ints) -> bool:
    """Whether the first of these counts of neighbouring values stands out from a tail that goes on."""
    return len(counts) > 2 and counts[0] >= max(FEWEST_IN_PILE, PILE_RATIO * counts[1:4].max())


def _common_step(distinct: Floats) -> float:
    """The largest decimal step of which every value is a multiple, or 0."""
    if len(distinct) < 2:
        return 0.0
    decimals = MOST_FIGURES - 1 - math.floor(math.log10(np.abs(distinct).max()))
    counts = distinct * 10.0**decimals
    if np.abs(counts - np.round(counts)).max() > 1e-4:
        return 0.0
    return float(f"{np.gcd.reduce(np.round(counts).astype(np.int64))}e{-decimals}")


def _logs_fit_better(scenario: Scenario, history: History, name: str, resolution: float) -> bool:
    """Box and Cox's comparison of likelihoods, under a quadratic in the model's inputs."""
    rows = np.flatnonzero(np.isfinite(history.columns[name]))
    rows = rows[:: -(-len(rows) // PILOT_ROWS)]
    results = history.columns[name][rows]
    design = DesignMatrix.of(
        history, [n for n in scenario.graph.inputs[name] if n in history.columns], MOST_LEVELS
    )
    inputs = design.matrix({each: history.columns[each][rows] for each in design.names}, len(rows))
    numbers = inputs[:, np.isnan(design.level)]
    crossed = numbers.shape[1] <= MOST_CROSSED and len(rows) > 5 * numbers.shape[1] ** 2
    first, second = np.triu_indices(numbers.shape[1]) if crossed else np.diag_indices(numbers.shape[1])
    terms = np.column_stack([np.ones(len(rows)), inputs, numbers[:, first] * numbers[:, second]])
    if len(rows) < 2 * terms.shape[1]:
        return False
    # Over their geometric mean, results and their logarithms have comparable errors.
    logs = np.log(results) - np.log(results).mean()
    targets = np.column_stack([np.exp(logs), logs])
    fitted = terms @ np.linalg.lstsq(terms, targets)[0]
    errors = np.abs(targets - fitted)
    # Rounding makes small results look noisier as logarithms, which is no evidence against them.
    rounding = (resolution / np.exp(fitted[:, 1] + np.log(results).mean())) ** 2 / 12
    sizes = np.sqrt(max(np.mean(errors[:, 1] ** 2 - rounding), 1e-18) + rounding)
    plain, logged = (
        errors[:, 0].mean() + 1e-9,
        np.mean(errors[:, 1] / sizes) * np.exp(np.log(sizes).mean()) + 1e-9,
    )
    return math.log(plain / logged) > max(LOG_GAIN, LOG_EVIDENCE / len(rows))
