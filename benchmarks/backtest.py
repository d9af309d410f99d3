"""The back-test against simulators' true savings, and its cost: python -m benchmarks.backtest --help"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
import pandas as pd
from ruamel.yaml import YAML

import setpoint
from setpoint.examples import plant, write_example

PLANTS = ("plate", "alloying", "flux", "sinter")
MOST_ERROR, MOST_COST = 0.10, 3.0


def simulated(name: str, rows: int, model: str | None) -> tuple[dict[str, Any], pd.DataFrame]:
    """An example's scenario with its first objective alone, and a fresh history of a row an hour."""
    with TemporaryDirectory() as folder:
        scenario = YAML(typ="safe").load(write_example(name, Path(folder)))
    del scenario["orders"]
    scenario |= {key: scenario[key][0] for key in ("minimize", "maximize") if type(scenario.get(key)) is list}
    data = scenario["data"] if isinstance(scenario["data"], dict) else {}
    scenario["data"] = {key: value for key, value in data.items() if key != "path"} | {"time": "made"}
    if model:
        outcomes = scenario["outcomes"].items()
        scenario["outcomes"] = {outcome: {"model": model} | (own or {}) for outcome, own in outcomes}
    made = pd.date_range("2025-01-01", periods=rows, freq="h")
    return scenario, plant(name).history(rows, seed=11).assign(made=made)


def true_objective(name: str, scenario: Any, rows: pd.DataFrame) -> np.ndarray:
    """Signed so that less is better."""
    columns = {
        key: rows[key].to_numpy() for key in rows.select_dtypes("number") if key not in scenario.results
    }
    columns |= {key: values.to_numpy() for key, values in plant(name).truth(rows).items()}
    objective = scenario.objectives[0]
    values = scenario.graph.with_formulas(columns, len(rows))[objective]
    return -values if objective in scenario.maximize else values


def saving(name: str, rows: int, last: int, model: str | None) -> bool:
    """Where the objective is arithmetic on the setpoints, only the bookkeeping can be wrong."""
    scenario, history = simulated(name, rows, model)
    test = setpoint.load(scenario, history).backtest(last)
    run, setpoints = history[-last:].reset_index(drop=True), list(test.scenario.setpoints)
    advised = run.assign(**test.table[setpoints].fillna(run[setpoints]))
    true = np.mean(true_objective(name, test.scenario, run) - true_objective(name, test.scenario, advised))
    cost = test.costs[0]
    error = cost.saving / true - 1
    print(
        f"{name:9} advised {(test.table['status'] == 'ok').mean():4.0%}  saving {cost.saving:8.4g} "
        f"({cost.low:.4g} to {cost.high:.4g})  true {true:8.4g}  error {error:+6.1%} "
        f"(target: within {MOST_ERROR:.0%})",
        flush=True,
    )
    return bool(abs(error) <= MOST_ERROR)


def cost(rows: int, last: int, model: str | None) -> bool:
    """CPU time on one process. The run skips the explanations, as the back-test does."""
    scenario, history = simulated("plate", rows, model)
    orders = history[[*scenario["context"], "made"]][-last:]
    setpoint.load(scenario, history[:300], jobs=1).run(orders[:2])  # Compiles the inner loops.
    started = time.process_time()
    mill = setpoint.load(scenario, history, jobs=1)
    mill.train()
    trained = time.process_time()
    mill.run(orders, explain=False)
    answered = time.process_time()
    setpoint.load(scenario, history, jobs=1).backtest(last)
    replayed = time.process_time() - answered
    ratio = replayed / (answered - started)
    print(
        f"{last:,} of {rows:,} rows: training {trained - started:.0f} s, run {answered - trained:.0f} s, "
        f"back-test {replayed:.0f} s: {ratio:.2f}x (target: at most {MOST_COST:.0f}x)"
    )
    return ratio <= MOST_COST


@click.command()
@click.argument("target", type=click.Choice(["saving", "cost"]))
@click.option("--rows", type=int, help="Of history. [default: 2,000 for saving, 10,000 for cost]")
@click.option("--last", type=int, help="Rows to replay. [default: 200 for saving, 2,000 for cost]")
@click.option("--plants", default=",".join(PLANTS), show_default=True, help="For saving.")
@click.option("--model", help="In place of `auto`, for a quick look.")
def main(target: str, rows: int | None, last: int | None, plants: str, model: str | None) -> None:
    """Exits 1 if a target is missed. All plants are simulated."""
    if target == "cost":
        met = [cost(rows or 10_000, last or 2000, model)]
    else:
        met = [saving(name, rows or 2000, last or 200, model) for name in plants.split(",")]
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
