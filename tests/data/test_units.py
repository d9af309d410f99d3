"""A number means what its user sees."""

import io
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from setpoint.data import load_history
from setpoint.data.parsing.spelling import _NAMES
from setpoint.data.parsing.units import _registry, converted, split_header
from setpoint.errors import SetpointError
from tests.data.saving import EVERY_KIND, Shown, percent

KSI = 6.894757293168


@pytest.mark.parametrize(
    ("value", "source", "target", "expected"),
    [
        (1, "ksi", "N/mm²", KSI),
        (1, "kgf/mm2", "МПа", 9.80665),
        (1, "kg/mm²", "MPa", 9.80665),
        (2192, "°F", "℃", 1200),
        (1473.15, "K", "deg C", 1200),
        (9, "°F/s", "°C/min", 300),
        (1, "ft-lb", "J", 1.355817948),
        (35, "ppm", "wt%", 0.0035),
        (2, "kg/t", "%", 0.2),
        (1, "Nm³/h", "l/min", 1000 / 60),
        (1, "GJ/t", "kWh/t", 1000 / 3.6),
        (1, "t/m²h", "kg/m2/h", 1000),
        (1.5, "tons", "t", 1.5),
        (0.5, "in", "mm", 12.7),
    ],
)
def test_conversions(value, source, target, expected):
    assert converted(np.array([float(value)]), source, target) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("source", "target"),
    [("HV", "HRC"), ("€/t", "$/t"), ("tons", "kg"), ("kg", "mm"), ("K", "°C"), ("kg", "bags"), ("kg", "1/0")],
)
def test_what_has_no_one_conversion(source, target):
    assert converted(np.array([30.0]), source, target) is None


def test_pint_knows_every_unit():
    names = [entry.split()[0] for entry in _NAMES.replace("\n", "|").split("|") if entry.strip()]
    assert [name for name in names if name not in _registry()] == []


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("Re (min) [MPa]", "MPa"),
        ("Масса, т", "т"),
        ("Rm/MPa", "MPa"),
        ("Temp°F", "°F"),
        ("温度（℃）", "°C"),
        ("SiC (55%)", ""),
        ("FeSi 75%", ""),
        ("Lime/t", ""),
        ("Cost per kg", ""),
        ("Zone C", ""),
        ("St,d", ""),
        ("soak_h", ""),
    ],
)
def test_a_headers_unit(header, unit):
    assert split_header(header).unit == unit


@pytest.mark.parametrize("save", EVERY_KIND)
@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"units": {"y": "%"}},
        {"data": {"columns": {"y": {"scale": 100}}}},
        {"limits": {"y": {"max": 0.2}}},
    ],
    ids=["plain", "declared", "scale meant for fractions", "tight limit"],
)
def test_a_percentage_is_the_number_shown(save, keys, read):
    history = read(save([["x", "y"], [1, percent(3.8)], [2, percent(0.7)]]), **keys)
    assert history.columns["y"].tolist() == [3.8, 0.7]


@pytest.mark.parametrize("save", EVERY_KIND)
def test_formats_that_show_a_unit_a_duration_or_zeros(save, read):
    rows = [
        ["id", "x", "y"],
        [Shown(7, "000", "007"), Shown(1.25, "h:mm", "30:00"), Shown(50, '0.0 "ksi"', "50.0 ksi")],
        [Shown(12, "000", "012"), Shown(0.75, "[h]:mm", "18:00"), 350],
    ]
    history = read(save(rows), units={"x": "h", "y": "MPa"})
    assert (history.ids, history.columns["x"].tolist()) == (("007", "012"), [30, 18])
    assert history.columns["y"] == pytest.approx([50 * KSI, 350])


def test_a_header_tells_minutes_and_seconds(read):
    assert read("x (s),y\n1:30,1\n95,2\n").columns["x"].tolist() == [90, 95]
    columns = {"x": "Blow (mm:ss)"}
    assert read("Blow (mm:ss),y\n14:30,1\n15:00,2\n", data={"columns": columns}).columns["x"].tolist() == [
        14.5,
        15,
    ]


@pytest.mark.parametrize(
    "second", ["x (°F),y\n2192,2\n", "x,y\n°F,-\n2192,2\n", "x,y\n2192 °F,2\n", "x [K],y\n1473.15,2\n"]
)
@pytest.mark.parametrize(("first", "units"), [("x,y\n1100,1\n", {"x": "°C"}), ("x (°C),y\n1100,1\n", {})])
def test_files_are_brought_into_one_unit(first, second, units, read):
    history = read(first, second, units=units)
    assert (history.columns["x"].tolist(), history.units["x"]) == ([1100, 1200], "°C")


@pytest.mark.parametrize(
    ("plain", "stated", "units", "expected"),
    [
        ("900", "920 kg", {}, [900, 920]),
        ("3", "3.5%", {}, [3, 3.5]),
        ("900", "1.2 t", {"x": "kg"}, [900, 1200]),
        ("8", "80 mm", {"x": "mm"}, [8, 80]),
        ("900", "1.2 t", {}, None),
        ("900", "2000 lb", {}, None),
        ("0.03", "3.5%", {}, None),
        ("0.03", "3.5%", {"x": "%"}, None),
        ("50", "52 ksi", {"x": "MPa"}, None),
    ],
)
def test_a_file_with_no_unit_beside_one_that_has(plain, stated, units, expected, read):
    files = f"x,y\n{plain},2\n", f"x,y\n{stated},3\n"
    if expected:
        assert read(*files, units=units).columns["x"].tolist() == expected
    else:
        with pytest.raises(SetpointError, match=r"0\.dat states no unit for x"):
            read(*files, units=units)


def test_a_scale_is_the_whole_conversion(read):
    data = {"columns": {"x": {"header": "Lime (t)", "scale": 1000}}}
    history = read("Lime (t),y\n1.2,1\n900 kg,2\n", "Lime (kg),y\n1100,3\n", data=data, units={"x": "kg"})
    assert history.columns["x"].tolist() == [1200, 900, 1100]


def test_a_header_in_a_unit_that_does_not_convert(read):
    text, column = "x,Hardness (HV)\n1,40\n2,42\n", {"header": "Hardness (HV)"}
    with pytest.raises(SetpointError, match=r"'Hardness \(HV\)' is in HV.*HRC.*`unit`"):
        read(text, data={"columns": {"y": column}}, units={"y": "HRC"})
    history = read(text, data={"columns": {"y": column | {"unit": "HRC"}}}, units={"y": "HRC"})
    assert history.columns["y"].tolist() == [40, 42]


@pytest.mark.parametrize("header", ["Yield (T)", "Yield (min)", "Yield next day"])
def test_a_word_that_only_looks_like_a_unit(header, read):
    history = read(f"x,{header}\n1,355\n2,360\n", data={"columns": {"y": header}}, units={"y": "MPa"})
    assert history.columns["y"].tolist() == [355, 360]


@pytest.mark.parametrize(
    ("cells", "units", "expected"),
    [
        (["900 kg", "950 kg", "1.2 t"], {}, [900, 950, 1200]),
        (["900", "950", "1.2 t"], {"x": "kg"}, [900, 950, 1200]),
        (["900", "950", "1.2 t"], {}, "what unit x is in"),
        (["1.1", "0.9", "1.2 t"], {"x": "kg"}, "may be in t"),
        (["0.25", "0.2", "22%"], {}, [0.25, 0.2, 0.22]),
        (["25", "20", "22%"], {}, [25, 20, 22]),
        (["0.25", "20%", "22%"], {}, "may be a fraction"),
        (["60s", "90s", "2 min"], {"x": "s"}, [60, 90, 120]),
    ],
)
def test_cells_in_several_units(cells, units, expected, read):
    text = "x,y\n" + "".join(f"{cell},{row + 2}\n" for row, cell in enumerate(cells))
    if isinstance(expected, str):
        with pytest.raises(SetpointError, match=expected):
            read(text, units=units)
    else:
        assert read(text, units=units).columns["x"].tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        "grade,plate_mm,strength.min\nS355,20,52 ksi\n",
        "grade,plate_mm,strength.min (ksi)\nS355,20,52\n",
        "grade,plate_mm,strength (ksi).min\nS355,20,52\n",
        "grade,plate_mm,strength.min\n,mm,ksi\nS355,20,52\n",
        'grade,plate_mm,"strength.min, psi"\nS355,20,52000\n',
        'grade,plate_mm,strength.min\nS355,20,"52,000 psi"\n',
        'grade,plate_mm,strength.min (psi)\nS355,20,"52,000"\n',
        "grade,plate_mm,strength (ksi),\n,,min,max\nS355,20,52,\n",
    ],
)
def test_a_limit_takes_the_unit_of_its_name(text, book):
    (order,) = book(text)
    assert (order.problem, order.limits["strength"].min) == (None, pytest.approx(52 * KSI))


@pytest.mark.parametrize(
    ("cell", "units", "problem"),
    [
        ("52 ksi", {}, "is in ksi, and nothing says"),
        ("52 kg", {"strength": "MPa"}, "can't be turned into MPa"),
        ("52", {"strength": "MPa"}, "may be in ksi"),
    ],
)
def test_a_unit_in_doubt_spoils_its_order(cell, units, problem, book):
    text = f"grade,plate_mm,strength.min\nS355,20,{cell}\nS355,20,355\nS355,20,50 ksi\n"
    bad, good, _ = book(text, units=units)
    assert problem in bad.problem
    assert (good.problem, good.limits["strength"].min) == (None, 355)


@pytest.mark.parametrize(
    "rows",
    [",,(tsi)\nS355,20,23", ",,tsi\nS355,20,23", "S355,20,355\n,,ksi\nS355,20,52"],
)
def test_a_unit_above_its_cells_is_never_passed_over(rows, book):
    with pytest.raises(SetpointError, match=r"[kt]si"):
        book(f"grade,plate_mm,strength.min\n{rows}\n")


def test_a_dataframes_row_of_units(scenario):
    frame = pd.read_csv(io.StringIO("x,y\n°F,-\n2192,2\n2012,3\n"))
    built = scenario(context=[], setpoints={"x": {"unit": "°C"}}, outcomes=["y"])
    assert load_history(built, frame).columns["x"].tolist() == [1200, 1100]


def test_an_order_in_the_unit_of_historys_header(book, mill):
    history = mill.rename(columns={"plate_mm": "Gauge (mm)"})
    keys = {"history": history, "data": {"columns": {"plate_mm": "Gauge (mm)"}}}
    for text in ("grade,Gauge (inch)\nS355,2\n", "grade,plate_mm\nS355,2 in\n"):
        assert book(text, **keys)[0].context["plate_mm"] == 50.8


@pytest.mark.parametrize("grade", ["310S", "20G", "304H"])
def test_a_grade_is_no_quantity(grade, book, mill, scenario):
    numbers = np.resize(["304", "310", "20"], 400).astype(object)
    history = load_history(scenario(), mill.assign(grade=[grade, *numbers[1:]]))
    assert grade in history.categories["grade"]
    (order,) = book(f"grade,plate_mm\n{grade},20\n", mill.assign(grade=numbers))
    assert grade in order.problem


@pytest.mark.parametrize("first", [2026010100000001, 92026010100000001])
@pytest.mark.parametrize("kind", [pa.int64(), pa.decimal128(20), pa.binary()], ids=str)
def test_long_ids_stay_whole(first, kind, read, scenario):
    spelled = {pa.int64(): int, pa.binary(): lambda each: str(each).encode()}.get(kind, Decimal)
    ids = pa.array([spelled(first), spelled(first + 1), None], kind)
    table, buffer = pa.table({"id": ids, "x": [1, 2, 3], "y": [4, 5, 6]}), io.BytesIO()
    pyarrow.parquet.write_table(table, buffer)
    built = scenario(context=[], setpoints=["x"], outcomes=["y"])
    for history in (
        read(buffer.getvalue()),
        load_history(built, table.to_pandas(types_mapper=pd.ArrowDtype)),
    ):
        assert history.ids[:2] == (str(first), str(first + 1))


def test_pint_is_not_loaded_where_units_agree():
    program = """
import sys, pandas, setpoint.api, setpoint.data
frame = pandas.DataFrame({"x (deg C)": [1, 2], "y": ["3 N/mm2", "4 MPa"]})
scenario = {"data": {}, "setpoints": {"x": {"unit": "°C"}}, "outcomes": {"y": {"unit": "MPa"}}}
setpoint.data.load_history(setpoint.api.load_scenario(scenario), frame)
sys.exit("pint" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
