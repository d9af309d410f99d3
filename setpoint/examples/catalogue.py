"""The examples by name, and writing one out as files to edit."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import pandas as pd

from setpoint.errors import SetpointError, did_you_mean
from setpoint.examples.alloying import Ladle
from setpoint.examples.annealing import AnnealingLine
from setpoint.examples.coke import CokeOvens
from setpoint.examples.desulphurisation import Desulphuriser
from setpoint.examples.flux import Converter
from setpoint.examples.ladle_logs import ladle_files
from setpoint.examples.plate import PlateMill
from setpoint.examples.simulation import SimulatedPlant
from setpoint.examples.sinter import SinterStrand
from setpoint.files.writing import write_files

SEED = 0
HISTORY, ORDERS = "simulated-history.csv", "simulated-orders.csv"


@dataclass(frozen=True)
class Example:
    plant: type[SimulatedPlant]
    rows: int
    planned: int  # how many of the orders come with a present plan
    orders: int = 5


EXAMPLES = {
    "plate": Example(PlateMill, rows=2000, planned=2),
    "alloying": Example(Ladle, rows=2000, planned=2),
    "flux": Example(Converter, rows=900, planned=5),
    "sinter": Example(SinterStrand, rows=600, planned=0),
    "coke": Example(CokeOvens, rows=600, planned=2),
    "desulphurisation": Example(Desulphuriser, rows=800, planned=2),
    "annealing": Example(AnnealingLine, rows=300, planned=0, orders=25),
}
NAMES = tuple(EXAMPLES)
# This one shows where history is kept, and has no `SimulatedPlant`.
LOGS = "logs"


def plant(name: str, variant: str | None = None) -> SimulatedPlant:
    """The simulated plant behind an example, as shipped or in one of `VARIANTS`."""
    return find_example(name).plant(variant)


def write_example(name: str, folder: str | Path) -> Path:
    """Write an example's scenario, history and orders into `folder`, and return the scenario's path."""
    folder = Path(folder)
    contents = {folder / file: content for file, content in _contents(name).items()}
    missing = {path: content for path, content in contents.items() if not _already_written(path, content)}
    write_files(missing)
    return folder / "scenario.yaml"


def find_example(name: str, known: tuple[str, ...] = NAMES) -> Example:
    if name == LOGS:
        raise SetpointError(
            f"The example '{LOGS}' has no simulator to run. Those that do: {', '.join(NAMES)}."
        )
    if name not in EXAMPLES:
        raise SetpointError(f"There is no example '{name}'. {did_you_mean(name, known)}")
    return EXAMPLES[name]


def _contents(name: str) -> dict[str, bytes]:
    tables = ladle_files(SEED) if name == LOGS else _tables(find_example(name, (*NAMES, LOGS)))
    scenarios = (files("setpoint.examples") / "scenarios" / name).iterdir()
    return {scenario.name: scenario.read_bytes() for scenario in scenarios} | tables


def _tables(example: Example) -> dict[str, bytes]:
    history = example.plant().history(example.rows, SEED)
    return {HISTORY: csv_of(history), ORDERS: csv_of(order_book(example, SEED))}


def order_book(example: Example, seed: int, first: int = 1) -> pd.DataFrame:
    """A shift's orders, numbered from `first`."""
    simulated = example.plant()
    orders = simulated.orders(example.orders, seed)
    orders["id"] = [f"order-{first + row}" for row in range(example.orders)]
    return orders.join(simulated.usual(orders.tail(example.planned)))


def csv_of(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False, float_format="%g", lineterminator="\n").encode()


def _already_written(path: Path, content: bytes) -> bool:
    try:
        found = path.read_bytes()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise SetpointError(f"{path}: can't be written: {error.strerror}. Choose another folder.") from error
    if found != content:
        raise SetpointError(
            f"{path}: exists and differs from the example's file, so nothing was written. "
            "Choose another folder, or delete the file."
        )
    return True
