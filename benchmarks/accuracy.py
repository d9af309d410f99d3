"""`auto` against the named models and its peers, on a held-out quarter of measured tables.

    python -m benchmarks.accuracy DATA_FOLDER [--peers PYTHON] [--models a,b] [--only REGEX] [--work FOLDER]

The quarter is drawn by groups, and where a table has an order, its latest quarter is a further case.
PYTHON is an interpreter with catboost, pytabkit and "autogluon.tabular[lightgbm,catboost,xgboost]", or with
those of them that --models names. With FOLDER, the peers' answers are kept there and computed only once.
"""

import argparse
import hashlib
import json
import re
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.plants import Split, split_by_time, split_plant
from setpoint.surrogates import scores
from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.registry import ESTIMATORS, estimator_class
from setpoint.surrogates.surrogate import stack
from setpoint.surrogates.training_spec import training_specs, usable_sample
from setpoint.surrogates.validation import prediction_time

PLANTS = ("plate-mill", "alloying-no-baseline", "concrete", "tempering", "ladle", "coke")
ORDERED = ("alloying-no-baseline", "turbine")
BY_TIME = ", latest"
PEERS = ("catboost", "realmlp", "autogluon")
Case = tuple[str, Sample, np.ndarray, np.ndarray]  # Name, training rows, held-out inputs and their results.
Answer = tuple[np.ndarray, float, float]  # Predictions, CPU seconds to fit, seconds to predict 50 rows.


def cases(data_folder: Path, seed: int) -> Iterator[Case]:
    for plant in PLANTS:
        yield from _outcomes(plant, split_plant(plant, data_folder, seed=seed))
    for plant in ORDERED:
        yield from _outcomes(plant, split_by_time(plant, data_folder), BY_TIME)


def _outcomes(plant: str, split: Split, suffix: str = "") -> Iterator[Case]:
    for outcome, spec in training_specs(split.scenario, split.training, {}).items():
        x, new = (stack(rows.columns, spec.inputs) for rows in (split.training, split.held_out))
        sample, measured = (
            usable_sample(split.scenario, split.training, spec, x),
            split.held_out.columns[outcome],
        )
        if np.isfinite(measured).any():
            yield f"{plant.split('-')[0]} {outcome}{suffix}", sample, new, measured


def ours(model: str, sample: Sample, new: np.ndarray) -> Answer:
    started = time.process_time()
    predictor = estimator_class(model)().fit(sample, 0).predictor
    fit_seconds = time.process_time() - started
    return predictor.predict(new)[0], fit_seconds, prediction_time(predictor, new)


def theirs(peer: str, sample: Sample, new: np.ndarray, python: str | None, work: Path) -> Answer | None:
    """From `work` if the peer has answered these very rows, or else from `python` if there is one."""
    rows = {"x": sample.x, "y": sample.y, "levels": sample.levels, "new": new}
    digest = hashlib.sha256(b"".join(each.tobytes() for each in rows.values())).hexdigest()
    if not (kept := work / f"{peer}-{digest[:16]}.json").exists():
        if not python:
            return None
        with tempfile.TemporaryDirectory() as folder:
            np.savez(Path(folder, "rows.npz"), **rows)
            subprocess.run([python, Path(__file__).with_name("accuracy_peers.py"), peer, folder], check=True)
            kept.write_bytes(Path(folder, "answer.json").read_bytes())
    predicted, fit_seconds, predict_seconds = json.loads(kept.read_text())
    return np.array(predicted), fit_seconds, predict_seconds


def report(results: pd.DataFrame) -> None:
    tables = {
        name: results.pivot_table(name, "case", "model", sort=False)
        for name in ("rmse", "fit_seconds", "predict_seconds")
    }
    rmse = tables["rmse"]
    shown = rmse[[model for model in ("auto", "gp", "forest", "xgboost", *PEERS) if model in rmse]]
    if "auto" in rmse and (peers := [peer for peer in PEERS if peer in rmse]):
        shown = shown.assign(over_best_peer=rmse["auto"] / rmse[peers].min(axis=1))
    print(shown.to_string(float_format="{:.4g}".format))
    if "over_best_peer" in shown:
        print("\nauto's RMSE over each table's best peer's, as a geometric mean over the table's outcomes:")
        logs = -np.log(rmse[peers].div(rmse["auto"], axis=0))
        by_table = np.exp(logs.groupby(lambda case: case.split()[0], sort=False).mean().max(axis=1))
        print(by_table.to_string(float_format="{:.3f}".format, header=False))
    if "auto" in rmse:
        print("\nEach model's figure over auto's, as a geometric mean over the outcomes that it was run on:")
        ratios = {name: np.exp(np.log(t.div(t["auto"], axis=0)).mean()) for name, t in tables.items()}
        summary = pd.DataFrame(ratios).sort_values("rmse")
        summary["auto_wins"], summary["of"] = rmse.gt(rmse["auto"], axis=0).sum(), rmse.count()
        print(summary.to_string(float_format="{:.3f}".format))


def measure(chosen: list[Case], models: list[str], python: str | None, work: Path) -> Iterator[dict]:
    for model in models:
        if model not in PEERS:
            _, sample, new, _ = chosen[0]
            ours(model, sample.take(np.arange(100)), new)  # Imports and compiles, off the clock.
        for case, sample, new, measured in chosen:
            if (
                answer := theirs(model, sample, new, python, work)
                if model in PEERS
                else ours(model, sample, new)
            ):
                figures = {"rmse": scores(measured, answer[0])["rmse"], "fit_seconds": answer[1]}
                yield {"case": case, "model": model, **figures, "predict_seconds": answer[2]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("--peers")
    parser.add_argument("--models")
    parser.add_argument("--only", default="", help="the cases whose names match")
    parser.add_argument("--work", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="of the split by groups")
    options = parser.parse_args()
    every = [*(name for name in ESTIMATORS if estimator_class(name).general), *PEERS]
    models = options.models.split(",") if options.models else every
    if not (chosen := [c for c in cases(options.data_folder, options.seed) if re.search(options.only, c[0])]):
        parser.error(f"No case's name matches '{options.only}'.")
    with tempfile.TemporaryDirectory() as scratch:
        (work := options.work or Path(scratch)).mkdir(parents=True, exist_ok=True)
        results = pd.DataFrame(measure(chosen, models, options.peers, work))
    if results.empty:
        parser.error("These peers have no answers in --work. Give --peers to compute them.")
    for latest, part in results.groupby(results["case"].str.endswith(BY_TIME)):
        print("\nThe latest quarter held out" if latest else "A quarter of the groups held out")
        report(part)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
