"""Mass balances for the alloying answers, from the plant's workbooks, not from the scenario's formulas."""

from pathlib import Path

import pandas as pd

from benchmarks.plants import load_plant

GRADE = "HRB400B"
LEAST = {"Mn": 1.25, "V": 0.030}  # %


def balances(answers: pd.DataFrame, steel_kg: pd.Series, data_folder: Path) -> pd.DataFrame:
    """For manganese and vanadium: what the answers charge, against the limit and against real heats.

    An answer closes a balance if it reaches the limit at the median recovery of the real heats. The logged
    steel weights are rough, so some real heats that met the limit don't close it either.
    """
    assays = pd.read_excel(data_folder / "alloying/alloy-prices.xlsx", engine="calamine", index_col=0).fillna(
        0
    )
    heats = pd.read_excel(data_folder / "alloying/heats.xlsx", engine="calamine")
    heats = heats[heats["钢号"].str.strip() == GRADE]
    # pandas tells the two columns of FeV50-B apart by a suffix.
    real = heats.rename(columns=lambda header: header.removesuffix(".1"))[assays.index]
    scenario = load_plant("alloying", data_folder)
    advised = answers[list(scenario.setpoints)].rename(
        columns=lambda name: scenario.data.columns[name].header
    )
    measured = {"Mn": 100 * heats["连铸正样Mn"], "V": heats["连铸正样V_val"]}
    at_tap = {"Mn": 100 * heats["转炉终点Mn"].median(), "V": 0.0}

    figures = {}
    for element, least in LEAST.items():
        real_kg, advised_kg = (
            table @ assays.loc[table.columns, element].to_numpy() for table in (real, advised)
        )
        real_pct, advised_pct = 100 * real_kg / heats["钢水净重"], 100 * advised_kg / steel_kg
        recovery = ((measured[element] - at_tap[element]) / real_pct).median()
        needed = least - at_tap[element]
        figures[element] = {
            "median recovery": recovery,
            "close at it": (recovery * advised_pct >= needed).mean(),
            "real heats that do": (recovery * real_pct.dropna() >= needed).mean(),
            "highest recovery needed": needed / advised_pct.min(),
            "least charged, %": advised_pct.min(),
            "1st percentile, %": real_pct.quantile(0.01),
            "least charged, kg": advised_kg.min(),
            "1st percentile, kg": real_kg.quantile(0.01),
        }
    return pd.DataFrame(figures).T
