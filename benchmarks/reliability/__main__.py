"""Are pass probabilities true on held-out rows of the measured tables, and as sharp as those of crepes?

Each outcome is tried alone, under many limits that 10-80% of its rows meet. Errors are one standard error,
counting each group of rows once, however many rows and limits it has.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.plants import NAMES, fold_plant
from benchmarks.reliability.claims import claims
from benchmarks.reliability.figures import fifths, scores

FOLDS = 3
# A fold that holds out this much is enough alone.
ENOUGH_ROWS, ENOUGH_GROUPS = 1500, 500


def table_claims(name: str, data_folder: Path, seed: int, work: Path, unlogged: float | None) -> pd.DataFrame:
    parts = []
    for fold, split in enumerate(fold_plant(name, data_folder, folds=FOLDS, seed=seed)):
        print(f"{name}: {split.training.rows} rows, and {split.held_out.rows} held out", file=sys.stderr)
        part = claims(split, work, unlogged)
        parts.append(part.assign(table=name, group=part["group"] * FOLDS + fold))
        if split.held_out.rows >= ENOUGH_ROWS and part["group"].nunique() >= ENOUGH_GROUPS:
            break
    return pd.concat(parts, ignore_index=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reliability", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of measured tables")
    parser.add_argument("--plants", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--seed", type=int, default=0, help="of the split")
    parser.add_argument("--unlogged", type=float, help="what the scenarios declare; by default nothing")
    parser.add_argument("--outcomes", action="store_true", help="also score each outcome")
    parser.add_argument("--work", type=Path, help="keeps the models, and crepes's answers")
    parser.add_argument("--out", type=Path, help="a CSV file for every claim")
    options = parser.parse_args()

    with TemporaryDirectory() as temporary:
        work = options.work or Path(temporary)
        every = pd.concat(
            [
                table_claims(name, options.data, options.seed, work, options.unlogged)
                for name in options.plants
            ]
        )
    if options.out:
        every.to_csv(options.out, index=False)
    if unrated := every["setpoint"].isna().sum():
        print(f"Setpoint gave no pass probability in {unrated} of {len(every)} trials, which are left out.\n")
    every = every.dropna(subset="setpoint")
    tables = [every.groupby("table", sort=False).apply(fifths).round(3)]
    for keys in [["table", "outcome"]] * options.outcomes + [["table"]]:
        tables.append(every.groupby(keys, sort=False).apply(scores))
    print(*(table.to_string() for table in tables), sep="\n\n")


if __name__ == "__main__":
    main()
