"""The commands as a user meets them: files, exit status, and what goes to which stream."""

import errno
import os
import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from setpoint.cli import main
from setpoint.surrogates import training
from tests import kiln
from tests.processes import imported_by, write_kiln

RUN_FILES = {"setpoints.csv", "setpoints.xlsx", "result.json", "report.html"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_kiln(tmp_path)
    kiln.history(40, seed=1).to_csv("new.csv", index=False)
    return tmp_path


def setpoint(line, status=0):
    done = CliRunner().invoke(main, shlex.split(line), prog_name="setpoint", catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    ("line", "files", "shown"),
    [
        ("check scenario.yaml", {"report.html"}, "300"),
        ("train scenario.yaml --models linear,tree", {"metrics.csv", "report.html"}, "tree"),
        ("predict scenario.yaml new.csv", {"predictions.csv"}, "strength"),
        ("run scenario.yaml", RUN_FILES, "additive"),
        (
            "compare scenario.yaml --optimizers pso --seeds 2 --evaluations 200",
            {"compare.csv", "report.html"},
            "pso",
        ),
    ],
)
def test_results_go_to_files_and_stdout_and_notes_to_stderr(line, files, shown):
    done = setpoint(f"{line} --out out")
    assert set(contents("out")) == files
    assert shown in done.stdout
    assert "Wrote" in done.stderr and "Wrote" not in done.stdout


def test_track_needs_stored_models_and_never_trains():
    assert "setpoint train" in setpoint("track scenario.yaml new.csv", 2).stderr
    assert not Path(".setpoint").exists()
    setpoint("train scenario.yaml")
    setpoint("track scenario.yaml new.csv --out out")
    assert set(contents("out")) == {"metrics.csv", "report.html"}
    assert pd.read_csv("out/metrics.csv")["rmse"][0] == pytest.approx(kiln.SCATTER, rel=0.3)


def test_strict_tracking_tells_a_scheduler_of_a_fault_in_appended_rows():
    setpoint("train scenario.yaml")
    setpoint("track scenario.yaml --strict")
    past, new = pd.read_csv("history.csv"), pd.read_csv("new.csv")
    pd.concat([past, new.assign(strength=new["strength"] + 30)]).to_csv("history.csv", index=False)
    setpoint("track scenario.yaml")
    assert "Retrain" in setpoint("track scenario.yaml --strict --out out", 3).stdout
    assert pd.read_csv("out/metrics.csv")["attention"].tolist() == [True]


def test_demo_runs_the_example_and_leaves_only_results(monkeypatch):
    # The kiln stands in for the plate mill, whose seven models take too long to train here.
    monkeypatch.setattr("setpoint.api.example", lambda name, folder: write_kiln(Path(folder)))
    before = set(os.listdir())
    setpoint("demo")
    assert set(os.listdir()) - before == {"results"}
    assert [set(contents(dated)) for dated in Path("results").iterdir()] == [RUN_FILES]


def test_example_and_init_write_scenarios_and_replace_nothing():
    setpoint("example coke ovens")
    assert {"scenario.yaml", "simulated-history.csv"} <= set(contents("ovens"))
    draft = "init history.csv --context grade,size --setpoints heat,additive --maximize strength"
    printed = setpoint(draft).stdout
    setpoint(f"{draft} --out draft.yaml")
    assert Path("draft.yaml").read_text(encoding="utf-8") == printed
    setpoint("check draft.yaml")
    assert "already exists" in setpoint(f"{draft} --out scenario.yaml", 2).stderr


def test_each_run_gets_a_dated_folder_of_its_own():
    setpoint("predict scenario.yaml new.csv")
    setpoint("predict scenario.yaml new.csv")
    assert len(list(Path("results").glob("20*/predictions.csv"))) == 2


def test_an_unanswered_order_gives_status_3_and_all_the_files():
    Path("orders.csv").write_text("grade,size,strength.min\nA,20,\nA,20,900\nZ,20,\nA,wide,\n")
    setpoint("run scenario.yaml --orders orders.csv --out out", 3)
    table = pd.read_csv("out/setpoints.csv")
    assert table["status"].tolist() == ["ok", "unreachable", "outside_history", "invalid"]
    assert table["heat"].notna().tolist() == [True, False, False, False]
    assert set(contents("out")) == RUN_FILES


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run missing.yaml", "missing.yaml"),
        ("run .", "can't be opened"),
        ("run history.csv", "history.csv"),
        ("run scenario.yaml --orders missing.csv", "missing.csv"),
        ("run scenario.yaml --optimizer psoo", "Did you mean 'pso'?"),
        ("run scenario.yaml --jobs 0", "--jobs"),
        ("run scenario.yaml --scheduler nonsense://", "No Dask scheduler"),
        ("run scenario.yaml --out history.csv", "is a file"),
        ("train scenario.yaml --models forrest", "Did you mean 'forest'?"),
        ("predict scenario.yaml missing.csv", "missing.csv"),
        ("compare scenario.yaml --optimizers nsga2", "two or more objectives"),
        ("check missing.yaml", "missing.yaml"),
        ("serve missing.yaml", "missing.yaml"),
        ("init missing.csv", "missing.csv"),
        ("example plates mill", "Did you mean 'plate'?"),
    ],
)
def test_bad_input_gives_status_2_a_message_and_nothing_else(line, message):
    done = setpoint(line, 2)
    assert message in done.stderr
    assert done.stdout == ""
    assert not list(Path().glob("results/*"))


@pytest.mark.parametrize("name", main.commands)
def test_help_gives_an_example_that_parses(name):
    example = shlex.split(
        " ".join(setpoint(f"{name} --help").stdout.split("Example:")[1].split("\n\n")[0].split())
    )
    assert example[:2] == ["setpoint", name]
    main.commands[name].make_context(name, example[2:])


def test_help_imports_nothing_heavy(folder):
    imported = imported_by("--help", folder=folder)
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "numba", "pydantic", "rich", "scipy", "fastapi"}


def test_a_run_on_stored_models_imports_no_fitting_library(folder):
    write_kiln(folder, outcomes={"strength": {"model": {"name": "forest", "trees": 5}}})
    setpoint("train scenario.yaml")
    imported = imported_by("run", "scenario.yaml", folder=folder)
    assert "numba" in imported
    assert not imported & {"sklearn", "xgboost", "pymoo", "optuna", "scipy.stats", "scipy.optimize", "dask"}


def test_only_a_change_of_data_retrains(folder, monkeypatch):
    fits, validate = [], training.validate
    monkeypatch.setattr(training, "validate", lambda *job: fits.append(job) or validate(*job))
    setpoint("run scenario.yaml")
    write_kiln(
        folder,
        limits={"strength": {"min": 110}},
        setpoints={"heat": {"price": 7}, "additive": {"price": 1}, "idle": {}},
        orders=[{"grade": "B", "size": 12}],
    )
    setpoint("run scenario.yaml")
    assert len(fits) == 1
    history = pd.read_csv("history.csv", dtype=str)
    history.loc[0, "strength"] = str(float(history.loc[0, "strength"]) + 0.01)
    history.to_csv("history.csv", index=False)
    setpoint("run scenario.yaml")
    assert len(fits) == 2


def test_two_scenarios_are_set_side_by_side(folder):
    write_kiln(folder, "stronger.yaml", limits={"strength": {"min": 124}})
    assert "stronger" in setpoint("run scenario.yaml stronger.yaml --out out").stdout
    table = pd.read_csv("out/setpoints.csv")
    assert table["scenario"].tolist() == ["scenario", "stronger"]
    # Four more units of strength, bought with heat at 2.5 each.
    assert table["priced.change"].tolist() == pytest.approx([0, 10], abs=1)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("run scenario.yaml --orders setpoints.csv", "setpoints.csv"),
        ("predict scenario.yaml predictions.csv", "predictions.csv"),
        ("track scenario.yaml metrics.csv", "metrics.csv"),
        ("compare scenario.yaml --orders compare.csv", "compare.csv"),
    ],
)
def test_output_never_overwrites_an_input(line, name):
    rows = Path("new.csv").rename(name).read_bytes()
    assert "is an input" in setpoint(f"{line} --out .", 2).stderr
    assert Path(name).read_bytes() == rows


def test_a_full_disk_leaves_the_earlier_results_whole(folder, monkeypatch):
    setpoint("run scenario.yaml --out out")
    earlier, room = contents("out"), iter([True, True])

    def fill_up(_):
        if not next(room, False):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    write_kiln(folder, limits={"strength": {"min": 110}})
    assert "No space left" in setpoint("run scenario.yaml --out out", 2).stderr
    assert contents("out") == earlier
