"""Each command as one call that returns its table. `out` also writes the command's files there.

Further keywords go to `load`: `data`, `models`, `store`, `jobs` and `scheduler`.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pandas as pd

from setpoint.api.plant import Plant, ScenarioSource, load, load_scenario
from setpoint.data import TableSource
from setpoint.recommend.side_by_side import side_by_side

if TYPE_CHECKING:
    from setpoint.analyses.backtest import DelaySource
    from setpoint.examples.shifts import Played
    from setpoint.reports import Result

Folder = str | Path | None


def inputs_of(plants: Iterable[Plant], *tables: TableSource | None) -> list[Path]:
    """The files that a command reads, which its output must never replace."""
    given = [Path(table) for table in tables if isinstance(table, str | Path)]
    return given + [path for plant in plants for path in plant.scenario.input_files]


def _table(
    result: "Result", out: Folder, plants: Iterable[Plant], source: TableSource | None = None
) -> pd.DataFrame:
    if out is not None:
        from setpoint.reports import save

        save(result, Path(out), inputs_of(plants, source))
    return result.table


def train(
    scenario: ScenarioSource,
    leaderboard: Sequence[str] | str | None = None,
    *,
    out: Folder = None,
    **loading: Any,
) -> pd.DataFrame:
    """Each outcome's scores on rows that its model did not see; or those of the `leaderboard`'s models."""
    plant = load(scenario, **loading)
    return _table(plant.train(leaderboard), out, [plant])


def predict(
    scenario: ScenarioSource, rows: TableSource, *, out: Folder = None, **loading: Any
) -> pd.DataFrame:
    """Each row's outcomes, with 90% intervals, and its formulas."""
    plant = load(scenario, **loading)
    return _table(plant.predict(rows), out, [plant], rows)


def run(
    scenario: ScenarioSource | list[ScenarioSource],
    orders: TableSource | None = None,
    *,
    optimizer: str | None = None,
    evaluations: int | None = None,
    seed: int | None = None,
    explain: bool = True,
    out: Folder = None,
    **loading: Any,
) -> pd.DataFrame:
    """Each order's recommended setpoints. A list of scenarios is set side by side."""
    plants = [load(each, **loading) for each in (scenario if isinstance(scenario, list) else [scenario])]
    runs = [
        p.run(orders, optimizer=optimizer, evaluations=evaluations, seed=seed, explain=explain)
        for p in plants
    ]
    return _table(side_by_side(runs) if isinstance(scenario, list) else runs[0], out, plants, orders)


def trial(
    scenario: ScenarioSource,
    orders: TableSource | None = None,
    *,
    optimizer: str | None = None,
    evaluations: int | None = None,
    seed: int | None = None,
    explain: bool = True,
    out: Folder = None,
    **loading: Any,
) -> pd.DataFrame:
    """As `run`, with a `role` for each order: some explore, and some are controls."""
    plant = load(scenario, **loading)
    book = plant.trial(orders, optimizer=optimizer, evaluations=evaluations, seed=seed, explain=explain)
    return _table(book, out, [plant], orders)


def compare(
    scenario: ScenarioSource,
    optimizers: Sequence[str] | str | None = None,
    *,
    seeds: int | None = None,
    evaluations: int | None = None,
    orders: TableSource | None = None,
    out: Folder = None,
    **loading: Any,
) -> pd.DataFrame:
    """A row for each order, optimizer and seed."""
    plant = load(scenario, **loading)
    return _table(
        plant.compare(optimizers, seeds=seeds, evaluations=evaluations, orders=orders), out, [plant], orders
    )


def track(
    scenario: ScenarioSource, rows: TableSource | None = None, *, out: Folder = None, **loading: Any
) -> pd.DataFrame:
    """The stored models' scores on measured rows, or else on history's latest, and which need a person."""
    plant = load(scenario, **loading)
    return _table(plant.track(rows), out, [plant], rows)


def backtest(
    scenario: ScenarioSource,
    last: int | None = None,
    *,
    delay: "DelaySource" = None,
    every: int | None = None,
    out: Folder = None,
    **loading: Any,
) -> pd.DataFrame:
    """History's last rows, each with the advice that earlier rows give, and with what was really run."""
    plant = load(scenario, **loading)
    return _table(plant.backtest(last, delay=delay, every=every), out, [plant])


def check(
    scenario: ScenarioSource, orders: TableSource | None = None, *, out: Folder = None, **loading: Any
) -> pd.DataFrame:
    """What an audit of the data and the orders finds."""
    plant = load(scenario, **loading)
    return _table(plant.check(orders), out, [plant], orders)


def example(name: str, folder: str | Path) -> Path:
    """Write a simulated example to edit, and return its scenario file."""
    from setpoint.examples import write_example

    return write_example(name, Path(folder))


def play(name: str, folder: str | Path, answers: str | Path) -> "Played":
    """Make an example's orders as a setpoints.csv says. It gains their results, and new orders."""
    from setpoint.examples import shifts

    return shifts.play(name, load_scenario(Path(folder) / "scenario.yaml"), Path(answers))


def demo(*, out: Folder = None, **loading: Any) -> pd.DataFrame:
    """Recommend setpoints for the simulated plate mill."""
    with TemporaryDirectory() as folder:
        return run(example("plate", folder), out=out, **loading)
