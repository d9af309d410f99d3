"""Do recommendations hold on the true process, and how much of the attainable saving do they keep?

Each method is trained on simulated histories through the Python API. Its printed setpoints are then run on
the simulator's true equations, where an unlogged cause still varies but nobody answers it. Savings are
measured from the operators' rule of thumb, which is what they set on average, with or without a cause.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.truth.cases import METHODS, Case
from benchmarks.truth.judging import Trial
from benchmarks.truth.summary import by_case, by_target, pooled
from benchmarks.truth.targets import SUITES

PUBLISHED_AT = 0.9  # the published method takes no confidence, so one comparison is enough


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.truth", description=__doc__)
    parser.add_argument(
        "cases",
        nargs="*",
        default=["development"],
        help=f"{', '.join(SUITES)}, or NAME[:ROWS[:CONFIDENCE[:VARIANT]]][:hidden=SHARE][:unlogged=0]",
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1], help="one history each")
    parser.add_argument("--orders", type=int, default=10, help="for each history")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["setpoint"])
    parser.add_argument("--work", type=Path, help="keeps histories, models and the oracle's answers")
    parser.add_argument("--out", type=Path, help="a CSV file for the figures of every order")
    options = parser.parse_args()
    cases = dict.fromkeys(Case.parse(text) for given in options.cases for text in SUITES.get(given, [given]))

    judged = []
    with TemporaryDirectory() as temporary:
        for case in cases:
            compared = case.confidence == PUBLISHED_AT and case.unlogged is None
            methods = [method for method in options.methods if method != "published" or compared]
            for seed in options.seeds if methods else ():
                print(f"{case}, history {seed}", file=sys.stderr, flush=True)
                trial = Trial(case, seed, options.orders, options.work or Path(temporary))
                judged.append(trial.judge(methods))
    orders = pd.concat(judged, ignore_index=True).sort_values("method", ascending=False, kind="stable")
    if options.out:
        orders.to_csv(options.out, index=False)
    for table in (by_case(orders), pooled(orders), by_target(orders)):
        if not table.empty:
            print(table.to_string(float_format=lambda value: f"{round(value, 3):g}"), end="\n\n")


if __name__ == "__main__":
    main()
