"""The same commands by this checkout and by an earlier release, in turn, on one core."""

import compileall
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.speed import commands, mills

CHECKOUT = Path(__file__).parents[2]


class Version:
    """A source tree in a folder of its own, as after an install: with bytecode, but no compiled kernels."""

    def __init__(self, source: Path, work: Path) -> None:
        if not (source / "setpoint" / "__main__.py").exists():
            raise SystemExit(f"{source} holds no setpoint package. Give the top folder of a release.")
        self.work = work
        package = work / "installed" / "setpoint"
        shutil.copytree(source / "setpoint", package, ignore=shutil.ignore_patterns("__pycache__"))
        compileall.compile_dir(package, quiet=1)
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        paths = {"PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": str(work / "kernels")}
        self._environment = os.environ | threads | paths

    def cpu_seconds(self, *arguments: object) -> float:
        """Other work on the machine upsets these less than the clock."""
        before = os.times()
        commands.python("-m", "setpoint", *arguments, "--jobs", 1, cwd=self.work, env=self._environment)
        after = os.times()
        return sum(after[2:4]) - sum(before[2:4])


def beside_release(release: Path, work: Path, book: int, training_rows: Sequence[int]) -> None:
    versions = Version(release, work / "release"), Version(CHECKOUT, work / "checkout")

    def report(label: str, measure: Callable[[Version], float], unit: str = "s") -> None:
        before, now = map(measure, versions)
        print(f"{label}: {before:.1f} {unit} then, {now:.1f} {unit} now, {before / now:.2f}x", flush=True)

    def train(version: Version, scenario: Path) -> float:
        return version.cpu_seconds("train", scenario, "--out", scenario.with_name("trained"))

    def run(version: Version, count: int) -> float:
        folder = version.work / "defaults"
        orders = ("--orders", folder / f"{count}.csv", "--out", folder / f"answers-{count}")
        return version.cpu_seconds("run", folder / "scenario.yaml", *orders)

    report("The first demo", lambda version: version.cpu_seconds("demo"))
    report(
        "Training, seven outcomes on 2,000 rows",
        lambda version: train(version, mills.with_defaults(version.work / "defaults", (1, book))),
    )
    report(
        "One order on stored models, start included", lambda version: min(run(version, 1) for _ in range(2))
    )
    report(f"An order in a book of {book}, start included", lambda each: 1000 * run(each, book) / book, "ms")
    for rows in training_rows:
        report(
            f"Training, two outcomes on {rows:,} rows of {mills.WIDE_COLUMNS} columns",
            lambda version, rows=rows: train(version, mills.wide(version.work / f"wide-{rows}", rows, 1)),
        )
