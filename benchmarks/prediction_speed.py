"""Each predictor's predictor against its library and ONNX Runtime: python -m benchmarks.prediction_speed

Needs `onnxruntime` and `skl2onnx`. The models are fitted to the simulated plate mill, and everything runs on
one thread. "Bound" has one order's context folded in, as in a search; the peers get the same rows in full.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import onnxruntime
import xgboost
from skl2onnx import to_onnx
from sklearn.ensemble import AdaBoostRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from setpoint.examples import plant
from setpoint.surrogates.estimators.exporters import (
    export_adaboost,
    export_forest,
    export_mlp,
    export_svr,
    export_xgboost,
)
from setpoint.surrogates.predictors import Dense, Neighbours, Predictor

BATCHES = (50, 10_000)
FOREST_ROWS, OTHER_ROWS = 19_616, 2000
Predict = Callable[[np.ndarray], Any]


def in_onnx_runtime(model: Any, x: np.ndarray) -> Predict:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    graph = to_onnx(model, x[:1].astype(np.float32))
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    return lambda rows: session.run(None, {"X": rows.astype(np.float32)})[0].ravel()


def contests(x: np.ndarray, y: np.ndarray) -> Iterator[tuple[str, Predictor, str, Predict]]:
    forest = RandomForestRegressor(100, max_depth=10, random_state=0).fit(x, y)
    yield "forest, 100 x depth 10", export_forest(forest), "ONNX Runtime", in_onnx_runtime(forest, x)
    yield "forest, 100 x depth 10", export_forest(forest), "scikit-learn", forest.predict
    x, y = x[:OTHER_ROWS], y[:OTHER_ROWS]
    shallow = RandomForestRegressor(100, max_depth=5, random_state=0).fit(x, y)
    yield "forest, 100 x depth 5", export_forest(shallow), "ONNX Runtime", in_onnx_runtime(shallow, x)
    booster = xgboost.train({"max_depth": 6, "eta": 0.1, "nthread": 1}, xgboost.DMatrix(x, y), 100)
    yield "xgboost, 100 x depth 6", export_xgboost(booster), "XGBoost", booster.inplace_predict
    others = {
        "adaboost": (AdaBoostRegressor(random_state=0), export_adaboost),
        "svr": (SVR(gamma=1 / x.shape[1]), export_svr),
        "mlp, 64-32": (MLPRegressor(hidden_layer_sizes=(64, 32), max_iter=20, random_state=0), export_mlp),
        "knn": (KNeighborsRegressor(5), lambda _: Neighbours.of(x, y, 5)),
        "linear": (Ridge(), lambda model: Dense.linear(model.coef_, model.intercept_)),
    }
    for name, (model, export) in others.items():
        yield name, export(model.fit(x, y)), "scikit-learn", model.predict


def seconds(predict: Predict, batches: list[np.ndarray]) -> float:
    """The median call. Batches differ, since a processor learns the branches of one that repeats."""
    times, deadline = [], time.perf_counter() + 0.3
    while len(times) < 3 or time.perf_counter() < deadline:
        rows, started = batches[len(times) % len(batches)], time.perf_counter()
        predict(rows)
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def race(predictor: Predictor, peer: Predict, x: np.ndarray, free: np.ndarray, size: int) -> str:
    rng = np.random.default_rng(0)
    any_rows = [x[rng.integers(len(x), size=size)] for _ in range(2 + 2000 // size)]
    one_order = [np.where(free, rows, x[0]) for rows in any_rows]
    setpoints = [rows.compress(free, axis=1) for rows in any_rows]
    bound = predictor.bind(x[0], free)
    np.testing.assert_allclose(predictor.predict(any_rows[0])[0], peer(any_rows[0]), atol=1e-4)
    np.testing.assert_allclose(bound.predict(setpoints[0])[0], peer(one_order[0]), atol=1e-4)
    pairs = [
        (seconds(predictor.predict, any_rows), seconds(peer, any_rows)),
        (seconds(bound.predict, setpoints), seconds(peer, one_order)),
    ]
    return "".join(f"{1e6 * ours:12,.0f}{1e6 * theirs:12,.0f}{theirs / ours:8.1f}x" for ours, theirs in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.prediction_speed", description=__doc__)
    parser.add_argument("--rows", type=int, default=FOREST_ROWS, help="that the deep forest is fitted to")
    parser.add_argument("--batches", type=int, nargs="+", default=BATCHES, help="rows predicted at once")
    options, mill = parser.parse_args(), plant("plate")
    history, orders = mill.history(options.rows, 0), mill.orders(1, 0)
    context, setpoints = (
        list(orders.select_dtypes("number").columns.drop("heat", errors="ignore")),
        list(mill.usual(orders)),
    )
    table = history[[*context, *setpoints, "yield_mpa"]].to_numpy(float)
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    x, y = np.ascontiguousarray(table[:, :-1]), table[:, -1].copy()
    free = np.arange(x.shape[1]) >= len(context)
    titles = "".join(f"{title + ' µs':>12}{'peer µs':>12}{'ratio':>9}" for title in ("whole", "bound"))
    print(f"{'model':24}{'peer':14}{'rows':>7}{titles}")
    for name, predictor, peer_name, peer in contests(x, y):
        for size in options.batches:
            print(f"{name:24}{peer_name:14}{size:7,}{race(predictor, peer, x, free, size)}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
