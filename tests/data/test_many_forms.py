"""One simulated table and one order book, saved in forms drawn at random, give one answer or a refusal."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import setpoint
from setpoint.errors import SetpointError
from tests.data.saving import WORKBOOKS, Shown, percent, text

FORMS = 30
UNITS = {"mm": "mm", "temp": "°C", "soak": "min", "ys": "MPa", "scrap": "%"}
OTHER_UNITS = {
    "mm": ("cm", lambda mm: mm / 10),
    "°C": ("°F", lambda celsius: celsius * 1.8 + 32),
    "min": ("s", lambda minutes: minutes * 60),
    "MPa": ("GPa", lambda mpa: mpa / 1000),
    "%": ("ppm", lambda share: share * 10_000),
}
SCENARIO = {
    "context": ["grade", "mm"],
    "setpoints": {"temp": {"step": 5}, "soak": {"step": 10}},
    "outcomes": {"ys": {"model": "linear"}, "scrap": {"model": "linear"}},
    "units": UNITS,
    "formulas": {"gas": "2 * temp + 1.5 * soak"},
    "minimize": "gas",
    "limits": {"ys": {"min": 280}},
    "specs": [{"when": {"grade": "09Г2С"}, "limits": {"ys": {"min": 345}}}],
    "confidence": 0.9,
}
ORDERS = pd.DataFrame(
    {
        "id": ["2026010100000001", "007"],
        "grade": ["09Г2С", "310S"],
        "mm": [20.5, 40.0],
        "ys.min": [365.0, None],
        "scrap.max": [3.5, 2.5],
    }
)


def history():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "grade": rng.choice(["09Г2С", "310S", "310"], 60),
            "mm": rng.uniform(10, 60, 60).round(1),
            "temp": rng.uniform(1100, 1250, 60).round(),
            "soak": rng.uniform(60, 180, 60).round(),
        }
    )
    ys = 60 * (rows.grade == "09Г2С") + 0.5 * rows.temp + 0.3 * rows.soak - 0.5 * rows.mm - 305
    scrap = 4 - (rows.temp - 1100) / 50
    return rows.assign(
        ys=(ys + rng.normal(0, 3, 60)).round(1), scrap=(scrap + rng.normal(0, 0.1, 60)).round(2)
    )


def column(name, values, rng):
    """The header, the cell in a row of units, and the cells."""
    unit = UNITS.get(name.partition(".")[0])
    if not unit:
        return name, None, values
    convert = float
    if rng.random() < 0.3:
        unit, convert = OTHER_UNITS[unit]
    place = rng.choice(["header", "row", "cell"] + ["nowhere"] * 2 * (convert is float))

    def cell(value):
        number = round(convert(value), 6)
        if place != "cell":
            return number
        if unit == "min":
            return Shown(number / 1440, "[h]:mm", f"{number // 60:.0f}:{number % 60:02.0f}")
        return percent(number) if unit == "%" else Shown(number, f'General" {unit}"', f"{number:.15g} {unit}")

    cells = [None if np.isnan(value) else cell(value) for value in values]
    return f"{name} ({unit})" if place == "header" else name, unit if place == "row" else None, cells


def saved(frame, rng):
    names, units, cells = zip(*(column(name, frame[name].tolist(), rng) for name in frame), strict=True)
    rows = list(zip(*cells, strict=True))
    names = [name.capitalize() if rng.random() < 0.2 else name for name in names]
    cuts = [0, len(rows) // 2, len(rows)] if rng.random() < 0.3 else [0, len(rows)]
    lines = [["Выгрузка за май"], []] if rng.random() < 0.3 else []
    for start, end in pairwise(cuts):
        order = rng.permutation(len(names))
        part = [
            names,
            *[units] * any(units),
            *[["-----"] * len(names)] * (rng.random() < 0.2),
            *rows[start:end],
        ]
        lines += [[row[index] for index in order] for row in part]
    if rng.random() < 0.3:
        lines += [[], ["Printed by the night shift"]]
    if rng.random() < 0.5:
        return WORKBOOKS[rng.integers(3)](lines)
    separator, encoding = rng.choice(list(",;\t|")), rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1251"])
    return text(lines, separator, rng.choice(list(".,")), encoding)


def answer(data, orders):
    plant = (
        setpoint.load({"data": {}} | SCENARIO, data, jobs=1)
        if isinstance(data, pd.DataFrame)
        else setpoint.load({"data": str(data)} | SCENARIO, jobs=1)
    )
    return plant.run(orders, explain=False).table[
        ["id", "status", "reason", "temp", "soak", "pass_probability"]
    ]


def test_every_form_gives_the_same_answer_or_a_refusal(tmp_path):
    expected = answer(history(), ORDERS)
    assert expected.status.tolist() == ["ok", "ok"]
    refusals = []
    for seed in range(FORMS):
        rng = np.random.default_rng(seed)
        (tmp_path / "history.dat").write_bytes(saved(history(), rng))
        (tmp_path / "orders.dat").write_bytes(saved(ORDERS, rng))
        try:
            got = answer(tmp_path / "history.dat", tmp_path / "orders.dat")
        except SetpointError as error:
            refusals.append(f"{seed}: {error}")
            continue
        assert got.id.tolist() == expected.id.tolist(), seed
        for own, right in zip(got.to_dict("records"), expected.to_dict("records"), strict=True):
            reason, _ = own.pop("reason"), right.pop("reason")
            if own["status"] == "invalid":
                refusals.append(f"{seed}: {reason}")
            else:
                assert own == pytest.approx(right), seed
    # Refusing everything would be no better.
    assert len(refusals) <= FORMS / 10, "\n".join(refusals)
