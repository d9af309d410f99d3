"""Whole books, on simulated plants: `python -m benchmarks.books linear|learned|misses`."""

import argparse
import time

import numpy as np
import pandas as pd

from benchmarks.books import learned, misses
from benchmarks.books.linear import LinearBook


def timed(plant, orders):
    plant.run(orders[:1])  # Compiles and trains.
    started = time.process_time()
    return plant.run(orders), time.process_time() - started


def linear(case):
    orders, totals, *step = map(int, case.split(":"))
    book = LinearBook.draw(orders, totals, *step)
    (run, seconds), (cost, duals) = timed(book.plant(), book.orders), book.exact()
    return {
        "orders:totals:step": case,
        "complete": run.complete,
        "over exact %": 100 * (run.table["cost"].sum() / cost - 1),
        "worst price error %": np.nan
        if step
        else 100 * np.abs(run.totals_table["shadow_price"] / duals - 1).max(),
        "CPU ms an order": 1000 * seconds / orders,
        "times as long": seconds / timed(book.plant(totals=False), book.orders)[1],
    }


SUITES = {
    "linear": (linear, ["60:3", "60:10", "60:10:1", "60:3:5", "1000:3"]),
    "learned": (learned.measure, ["14", "42"]),
    "misses": (misses.measure, ["plate", "alloying", "flux", "sinter", "coke", "desulphurisation"]),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument(
        "cases", nargs="*", help="ORDERS:TOTALS[:STEP], a number of orders, or a plant's name"
    )
    arguments = parser.parse_args()
    measure, cases = SUITES[arguments.suite]
    print(pd.DataFrame(map(measure, arguments.cases or cases)).round(3).to_string(index=False))
