"""Work spread over processes, and over a real Dask cluster on loopback, gives a local run's answers."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest
from distributed import Client
from joblib import cpu_count
from pandas.testing import assert_frame_equal

import setpoint
from setpoint.optim.algorithms.random import random
from setpoint.optim.space.polytope import compile_search
from setpoint.optim.space.wolfe import _search
from setpoint.surrogates.estimators.auto.blend import Auto
from setpoint.workers import Workers
from tests import kiln
from tests.processes import PATIENCE, SETPOINT, wait_until, write_kiln

ORDERS = pd.DataFrame({"id": list("abcdefgh"), "grade": ["A", "B"] * 4, "size": [*range(14, 28, 2), 900]})
OUTCOMES = {"strength": {"model": "linear"}, "twin": {"model": {"name": "forest", "trees": 5}}}
HISTORY = kiln.history(300).assign(twin=lambda rows: 2 * rows["strength"])
TIMES = ["seconds", "fit_seconds", "predict_seconds"]


class Cluster:
    """Workers run in a folder of their own, and nothing restarts one that dies."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        ports = ["--port", "0", "--dashboard-address", "127.0.0.1:0"]
        self._start("scheduler", *ports, "--scheduler-file", "scheduler.json")
        self.client = Client(scheduler_file=folder / "scheduler.json", set_as_default=False, timeout=PATIENCE)
        self.address = self.client.scheduler.address

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
        self.processes.append(subprocess.Popen(command, cwd=self.folder, env=environment))

    def with_workers(self, count):
        alive = [process for process in self.processes[1:] if process.poll() is None]
        for process in alive[count:]:
            process.kill()
            process.wait()
        for _ in range(count - len(alive)):
            options = ["--no-nanny", "--nthreads", "2", "--dashboard-address", "127.0.0.1:0"]
            self._start("worker", self.address, *options)
        wait_until(lambda: len(self.client.nthreads()) == count)
        return self.address

    def close(self):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"))) as started:
        yield started


def answers(orders=ORDERS, **where):
    plant = setpoint.load(kiln.scenario(outcomes=OUTCOMES), HISTORY, **where)
    compared = plant.compare("auto,pso", seeds=2, evaluations=200, orders=ORDERS[:2])
    tables = [plant.train().table, plant.train("linear,tree").table, compared.table]
    found = {answer.id: answer for answer in plant.run(orders).answers}
    assert list(found) == orders["id"].tolist()
    return found, [table.drop(columns=TIMES, errors="ignore") for table in tables]


@pytest.fixture(scope="module")
def local():
    return answers(jobs=1)


def assert_same(found, expected):
    assert [answer.status for answer in expected[0].values()] == ["ok"] * 7 + ["outside_history"]
    assert found[0] == expected[0]
    for table, other in zip(found[1], expected[1], strict=True):
        assert_frame_equal(table, other, check_exact=True)


def test_two_local_processes_give_the_same_answers(local):
    assert_same(answers(ORDERS[::-1], jobs=2), local)


@pytest.mark.parametrize(("count", "orders"), [(1, ORDERS), (2, ORDERS[::-1])])
def test_a_cluster_gives_the_same_answers(cluster, local, count, orders):
    assert_same(answers(orders, scheduler=cluster.with_workers(count)), local)


class Cargo:
    """Notes each process that unpacks it."""

    def __init__(self, log):
        self.log = log

    def __setstate__(self, state):
        vars(self).update(state)
        with self.log.open("a") as stream:
            print(os.getpid(), file=stream)


def where_it_ran(_, task):
    time.sleep(0.05)
    return task, os.getpid()


@pytest.mark.skipif(cpu_count() < 2, reason="There is only one core.")
def test_two_tasks_known_to_be_long_go_to_other_cores_at_once():
    def processes(seconds_each):
        return {pid for _, pid in Workers(jobs=None).map(where_it_ran, None, range(2), "", seconds_each)}

    assert processes(Auto().seconds(300)) == {os.getpid()}
    assert os.getpid() not in processes(Auto().seconds(20_000))


def test_by_default_two_long_outcomes_are_trained_on_other_cores_from_the_start(monkeypatch):
    def on_cores(jobs, parcel, tasks, meanwhile):
        raise InterruptedError(f"{len(list(tasks))} tasks on {jobs or 'all'} cores")

    monkeypatch.setattr("setpoint.workers._on_cores", on_cores)
    history = kiln.history(6000).assign(twin=lambda rows: 2 * rows["strength"])
    scenario = {"context": ["grade"], "setpoints": ["size"], "outcomes": ["strength", "twin"]}
    with pytest.raises(InterruptedError, match="2 tasks on all cores"):
        setpoint.load(scenario, history, store=False).train()


def test_this_process_does_its_other_work_only_while_others_have_the_tasks():
    calls = []
    for jobs in (1, 2):
        Workers(jobs, meanwhile=partial(calls.append, jobs)).map(where_it_ran, None, range(2), "")
    assert calls == [2]


def test_the_search_that_is_compiled_ahead_is_the_one_that_orders_use():
    compile_search()
    assert kiln.answer(HISTORY).status == "ok"
    assert len(_search.signatures) == 1


def test_what_is_shared_goes_to_each_worker_once(cluster, tmp_path):
    address, cargo = cluster.with_workers(2), Cargo(tmp_path / "log")
    done = Workers(scheduler=address).map(where_it_ran, cargo, range(40), "")
    tasks, processes = zip(*done, strict=True)
    assert tasks == tuple(range(40))
    assert len(set(processes) - {os.getpid()}) == 2
    assert sorted(map(int, cargo.log.read_text().split())) == sorted(set(processes))


def test_a_worker_killed_in_the_middle_of_a_book_changes_nothing(cluster, local, tmp_path):
    parent, killed = os.getpid(), tmp_path / "killed"

    def fatal_once(evaluator, rng):
        if os.getpid() != parent:
            with contextlib.suppress(FileExistsError):
                killed.touch(exist_ok=False)
                psutil.Process().kill()
        random(evaluator, rng)

    def run(**where):
        plant = setpoint.load(kiln.scenario(), HISTORY, **where)
        return plant.run(ORDERS, optimizer="fatal_once", explain=False).answers

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("setpoint.optim.registry._registered", {})
        setpoint.register_optimizer("fatal_once", fatal_once, evaluations=500)
        assert run(scheduler=cluster.with_workers(2)) == run(jobs=1)
    assert killed.exists()
    assert len(cluster.client.nthreads()) == 1


def square_or_die(parent, task):
    if task == 5 and os.getpid() != parent:
        psutil.Process().kill()
    return task**2


def refuse(_, task):
    raise setpoint.SetpointError(f"Task {task} is refused.")


@pytest.mark.parametrize("on_cluster", [False, True])
def test_errors_come_back_and_work_outlives_all_its_workers(cluster, on_cluster):
    spread = Workers(scheduler=cluster.with_workers(1)) if on_cluster else Workers(jobs=2)
    with pytest.raises(setpoint.SetpointError, match=r"^Task 7 is refused\.$"):
        spread.map(refuse, None, [7, 7], "")
    assert spread.map(square_or_die, os.getpid(), range(12), "") == [task**2 for task in range(12)]


def square_once_told(folder, task):
    (folder / "begun").touch()
    wait_until((folder / "go").exists)
    return task**2


def test_an_error_in_one_threads_job_leaves_anothers_alone(tmp_path, caplog):
    with ThreadPoolExecutor() as threads:
        sound = threads.submit(Workers(jobs=2).map, square_once_told, tmp_path, range(6), "")
        wait_until((tmp_path / "begun").exists)
        failing = threads.submit(Workers(jobs=2).map, refuse, None, [7, 7], "")
        try:
            error = failing.exception(PATIENCE)
        finally:
            (tmp_path / "go").touch()
        assert str(error) == "Task 7 is refused."
        assert sound.result() == [0, 1, 4, 9, 16, 25]
    assert "workers were lost" not in caplog.text
    assert os.getpid() not in dict(Workers(jobs=2).map(where_it_ran, None, range(2), "")).values()


def test_a_run_outlives_its_scheduler_and_says_so(tmp_path):
    scenario = write_kiln(tmp_path, orders=[{"grade": "A", "size": 15 + n / 10} for n in range(40)])
    expected = setpoint.run(scenario, explain=False, jobs=1)
    with contextlib.closing(Cluster(tmp_path)) as doomed:
        command = [*SETPOINT, "run", scenario, "--no-explain", "--out", ".", "--scheduler"]
        address = doomed.with_workers(1)
        with subprocess.Popen([*command, address], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
            wait_until(lambda: any(doomed.client.processing().values()))
            doomed.close()
            lost, wrote = run.communicate(timeout=PATIENCE)[1].splitlines()
    assert "workers were lost" in lost and wrote.startswith("Wrote")
    found = setpoint.read_result(tmp_path / "result.json").orders
    assert [order.setpoints["heat"] for order in found] == expected["heat"].tolist()


def test_a_missing_scheduler_or_worker_is_named(cluster, monkeypatch):
    monkeypatch.setattr("setpoint.cluster.CONNECT_SECONDS", 1)
    with pytest.raises(setpoint.SetpointError, match="has no workers"):
        Workers(scheduler=cluster.with_workers(0)).map(refuse, None, [1], "")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(setpoint.SetpointError, match="No Dask scheduler answers"):
            Workers(scheduler=f"127.0.0.1:{deaf.getsockname()[1]}").map(refuse, None, [1], "")


def test_a_worker_with_another_version_is_refused(cluster, monkeypatch):
    address, here = cluster.with_workers(1), os.getpid()
    monkeypatch.setattr("setpoint.cluster.version", lambda _: "2" if os.getpid() == here else "1")
    with pytest.raises(setpoint.SetpointError, match="lacks Setpoint 2"):
        Workers(scheduler=address).map(refuse, None, [1], "")


def busy_seconds(processes):
    return sum(process.cpu_times().user for process in processes)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a terminal's Ctrl-C, to a process group")
@pytest.mark.parametrize("moment", ["starting", "working", "on a cluster"])
def test_ctrl_c_ends_a_parallel_run_and_leaves_nothing(cluster, tmp_path, moment):
    scenario = write_kiln(tmp_path, orders=[{"grade": "A", "size": 15 + n / 100} for n in range(1000)])
    setpoint.train(scenario, jobs=1)
    where = ["--scheduler", cluster.with_workers(1)] if moment == "on a cluster" else ["--jobs", "2"]
    command = [*SETPOINT, "run", scenario, "--evaluations", "50000", "--optimizer", "pso", *where]
    with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, start_new_session=True) as run:
        try:
            if moment == "on a cluster":
                wait_until(lambda: any(cluster.client.processing().values()))
            else:
                wait_until(lambda: busy_seconds(run.children()) > (0.2 if moment == "starting" else 4))
            children = run.children(recursive=True)
            os.killpg(run.pid, signal.SIGINT)
            # The pipe closes only once every process that inherited it has gone.
            complaints = run.communicate(timeout=PATIENCE)[1].decode()
        finally:
            if run.poll() is None:
                os.killpg(run.pid, signal.SIGKILL)
    assert complaints.strip() == "Interrupted."
    assert run.returncode == 130
    wait_until(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    wait_until(lambda: not any(cluster.client.processing().values()))
    assert not list(tmp_path.glob("results/*"))
