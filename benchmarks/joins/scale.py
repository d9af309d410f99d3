"""Ten million simulated events become 200,000 heats, in Setpoint and in pandas, each in a process of its own.

python -m benchmarks.joins.scale [--heats N] [--repeats N]
"""

import argparse
import os
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

ARCS, SAMPLES = 30, 20  # to a heat
SCENARIO = """
data:
  id: heat
  tables: {heats: heats.csv, arcs: arcs.csv, samples: samples.csv}
  query: |
    with
    a as (select heat, sum(kwh) as kwh, sum(epoch(ended - began)) / 60 as minutes from arcs group by heat),
    s as (select heat, arg_min(temp, taken) as first_c, arg_max(temp, taken) as last_c
      from samples group by heat)
    select heat, tonnes, first_c, last_c, coalesce(kwh, 0) as kwh, coalesce(minutes, 0) as minutes
    from heats left join a using (heat) left join s using (heat)
context: [tonnes, first_c]
setpoints: [kwh, minutes]
outcomes: [last_c]
"""
COLUMNS = ["tonnes", "first_c", "kwh", "minutes", "last_c"]


def write(folder: Path, heats: int) -> None:
    import pyarrow as pa
    import pyarrow.csv

    rng = np.random.default_rng(0)

    def events(each: int) -> tuple[np.ndarray, np.ndarray]:
        """In time order, with neighbouring heats' events mixed."""
        row = np.arange(heats * each)
        heat = np.clip(row // each + rng.integers(-1, 2, len(row)), 0, heats - 1) + 100_000
        return heat, np.datetime64("2010-01-01T00:00:00") + row * (1800 // each)

    def save(name: str, **columns: np.ndarray) -> None:
        pyarrow.csv.write_csv(pa.table(columns), folder / f"{name}.csv")

    save("heats", heat=np.arange(heats) + 100_000, tonnes=rng.uniform(110, 130, heats).round(1))
    heat, at = events(ARCS)
    save(
        "arcs",
        heat=heat,
        began=at,
        ended=at + rng.integers(10, 59, len(at)),
        kwh=rng.uniform(20, 200, len(at)).round(2),
    )
    heat, at = events(SAMPLES)
    save("samples", heat=heat, taken=at, temp=rng.normal(1590, 12, len(at)).round(1))
    (folder / "scenario.yaml").write_text(SCENARIO)


def in_setpoint(folder: Path) -> np.ndarray:
    """Up to the table of heats, with its joins' accounts. Screening for bad readings comes after that."""
    from setpoint.api import load_scenario
    from setpoint.data.history.gathering import gather

    columns = gather(load_scenario(folder / "scenario.yaml"), None).columns
    return np.column_stack([columns[name] for name in COLUMNS])


def in_pandas(folder: Path, engine: str) -> np.ndarray:
    heats = pd.read_csv(folder / "heats.csv", engine=engine).set_index("heat")
    arcs = pd.read_csv(folder / "arcs.csv", parse_dates=["began", "ended"], engine=engine)
    arcs["minutes"] = (arcs["ended"] - arcs["began"]).dt.total_seconds() / 60
    heats = heats.join(arcs.groupby("heat")[["kwh", "minutes"]].sum()).fillna(0)
    del arcs
    samples = pd.read_csv(folder / "samples.csv", parse_dates=["taken"], engine=engine)
    ends = samples.sort_values("taken").groupby("heat")["temp"].agg(first_c="first", last_c="last")
    return heats.join(ends)[COLUMNS].to_numpy()


JOBS = {
    "pandas": lambda folder: in_pandas(folder, "c"),
    "pandas-pyarrow": lambda folder: in_pandas(folder, "pyarrow"),
    "setpoint": in_setpoint,
}


def work(job: str, folder: Path) -> None:
    """Saves the table, and prints the seconds that it took once the libraries were loaded."""
    for module in ("setpoint.api", "setpoint.data.queries.joining") if job == "setpoint" else ():
        import_module(module)
    started = time.perf_counter()
    table = JOBS[job](folder)
    print(time.perf_counter() - started)
    np.save(folder / f"{job}.npy", table)


def measured(job: str, folder: str, heats: int) -> tuple[float, ...]:
    """The job's seconds, and then the whole process's seconds, CPU seconds and peak gigabytes."""
    started = time.perf_counter()
    words = ["--job", job, "--folder", folder, "--heats", str(heats)]
    with subprocess.Popen(
        [sys.executable, "-m", "benchmarks.joins.scale", *words], stdout=subprocess.PIPE
    ) as process:
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = float(process.stdout.read() or 0)
    if process.returncode:
        raise SystemExit(f"{job} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return seconds, time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--heats", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--job", help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job == "write":
        return write(options.folder, options.heats)
    if options.job:
        return work(options.job, options.folder)
    with TemporaryDirectory() as folder:
        measured("write", folder, options.heats)
        runs = [[measured(job, folder, options.heats) for job in JOBS] for _ in range(options.repeats)]
        for job in JOBS:
            np.testing.assert_allclose(
                np.load(f"{folder}/{job}.npy"), np.load(f"{folder}/pandas.npy"), rtol=1e-10
            )
    table = pd.DataFrame(
        np.median(runs, axis=0), list(JOBS), ["job s", "process s", "process CPU s", "peak GB"]
    )
    for name in ("job", "process"):
        table[f"{name} / pandas"] = table[f"{name} s"] / table[f"{name} s"]["pandas"]
    print(f"{options.heats * (ARCS + SAMPLES):,} events, {options.heats:,} heats. The tables are equal.")
    return print(table.round(2).to_string())


if __name__ == "__main__":
    main()
