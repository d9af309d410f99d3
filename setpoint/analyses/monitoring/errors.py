"""Each result beside what was predicted without it, in a form that suits every kind of outcome."""

import numpy as np
import pandas as pd

from setpoint.arrays import Floats, Ints, stack_rows
from setpoint.data import History
from setpoint.data.history.clock import CLOCK, as_numbers
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.scenarios import Scenario
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.uncertainty.distribution import Distributions
from setpoint.uncertainty.error_model import ERROR_GRID
from setpoint.uncertainty.intervals import inside, intervals

FARTHEST_SCORE = 6.0


def grades_of(scenario: Scenario, history: History) -> list[str]:
    """Each row's label in the category that the specs go by, or else in the context's first, if any."""
    named = [name for spec in scenario.specs for name in spec.when if name in scenario.context]
    for name in (*named, *scenario.context):
        if len(history.categories.get(name, ())) > 1 and name in history.columns:
            labels = [*history.categories[name], ""]
            return [labels[code] for code in np.nan_to_num(history.columns[name], nan=-1).astype(np.int64)]
    return [""] * history.rows


def places_in(known: History, rows: History, names: list[str]) -> Ints:
    """Where `known` holds each row, going by these columns and the time; -1 where it doesn't."""

    def keys(table: History) -> pd.MultiIndex:
        columns = [table.columns[name] for name in names]
        columns += [] if rows.time is None or table.time is None else [as_numbers(table.time)]
        values = np.nan_to_num(np.column_stack(columns), nan=np.inf)
        hashes = pd.util.hash_pandas_object(pd.DataFrame(values), index=False)
        # A recipe may give the same result again, and that is a new row.
        return pd.MultiIndex.from_arrays([hashes, hashes.groupby(hashes).cumcount()])

    return np.asarray(keys(known).get_indexer(keys(rows)), dtype=np.int64)


def errors_of(plant: FittedPlant, name: str, rows: History | None = None) -> pd.DataFrame:
    """A row for each of `rows`, which the models never saw, or for each of the plant's own, as held out.

    `score` is the error in standard deviations. `moved` is the same before drift was followed, and
    `followed` is what following it added to the prediction.
    """
    table, surrogate = rows or plant.history, plant.surrogates[name]
    held_out, measurement = surrogate.held_out, surrogate.measurement
    model = plant.model({}, [*plant.scenario.graph.roots(table.columns), CLOCK])
    if rows is None:
        parts = (held_out.latent, held_out.spread, held_out.inflation)
        latent, spreads, inflation = ({name: part} for part in parts)
        state = PlantState(table.rows, dict(table.columns), latent, spreads, dict(inflation), {})
        correction = held_out.correction
    else:
        times = np.full(table.rows, np.nan) if table.time is None else as_numbers(table.time)
        state = model(stack_rows(table.columns | {CLOCK: times}, model.free, np.arange(table.rows)))
        past = plant.history.time
        latest = 0 if past is None else np.nan_to_num(as_numbers(past), nan=-np.inf).argmax()
        correction = np.full(table.rows, held_out.correction[latest])
    measured, sides = table.columns[name], table.censoring.get(name, np.zeros(table.rows))
    mean = measurement.mean(state.latent[name])
    # A prediction of 0.001 for a result of <0.002 is not an error.
    predicted = np.where(sides * (mean - measured) > 0, measured, mean).clip(*measurement.detected)
    measured, span = measured.clip(*measurement.detected), measurement.span(measured, sides)
    low, high = (
        end.clip(*measurement.detected) for end in intervals(plant.calibration, model, state, [name])[name]
    )
    score, moved = _scores(plant, model, state, name, span, correction)
    return pd.DataFrame(
        {
            "id": table.ids,
            "time": table.time,
            "outcome": name,
            "grade": grades_of(plant.scenario, table),
            "measured": measured,
            "predicted": predicted,
            "low": low,
            "high": high,
            "inside": np.nan if measurement.pass_fail else inside(measured, sides, low, high),
            "score": score,
            "moved": moved,
            "followed": mean - measurement.mean(state.latent[name] - correction),
        }
    )


def _scores(
    plant: FittedPlant,
    model: PlantModel,
    state: PlantState,
    name: str,
    span: tuple[Floats, Floats],
    correction: Floats,
) -> list[Floats]:
    """Generalised residuals: the mean normal score over the latent values that each result stands for.

    They average 0 while a model holds, whether results are plain, rounded, censored, or pass or fail.
    """
    from scipy.special import ndtr  # SciPy is slow to import.

    distributions = Distributions(plant.calibration, model, [name], None)
    deviation, scores = distributions(state).plain[0], []
    for centre in (state.latent[name], state.latent[name] - correction):
        low, high = (
            np.where(
                np.isinf(end),
                end,
                np.interp((end - centre) / deviation, ERROR_GRID, distributions.tables[0]).clip(
                    -FARTHEST_SCORE, FARTHEST_SCORE
                ),
            )
            for end in span
        )
        mass = ndtr(high) - ndtr(low)
        between = (np.exp(-(low**2) / 2) - np.exp(-(high**2) / 2)) / np.sqrt(2 * np.pi) / mass.clip(1e-12)
        scores.append(np.where(mass > 1e-12, between, low))
    return scores
