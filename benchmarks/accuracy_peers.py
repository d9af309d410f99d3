"""Fits CatBoost or AutoGluon for `benchmarks.accuracy`, in an environment that need not hold Setpoint.

Arguments: the peer's name, and a folder with rows.npz. It writes answer.json there.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd


def catboost(table: pd.DataFrame, y: np.ndarray, folder: Path):
    from catboost import CatBoostRegressor

    categories = list(table.select_dtypes(exclude="number"))
    model = CatBoostRegressor(
        thread_count=1, verbose=False, allow_writing_files=False, cat_features=categories
    )
    started = time.process_time()
    model.fit(table, y)
    return lambda rows: model.predict(rows, thread_count=1), time.process_time() - started


def autogluon(table: pd.DataFrame, y: np.ndarray, folder: Path):
    from autogluon.tabular import TabularPredictor

    model = TabularPredictor("y", problem_type="regression", path=str(folder / "models"), verbosity=0)
    started = time.process_time()
    model.fit(
        table.assign(y=y),
        excluded_model_types=["NN_TORCH", "FASTAI", "KNN"],
        num_bag_folds=5,
        num_cpus=1,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    seconds = time.process_time() - started
    model.persist()
    return model.predict, seconds


def main(peer: str, folder: Path) -> None:
    rows = np.load(folder / "rows.npz")

    def frame(x: np.ndarray) -> pd.DataFrame:
        columns = zip(x.T, rows["levels"], strict=True)
        return pd.DataFrame(
            {
                f"x{at}": [f"c{v}" for v in values] if levels else values
                for at, (values, levels) in enumerate(columns)
            }
        )

    predict, fit_seconds = {"catboost": catboost, "autogluon": autogluon}[peer](
        frame(rows["x"]), rows["y"], folder
    )
    new, times = frame(rows["new"]), []
    for _ in range(5):
        started = time.perf_counter()
        predict(new[:50])
        times.append(time.perf_counter() - started)
    (folder / "answer.json").write_text(
        json.dumps([np.asarray(predict(new)).tolist(), fit_seconds, min(times)])
    )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
