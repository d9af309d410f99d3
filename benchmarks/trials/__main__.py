"""Do trials find the saving beyond history, at the off-spec rate asked? All the plants are simulated.

Each campaign has 25 orders a shift, all drawn as trials. Their confidence is 0.8, and that of advice 0.9.
The parts are `trials`, `peers`, and `unlogged`: plain `run` with `data.advice` under an unlogged cause.
"""

import argparse
import os
from contextlib import ExitStack
from functools import partial
from itertools import count, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.trials import development, held_out, recipe_plants
from benchmarks.trials.campaign import SHIFT, Campaign
from benchmarks.trials.methods import Record, following_advice, with_trials
from benchmarks.trials.peers import BoTorch, EvolutionaryOperation, botorch_process
from benchmarks.truth import small_plants

SUITES = {"development": development.DEVELOPMENT | recipe_plants.RECIPE_PLANTS, "held-out": held_out.HELD_OUT}
# With ordinary practice, so that `run` moves far enough for the cause to matter.
CONFOUNDED = {
    "development": list(small_plants.DEVELOPMENT)[:3],
    "held-out": list(small_plants.HELD_OUT)[:3],
}
PARTS = ("trials", "peers", "unlogged")
MOST_OF_IT = 0.8


def figures(record: Record, attainable: float) -> dict[str, float]:
    """A method that never got there has a blank for `orders_to_80%`."""
    return {
        "orders": len(record.savings) * SHIFT,
        "trials": len(record.trials),
        "saving_share": record.savings[-1] / attainable,
        "advice_passes": record.passes[-1],
        "worst_advice": np.nanmin(record.passes),
        "trials_pass": np.mean(record.trials),
        "first_50_pass": np.mean(record.trials[:50]),
        "claimed": np.mean(record.claims) if record.claims else np.nan,
        "orders_to_80%": record.orders_to(MOST_OF_IT * attainable) or np.nan,
        "time_over_run": max(record.slowdowns, default=np.nan),
    }


def explore(options: argparse.Namespace, campaign_for) -> pd.DataFrame:
    rows = []
    with ExitStack() as stack:
        peers = {"evop": EvolutionaryOperation} if "peers" in options.parts else {}
        if peers and options.botorch:
            peers["botorch"] = partial(BoTorch, process=stack.enter_context(botorch_process(options.botorch)))
        for name, kind in SUITES[options.suite].items():
            if options.plants and name not in options.plants:
                continue
            attainable = campaign_for(kind(), 0).attainable()
            for seed in options.seeds:
                records = {}
                if "trials" in options.parts:
                    records["setpoint"] = with_trials(campaign_for(kind(), seed), options.shifts)
                for method, peer in peers.items():
                    records[method] = peer(campaign_for(kind(), seed)).explore(
                        options.peer_shifts, MOST_OF_IT * attainable
                    )
                rows += [
                    {"plant": name, "method": method, "seed": seed} | figures(each, attainable)
                    for method, each in records.items()
                ]
    return pd.DataFrame(rows)


def unlogged(options: argparse.Namespace, campaign_for) -> pd.DataFrame:
    names = [name for name in options.plants or () if name in small_plants.SMALL_PLANTS]
    rows = []
    for name, seed in product(names or CONFOUNDED[options.suite], options.seeds):
        rates = following_advice(
            campaign_for(small_plants.SMALL_PLANTS[name]("hidden"), seed), options.shifts
        )
        means = {"first_25": rates[:SHIFT], "all": rates, "last_100": rates[-100:]}
        rows.append(
            {"plant": name, "method": "run", "seed": seed, "answered": np.isfinite(rates).mean()}
            | {key: pd.Series(values).mean() for key, values in means.items()}
        )
    return pd.DataFrame(rows)


def show(table: pd.DataFrame) -> None:
    """Each campaign, then the means over seeds, in which a blank stays a blank."""
    means = table.drop(columns="seed").groupby(["plant", "method"]).mean(skipna=False).reset_index()
    for each in (table.sort_values(["plant", "method", "seed"]), means):
        print(each.round(3).to_string(index=False, na_rep=""), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.trials", description=__doc__)
    parser.add_argument("--suite", choices=SUITES, default="development")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--plants", nargs="+", help="only these")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--shifts", type=int, default=8)
    parser.add_argument("--peer-shifts", type=int, default=12, help="a peer stops sooner if it gets there")
    parser.add_argument("--rows", type=int, default=400, help="of history, at the start")
    parser.add_argument("--botorch", type=Path, metavar="PYTHON", help="an interpreter that has BoTorch")
    options, numbers = parser.parse_args(), count()
    with TemporaryDirectory() as work:

        def campaign_for(plant: small_plants.SmallPlant, seed: int) -> Campaign:
            return Campaign(plant, seed, options.rows, Path(work) / str(next(numbers)))

        if {"trials", "peers"} & set(options.parts):
            show(explore(options, campaign_for))
        if "unlogged" in options.parts:
            show(unlogged(options, campaign_for))
    print(f"{sum(os.times()[:4]):.0f} CPU seconds")


if __name__ == "__main__":
    main()
