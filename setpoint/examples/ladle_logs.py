"""A simulated ladle furnace that keeps heats in a database, events in logs, and sensors in a historian."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

HEATS = 600
PLANNED = 4
AIMS = {"S235": 1585, "S355": 1595}
# The chill of a kilogram, in °C for a tonne of steel.
CHILLS = {"lime": 2.0, "FeMn": 1.6}
ARC_GAIN = 2.6  # °C for each kWh a tonne
ARC_KW = 12_000


def ladle_files(seed: int) -> dict[str, bytes]:
    rng = np.random.default_rng(seed)
    heats = true_heats(rng)
    past = heats[:HEATS]
    database = {
        "heats": past[["heat", "grade", "tonnes", "arrived", "left"]].rename(columns={"left": "departed"}),
        "samples": _samples(past, rng),
        "planned": heats[HEATS:][["heat", "grade", "tonnes", "arrival_c", "minutes", *CHILLS]],
    }
    arcs = _arcs(past, rng)
    logs = {
        f"arcs/simulated-{month}.csv": rows for month, rows in arcs.groupby(arcs["on"].dt.strftime("%Y-%m"))
    }
    logs |= {"simulated-additions.csv": _additions(past), "simulated-historian.csv": _historian(past, rng)}
    texts = {name: rows.to_csv(index=False, lineterminator="\n").encode() for name, rows in logs.items()}
    return texts | {"simulated-plant.db": _sqlite(database)}


def true_heats(rng: np.random.Generator) -> pd.DataFrame:
    """What truly happened to each heat: a heat balance over arcs, additions, waiting and stirring."""
    count = HEATS + PLANNED
    heats = pd.DataFrame(
        {
            "heat": [f"H{number:05d}" for number in range(1, count + 1)],
            "grade": rng.choice(list(AIMS), count),
            "tonnes": rng.uniform(110, 130, count).round(1),
            "arrival_c": rng.normal(1570, 8, count).round(),
            "minutes": rng.integers(30, 50, count),
            "lime": rng.uniform(200, 600, count).round(-1),
            "FeMn": (rng.uniform(100, 500, count) * (rng.random(count) < 0.7)).round(-1),
            "argon": rng.uniform(150, 450, count).round(),
        }
    )
    chill = sum(size * heats[name] for name, size in CHILLS.items()) / heats["tonnes"]
    unheated = heats["arrival_c"] - chill - heats["minutes"] * (0.5 + heats["argon"] / 1000)
    # Operators aim well above the grade's least temperature, and loosely.
    wanted = heats["grade"].map(AIMS) + rng.normal(9, 6, count)
    heats["kwh"] = ((wanted - unheated) * heats["tonnes"] / ARC_GAIN).round(-1)
    heats["departure_c"] = (
        unheated + ARC_GAIN * heats["kwh"] / heats["tonnes"] + rng.normal(0, 2, count)
    ).round()
    heats["arrived"] = pd.date_range("2026-01-20 06:00", periods=count, freq="h")
    heats["left"] = heats["arrived"] + pd.to_timedelta(heats["minutes"], unit="min")
    return heats


def _samples(heats: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    between = heats.assign(
        taken=heats["arrived"] + pd.Timedelta(minutes=20),
        temperature=((heats["arrival_c"] + heats["departure_c"]) / 2 + rng.normal(0, 5, len(heats))).round(),
    )
    first = heats.assign(taken=heats["arrived"], temperature=heats["arrival_c"])
    last = heats.assign(taken=heats["left"], temperature=heats["departure_c"])
    return pd.concat([first, between, last])[["heat", "taken", "temperature"]].sort_values("taken")


def _arcs(heats: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    first = (heats["kwh"] * rng.uniform(0.4, 0.6, len(heats))).round()
    arcs = pd.concat(
        heats.assign(on=heats["arrived"] + pd.Timedelta(minutes=minute), kwh=kwh)
        for minute, kwh in ((1, first), (16, heats["kwh"] - first))
    )
    arcs["off"] = arcs["on"] + pd.to_timedelta((3600 * arcs["kwh"] / ARC_KW).round(), unit="s")
    return arcs[["heat", "on", "off", "kwh"]].sort_values("on")


def _additions(heats: pd.DataFrame) -> pd.DataFrame:
    added = heats.assign(added=heats["arrived"] + pd.Timedelta(minutes=3))
    events = added.melt(["heat", "added"], list(CHILLS), "material", "kg")
    return events[events["kg"] > 0].sort_values(["added", "material"])


def _historian(heats: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Two tags, read every five minutes. No argon flows between heats."""
    readings = pd.concat(
        heats.assign(time=heats["arrived"] + pd.Timedelta(minutes=minute)) for minute in range(0, 60, 5)
    )
    flow = (readings["argon"] + rng.normal(0, 10, len(readings))).where(
        readings["time"] < readings["left"], 0
    )
    tags = pd.DataFrame(
        {"time": readings["time"], "LF.ARGON": flow, "LF.WATER": rng.normal(35, 1, len(flow))}
    )
    return tags.melt("time", var_name="tag").round({"value": 1}).sort_values(["time", "tag"])


def _sqlite(tables: dict[str, pd.DataFrame]) -> bytes:
    with closing(sqlite3.connect(":memory:")) as connection:
        for name, rows in tables.items():
            times = dict.fromkeys(rows.select_dtypes("datetime"), "str")
            rows.astype(times).to_sql(name, connection, index=False)
        return connection.serialize()
