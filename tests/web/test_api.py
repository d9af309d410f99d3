import io
import json
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from fastapi.testclient import TestClient

from setpoint import reports
from setpoint.web import create_app
from setpoint.web.app import MOST_BYTES
from setpoint.web.jobs import AT_ONCE
from tests.reports import kiln

ORDER = {"id": "007", "grade": "A", "厚度": 20}
ROW = ORDER | {"temperature": 1000, "minutes": 60, "cooling": "air"}


@pytest.fixture(scope="module")
def client():
    with TestClient(create_app(kiln.plant()), base_url="http://localhost") as client:
        yield client


def test_health_says_what_is_loaded(client):
    health = client.get("/health").json()
    assert (health["status"], health["scenario"], health["rows"]) == ("ok", kiln.NAME, 300)


def test_predict_gives_the_numbers_of_the_python_api(client):
    rows = kiln.history(5, seed=1)
    answer = pd.DataFrame(client.post("/predict", json={"rows": rows.to_dict("records")}).json()["rows"])
    pd.testing.assert_frame_equal(answer, kiln.plant().predict(rows).table, check_exact=True)
    assert answer["strength"].to_numpy() == pytest.approx(kiln.true_strength(rows).to_numpy(), abs=3)


def test_run_gives_the_answers_of_the_python_api(client):
    options = {"optimizer": "pso", "evaluations": 500, "seed": 3, "explain": False}
    orders = [ORDER, ORDER | {"strength.min": 900}]
    record = client.post("/run", json={"orders": orders, **options}).json()
    expected = json.loads(kiln.plant().run(pd.DataFrame(orders), **options).record().to_json())
    assert record["orders"] == expected["orders"]
    assert [order["status"] for order in record["orders"]] == ["ok", "unreachable"]


def test_trial_gives_the_answers_of_the_python_api(client):
    book = kiln.orders(["a", "b", "c"])
    expected = kiln.plant().trial(book, explain=False)
    assert expected.complete
    record = client.post("/trial", json={"orders": book.to_dict("records"), "explain": False}).json()
    assert record["orders"] == json.loads(expected.record().to_json())["orders"]
    upload = {"file": ("book.csv", book.to_csv(index=False))}
    archive = zipfile.ZipFile(io.BytesIO(client.post("/trial/file?explain=false", files=upload).content))
    assert list(pd.read_csv(archive.open("setpoints.csv"))["role"]) == list(expected.table["role"])


def test_run_with_no_orders_answers_the_scenarios_own(client):
    assert [order["id"] for order in client.post("/run").json()["orders"]] == ["first", "strong"]


def test_assess_flags_settings_outside_history(client):
    inside, outside = client.post("/assess", json={"orders": [ROW, ROW | {"temperature": 1500}]}).json()
    assert inside["inside"] and not outside["inside"]
    assert inside["predicted"]["strength"]["value"] == pytest.approx(kiln.true_strength(ROW), abs=3)


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("/predict", {"rows": [ROW, ROW | {"minutes": "long"}]}, "rows[1].minutes"),
        ("/predict", {"rows": [ROW | {"厚度": True}]}, "rows[0].厚度"),
        ("/predict", {"rows": [ROW | {"minutes": float("nan")}]}, "rows[0].minutes"),
        ("/predict", {"rows": [ROW | {"remark": [1]}]}, "remark"),
        ("/predict", {"rows": [ROW | {"grade": "never made"}]}, "grade"),
        ("/predict", {"rows": [ROW | {"grade": "\ud800"}]}, "grade"),
        ("/predict", {"rows": [ORDER]}, "temperature"),
        ("/predict", {"rows": []}, "rows"),
        ("/predict", {"rows": "history.csv"}, "rows"),
        ("/predict", [], "body"),
        ("/run", {"orders": "orders.csv"}, "orders"),
        ("/run", {"orders": [{"grade": "A"}]}, "厚度"),
        ("/run", {"orders": [ORDER | {"厚度": None}]}, "厚度"),
        ("/run", {"orders": [ORDER | {"strength.min": "high"}]}, "strength.min"),
        ("/run", {"orders": [ORDER], "out": "results"}, "out"),
        ("/run", {"orders": [ORDER], "optimizer": "psoo"}, "pso"),
        ("/run", {"orders": [ORDER], "evaluations": 10**12}, "evaluations"),
        ("/run", {"orders": [ORDER], "seed": -1}, "seed"),
    ],
)
def test_bad_input_is_refused_by_name(client, path, body, named):
    response = client.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert response.status_code == 422
    assert named in response.json()["detail"]


def test_uploads_give_the_commands_files(client):
    rows = kiln.history(3, seed=1)
    upload = {"file": ("rows.csv", rows.to_csv(index=False))}
    expected = reports.files(kiln.plant().predict(rows))["predictions.csv"]
    assert client.post("/predict/file", files=upload).content == expected
    archive = zipfile.ZipFile(io.BytesIO(client.post("/run/file?seed=4", files=upload).content))
    assert archive.read("setpoints.csv") == reports.files(kiln.plant().run(rows, seed=4))["setpoints.csv"]


def test_an_uploads_name_is_never_opened(client, tmp_path):
    path = tmp_path / "rows.csv"
    kiln.history(3).to_csv(path, index=False)
    assert client.post("/predict/file", files={"file": (str(path), b"")}).status_code == 422
    assert client.get("/static/..%2Fapp.py").status_code == 404


def test_bodies_are_capped_whether_or_not_they_declare_a_length(client):
    headers = {"Content-Type": "application/json"}
    assert client.post("/predict/file", files={"file": ("big.csv", bytes(MOST_BYTES))}).status_code == 413
    assert client.post("/run", content=(bytes(2**20) for _ in range(51)), headers=headers).status_code == 413


def test_a_queue_of_books_blocks_nothing_else(client, monkeypatch):
    started, release, run = threading.Semaphore(0), threading.Event(), type(kiln.plant()).run

    finished = kiln.mixed_run()

    def slow_for_books(plant, orders, **options):
        if len(orders) == 1:
            return run(plant, orders, **options)
        started.release()
        assert release.wait(60)
        return finished

    monkeypatch.setattr(type(kiln.plant()), "run", slow_for_books)
    with ThreadPoolExecutor(AT_ONCE + 1) as pool:
        books = [pool.submit(client.post, "/run", json={"orders": [ORDER] * 2}) for _ in range(AT_ONCE + 1)]
        try:
            assert all(started.acquire(timeout=60) for _ in range(AT_ONCE))
            assert client.get("/health").is_success
            assert client.post("/predict", json={"rows": [ROW]}).is_success
            assert client.post("/run", json={"orders": [ORDER]}).is_success
            assert not any(book.done() for book in books)
        finally:
            release.set()
    assert all(book.result().is_success for book in books)


def test_a_stopping_server_gives_up_its_order_books():
    app = create_app(kiln.plant())
    app.state.stopping.set()
    response = TestClient(app, base_url="http://localhost").post("/run", json={"orders": [ORDER] * 1000})
    assert response.status_code == 503


def test_openapi_describes_the_plants_own_rows(client):
    document = client.get("/openapi.json").json()
    assert set(document["paths"]) == {
        "/health",
        "/predict",
        "/run",
        "/assess",
        "/predict/file",
        "/run/file",
        "/trial",
        "/trial/file",
    }
    assert set(document["components"]["schemas"]["Row"]["properties"]) == set(ROW)
    assert client.get("/docs").status_code == 404
