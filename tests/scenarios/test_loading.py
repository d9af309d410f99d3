import cProfile
import json
import pickle
from pathlib import Path

import pytest

from benchmarks.plants import NAMES, load_plant
from setpoint.api import load_scenario
from setpoint.errors import SetpointError
from setpoint.scenarios import scenario_schema

TEXT = """\
name: Mill °C
data:
  path: history.csv
context: [grade, C]
setpoints:
  heat: {min: 1120, max: 1260, step: 5}
  niobium: {price: 28, min_if_used: 5}
  cooling: {choices: [air, NO, 1.10]}
outcomes:
  yield: {model: {name: xgboost, trees: 100, rate: 1e-3}}
  gas:
formulas:
  cost: 9.5 * gas + priced
minimize: cost
limits:
  yield: {min: 355}
confidence: 0.95
"""


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, encoding="utf-8"):
        (tmp_path / "mill.yaml").write_bytes(text.encode(encoding))
        return load_scenario(tmp_path / "mill.yaml")

    return write_and_load


def test_values_keep_their_meaning(load, tmp_path):
    scenario = load(TEXT)
    assert scenario.setpoints["cooling"].choices == ("air", "NO", "1.10")
    assert repr(scenario.outcomes["yield"].model.options) == "{'trees': 100, 'rate': 0.001}"
    assert scenario.expressions["priced"]({"niobium": 2.0}) == 56
    assert list(scenario.graph.formulas)[-1] == "cost"
    assert scenario.input_files == (tmp_path / "mill.yaml", tmp_path / "history.csv")
    assert pickle.loads(pickle.dumps(scenario)) == scenario


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_saved_on_windows(load, encoding):
    assert load(TEXT.replace("\n", "\r\n"), encoding).model_dump() == load(TEXT).model_dump()


def test_aliases_and_merges(load):
    scenario = load("data: a.csv\nsetpoints:\n  a: &kg {step: 5, max: 50}\n  b: {<<: *kg, max: 20}\n")
    assert (scenario.setpoints["b"].step, scenario.setpoints["b"].max) == (5, 20)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("minimize", "minimise", "line 14, minimise: Unknown key 'minimise'. Did you mean 'minimize'"),
        ("step: 5", "stepp: 5", "line 6, setpoints.heat.stepp: .* Did you mean 'step'"),
        ("step: 5", "step: 0,5", "line 6.*decimals with a point"),
        ("step: 5", "step: 5 °C", "line 6, setpoints.heat.step: Found '5 °C'"),
        ("step: 5", "step: true", "Found true"),
        ("step: 5", "step: .nan", "line 6.*number is needed"),
        ("step: 5", "step: -5", "Found -5.*greater than 0"),
        ("step: 5", "step: 1000", "No multiple of 1000"),
        ("min: 1120", "min: 1300", "line 6.*min 1300 is above max 1260"),
        ("0.95", "95", "line 17, confidence: Found 95"),
        ("confidence: 0.95", "region: hul", "line 17.*Did you mean 'hull'"),
        ("confidence: 0.95", "orders: {pth: a.csv}", "line 17, orders.pth.*Did you mean 'path'"),
        ("confidence: 0.95", "minimize: gas", "line 17: The key 'minimize' is already on line 14"),
        ("9.5 * gas", "9.5 * gass", "line 13, formulas.cost: 'gass'.*Did you mean 'gas'"),
        ("9.5 * gas", "9.5 * cooling", "choice among categories"),
        ("  gas:", "  gas: {inputs: [cost]}", "cycle.*(gas -> cost -> gas|cost -> gas -> cost)"),
        ("  yield: {min", "  yeild: {min", "line 16.*Did you mean 'yield'"),
        ("[grade, C]", "[grade, heat]", "line 6.*already under context"),
        ("  cost:", "  status:", "own column 'status'"),
        ("  path", "\tpath", "line 3.*tabs"),
        ("  path: history.csv", "  path: a.csv\n  encoding: klingon", "line 4.*'klingon'"),
        ("Mill °C", "!!python/object/apply:os.getcwd []", "line 1.*plain values"),
        ("Mill °C", "[" * 5000, "line 1.*deep"),
        ("Mill °C", "&a [*a]", "aliases"),
        ("Mill °C", "x" * 2**20, "limit of 1 MB"),
        ("data:\n  path: history.csv\n", "", "history's file is missing"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_say_where_and_what_to_do(load, old, new, message):
    with pytest.raises(SetpointError, match=f"mill.yaml.*{message}"):
        load(TEXT.replace(old, new))


def test_multiplying_aliases_are_refused(load):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
    with pytest.raises(SetpointError, match="aliases"):
        load("a0: &a0 [1]\n" + levels)


def test_a_model_never_sees_its_baselines_setpoints(scenario):
    model = {"name": "drboost", "groups": {"all": ["soak", "charged"]}}
    built = scenario(
        formulas={"charged": "C + 1", "soaked": "soak * C"},
        outcomes={"strength": {"baseline": "2 * soaked", "model": model}},
    )
    assert built.graph.inputs["strength"] == ("grade", "plate_mm", "discharge_c", "charged")
    assert {"soak", "soaked"} < built.graph.behind(["strength"])


def test_what_dilutes_a_setpoint_is_learned_from_only_if_listed(scenario):
    outcome = {"baseline": "C + 0.9 * soak / plate_mm"}
    assert scenario(outcomes={"y": outcome}).graph.inputs["y"] == ("grade", "C", "discharge_c")
    assert scenario(outcomes={"y": outcome | {"inputs": ["plate_mm", "soak"]}}).graph.inputs["y"] == (
        "plate_mm",
    )


def test_published_schema_is_current():
    published = Path(__file__).parents[2] / "docs" / "scenario.schema.json"
    assert json.loads(published.read_text("utf-8")) == scenario_schema()


@pytest.mark.parametrize("name", NAMES)
def test_benchmark_scenarios_load(name, tmp_path):
    assert load_plant(name, tmp_path).objectives


def test_loading_is_linear_in_the_formulas():
    def calls(count):
        formulas = {"f0": "dose"} | {f"f{at + 1}": f"f{at} * tonnes" for at in range(count)}
        keys = {"context": ["tonnes"], "setpoints": ["dose"], "outcomes": {"y": {"baseline": f"f{count}"}}}
        with cProfile.Profile() as profile:
            assert load_scenario(keys | {"formulas": formulas}).graph.inputs["y"] == ()
        return sum(entry.callcount for entry in profile.getstats())

    calls(1)
    assert calls(400) < 5 * calls(100)
