"""How much sooner `setpoint run` answers after a shift's rows are appended than by retraining."""

import argparse
import os
import shutil
from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML

from benchmarks.speed import commands, mills
from setpoint.api.plant import STORE_FOLDER

SOONER_ASKED = 20


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--appended", type=int, default=20)
    parser.add_argument("--outcomes", nargs="+", help="to keep beside gas; by default the demo's seven")
    parser.add_argument("--model", default="auto", help="for the outcomes that are named")


def measure(options: argparse.Namespace, work: Path) -> list[pd.DataFrame]:
    folder = work / "appending"
    path = mills.timed(folder, options.rows + options.appended, options.outcomes, options.model)
    log = folder / YAML(typ="safe").load(path)["data"]["path"]
    history = pd.read_csv(log)

    def answer(rows: int, label: str, *, emptied: bool) -> dict[str, float]:
        if emptied:
            shutil.rmtree(folder / STORE_FOLDER, ignore_errors=True)
        history.head(rows).to_csv(log, index=False)
        before = os.times()
        cost = commands.setpoint("run", path, "--orders", folder / "1.csv", "--out", folder / label)
        after = os.times()
        return {"rows": rows, "seconds": cost.seconds, "CPU seconds": sum(after[2:4]) - sum(before[2:4])}

    table = pd.DataFrame.from_dict(
        {
            "first training": answer(options.rows, "first", emptied=True),
            "rows appended": answer(len(history), "appended", emptied=False),
            "retraining": answer(len(history), "retrained", emptied=True),
        },
        orient="index",
    )
    sooner = table["seconds"]["retraining"] / table["seconds"]["rows appended"]
    appended, retrained = (
        (folder / each / "setpoints.csv").read_bytes() for each in ("appended", "retrained")
    )
    verdict = {
        "times sooner": sooner,
        "asked": SOONER_ASKED,
        "same answer": "yes" if appended == retrained else "no",
        "met": "yes" if sooner >= SOONER_ASKED and appended == retrained else "no",
    }
    return [table, pd.DataFrame(verdict, index=["one order"])]
