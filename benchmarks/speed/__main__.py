"""Times whole commands on the simulated plate mill, beside the usual tools. Run it on an idle machine."""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import setpoint
from benchmarks.speed import commands, mills
from benchmarks.speed.release import beside_release
from benchmarks.speed.usual_tools import UsualTools
from setpoint.recommend.problem import formulate

PARTS = ("orders", "start", "compare", "scale")
COMPARED_ORDERS, FOREST_BOOK, BOOK = 5, 200, 1000


def orders(work: Path, rows: int, book: int) -> None:
    """An order against the usual tools: on their terms, then with all defaults on one core and on two."""
    compared, forest_book = min(COMPARED_ORDERS, book), min(FOREST_BOOK, book)
    scenario = mills.with_forests(work / f"forests-{rows}", rows, (1, compared, forest_book))
    plant = setpoint.load(scenario)
    tools, run = UsualTools(plant), plant.run(scenario.with_name(f"{compared}.csv"), explain=False)
    answered = [index for index, answer in enumerate(run.answers) if answer.status == "ok"]
    theirs, seconds = np.array(
        [tools.solve(formulate(plant.fitted, run.orders[index], 0)) for index in answered]
    ).T
    usual = float(np.median(seconds))
    print(f"scikit-learn + pymoo + nnls: {usual:.2f} s an order")
    print("  their least gas", theirs.round(1), "ours", run.table["gas"][answered].to_numpy().round(1))

    def report(label: str, path: Path, count: int, *options: object) -> float:
        table = path.with_name(f"{count}.csv")
        seconds = commands.setpoint("run", path, "--orders", table, "--out", work / "out", *options).seconds
        searched = pd.read_csv(work / "out" / "setpoints.csv")["status"].isin(["ok", "unreachable"]).sum()
        print(f"{label}: {1000 * seconds / searched:.1f} ms an order, {usual * searched / seconds:.0f}x")
        return seconds

    report(
        f"The same, book of {forest_book}, start included", scenario, forest_book, "--no-explain", "--jobs", 1
    )
    scenario = mills.with_defaults(work / "defaults", (1, book))
    setpoint.run(scenario, scenario.with_name("1.csv"))
    one, two = (
        report(f"All defaults, book of {book}, {n} job(s)", scenario, book, "--jobs", n) for n in (1, 2)
    )
    print(f"Two workers on the book: {one / two:.2f}x")


def start(work: Path) -> None:
    scenario = mills.with_defaults(work / "defaults", (1,))
    run = ("-m", "setpoint", "run", scenario, "--orders", scenario.with_name("1.csv"), "--out", work / "out")
    cases = (run, ("-c", "import sklearn.ensemble, pandas"), ("-m", "setpoint", "--help"))
    ours, imports, helped = np.median(
        [[commands.python(*c).seconds for c in cases] for _ in range(7)], axis=0
    )
    print(
        f"One order on stored models: {ours:.2f} s, {ours / imports:.2f}x the {imports:.2f} s that importing"
    )
    print(f"  scikit-learn's ensembles and pandas takes. --help: {helped:.2f} s")


def compare(work: Path) -> None:
    scenario = mills.with_defaults(work / "defaults", (COMPARED_ORDERS,))
    book = scenario.with_name(f"{COMPARED_ORDERS}.csv")
    setpoint.run(scenario, book)
    contest = ("compare", scenario, "--orders", book, "--seeds", 15, "--out", work / "out")
    one, two = (commands.setpoint(*contest, "--jobs", jobs).seconds for jobs in (1, 2))
    print(f"Two workers on compare: {one:.0f} s to {two:.0f} s, {one / two:.2f}x")


def scale(work: Path) -> None:
    for count, book in ((20_000, 1000), (200_000, 10_000)):
        with TemporaryDirectory() as folder:
            scenario = mills.wide(Path(folder), count, book)
            train = commands.setpoint("train", scenario, "--out", work / "out")
            orders = scenario.with_name(f"{book}.csv")
            run = commands.setpoint(
                "run", scenario, "--orders", orders, "--no-explain", "--out", work / "out"
            )
        print(
            f"{count} rows of 60 columns: train {train.seconds:.0f} s, {train.gigabytes:.2f} GB; "
            f"{book} orders {run.seconds:.0f} s, {run.gigabytes:.2f} GB",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--rows", type=int, default=19_616, help="of the forests' history")
    parser.add_argument("--work", type=Path, help="keeps the fitted models between runs")
    parser.add_argument(
        "--release", type=Path, help="an unpacked release to time beside, in place of the parts"
    )
    parser.add_argument("--book", type=int, default=BOOK, help="the orders in a book")
    parser.add_argument("--training-rows", type=int, nargs="*", default=(300, 20_000), help="with --release")
    options = parser.parse_args()
    parts = dict(
        zip(
            PARTS, (partial(orders, rows=options.rows, book=options.book), start, compare, scale), strict=True
        )
    )
    with TemporaryDirectory() as temporary:
        if options.release:
            beside_release(options.release, Path(temporary), options.book, options.training_rows)
        for name in () if options.release else options.parts:
            parts[name](options.work or Path(temporary))


if __name__ == "__main__":
    main()
