import random
import re
from copy import deepcopy
from importlib.resources import files

import pytest
from ruamel.yaml import YAML

from setpoint.workbench.edits import Edit, RoleEdit
from setpoint.workbench.yaml_text import rewritten, values_of

WRITTEN = """\
# The mill.
data: log.csv   # since March
context:
- grade         # as ordered
- size

# What we can change.
setpoints:
    heat: {min: 1.0e2,   # the burner's least
           max: 200}
    soak:
        step: 0.50
outcomes: [strength, gas]
formulas:
    cost: >-
        2 * gas
        + soak

limits:
specs:
    - when: {grade: 1.0570}
      limits: &usual {strength: {min: 120}}
    - {when: {grade: B}, limits: *usual}
# The end.
"""
NEW_VALUES = [
    "12",
    "007",
    "3OO",
    "a: b # c",
    "<<",
    "null",
    "Ст3 'x'\n",
    True,
    ["a", "1.50"],
    {"min": "2", "x y": ["z"]},
]


def edited(text, *edits):
    values = values_of("", text)
    for each in edits:
        (Edit(keys=each[0], value=each[1]) if isinstance(each, tuple) else each).apply(values)
    return rewritten("", text, values)


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        ((["setpoints", "heat", "max"], "210"), "200}", "210}"),
        ((["setpoints", "heat", "price"], "0.10"), "200}", "200, price: 0.10}"),
        ((["setpoints", "soak", "max"], "9"), "0.50\n", "0.50\n        max: 9\n"),
        ((["data", "id"], "No"), " log.csv   # since March", "   # since March\n  path: log.csv\n  id: No"),
        ((["formulas", "cost"], "gas"), ">-\n        2 * gas\n        + soak", "gas"),
        ((["limits", "gas", "max"], "5"), "limits:\nspecs", "limits:\n  gas: {max: 5}\nspecs"),
        ((["specs", 1, "limits", "strength", "min"], "130"), "*usual", "{strength: {min: 130}}"),
        ((["confidence"], "0.9"), "# The end", "confidence: 0.9\n# The end"),
        (RoleEdit(name="size", role=""), "- size\n", ""),
    ],
)
def test_an_edit_changes_only_its_own_stretch(edit, old, new):
    assert edited(WRITTEN, edit) == WRITTEN.replace(old, new)
    assert edited(WRITTEN.replace("\n", "\r\n"), edit) == WRITTEN.replace(old, new).replace("\n", "\r\n")


def test_an_edit_of_an_anchor_leaves_its_aliases_as_they_were():
    specs = YAML().load(edited(WRITTEN, (["specs", 0, "limits", "strength", "min"], "90")))["specs"]
    assert [spec["limits"]["strength"]["min"] for spec in specs] == [90, 120]


def test_a_role_takes_its_unit_along_and_leaves_the_limits():
    text = "context: a\nsetpoints: {b: {unit: kg}, c: }\nlimits: {b: {max: 3}}\n"
    changed = YAML().load(edited(text, RoleEdit(name="b", role="context", source="B, kg")))
    assert changed == {
        "context": ["a", "b"],
        "setpoints": {"c": None},
        "limits": {"b": {"max": 3}},
        "units": {"b": "kg"},
        "data": {"columns": {"b": "B, kg"}},
    }


def places(value):
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from places(value[key])


def filled(value):
    if isinstance(value, dict):
        return {key: filled(item) for key, item in value.items()} or None
    return [filled(item) for item in value] or None if isinstance(value, list) else value


@pytest.mark.parametrize("example", ["", "flux", "alloying"])
def test_random_edits_read_back_and_keep_the_comments(example):
    text = (
        (files("setpoint.examples") / f"scenarios/{example}/scenario.yaml").read_text("utf-8")
        if example
        else WRITTEN
    )
    rng, comments = random.Random(0), re.findall(r"(?m)^#.*", text)
    for _ in range(6 if example else 60):
        wanted = values_of("", text)
        for _ in range(2):
            held, key = rng.choice(list(places(wanted)))
            value, action = deepcopy(rng.choice(NEW_VALUES)), rng.randrange(3)
            if action == 0:
                del held[key]
            elif action == 1:
                held[key] = value
            elif isinstance(held, list):
                held.append(value)
            else:
                held["новый key"] = value
        changed = rewritten("", text, wanted)
        assert filled(values_of("", changed)) == filled(wanted)
        assert re.findall(r"(?m)^#.*", changed) == comments
