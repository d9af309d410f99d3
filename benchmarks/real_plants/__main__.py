"""Setpoint on the measured tables: its answers for held-out orders, its intervals and its ratings."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import setpoint
from benchmarks.plants import NAMES, Split, split_plant
from benchmarks.real_plants.balances import balances
from benchmarks.real_plants.ratings import cover, picks

ANSWERED = ("plate-mill", "alloying", "alloying-no-baseline")


def report_answers(name: str, split: Split, options: argparse.Namespace, work: Path) -> None:
    # Without their plans, so that every answer is Setpoint's own.
    orders = split.orders.sample(frac=1, random_state=0).head(options.orders).reset_index(drop=True)
    orders = orders[["id", *split.scenario.context]]
    table = setpoint.load(split.scenario, split.data, store=work, jobs=1).run(orders, explain=False).table
    table.to_csv(work / f"{name}-answers.csv", index=False)
    answers = table[table["status"] == "ok"]
    cost = answers[split.scenario.minimize[0]] + answers["saving"]
    print(f"  answered: {len(answers) / len(table):.0%} {table['status'].value_counts().to_dict()}")
    print(f"  predicted saving: {answers['saving'].sum() / cost.sum():.1%}")
    if name.startswith("alloying"):
        print(balances(answers, orders["steel_kg"][answers.index], options.data).round(4).to_string())


def describe(picked: pd.DataFrame) -> str:
    distinct = picked.drop_duplicates()
    return (
        f"{len(picked)} picks, rated {picked['rating'].mean():.1%}, passed {picked['passed'].mean():.1%}; "
        f"{len(distinct)} distinct, passed {distinct['passed'].mean():.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real_plants", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of measured tables")
    parser.add_argument("--plants", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--orders", type=int, default=100, help="held-out orders to answer; 0 for none")
    parser.add_argument("--seed", type=int, default=0, help="of the split")
    parser.add_argument("--work", type=Path, help="keeps the models, and the answers as CSV")
    options = parser.parse_args()

    pooled = []
    with TemporaryDirectory() as temporary:
        work = options.work or Path(temporary)
        for name in options.plants:
            split = split_plant(name, options.data, seed=options.seed)
            print(f"{name}: trained on {split.training.rows} rows, {split.held_out.rows} held out")
            shares = (f"{outcome} {share:.1%}" for outcome, share in cover(split, work).items())
            print(f"  cover of the 90% intervals: {', '.join(shares)}")
            pooled.append(picks(split, work).assign(plant=name))
            print(f"  cheapest rows rated at 90% or more: {describe(pooled[-1])}", flush=True)
            if name in ANSWERED and options.orders:
                report_answers(name, split, options, work)
    print(f"All plants: {describe(pd.concat(pooled))}")


if __name__ == "__main__":
    main()
