"""Recommendations made at the end of a drifting history, held against the plant as it then truly is."""

import argparse
import hashlib
import inspect
import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

import setpoint
from benchmarks.drift.cases import SUITES, Case
from benchmarks.truth.oracle import nearest_rows
from benchmarks.truth.process import TrueProcess
from benchmarks.truth.sampling_oracle import SamplingOracle
from benchmarks.truth.small_plants import SMALL_PLANTS
from benchmarks.truth.summary import outcomes_of
from benchmarks.truth.targets import CONFIDENCE

SAVING_ASKED, SHORTFALL_AFTER_STEP = 0.7, 0.05


def add_options(parser: argparse.ArgumentParser) -> None:
    form = "NAME[:SHAPE[:SITE]][:size=1][:after=30][:rows=1000]"
    parser.add_argument("cases", nargs="*", default=["development"], help=f"{', '.join(SUITES)}, or {form}")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="one history each")
    parser.add_argument("--orders", type=int, default=8, help="for each history")
    parser.add_argument("--untimed", action="store_true", help="also run drifting cases without data.time")
    parser.add_argument("--unlogged", type=float, help="what the scenarios declare; by default nothing")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--out", type=Path, help="a CSV file for the figures of every order")


def measure(options: argparse.Namespace, work: Path) -> list[pd.DataFrame]:
    judged = []
    for case in (Case.parse(text) for given in options.cases for text in SUITES.get(given, [given])):
        for seed in options.seeds:
            print(f"{case}, history {seed}", file=sys.stderr, flush=True)
            for timed in (True, False) if options.untimed or case.shape == "steady" else (True,):
                folder = work / str(case).replace(":", "-") / f"seed-{seed}"
                judged.append(judge(case, seed, timed, options, folder))
    orders = pd.concat(judged, ignore_index=True)
    if options.out:
        orders.to_csv(options.out, index=False)
    by_case = orders.groupby(["case", "data.time"], sort=False)[orders.columns].apply(_figures)
    return [by_case, _by_target(orders)]


def judge(case: Case, seed: int, timed: bool, options: argparse.Namespace, folder: Path) -> pd.DataFrame:
    """A row for each order. `attainable` is blank where not even the oracle has an answer."""
    now = case.now
    history, orders = case.history(seed), now.orders(options.orders, seed)
    folder.mkdir(parents=True, exist_ok=True)
    now.as_written(history).to_csv(folder / "simulated-history.csv", index=False)
    scenario = YAML(typ="safe").load(now.scenario) | {"confidence": CONFIDENCE}
    scenario["data"] = {"path": "simulated-history.csv"} | ({"time": "made_at"} if timed else {})
    scenario["outcomes"] = {name: {"model": options.model} for name in scenario["outcomes"]}
    scenario |= {} if options.unlogged is None else {"unlogged": options.unlogged}
    YAML().dump(scenario, path := folder / ("timed.yaml" if timed else "untimed.yaml"))

    started = time.process_time()
    plant = setpoint.load(path, jobs=1)
    table = plant.run(orders, explain=False).table
    seconds = time.process_time() - started

    names = list(plant.scenario.setpoints)
    usual, advised = (each[names].to_numpy(float, na_value=np.nan) for each in (now.usual(orders), table))
    judged = table[["id", "status"]].assign(claimed=table["pass_probability"].astype(float))
    judged[["true_pass", "saving", "attainable"]] = np.nan
    for row, order in enumerate(plant.orders(orders).orders):
        process = TrueProcess(now, plant.scenario, order.context, order.limits)
        like = nearest_rows(history, orders.iloc[row], plant.scenario.context)
        judged.loc[row, "attainable"] = _attainable(case, process, like, usual[row], folder)
        if not np.isnan(advised[row]).any():
            judged.loc[row, "true_pass"] = process.pass_rate(advised[row])
            judged.loc[row, "saving"] = process.saving(advised[row], usual[row])
    labels = {"case": str(case), "seed": seed, "data.time": "yes" if timed else "no", "target": _target(case)}
    return judged.assign(**labels, seconds=seconds)


def _attainable(case: Case, process: TrueProcess, like: pd.DataFrame, usual, folder: Path) -> float:
    """The oracle's saving, kept on disk under a hash of all that it depends on."""
    parts = (Case, SamplingOracle, TrueProcess, *SMALL_PLANTS[case.name].__mro__[:3])
    inputs = [like.to_csv(), dict(process.context), [inspect.getsource(inspect.getmodule(p)) for p in parts]]
    path = folder / f"oracle-{hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:16]}.json"
    if not path.exists():
        best = SamplingOracle(process, like, usual, CONFIDENCE).best()
        path.write_text(json.dumps(np.nan if best is None else process.saving(best, usual)))
    return json.loads(path.read_text())


def _target(case: Case) -> str:
    if case.shape == "step" and case.after <= Case.after:
        return "just after a step"
    return "steady" if case.shape == "steady" else "drifting"


def _figures(orders: pd.DataFrame) -> pd.Series:
    return pd.Series(outcomes_of(orders) | {"CPU s a history": orders["seconds"].mean()})


def _by_target(orders: pd.DataFrame) -> pd.DataFrame:
    table = {}
    for (target, timed), chosen in orders.groupby(["target", "data.time"]):
        figures, stepped = _figures(chosen), target == "just after a step"
        passing = CONFIDENCE - SHORTFALL_AFTER_STEP * stepped
        saving = np.nan if stepped else SAVING_ASKED
        met = figures["true pass"] >= passing and (stepped or figures["saving kept"] >= saving)
        table[f"{target}, {'with' if timed == 'yes' else 'without'} data.time"] = {
            **figures[["orders", "refused", "claimed", "true pass"]],
            "lowest case": chosen.groupby("case")["true_pass"].mean().min(),
            "pass asked": passing,
            "saving kept": figures["saving kept"],
            "saving asked": saving,
            "met": "yes" if met else "no",
        }
    return pd.DataFrame.from_dict(table, orient="index")
