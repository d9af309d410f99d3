"""A running server follows its files."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from fastapi.testclient import TestClient
from ruamel.yaml import YAML

import setpoint
from setpoint.web import create_app, reloading
from tests import kiln

ORDER = {"grade": "A", "size": 20}
ROW = ORDER | {"heat": 150, "additive": 10, "idle": 5}
LOG = kiln.history(230).assign(made=pd.date_range("2026-03-01", periods=230, freq="h"))


@pytest.fixture
def client(tmp_path, monkeypatch):
    """No watcher runs, so each test says when the files are looked at."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reloading, "SETTLE", 0)
    LOG.head(210).to_csv("log.csv", index=False)
    write_scenario()
    return TestClient(create_app(setpoint.load("scenario.yaml", jobs=1)), base_url="http://localhost")


def write_scenario(**changes):
    with open("scenario.yaml", "w") as stream:
        YAML().dump(kiln.scenario(**{"data": {"path": "log.csv", "time": "made"}} | changes), stream)


def health(client):
    client.app.state.refresh()
    return client.get("/health").json()


def advice(client):
    return client.post("/run", json={"orders": [ORDER], "explain": False}).json()


def test_appended_rows_give_the_answers_of_a_fresh_start(client):
    before = health(client)
    LOG.to_csv("log.csv", index=False)
    after = health(client)
    assert (before["rows"], before["latest"]) == (210, "2026-03-09T17:00:00")
    assert (after["status"], after["rows"], after["latest"]) == ("ok", 230, "2026-03-10T13:00:00")
    assert after["models_hash"] != before["models_hash"]
    fresh = setpoint.load("scenario.yaml", store=False, jobs=1)
    assert after["models_hash"] == fresh.models_hash()
    served = client.post("/predict", json={"rows": [ROW]}).json()["rows"]
    assert served == fresh.predict(pd.DataFrame([ROW])).table.to_dict("records")


def test_the_very_next_answer_keeps_to_an_edited_limit(client):
    before = health(client)
    write_scenario(limits={"strength": {"min": 130}})
    (order,) = advice(client)["orders"]
    assert 130 < kiln.strength(order["setpoints"] | ORDER) < 138
    assert health(client)["models_hash"] == before["models_hash"]


def test_an_edit_deep_in_a_formula_or_an_order_counts(client):
    for factor, size in ((2, 20), (3, 20), (3, 25)):
        write_scenario(formulas={"scaled": f"{factor} * size"}, orders=[ORDER | {"size": size}])
        assert client.post("/predict", json={"rows": [ROW]}).json()["rows"][0]["scaled"] == factor * 20
        assert client.get("/page/form").json()["orders"][0]["size"] == str(size)


def test_the_fields_of_a_row_follow_the_scenario(client):
    write_scenario(context=["grade"])
    fields = client.get("/openapi.json").json()["components"]["schemas"]["Row"]["properties"]
    assert "made" in fields and "size" not in fields


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda: write_scenario(confidence=900), "confidence"),
        (lambda: write_scenario(optimizer="nonesuch"), "nonesuch"),
        (lambda: write_scenario(data={"path": "elsewhere.csv"}), "elsewhere.csv"),
        (lambda: LOG.drop(columns="heat").to_csv("log.csv"), "heat"),
        (lambda: LOG.head(3).to_csv("log.csv"), "3 usable rows"),
    ],
)
def test_bad_files_leave_the_old_answers_and_a_warning_until_put_right(client, caplog, spoil, cause):
    before, answer = health(client), advice(client)
    spoil()
    stale, still = health(client), advice(client)
    assert stale == before | {"status": "stale", "problem": stale["problem"]}
    assert cause in stale["problem"] and caplog.messages == [stale["problem"]]
    assert (still["orders"], still["notes"][0]) == (answer["orders"], stale["problem"])
    assert stale["problem"] == client.get("/page/form").json()["problem"]
    LOG.head(210).to_csv("log.csv", index=False)
    write_scenario()
    assert health(client) == before
    assert advice(client)["notes"] == answer["notes"]


def test_a_file_that_is_still_being_written_is_left_alone(client, monkeypatch):
    LOG.head(100).to_csv("log.csv", index=False)
    with monkeypatch.context() as patch:
        patch.setattr(reloading.time, "sleep", lambda _: LOG.to_csv("log.csv", index=False))
        client.app.state.refresh()
    assert client.get("/health").json()["rows"] == 210
    assert health(client)["rows"] == 230


def test_it_answers_while_it_takes_in_new_rows(client, monkeypatch):
    started, release, reloaded = threading.Event(), threading.Event(), setpoint.Plant.reloaded
    monkeypatch.setattr(
        setpoint.Plant, "reloaded", lambda p: (started.set(), release.wait(60), reloaded(p))[2]
    )
    LOG.to_csv("log.csv", index=False)
    with ThreadPoolExecutor() as pool:
        pool.submit(client.app.state.refresh)
        started.wait(60)
        during = client.get("/health").json()["updating"], advice(client)["rows"]
        release.set()
    assert during == (True, 210)
    assert advice(client)["rows"] == 230


def test_a_running_server_looks_by_itself(client, monkeypatch):
    monkeypatch.setattr(reloading, "LOOK", 0.01)
    with client:
        LOG.to_csv("log.csv", index=False)
        assert any(time.sleep(0.05) or client.get("/health").json()["rows"] == 230 for _ in range(1200))


def test_a_history_given_in_python_outlasts_an_edit(client):
    own = TestClient(create_app(setpoint.load("scenario.yaml", LOG, jobs=1)), base_url="http://localhost")
    write_scenario(name="Edited")
    assert (health(own)["scenario"], health(own)["rows"]) == ("Edited", 230)


def test_rows_and_orders_carry_their_own_time(client):
    LOG.assign(strength=LOG["strength"] + 0.05 * LOG.index).to_csv("log.csv", index=False)
    write_scenario(orders=[ORDER | {"made": "2026-03-20 06:00"}])
    rows = [ROW, ROW | {"made": "2026-03-20T06:00:00"}]
    now, later = client.post("/predict", json={"rows": rows}).json()["rows"]
    assert later["strength.high"] - later["strength.low"] > now["strength.high"] - now["strength.low"]
    now, later = client.post("/assess", json={"orders": rows}).json()
    assert now["predicted"] != later["predicted"]
    assert client.get("/page/form").json()["orders"][0]["made"] == "2026-03-20 06:00:00"


def test_a_new_file_that_matches_the_pattern_is_read(client):
    write_scenario(data={"path": "log*.csv", "time": "made"})
    assert health(client)["rows"] == 210
    LOG.tail(20).to_csv("log-2.csv", index=False)
    assert health(client)["rows"] == 230
