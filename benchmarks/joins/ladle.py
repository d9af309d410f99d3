"""The measured ladle events, from seven files to recommendations with `init`, a few edits and `run`.

python -m benchmarks.joins.ladle FOLDER
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from setpoint.api import load_scenario
from setpoint.data.history.gathering import gather

ROLES = (
    "--context=first_Temperature,bulk_12,bulk_14,bulk_15,wire_1,gas_1",
    "--setpoints=active_power_hours",
    "--outcomes=last_Temperature",
)
# What a user changes in the draft: a pattern, and what it becomes.
EDITS = (
    # Only the arcs between a heat's first and last sample bear on its last temperature.
    (
        r"from arc\n",
        "from arc join temp_by_heat using (key)\n"
        '      where "Arc heating start" >= temp_start and "Arc heating end" <= temp_end\n',
    ),
    (r"gas\.\*,", "gas.*, epoch(temp_end - temp_start) / 60 as minutes,"),
    (r"context:\n", "context:\n  - minutes\n"),
    (r"# minimize: .*", "minimize: active_power_hours\nlimits: {last_Temperature: {min: 1580}}"),
    (
        r"# orders: .*",
        "orders: [{first_Temperature: 1580, minutes: 25, gas_1: 10, bulk_12: 206, bulk_14: 150, "
        "bulk_15: 154, wire_1: 100}]",
    ),
)


def in_pandas(folder: Path) -> pd.DataFrame:
    """The same table, built with no part of Setpoint."""
    arc, bulk, gas, temp, wire = (
        pd.read_csv(folder / f"data_{name}.csv") for name in ("arc", "bulk", "gas", "temp", "wire")
    )
    temp["at"] = pd.to_datetime(temp["sampling_time"], format="mixed")
    samples = temp.dropna().sort_values(["at", "Temperature"]).groupby("key")
    heats = gas.set_index("key").rename(columns={"Gas 1": "gas_1"})
    first, last = samples["at"].min(), samples["at"].max()
    heats["first_Temperature"] = samples["Temperature"].first()
    heats["last_Temperature"] = samples["Temperature"].last().where(last > first)
    heats["minutes"] = (last - first).dt.total_seconds() / 60
    start, end = (pd.to_datetime(arc[f"Arc heating {word}"], format="mixed") for word in ("start", "end"))
    between = (start >= arc["key"].map(first)) & (end <= arc["key"].map(last))
    energy = arc["active_power"] * (end - start).dt.total_seconds() / 3600
    heats["active_power_hours"] = energy[between].groupby(arc["key"]).sum().reindex(heats.index, fill_value=0)
    for table in (bulk, wire):
        added = table.set_index("key").rename(columns=lambda header: header.lower().replace(" ", "_"))
        heats = heats.join(added.reindex(heats.index).fillna(0))
    return heats


def command(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "setpoint", *map(str, words)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="The folder of the seven data_*.csv files.")
    folder = parser.parse_args().folder.resolve()
    with TemporaryDirectory() as work:
        file = Path(work, "ladle.yaml")
        command("init", folder / "data_*.csv", *ROLES, "--out", file)
        text = file.read_text(encoding="utf-8")
        for pattern, edited in EDITS:
            text, count = re.subn(pattern, edited, text, count=1)
            if not count:
                raise SystemExit(f"The draft has no {pattern}.")
        file.write_text(text, encoding="utf-8")
        expected, scenario = in_pandas(folder), load_scenario(file)
        context = tuple(name for name in expected if name not in (*scenario.setpoints, *scenario.outcomes))
        joined = gather(scenario.model_copy(update={"context": context}), None)
        found = pd.DataFrame(joined.columns, index=np.array(joined.ids, dtype=int)).sort_index()
        pd.testing.assert_frame_equal(
            found[expected.columns], expected, check_names=False, rtol=1e-10, atol=0
        )
        print(
            f"After {len(EDITS)} edits, {len(found):,} heats by {found.shape[1]} columns equal pandas' table."
        )
        command("run", file, "--out", Path(work, "out"))


if __name__ == "__main__":
    main()
