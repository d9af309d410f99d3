"""Fits a peer for `benchmarks.accuracy`, in an environment that need not hold Setpoint.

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


def realmlp(table: pd.DataFrame, y: np.ndarray, folder: Path):
    import torch
    from pytabkit import RealMLP_TD_Regressor

    torch.set_num_threads(1)
    numbers = table.select_dtypes("number")
    blanks, medians = [name for name in numbers if numbers[name].isna().any()], numbers.median().fillna(0)

    def filled(rows: pd.DataFrame) -> pd.DataFrame:
        """It takes no blanks, so it gets what our smooth models get: the median, and a flag."""
        return rows.fillna(medians).join(rows[blanks].isna().astype(float).add_suffix("_blank"))

    model = RealMLP_TD_Regressor(device="cpu", n_threads=1, random_state=0, verbosity=0)
    started = time.process_time()
    model.fit(filled(table), y, cat_col_names=[name for name in table if name not in numbers])
    return lambda rows: model.predict(filled(rows)), time.process_time() - started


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

    fit = {"catboost": catboost, "realmlp": realmlp, "autogluon": autogluon}[peer]
    predict, fit_seconds = fit(frame(rows["x"]), rows["y"], folder)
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
