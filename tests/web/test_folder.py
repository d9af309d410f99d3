"""The workbench's requests: what they write, and what they may not touch. `outside` is the test's own."""

import json
import sqlite3
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from setpoint.web import create_workbench
from setpoint.workbench.wording import with_fields
from tests import kiln
from tests.processes import write_kiln

OWN = {"scenario": "scenario.yaml"}


@pytest.fixture
def folder(tmp_path):
    for name in ("bench", "outside"):
        (tmp_path / name).mkdir()
        write_kiln(tmp_path / name)
    before = {path: path.read_bytes() for path in (tmp_path / "outside").iterdir()}
    yield tmp_path / "bench"
    assert {path: path.read_bytes() for path in (tmp_path / "outside").iterdir()} == before


@pytest.fixture
def client(folder):
    return TestClient(create_workbench(folder, jobs=1), base_url="http://localhost")


def edit(client, keys, value, version=None):
    version = version or client.get("/page/scenario", params=OWN).json()["version"]
    body = {"version": version, "edits": [{"keys": keys, "value": value}]}
    return client.patch("/page/scenario", params=OWN, json=body)


def upload(client, name, content, **choice):
    return client.post("/page/tables", params=choice, files={"file": (name, content)})


def finished(client, **task):
    job = client.post("/page/jobs", json=OWN | task).json()
    while job["state"] == "running":
        job = client.get(f"/page/jobs/{job['id']}").json()
    return job


def faults(client):
    return client.get("/page/form", params=OWN).json()["faults"]


def test_a_fault_has_its_keys_and_never_spoils_a_sound_file(client, folder):
    before = (folder / "scenario.yaml").read_bytes()
    draft = edit(client, ["setpoints", "heat", "max"], "2OO").json()
    assert [fault["keys"] for fault in draft["faults"]] == [["setpoints", "heat", "max"]]
    assert not draft["saved"] and (folder / "scenario.yaml").read_bytes() == before
    assert edit(client, ["limits", "strength", "min"], "0.12").json()["saved"]
    assert [fault["keys"] for fault in faults(client)] == [["limits", "strength", "min"]]


def test_an_edit_of_an_older_version_is_refused(client, folder):
    (folder / "scenario.yaml").chmod(0o600)
    mode = (folder / "scenario.yaml").stat().st_mode
    older = client.get("/page/scenario", params=OWN).json()["version"]
    edit(client, ["confidence"], "0.99")
    assert edit(client, ["confidence"], "0.8", older).status_code == 409
    assert edit(client, ["confidence"], "0.99", older).json()["saved"]
    assert json.loads((folder / "scenario.yaml").read_text())["confidence"] == 0.99
    assert (folder / "scenario.yaml").stat().st_mode == mode


def test_no_answer_comes_from_another_edition(client):
    finished(client, verb="fit")
    form = client.get("/page/form", params=OWN).json()
    body = {"edition": form["edition"], "order": form["orders"][0]}
    assert client.post("/page/assess", params=OWN, json=body).is_success
    edit(client, ["limits", "strength", "min"], "130")
    finished(client, verb="fit")
    assert client.post("/page/assess", params=OWN, json=body).status_code == 409


def test_an_upload_replaces_only_the_version_that_was_agreed(client, folder):
    assert upload(client, "a.csv", b"one").is_success and upload(client, "a.csv", b"one").is_success
    agreed = upload(client, "a.csv", b"two").json()["version"]
    assert upload(client, "a.csv", b"two", keep_both=True).json() == {"name": "a-2.csv"}
    assert (folder / "a.csv").read_bytes() == b"one"
    assert upload(client, "a.csv", b"three", replaces=agreed).is_success
    assert upload(client, "a.csv", b"four", replaces=agreed).status_code == 409
    assert (folder / "a.csv").read_bytes() == b"three"


def test_a_draft_never_replaces_a_scenario_and_needs_no_setpoint_yet(client):
    made = [client.post("/page/scenario", json={"table": "history.csv"}).json()["file"] for _ in range(2)]
    assert made == ["history.yaml", "history-2.yaml"]
    assert client.get("/page/preview", params={"scenario": made[0]}).json()["rows"] == 300


def test_a_misread_file_is_corrected_before_its_scenario_is_drafted(client, folder):
    rows = "".join(f"1,2{row:02};{row + 1:02}/03/2026\n" for row in range(9))
    upload(client, "log.csv", f"Масса;Дата\n{rows}".encode("koi8-r"))
    guessed = client.post("/page/preview", json={"table": "log.csv"})
    assert "“Text encoding”" in guessed.text and "data.encoding" not in guessed.text
    table = {"table": "log.csv", "encoding": "koi8-r", "decimal": ".", "dates": "day_first"}
    mass, _ = client.post("/page/preview", json=table).json()["columns"]
    assert (mass["header"], mass["summary"]) == ("Масса", "1200 to 1208")
    file = client.post("/page/scenario", json=table).json()["file"]
    data = client.get("/page/scenario", params={"scenario": file}).json()["document"]["data"]
    assert [data[key] for key in ("encoding", "decimal", "dates")] == ["koi8-r", ".", "day_first"]


def test_a_refusal_names_the_pages_field_and_not_the_files_key(client, folder):
    rows = kiln.history(300).round().convert_dtypes()
    rows.assign(size=[f"1,{200 + row}" for row in range(300)]).to_csv(folder / "history.csv", index=False)
    assert faults(client)[0]["problem"].endswith("Set “Decimal mark” (History).")
    assert client.get("/page/scenario", params=OWN).json()["document"]["data"]["path"] == ["history.csv"]
    assert with_fields("data.dates.csv and my-data.time") == "data.dates.csv and my-data.time"


def test_a_column_that_loses_its_role_leaves_no_fault_that_has_no_field(client):
    version = edit(client, ["data", "trust"], ["idle", "heat"]).json()["version"]
    body = {"version": version, "edits": [{"name": "idle", "role": ""}]}
    draft = client.patch("/page/scenario", params=OWN, json=body).json()
    assert draft["saved"] and draft["document"]["data"]["trust"] == ["heat"]


def test_results_are_out_of_date_once_advice_that_was_made_changes(client, folder):
    def edition():
        return client.get("/page/form", params=OWN).json()["edition"]

    rows = kiln.history(300).assign(id=[f"P{row}" for row in range(300)])
    rows[:-1].to_csv(folder / "history.csv", index=False)
    rows[-1:][["id", "grade"]].assign(size=20).to_csv(folder / "book.csv", index=False)
    edit(client, ["data", "id"], "id")
    result, before = finished(client, verb="run", table="book.csv")["result"], edition()
    client.post("/page/advice", json={"result": result})
    assert edition() == before
    rows.to_csv(folder / "history.csv", index=False)
    tracked = edition()
    client.post("/page/advice", json={"result": result, "kept": False})
    assert edition() != tracked


def test_results_outlive_the_server(client, folder):
    name = finished(client, verb="check")["result"]
    restarted = TestClient(create_workbench(folder), base_url="http://localhost")
    assert [each["id"] for each in restarted.get("/page/home").json()["results"]] == [name]
    assert "300 usable rows" in restarted.get(f"/page/results/{name}").json()["html"]
    assert restarted.get(f"/page/results/{name}/workbench.json").status_code == 422


@pytest.mark.parametrize("name", ["../outside/new.csv", "..\\outside\\new.csv", ".new.csv"])
def test_an_uploads_name_is_only_a_name(client, name):
    assert upload(client, name, b"a\n1\n").json() == {"name": "new.csv"}


@pytest.mark.parametrize("name", ["other.yaml", "plant.db", "model.py", "report.html"])
def test_only_tables_are_uploaded(client, folder, name):
    assert upload(client, name, b"setpoints: [a]").status_code == 422
    assert not (folder / name).exists()


def test_no_name_in_a_request_leads_outside(client, folder):
    (folder / "link").symlink_to(folder.parent / "outside")
    for place in ("../outside", str(folder.parent / "outside"), "link"):
        scenario, table = {"scenario": f"{place}/scenario.yaml"}, {"table": f"{place}/history.csv"}
        replies = [
            client.get("/page/scenario", params=scenario),
            client.get("/page/form", params=scenario),
            client.post("/page/preview", json=table),
            client.post("/page/scenario", json=table),
            upload(client, "new.csv", b"a", **scenario),
            edit(client, ["data", "path"], table["table"]),
            edit(client, ["data", "advice"], [f"{place}/*.csv"]),
            edit(client, ["orders"], {"path": table["table"]}),
        ]
        assert all("outside the workbench" in reply.text for reply in replies), place
        assert "outside the workbench" in finished(client, verb="run", **table)["problem"]
    assert [each["name"] for each in client.get("/page/home").json()["tables"]] == ["history.csv"]


@pytest.mark.parametrize("link", ["logs/more.csv", ".setpoint", ".setpoint/used", "results"])
def test_no_link_in_the_folder_leads_outside(client, folder, link):
    edit(client, ["data", "path"], "**/*.csv")
    (folder / link).parent.mkdir(exist_ok=True)
    (folder / link).symlink_to(folder.parent / "outside" / ("history.csv" if link.endswith("csv") else ""))
    assert "outside the workbench" in finished(client, verb="check")["problem"]


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        (["data", "query"], "select 1"),
        (["data"], {"tables": {"t": {"url": "sqlite:///own.db"}}}),
        (["orders"], {"query": "select 1"}),
        (["data", "path"], "sqlite:///own.csv"),
        (["data", "path"], "${PLANT_DB}"),
        (["data", "path"], "scenario.yaml"),
        (["data", "path"], "~/own.csv"),
        (["data", "path"], "**/../outside/*.csv"),
    ],
)
def test_an_edit_names_only_tables_of_the_folder(client, folder, keys, value):
    before = (folder / "scenario.yaml").read_bytes()
    assert edit(client, keys, value).status_code == 422
    assert (folder / "scenario.yaml").read_bytes() == before


def test_a_model_is_only_ever_a_known_name(client):
    draft = edit(client, ["outcomes", "strength", "model"], "own_module.Model").json()
    assert not draft["saved"] and "no model" in draft["faults"][0]["problem"]


def test_a_hand_written_query_is_used_but_cannot_be_changed(client, folder):
    with closing(sqlite3.connect(folder / "own.db")) as database:
        kiln.history(100).to_sql("log", database, index=False)
    tables = {"log": {"url": "sqlite:///own.db", "query": "select * from log"}}
    (folder / "scenario.yaml").write_text(json.dumps(kiln.scenario(data={"tables": tables})))
    assert edit(client, ["confidence"], "0.95").json()["saved"] and faults(client) == []
    assert client.get("/page/preview", params=OWN).json()["rows"] == 100
    for value in ("select 1", None):
        assert edit(client, ["data", "tables", "log", "query"], value).status_code == 422


def test_other_programs_yaml_is_not_shown(client, folder):
    (folder / "settings.yaml").write_text("user: someone\n")
    assert [each["file"] for each in client.get("/page/home").json()["scenarios"]] == ["scenario.yaml"]
    assert "someone" not in client.get("/page/scenario", params={"scenario": "settings.yaml"}).text
