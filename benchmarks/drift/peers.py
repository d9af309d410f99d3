"""The turbine's peers: an earlier release, retrained, and MAPIE's adaptive conformal inference."""

import hashlib
import json
import subprocess
import sys
import warnings
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from setpoint.uncertainty.intervals import COVER

# Run in the release's folder, so that it is the release that gets imported.
_TRAIN_AND_PREDICT = """
import io, json, pathlib, sys, pandas, setpoint
assert pathlib.Path(setpoint.__file__).resolve().parents[1] == pathlib.Path.cwd().resolve(), setpoint.__file__
scenario, table, start = json.load(sys.stdin)
table = pandas.read_csv(io.StringIO(table))
plant = setpoint.load(scenario, table.iloc[:start], store=False, jobs=1)
plant.predict(table.iloc[start:]).table.to_csv(sys.stdout, index=False)
"""


def released(
    release: Path, scenario: dict, table: pd.DataFrame, moments: Sequence[int], cache: Path
) -> pd.DataFrame:
    """Each row as predicted by the release, trained on all the rows before the latest moment."""
    code = "".join(path.read_text("utf-8") for path in sorted(release.glob("setpoint/**/*.py")))
    if not code:
        raise SystemExit(f"{release} holds no setpoint package. Name the folder of an unpacked release.")
    (name,), parts = scenario["outcomes"], []
    cache.mkdir(parents=True, exist_ok=True)
    for start, stop in pairwise([*moments, len(table)]):
        question = json.dumps([scenario, table.iloc[:stop].to_csv(index=False), int(start)])
        path = cache / f"{hashlib.sha256((code + question).encode()).hexdigest()[:16]}.csv"
        if not path.exists():
            print(f"{name}, the release on {start} rows", file=sys.stderr, flush=True)
            command = [sys.executable, "-c", _TRAIN_AND_PREDICT]
            path.write_bytes(subprocess.check_output(command, input=question.encode(), cwd=release))
        answers = pd.read_csv(path)[[name, f"{name}.low", f"{name}.high"]]
        parts.append(pd.DataFrame(answers.to_numpy(), table.index[start:stop], ["predicted", "low", "high"]))
    return pd.concat(parts)


def adaptive_conformal(
    rows: pd.DataFrame, gamma: float, window: int, ahead: int, earlier: pd.Series
) -> pd.DataFrame:
    """The same predictions with MAPIE's intervals, from the last `window` errors, `ahead` rows at a time.

    After a run of misses the method asks for an endless interval. It gets the range of the `earlier` results.
    """
    from mapie.regression import TimeSeriesRegressor

    # MAPIE wants a regressor, so it gets one that hands on the predictions.
    unchanged = LinearRegression().fit([[0.0], [1.0]], [0.0, 1.0])
    known = rows.dropna()
    x, y = known[["predicted"]].to_numpy(), known["measured"].to_numpy()
    # With rows left out, fewer than `window` come before the first that is scored.
    first = int(np.searchsorted(known.index, known.index[0] + window))
    ends = np.full((len(known), 2), np.nan)
    with warnings.catch_warnings(action="ignore"):
        mapie = TimeSeriesRegressor(unchanged, method="aci", cv="prefit").fit(x[:first], y[:first])
        for start in range(first, len(known), ahead):
            block = slice(start, start + ahead)
            ends[block] = mapie.predict(x[block], confidence_level=COVER, allow_infinite_bounds=True)[1][
                ..., 0
            ]
            mapie.adapt_conformal_inference(x[block], y[block], gamma=gamma)
            mapie.update(x[block], y[block])
    ends = np.nan_to_num(ends, nan=np.nan, neginf=earlier.min(), posinf=earlier.max())
    return known.assign(low=ends[:, 0], high=ends[:, 1]).reindex(rows.index)
