"""How many planted typos are set aside, and how many planted failures are kept, in the measured tables.

Run as `python -m benchmarks.bad_readings DATA_FOLDER`.
"""

import sys
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.plants import load_plant
from setpoint.data import load_history
from setpoint.errors import SetpointError
from setpoint.scenarios import Scenario
from setpoint.scenarios.data_sections import Data

PLANTS = ("alloying-no-baseline", "coke", "concrete", "ladle", "plate-mill", "tempering")
MOST_ROWS = 1000


def faults(
    scenario: Scenario, table: pd.DataFrame, rng: np.random.Generator
) -> Iterator[tuple[str, str, pd.Series]]:
    """The kind of each fault, its column, and the cells that replace the true ones."""
    for name in (*scenario.context, *scenario.setpoints, *scenario.outcomes):
        if table[name].dtype.kind != "f" or len(readings := table[name][table[name] > 0]) < 100:
            continue
        role = "an outcome" if name in scenario.outcomes else "an input"
        for factor in (10, 0.1, 10, 0.1):
            cells = readings.sample(1, random_state=rng) * factor
            if not readings.min() / 2 < cells.iloc[0] < readings.max() * 2:
                yield f"one typo in {role}, x{factor}", name, cells
        # A failure is 3 to 30 times too low, or too high, for a limit.
        for _, limit in scenario.limits_on(name)[:1] if name in scenario.outcomes else ():
            for count in (1, 3, len(readings) // 25) * 3:
                factors = np.exp(rng.uniform(np.log(3), np.log(30)) + rng.normal(0, 0.1, count))
                cells = readings.sample(count, random_state=rng)
                kind = f"{count if count < 4 else '4%'} failed"
                yield kind, name, cells * factors if limit.min is None else cells / factors


def main(folder: str) -> None:
    rng, counts = np.random.default_rng(0), Counter[tuple[str, str]]()
    for plant in PLANTS:
        scenario = load_plant(plant, folder)
        table = load_history(scenario).frame()
        table = table.sample(min(len(table), MOST_ROWS), random_state=rng).reset_index(drop=True)
        table = table.drop(columns=list(scenario.expressions), errors="ignore").assign(id=table.index)
        scenario = scenario.model_copy(update={"data": Data()})
        for kind, name, cells in faults(scenario, table, rng):
            try:
                history = load_history(scenario, table.assign(**{name: cells.combine_first(table[name])}))
            except SetpointError:
                counts[kind, "refused"] += len(cells)
                continue
            warned = {each.id for each in history.far_out if each.column == name}
            for row in cells.index:
                kept = "kept, with a warning" if str(row) in warned else "kept"
                counts[kind, "set aside" if np.isnan(history.columns[name][row]) else kept] += 1
    print(pd.Series(counts).unstack(fill_value=0).to_string())


if __name__ == "__main__":
    main(sys.argv[1])
