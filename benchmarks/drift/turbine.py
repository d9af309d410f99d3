"""A real gas turbine's 2015, predicted ten rows ahead from the rows before.

Its rows are hours, in order and with no dates, so a row's number is its time and a quarter is a fourth of
the year's rows.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

import setpoint
from benchmarks import plants
from benchmarks.drift.peers import adaptive_conformal, released
from setpoint.uncertainty.intervals import COVER

AHEAD, MOMENTS = 10, 20
WARM_UP = 300  # rows of 2014 that are predicted too, to give MAPIE its first errors
COVER_ASKED, RMSE_ASKED = (0.87, 0.93), 0.85


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds turbine/gt_2014.csv and gt_2015.csv")
    parser.add_argument("--release", type=Path, help="an unpacked release, to retrain at each moment")
    parser.add_argument("--outcomes", nargs="+", choices=["NOx", "CO"], default=["NOx"])
    parser.add_argument("--before", type=int, default=2000, help="rows of 2014 that history starts with")
    parser.add_argument("--rows", type=int, help="stop after this many rows of 2015")
    parser.add_argument("--every", type=int, default=1, help="predict only every Nth block of ten rows")
    parser.add_argument("--gamma", nargs="+", type=float, default=[0.01], help="MAPIE's step sizes")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--out", type=Path, help="a CSV file for every prediction")


def measure(options: argparse.Namespace, work: Path) -> list[pd.DataFrame]:
    earlier, year = (
        pd.read_csv(options.data / "turbine" / f"gt_{year}.csv").rename(columns=str.strip)
        for year in (2014, 2015)
    )
    earlier, year = earlier.tail(options.before), year.iloc[: options.rows]
    table = pd.concat([earlier, year], ignore_index=True).rename_axis("hour").reset_index()
    starts = np.arange(len(earlier) - WARM_UP, len(table) - AHEAD + 1, AHEAD * options.every)
    in_year = starts[starts >= len(earlier)]
    moments = np.array([part[len(part) // 2] for part in np.array_split(in_year, MOMENTS)])

    followed, quarters, races = [], {}, {}
    for name in options.outcomes:
        scenario = _scenario(name, options.model)
        measured = table[scenario["data"]["columns"].get(name, name)]
        ours = _followed(scenario, table, measured.name, starts, work / "turbine" / name)
        ours = ours.assign(measured=measured)
        methods = {"Setpoint": ours}
        if options.release:
            theirs = released(options.release, scenario, table, [starts[0], *moments], work / "release")
            methods["release"] = theirs.loc[ours.index].assign(measured=measured)
        for method, rows in list(methods.items()):
            for gamma in options.gamma:
                adapted = adaptive_conformal(rows, gamma, WARM_UP, AHEAD, measured.iloc[: len(earlier)])
                methods[f"MAPIE {gamma:g} on {method}"] = adapted
        followed.append(ours.assign(outcome=name))
        scored = ours.loc[len(earlier) :]
        for quarter, rows in scored.groupby(1 + 4 * (scored.index - len(earlier)) // len(year)):
            figures = _figures(rows)
            met = COVER_ASKED[0] <= figures["cover"] <= COVER_ASKED[1]
            quarters[name, f"quarter {quarter}"] = figures | {"met": "yes" if met else "no"}
        at_moments = (moments[:, None] + np.arange(AHEAD)).ravel()
        for label, chosen in ((f"{MOMENTS} moments", at_moments), ("all rows", scored.index)):
            races |= {(name, label, method): row for method, row in _race(methods, chosen).items()}
    if options.out:
        pd.concat(followed).to_csv(options.out, index_label="hour")
    return [pd.DataFrame.from_dict(each, orient="index") for each in (quarters, races)]


def _scenario(outcome: str, model: str) -> dict:
    """With no limits, so that the intervals carry no caution."""
    whole = YAML(typ="safe").load(Path(plants.__file__).with_name("turbine.yaml"))
    names = [*whole["context"], *whole["setpoints"], outcome]
    columns = {name: header for name, header in whole["data"]["columns"].items() if name in names}
    return {
        "data": {"columns": columns, "time": "hour"},
        "context": whole["context"],
        "setpoints": whole["setpoints"],
        "outcomes": {outcome: {"model": model}},
    }


def _followed(scenario: dict, table: pd.DataFrame, header: str, starts, store: Path) -> pd.DataFrame:
    (name,), blocks = scenario["outcomes"], []
    for count, start in enumerate(starts):
        if count % 50 == 0:
            print(f"{name}, block {count} of {len(starts)}", file=sys.stderr, flush=True)
        rows = table.iloc[start : start + AHEAD].drop(columns=header)
        predicted = setpoint.load(scenario, table.iloc[:start], store=store, jobs=1).predict(rows).table
        block = predicted[[name, f"{name}.low", f"{name}.high"]].to_numpy(float)
        blocks.append(pd.DataFrame(block, rows.index, ["predicted", "low", "high"]))
    return pd.concat(blocks)


def interval_score(rows: pd.DataFrame) -> pd.Series:
    """Winkler's: the width, and a charge for each miss by its size. Less is better."""
    miss = (rows["measured"] - rows["measured"].clip(rows["low"], rows["high"])).abs()
    return rows["high"] - rows["low"] + 2 / (1 - COVER) * miss


def _figures(rows: pd.DataFrame) -> dict[str, float]:
    """A row that got no prediction counts against the cover."""
    return {
        "rows": len(rows),
        "unpredicted": rows["predicted"].isna().sum(),
        "cover": rows["measured"].between(rows["low"], rows["high"]).mean(),
        "width": (rows["high"] - rows["low"]).mean(),
        "RMSE": np.sqrt(((rows["measured"] - rows["predicted"]) ** 2).mean()),
        "interval score": interval_score(rows).mean(),
    }


def _race(methods: dict[str, pd.DataFrame], chosen) -> dict[str, dict]:
    """Each peer's figures, and Setpoint's as a share of them: RMSE for the release, the score for MAPIE."""
    figures = {method: _figures(rows.loc[chosen]) for method, rows in methods.items()}
    for method in figures.keys() - {"Setpoint"}:
        on, asked = ("RMSE", RMSE_ASKED) if method == "release" else ("interval score", 1.0)
        share = figures["Setpoint"][on] / figures[method][on]
        figures[method] |= {
            "Setpoint's share": share,
            "asked": asked,
            "met": "yes" if share <= asked else "no",
        }
    return figures
