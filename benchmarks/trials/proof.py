"""How often the realised saving's 90% interval holds the truth: python -m benchmarks.trials.proof

A campaign is eight shifts of 25 orders on a simulated example, whose operators answer an unlogged cause.
The answers come from a fixed rule and not from the planner, so that there is time for many campaigns. They
are saved, read, matched and measured as the product does it. The models are linear, and so somewhat wrong.

The truth is what the advised orders would have cost at the operators' own settings, under the same scatter,
less what they did cost.
"""

import argparse
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

import setpoint
from setpoint.analyses.monitoring.proof import prove
from setpoint.data import load_history
from setpoint.data.advice.earlier import Given, Mark
from setpoint.data.advice.receipts import receipt_of
from setpoint.examples import plant, write_example
from setpoint.reports.csv_file import csv_bytes

SHIFTS, ORDERS, ROWS = 8, 25, 300


@dataclass(frozen=True)
class Case:
    moves: dict[str, float]  # What the advice adds to the operators' rule by the last shift.
    drift: dict[str, float]  # What a drifting plant adds to its results by then.
    cost: str  # The objective, with the price of a miss if it has one.


CASES = {
    "annealing": Case({"speed": 20, "furnace_c": 6}, {"gas": 60}, "0.012 * gas + 1500 / (gauge_mm * speed)"),
    "plate": Case({"discharge_c": -40}, {"total_energy": 80}, "total_energy"),
    "desulphurisation": Case({"mg_kg": 10}, {"sulphur": 0.001}, "3.2 * mg_kg + 4 * tonnes * (sulphur > aim)"),
}
# Each shift's share of controls, whether the plant drifts, and whether operators override for the cause.
CONDITIONS = {
    "steady": (np.full(SHIFTS, 0.1), False, False),
    "drift and overrides": (np.linspace(0.3, 0.08, SHIFTS), True, True),
    "no controls": (np.zeros(SHIFTS), False, True),
}


def fitted(name, folder, seed):
    keys = YAML(typ="safe").load(write_example(name, folder))
    keys["data"] = {"advice": str(folder / "answers*.csv")}
    keys["outcomes"] = {outcome: {"model": "linear"} for outcome in keys["outcomes"]}
    if name == "plate":
        keys |= {"outcomes": {"total_energy": {"model": "linear"}}, "limits": {}, "specs": []}
    keys.pop("constants", None)
    past = plant(name, "hidden").history(ROWS, seed)
    return setpoint.load(keys, past, store=False, jobs=1).fitted, past


def campaign(name, condition, models, past, folder, rng):
    """The interval, and the truth."""
    case, simulated, scenario = CASES[name], plant(name, "hidden"), models.scenario
    controls, drifts, overrides = CONDITIONS[condition]
    count, shift = SHIFTS * ORDERS, np.repeat(np.arange(SHIFTS), ORDERS)
    context = simulated.rounded(simulated.draw_context(count, rng))
    shocks, progress = simulated.shocks(count, rng), (shift + 1) / SHIFTS
    orders = pd.DataFrame({"id": [f"order-{row}" for row in range(count)], **context})
    usual, own = simulated.usual(orders), pd.DataFrame(simulated.operated(context, shocks, rng))
    is_control = rng.random(count) < controls[shift]
    advised = usual.copy()
    for setting, move in case.moves.items():
        advised[setting] += np.round(move * progress * rng.uniform(0.5, 1, count)) * ~is_control
    run, keep_own = advised.copy(), is_control | (overrides & (shocks[:, -1] > 0.8))
    run[keep_own] = own[keep_own]

    def made(settings):
        rows = orders.join(settings)
        results = simulated.measured({column: rows[column].to_numpy() for column in rows}, shocks)
        results |= {each: results[each] + drifts * size * progress for each, size in case.drift.items()}
        return rows.assign(**simulated.rounded(results))

    rows, without = made(run), made(own)
    save_answers(models, orders, usual, advised, np.where(is_control, "control", "advice"), shift, folder)
    history = load_history(scenario, pd.concat([past, rows], ignore_index=True))
    assert history.categories == models.history.categories
    found = prove(models, history, history).savings[0]
    counted = ~is_control & (np.isin(shift, shift[is_control]) | (found.against == "history"))
    assert found.orders == counted.sum()
    return found, (without.eval(case.cost) - rows.eval(case.cost))[counted].mean()


def save_answers(models, orders, usual, advised, roles, shift, folder):
    scenario, history = models.scenario, models.history
    (objective,), context = scenario.objectives, orders[list(scenario.context)]
    codes = {n: context[n].map(labels.index) for n, labels in history.categories.items()}
    inputs = context.assign(**codes).join(usual)
    baselines = models.model({}, list(inputs))(inputs.to_numpy(dtype=float, copy=True)).column(objective)
    answers = advised.assign(id=orders["id"], status="ok")
    answers["receipt"] = [
        receipt_of(
            Given(
                order_id,
                role,
                setpoints,
                context=own,
                baselines={objective: baseline},
                limits={"sulphur": (None, own["aim"])} if "aim" in own else {},
                mark=Mark(ROWS + int(number) * ORDERS, 0),
            )
        )
        for order_id, role, setpoints, own, baseline, number in zip(
            orders["id"],
            roles.tolist(),
            advised.to_dict("records"),
            context.to_dict("records"),
            baselines.tolist(),
            shift,
            strict=True,
        )
    ]
    (folder / "answers.csv").write_bytes(csv_bytes(answers))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--histories", type=int, default=20)
    parser.add_argument("--campaigns", type=int, default=3, help="for each history and condition")
    options, results = parser.parse_args(), []
    for name in CASES:
        for seed in range(options.histories):
            with TemporaryDirectory() as folder:
                models, past = fitted(name, Path(folder), seed)
                rng = np.random.default_rng([seed, 15])
                for condition in [*CONDITIONS] * options.campaigns:
                    found, truth = campaign(name, condition, models, past, Path(folder), rng)
                    held, margin = found.low <= truth <= found.high, found.high - found.value
                    results.append((name, condition, held, truth, found.value - truth, margin))
    table = pd.DataFrame(results, columns=["plant", "condition", "held", "truth", "error", "margin"])
    print(table.groupby(["plant", "condition"], sort=False).mean().round(3).to_string(), end="\n\n")
    print(table.groupby("condition", sort=False)["held"].agg(["size", "mean"]).round(3).to_string())
    print(
        f"\nHeld in {table['held'].mean():.1%} of {len(table)} campaigns; {time.process_time():.0f} s of CPU."
    )


if __name__ == "__main__":
    main()
