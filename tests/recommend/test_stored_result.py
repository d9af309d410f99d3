"""A `result.json` written by the first release still opens, with nothing lost. Never rewrite the sample."""

import json
from pathlib import Path

import pytest

import setpoint

SAMPLE = Path(__file__).parent / "stored" / "result-format-1.json"


def leaves(value, place=()):
    if not isinstance(value, dict | list):
        return {place: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, part in parts for key, leaf in leaves(part, (*place, name)).items()}


def test_format_1_opens_whole():
    record = setpoint.read_result(SAMPLE)
    assert leaves(json.loads(SAMPLE.read_bytes())).items() <= leaves(json.loads(record.to_json())).items()
    statuses = [order.status for order in record.scenarios["kiln"].orders]
    assert statuses == ["ok", "unreachable", "outside_history", "invalid"]
    assert record.scenarios["front"].orders[0].front


def test_one_scenario_opens_alone_but_not_in_another_format(tmp_path):
    one, path = json.loads(SAMPLE.read_bytes())["scenarios"]["kiln"], tmp_path / "result.json"
    path.write_text(json.dumps(one))
    assert setpoint.read_result(path) == setpoint.read_result(SAMPLE).scenarios["kiln"]
    path.write_text(json.dumps(one | {"format": 2}))
    with pytest.raises(setpoint.SetpointError, match="not a result of format 1"):
        setpoint.read_result(path)
