"""These applications are called in process: no address named here is ever bound or contacted."""

import re
import socket

import pytest
from fastapi.testclient import TestClient

from setpoint.errors import SetpointError
from setpoint.web import create_app, create_workbench, serve
from setpoint.web.assets import STATIC_FILES
from tests.reports import kiln

TOKEN = {"Authorization": "Bearer secret"}


@pytest.fixture(scope="module")
def local():
    return TestClient(create_app(kiln.plant()), base_url="http://localhost:8000")


@pytest.fixture(scope="module")
def exposed():
    return TestClient(
        create_app(kiln.plant(), "0.0.0.0", "secret", ["Mill.example"]), base_url="http://192.0.2.1"
    )


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:9", "[::1]:8000"])
def test_loopback_names_are_answered(local, host):
    assert local.get("/health", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "192.0.2.1", "[::1", ""])
def test_other_names_are_refused(local, host):
    assert local.get("/", headers={"Host": host}).status_code == 400


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("http://localhost:8000", 200),
        ("http://localhost:8001", 403),
        ("http://other.example", 403),
        ("null", 403),
    ],
)
def test_only_the_servers_own_page_may_call(local, origin, status):
    assert local.get("/health", headers={"Origin": origin}).status_code == status


@pytest.mark.parametrize("path", ["/health", "/openapi.json", "/page/form", "/page/trends"])
def test_the_plants_data_needs_the_token(exposed, path):
    assert exposed.get(path).status_code == 401
    assert exposed.get(path, headers={"Authorization": "Bearer secre"}).status_code == 401
    assert exposed.get(path, headers=TOKEN).status_code == 200


@pytest.mark.parametrize("kind", ["workbench", "scenario"])
def test_every_route_is_guarded(kind, tmp_path):
    app = (
        create_workbench(tmp_path, token="secret")
        if kind == "workbench"
        else create_app(kiln.plant(), token="secret")
    )
    client = TestClient(app, base_url="http://localhost")
    paths = app.openapi()["paths"] | client.get("/openapi.json", headers=TOKEN).json().get("paths", {})
    assert {"/health", "/page/jobs/{name}", "/page/scenario" if kind == "workbench" else "/trial"} <= set(
        paths
    )
    for path, methods in paths.items():
        for method in methods:
            asks = (TOKEN | {"Host": "other.example"}, TOKEN | {"Origin": "http://other.example"}, {})
            statuses = [
                client.request(method, re.sub("{.*?}", "x", path), headers=h).status_code for h in asks
            ]
            assert statuses == [400, 403, 200 if path in STATIC_FILES else 401], (method, path)
    assert not any(tmp_path.iterdir())


def test_a_served_scenario_cannot_be_edited(local):
    assert local.patch("/page/scenario?scenario=a.yaml", json={"version": "", "edits": []}).status_code == 404


def test_the_page_itself_is_public_and_holds_nothing_of_the_plant(exposed):
    response = exposed.get("/")
    assert response.status_code == 200 and "kiln" not in response.text
    assert exposed.post("/run").status_code == 401


def test_an_exposed_server_answers_to_its_own_names_only(exposed):
    assert exposed.get("/health", headers=TOKEN | {"Host": "mill.example"}).status_code == 200
    assert exposed.get("/health", headers=TOKEN | {"Host": "other.example"}).status_code == 400


@pytest.mark.parametrize(
    "options", [{"host": "0.0.0.0"}, {"host": ""}, {"host": "::", "token": ""}, {"names": ["mill"]}]
)
def test_any_other_address_needs_a_token(options):
    with pytest.raises(SetpointError, match="needs a token"):
        create_app(kiln.plant(), **options)


def test_a_taken_port_is_a_plain_error():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SetpointError, match="--port"):
        serve(kiln.plant(), port=taken.getsockname()[1])
