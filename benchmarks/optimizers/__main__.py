"""python -m benchmarks.optimizers [DATA_FOLDER] [--seeds N] [--only NAME]..."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.optimizers import orders, proofs, race, standard
from setpoint.examples import NAMES


def problems(data_folder: Path | None, seeds: int) -> dict[str, Callable[[], list[standard.Instance]]]:
    """The standard problems get a fresh instance for each seed."""
    names = [name for name in NAMES if name != "annealing"]  # Its history leaves nothing to search.
    found = {f"simulated-{name}": partial(orders.example, name) for name in names}
    if data_folder:
        found |= {f"measured-{name}": partial(orders.measured, name, data_folder) for name in orders.MEASURED}
    for name in (*standard.SHIFTED, *standard.CONSTRAINED):
        found[name] = lambda name=name: [standard.standard(name, seed) for seed in range(seeds)]
    return found


def show(table: pd.DataFrame) -> None:
    click.echo(table.to_string(index=False, float_format="{:.4g}".format) + "\n")


def summarise(runs: pd.DataFrame) -> None:
    verdicts = race.verdicts(runs)
    show(verdicts)
    click.echo(f"Geometric mean of the ratio: {np.exp(np.log(verdicts['ratio']).mean()):.3f}\n")
    click.echo("Median final gap, %")
    show((100 * runs.pivot_table("gap", "problem", "optimizer", "median", sort=False)).round(2).reset_index())


@click.command()
@click.argument("data_folder", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--seeds", default=15, type=click.IntRange(min=1))
@click.option("--only", multiple=True, help="A problem's name, or stepped, or zdt1.")
def main(data_folder: Path | None, seeds: int, only: tuple[str, ...]) -> None:
    """Without DATA_FOLDER the measured tables are left out."""
    tables = []
    for name, build in problems(data_folder, seeds).items():
        if not only or name in only:
            click.echo(name, err=True)
            instances = build()
            tables.append(race.scored(name, instances, race.run_all(instances, seeds)))
    if tables:
        summarise(pd.concat(tables))
    if not only or "stepped" in only:
        show(proofs.stepped(4 * seeds))
    if not only or "zdt1" in only:
        show(proofs.zdt1(seeds))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
