"""`auto` against the named models and its peers, on a held-out quarter of the groups of measured tables.

    python -m benchmarks.accuracy DATA_FOLDER [--peers PYTHON] [--models a,b] [--results FILE]

PYTHON is an interpreter with "autogluon.tabular[lightgbm,catboost,xgboost]". The whole run takes about
20 CPU minutes. With FILE, results are kept there, and only those of --models are measured again.
"""

import argparse
import json
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.plants import split_plant
from setpoint.surrogates import scores
from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.registry import ESTIMATORS, estimator_class
from setpoint.surrogates.surrogate import stack
from setpoint.surrogates.training_spec import training_specs, usable_sample
from setpoint.surrogates.validation import prediction_time

PLANTS = ("plate-mill", "alloying-no-baseline", "concrete", "tempering", "ladle", "coke")
PEERS = ("catboost", "autogluon")
Answer = tuple[np.ndarray, float, float]  # Predictions, CPU seconds to fit, seconds to predict 50 rows.


def cases(data_folder: Path, seed: int) -> Iterator[tuple[str, Sample, np.ndarray, np.ndarray]]:
    """Each outcome's name, training rows, held-out inputs and held-out measurements."""
    for plant in PLANTS:
        split = split_plant(plant, data_folder, seed=seed)
        for outcome, spec in training_specs(split.scenario, split.training, {}).items():
            x, new = (stack(rows.columns, spec.inputs) for rows in (split.training, split.held_out))
            sample = usable_sample(split.scenario, split.training, spec, x)
            yield f"{plant.split('-')[0]} {outcome}", sample, new, split.held_out.columns[outcome]


def ours(model: str, sample: Sample, new: np.ndarray) -> Answer:
    started = time.process_time()
    predictor = estimator_class(model)().fit(sample, 0).predictor
    fit_seconds = time.process_time() - started
    return predictor.predict(new)[0], fit_seconds, prediction_time(predictor, new)


def theirs(peer: str, sample: Sample, new: np.ndarray, python: str) -> Answer:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "rows.npz"), x=sample.x, y=sample.y, levels=sample.levels, new=new)
        subprocess.run([python, Path(__file__).with_name("accuracy_peers.py"), peer, folder], check=True)
        predicted, fit_seconds, predict_seconds = json.loads(Path(folder, "answer.json").read_text())
    return np.array(predicted), fit_seconds, predict_seconds


def report(results: pd.DataFrame) -> None:
    tables = {
        name: results.pivot_table(name, "case", "model", sort=False)
        for name in ("rmse", "fit_seconds", "predict_seconds")
    }
    shown = [model for model in ("auto", "gp", "forest", "xgboost", *PEERS) if model in tables["rmse"]]
    print(tables["rmse"][shown].to_string(float_format="{:.4g}".format))
    if "auto" in tables["rmse"]:
        print("\nEach model's figure over auto's, as a geometric mean over the outcomes:")
        ratios = {name: np.exp(np.log(t.div(t["auto"], axis=0)).mean()) for name, t in tables.items()}
        summary = pd.DataFrame(ratios).sort_values("rmse")
        summary["auto_wins"] = tables["rmse"].gt(tables["rmse"]["auto"], axis=0).sum()
        print(summary.to_string(float_format="{:.3f}".format))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("--peers")
    parser.add_argument("--models")
    parser.add_argument("--results", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="of the split")
    options = parser.parse_args()
    every = [name for name in ESTIMATORS if estimator_class(name).general] + list(
        PEERS if options.peers else ()
    )
    results = json.loads(options.results.read_text()) if options.results and options.results.exists() else {}
    for model in options.models.split(",") if options.models else every:
        for index, (case, sample, new, measured) in enumerate(cases(options.data_folder, options.seed)):
            if index == 0 and model not in PEERS:
                ours(model, sample.take(np.arange(100)), new)  # Imports and compiles, off the clock.
            answer = theirs(model, sample, new, options.peers) if model in PEERS else ours(model, sample, new)
            results[f"{options.seed} {case} {model}"] = {
                "seed": options.seed,
                "case": case,
                "model": model,
                "rmse": scores(measured, answer[0])["rmse"],
                "fit_seconds": answer[1],
                "predict_seconds": answer[2],
            }
            if options.results:
                options.results.write_text(json.dumps(results))
    report(pd.DataFrame([row for row in results.values() if row["seed"] == options.seed]))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
