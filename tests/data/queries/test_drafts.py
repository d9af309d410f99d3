import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import setpoint
from setpoint.api import load_scenario
from setpoint.data import load_history
from setpoint.errors import SetpointError
from setpoint.examples import write_example
from setpoint.examples.ladle_logs import true_heats


@pytest.fixture
def drafted(tmp_path, monkeypatch):
    """Saves the frames, drafts a scenario in another folder, and reads its history."""
    monkeypatch.chdir(tmp_path)

    def draft(*data, frames=None, edit=("", ""), **roles):
        for name, frame in (frames or {}).items():
            frame.to_csv(f"{name}.csv", index=False)
        text = setpoint.init(list(data) or "*.csv", out="drafts/s.yaml", **roles)
        (tmp_path / "drafts/s.yaml").write_text(text.replace(*edit), encoding="utf-8")
        return text, load_history(load_scenario("drafts/s.yaml"))

    return draft


@pytest.fixture
def heats():
    start = pd.date_range("2026-03-14", periods=30, freq="h")
    tonnes = 100 + np.arange(30) % 7 / 2
    return pd.DataFrame(
        {"Heat No": np.arange(30) + 501, "tonnes": tonnes, "from": start, "to": start + pd.Timedelta("30min")}
    )


def test_tables_of_one_shape_are_stacked(mill, drafted):
    text, history = drafted(frames={"may": mill[:100], "june": mill[100:][mill.columns[::-1]]})
    assert ('path: "../*.csv"' in text, "query" in text, history.rows) == (True, False, 400)


def test_a_database_logs_and_a_historian(drafted, tmp_path):
    write_example("logs", tmp_path)
    text, history = drafted(
        "simulated-plant.db",
        "arcs/*.csv",
        "*.csv",
        context=["first_temperature,lime,FeMn"],
        setpoints=["total_kwh,LF_ARGON"],
        outcomes=["last_temperature"],
    )
    true = true_heats(np.random.default_rng(0))[:600]
    assert history.ids == tuple(true.heat)
    same = {"first_temperature": "arrival_c", "last_temperature": "departure_c", "total_kwh": "kwh"}
    for name in ("lime", "FeMn", *same):
        assert history.columns[name].tolist() == true[same.get(name, name)].tolist()
    np.testing.assert_allclose(history.columns["LF_ARGON"], true.argon, atol=15)
    assert "sqlite:///../simulated-plant.db" in text
    assert (history.time == true.arrived).all()


def test_wide_additions_their_times_and_a_lone_sample(heats, drafted):
    key = heats["Heat No"]
    wire = pd.DataFrame({"heat": key.map("{:05}".format), "Al": np.where(key % 2, key / 4, np.nan)})[:-2]
    samples = pd.concat(
        [
            pd.DataFrame({"heat": key, "at": heats["to"], "T": key / 2 + 1100})[1:],
            pd.DataFrame({"heat": key, "at": heats["from"], "T": key / 2 + 1000}),
        ]
    )
    frames = {"heats": heats, "wire": wire, "wire_time": wire.assign(Al=heats["from"]), "samples": samples}
    _, history = drafted(frames=frames)
    expected = {
        "first_T": key / 2 + 1000,
        "Al": wire.Al.reindex(key.index).fillna(0),
        "last_T": (key / 2 + 1100).where(key > 501),
    }
    np.testing.assert_equal(history.columns, {name: each.to_numpy() for name, each in expected.items()})


def test_a_historians_lag(heats, drafted):
    minutes = np.arange(-60, 1800)
    time = heats["from"][0] + pd.to_timedelta(minutes, unit="min")
    tags = pd.DataFrame({"Time": time, "Tag": "FIC 'A'", "Value": minutes + 0.5})
    _, history = drafted(
        frames={"heats": heats, "tags": tags},
        setpoints=["FIC_A"],
        edit=("interval 0 minute", "interval 10 minute"),
    )
    assert history.columns["FIC_A"].tolist() == list(range(5, 1800, 60))
    assert "time_bucket" in setpoint.init("tags.csv")


def test_serial_numbers_are_not_the_key(heats, drafted):
    arcs = pd.DataFrame(
        {"id": range(1, 61), "heat_id": np.repeat(range(30, 0, -1), 2), "kwh": np.arange(60) + 0.5}
    )
    with closing(sqlite3.connect("plant.db")) as connection:
        heats.assign(id=range(1, 31)).drop(columns="Heat No").to_sql("heats", connection, index=False)
        arcs.to_sql("Arc log", connection, index=False)
    _, history = drafted("sqlite:///plant.db", setpoints=["total_kwh"])
    assert history.columns["total_kwh"].tolist() == arcs.groupby("heat_id").kwh.sum().tolist()


def test_event_logs_alone_and_dates_left_for_the_user(drafted):
    key = np.repeat(np.arange(20), 2) + 100
    days = np.random.default_rng(0).integers(1, 13, 40)
    frames = {
        "arcs": pd.DataFrame({"heat": key, "at": [f"{day}/2/2026" for day in days], "kwh": key / 4}),
        "adds": pd.DataFrame({"heat": key + 1, "kg": (key - 99) / 8}),
    }
    text, history = drafted(frames=frames, edit=("data:\n", "data:\n  dates: day_first\n"))
    assert "TO SETTLE FIRST" in text
    assert sorted(history.columns["kg"]) == [0, *(np.arange(1, 21) / 4)]


def test_tables_with_nothing_in_common(mill, heats, drafted):
    with pytest.raises(SetpointError, match="share no key"):
        drafted(frames={"mill": mill, "heats": heats})


@pytest.mark.parametrize(("good", "bad"), [("Good", "Bad"), (192, 0)])
def test_numbered_tags_and_their_quality(heats, drafted, good, bad):
    readings = [(1001, 5.5, good), (1001, 0, bad), (1002, 70.5, good)]
    rows = [
        (time, tag, value + number, flag)
        for number, time in enumerate(heats["from"])
        for tag, value, flag in readings
    ]
    tags = pd.DataFrame(rows, columns=["time", "TagID", "value", "quality"])
    _, history = drafted(frames={"heats": heats, "tags": tags}, setpoints=["x1001"], outcomes=["x1002"])
    assert history.columns["x1001"].tolist() == (5.5 + np.arange(30)).tolist()


@pytest.mark.parametrize(
    ("materials", "name"), [([4711, 4711, 4712], "x4711"), (["Lime", "lime", "FeMn"], "Lime")]
)
def test_materials_by_number_or_in_any_case(heats, drafted, materials, name):
    kg = np.arange(90) + 0.5
    added = pd.DataFrame({"Heat No": heats["Heat No"].repeat(3), "material": materials * 30, "kg": kg})
    _, history = drafted(frames={"heats": heats, "added": added}, setpoints=[name], outcomes=["tonnes"])
    assert history.columns[name].tolist() == (kg[::3] + kg[1::3]).tolist()
