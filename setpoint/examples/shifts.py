"""Playing a shift's answers through an example's simulator, so that trials can be tried without a plant."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from setpoint import caps
from setpoint.data.advice.earlier import Given
from setpoint.data.advice.reading import AnswerFile
from setpoint.errors import SetpointError
from setpoint.examples.catalogue import HISTORY, ORDERS, SEED, csv_of, find_example, order_book
from setpoint.examples.simulation import SimulatedPlant
from setpoint.files.reading import read_file
from setpoint.files.writing import write_files
from setpoint.scenarios import Scenario
from setpoint.wording import counted, first_few

OVERRIDDEN = 0.05  # The share of answers that operators set aside for their own practice.


@dataclass(frozen=True)
class Played:
    """The rows that were added to history, and the next shift's orders. Both are empty on a second play."""

    results: pd.DataFrame
    orders: pd.DataFrame

    @property
    def message(self) -> str:
        if self.results.empty:
            return "These orders are in history already, so nothing was changed."
        return (
            f"Added {counted(len(self.results), 'simulated result')} to {HISTORY}, and wrote the next "
            f"shift's {counted(len(self.orders), 'order')} to {ORDERS}."
        )


def play(name: str, scenario: Scenario, answers: Path) -> Played:
    """Makes the example's present orders as answered, and those with no answer by usual practice."""
    example = find_example(name)
    simulated, file = example.plant(), AnswerFile(scenario, answers)
    given = {each.id: each for each in file.answers()}
    history_path, orders_path = scenario.folder / HISTORY, scenario.folder / ORDERS
    logged, history = _read(name, history_path, simulated.history(1, SEED).columns)
    orders = _read(name, orders_path, simulated.orders(1, SEED).columns)[1]
    answered = set(given) or set(file.texts("id"))
    if answered <= set(history["id"]):
        return Played(history[:0], orders[:0])
    if strange := sorted(answered - set(orders["id"])):
        raise SetpointError(
            f"{answers} answers orders that are not in {orders_path}: {first_few(strange)}. "
            "Answer that file's orders, and play those answers."
        )
    rng = np.random.default_rng([SEED, len(history)])
    context = orders[simulated.orders(1, SEED).columns]
    results = simulated.produce(context.join(_settings(simulated, context, given, rng)), rng)
    results = results.reindex(columns=history.columns)
    numbers = pd.concat([history["id"], results["id"]]).str.extract(r"^order-(\d+)$")[0].dropna()
    following = order_book(example, seed=len(history), first=1 + max(map(int, numbers), default=0))
    added = csv_of(results).partition(b"\n")[2]
    write_files({history_path: logged.rstrip() + b"\n" + added, orders_path: csv_of(following)})
    return Played(results, following)


def _read(name: str, path: Path, columns: Iterable[str]) -> tuple[bytes, pd.DataFrame]:
    """Rows are added to the file as it stands, so it must still have the example's own form."""
    content = read_file(path, caps.FILE_BYTES).content
    fix = f"Write the {name} example again, into a new folder."
    try:
        table = pd.read_csv(io.BytesIO(content), dtype={"id": str})
    except ValueError:
        raise SetpointError(f"{path} is no longer the comma-separated file that was written. {fix}") from None
    if lacking := [column for column in columns if column not in table]:
        raise SetpointError(f"{path} has no column {first_few(lacking)}, which the simulator needs. {fix}")
    return content, table


def _settings(
    simulated: SimulatedPlant, orders: pd.DataFrame, given: dict[str, Given], rng: np.random.Generator
) -> pd.DataFrame:
    usual = simulated.usual(orders)
    advised = pd.DataFrame([given[each].setpoints if each in given else {} for each in orders["id"]])
    advised = advised.reindex(columns=usual.columns).astype(float)
    advised[rng.random(len(orders)) < OVERRIDDEN] = np.nan
    return advised.fillna(usual)
