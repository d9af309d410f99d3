"""Outcomes that are no plain numbers: bounds such as <0.002, and pass or fail."""

import numpy as np
import pytest

from setpoint.errors import SetpointError


def table(*cells):
    return "x;y\n" + "".join(f"{row};{cell}\n" for row, cell in enumerate(cells, 1))


@pytest.mark.parametrize(
    ("cells", "units"),
    [
        (["<0.002", "0.004", "> 0.009"], {}),
        (["≤0,002", "0,004", "≥0,009"], {}),
        (["<20 ppm", "40 ppm", ">90 ppm"], {"y": "%"}),
    ],
)
def test_a_bound_gives_its_number_and_its_side(cells, units, read):
    history = read(table(*cells), units=units)
    assert history.columns["y"].tolist() == [0.002, 0.004, 0.009]
    assert history.censoring["y"].tolist() == [-1, 0, 1]


@pytest.mark.parametrize(
    ("limits", "words", "codes"),
    [({}, ("NG", "OK"), [1, 0, 1, np.nan, 1]), ({"y": {"equals": "ng"}}, ("OK", "NG"), [0, 1, 0, np.nan, 0])],
)
def test_two_words_are_pass_or_fail(limits, words, codes, read):
    history = read(table("OK", "NG", " ok", "", "OK"), limits=limits)
    assert history.pass_fail == {"y": words}
    np.testing.assert_array_equal(history.columns["y"], codes)


def test_status_words_are_no_results(read):
    assert read(table("OK", "NG", "Bad Input", "OK")).pass_fail == {"y": ("NG", "OK")}
    assert read(table("Good", "Bad", "Good")).pass_fail == {"y": ("Bad", "Good")}
    with pytest.raises(SetpointError, match="not a number"):
        read(table("Bad Input", "I/O Timeout"))


def test_zeros_and_ones_are_pass_or_fail_unless_declared_otherwise(read):
    assert read(table(1, 0, 1)).pass_fail == {"y": ("0", "1")}
    assert read(table(1, 0, 1), outcomes={"y": {"kind": "continuous"}}).pass_fail == {}


@pytest.mark.parametrize(
    ("cells", "limit", "message"),
    [
        ([3.5, 4, 5], {"equals": 4}, "never be exactly 4"),
        ([3.5, 4, 5], {"equals": "OK"}, "has two values, but 'y' has 3"),
        (["OK", "NG"], {"equals": "PASS"}, "Name one of them"),
        (["OK", "NG"], {"min": 1}, "Use `equals"),
        (["OK", "NG", "rework"], {"equals": "OK"}, "has two values, but 'y' has 3"),
    ],
)
def test_a_limit_must_suit_its_outcome(cells, limit, message, read):
    with pytest.raises(SetpointError, match=message):
        read(table(*cells), limits={"y": limit})
