"""Scenarios that lack what the usual one has, or have more, still get every result."""

import json
import re
from dataclasses import replace

import pandas as pd
import pytest

import setpoint
from setpoint import reports
from setpoint.workbench import panels
from tests.reports import kiln

SHAPES = {
    "no context": {"context": []},
    "no outcomes": {"outcomes": {}, "formulas": {"cost": "temperature + minutes"}, "limits": {}},
    "a setpoint as the objective": {"minimize": "temperature", "confidence": "none", "region": "box"},
    "only a choice": {"setpoints": {"cooling": {}}, "formulas": {"cost": "gas"}, "limits": {}},
    "setpoints that history lacks": {
        "setpoints": {"heat": {"min": 0, "max": 100}, "wait": {"min": 0, "max": 100}},
        "formulas": {"temperature": "900 + 2 * heat", "total": "heat + wait", "cost": "gas + wait / 10"},
        "outcomes": {name: {"model": "linear", "inputs": ["temperature"]} for name in ("strength", "gas")},
        "limits": {"total": {"equals": 100}},
    },
    "nothing within reach": {"limits": {"strength": {"min": 900}}},
}


def figures(html):
    return [json.loads(text) for text in re.findall('<script type="application/json">(.*?)</script>', html)]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_result_is_shown_and_filed(shape, capsys):
    plant, orders = kiln.load(**SHAPES[shape]), kiln.orders(["one"])
    run = plant.run(orders, evaluations=300)
    assert (run.answers[0].status == "ok") == (shape != "nothing within reach")
    book = replace(run, answers=run.answers * 11, orders=run.orders * 11)
    for result in (
        run,
        book,
        *([plant.train()] if plant.scenario.outcomes else []),
        plant.check(orders),
        plant.compare("pso", seeds=1, evaluations=60, orders=orders),
    ):
        reports.show(result)
        text = capsys.readouterr().out
        assert kiln.NAME in text and not re.search(r"\b(nan|None|inf)\b", text)
        assert b"Simulated kiln" in reports.files(result)["report.html"]
    assert "history" in panels.what_if(plant.scenario, plant.assess(orders)[0])


def test_fronts_are_compared_by_hypervolume(capsys):
    comparison = kiln.front_plant().compare("nsga2", seeds=2, evaluations=200, orders=kiln.orders(["one"]))
    reports.show(comparison)
    assert "hypervolume" in capsys.readouterr().out
    assert b"hypervolume: more is better" in reports.files(comparison)["report.html"]


def test_trends_follow_the_time_column():
    rows = kiln.history().assign(made=pd.date_range("2024-01-01", periods=300, freq="h")[::-1])
    plant = setpoint.load(kiln.SCENARIO | {"data": {"time": "made"}}, rows, store=False)
    strength = figures(panels.trends(plant.scenario, plant.history))[0]
    assert strength["layout"]["xaxis"]["type"] == "date"
    dots = [trace for trace in strength["data"] if trace["mode"] == "markers"]
    times, values = zip(*sorted(p for t in dots for p in zip(t["x"], t["y"], strict=True)), strict=True)
    assert pd.Timestamp(times[0], unit="ms") == pd.Timestamp("2024-01-01")
    assert values == pytest.approx(list(rows["strength"][::-1]), abs=0.01)
