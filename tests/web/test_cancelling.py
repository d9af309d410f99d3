"""Work ends within its search when nobody wants it."""

import http.client
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import closing
from contextvars import copy_context
from urllib.parse import urlsplit

import pytest
from fastapi.testclient import TestClient

import setpoint
from setpoint.cancelling import Cancelled, checkpoint, unwanted
from setpoint.web import background, create_app
from setpoint.web.jobs import AT_ONCE
from setpoint.workers import Workers
from tests import kiln
from tests.processes import PATIENCE, write_kiln
from tests.web.server import running


@pytest.fixture
def endless(monkeypatch):
    """A plant whose search only ends by an exception, and counts of those begun and cancelled."""
    begun, cancelled = threading.Semaphore(0), threading.Semaphore(0)

    def search(evaluator, rng):
        begun.release()
        try:
            while not threading.Event().wait(0.01):
                evaluator.evaluate(evaluator.uniform(1, rng))
        except Cancelled:
            cancelled.release()
            raise

    monkeypatch.setattr("setpoint.optim.registry._registered", {})
    setpoint.register_optimizer("endless", search)
    return kiln.load(kiln.history(100), optimizer={"name": "endless", "evaluations": 10**6}), begun, cancelled


def test_requests_end_when_their_callers_hang_up(endless):
    plant, begun, cancelled = endless
    body, headers = json.dumps({"orders": [{"grade": "A", "size": 20}]}), {"Content-Type": "application/json"}
    with running(create_app(plant)) as home:
        for _ in range(AT_ONCE + 1):
            with closing(http.client.HTTPConnection(urlsplit(home).netloc)) as caller:
                caller.request("POST", "/run", body, headers)
                assert begun.acquire(timeout=PATIENCE)
            assert cancelled.acquire(timeout=PATIENCE)


@pytest.mark.parametrize("cause", ["cancelled", "unwatched", "stopping"])
def test_the_pages_job_ends_within_its_search(endless, monkeypatch, cause):
    plant, begun, cancelled = endless
    client = TestClient(create_app(plant), base_url="http://localhost")
    address = "/page/jobs/" + client.post("/page/jobs", json={"verb": "run"}).json()["id"]
    assert begun.acquire(timeout=PATIENCE)
    assert client.get("/page/home").json()["jobs"][0]["progress"] == ["Orders", 0, 1]
    if cause == "cancelled":
        client.delete(address)
    elif cause == "unwatched":
        monkeypatch.setattr(background, "UNWATCHED_SECONDS", 0)
    else:
        client.app.state.stopping.set()
    assert cancelled.acquire(timeout=PATIENCE)
    assert client.get(address).json()["state"] == "cancelled"


@pytest.mark.skipif(sys.platform == "win32", reason="sends a terminal's Ctrl-C")
def test_ctrl_c_stops_the_server_within_a_search(tmp_path):
    script = f"""
import sys, time, setpoint, setpoint.web

def search(evaluator, rng):
    print("searching", file=sys.stderr, flush=True)
    while True:
        evaluator.evaluate(evaluator.uniform(1, rng))
        time.sleep(0.01)

setpoint.register_optimizer("endless", search)
setpoint.web.serve(setpoint.load({str(write_kiln(tmp_path))!r}, jobs=1), port=0)
"""
    body = json.dumps({"optimizer": "endless", "evaluations": 10**6})
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as server:
        try:
            place = urlsplit(server.stderr.readline().split()[2]).netloc
            with closing(http.client.HTTPConnection(place, timeout=PATIENCE)) as caller:
                caller.request("POST", "/run", body, {"Content-Type": "application/json"})
                assert server.stderr.readline() == "searching\n"
                server.send_signal(signal.SIGINT)
                assert caller.getresponse().status == 503
            assert server.wait(PATIENCE) == 0 and not server.stderr.read()
        finally:
            server.kill()


def test_tasks_in_other_processes_are_cancelled_too(tmp_path):
    def wait_for_the_end(folder, task):
        (folder / str(os.getpid())).touch()
        while not threading.Event().wait(0.01):
            checkpoint()

    def work():
        unwanted.set(lambda: any(tmp_path.iterdir()))
        Workers(2).map(wait_for_the_end, tmp_path, range(6), "")

    with pytest.raises(Cancelled):
        copy_context().run(work)
    assert str(os.getpid()) not in {path.name for path in tmp_path.iterdir()}
