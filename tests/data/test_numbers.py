import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from setpoint.data.parsing.cells import Cells
from setpoint.data.parsing.numbers import read_numbers


def read(cells, decimal=None, typical=None):
    return read_numbers(Cells.of_values(cells), lambda: decimal, typical)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("<0.002", 0.002),
        ("≤ 0,002", 0.002),
        ("22 %", 22),
        ("−1,5E-3", -0.0015),
        ("1'234.5", 1234.5),
        ("1.234.567", 1234567),
        ("12,34,567.5", 1234567.5),
        ("(5)", -5),
        ("5-", -5),
        ("１２．５", 12.5),
        ("'12", 12),
        ("TRUE", 1),
        ("1:30:30", 90.5),
    ],
)
def test_spellings(text, value):
    numbers = read([text])
    assert numbers.values[0] == value
    assert any(where[0] for where in numbers.changes.values())


@pytest.mark.parametrize(
    "text", ["?", "n/a", "NULL", "-", "inf", "NaN", "#DIV/0!", "#ДЕЛ/0!", "#¡VALOR!", "#NV", "####"]
)
def test_blanks(text):
    numbers = read([text, "1"])
    assert math.isnan(numbers.values[0])
    assert not numbers.unreadable.any()


@pytest.mark.parametrize(
    "text", ["12o5", "1.2.3", "10-20", "316Ti", "1,23,4", "1e400", "12 5", "2026-01-02", "0x10", "10²"]
)
def test_unreadable(text):
    numbers = read([text, "1"])
    assert math.isnan(numbers.values[0])
    assert numbers.unreadable.tolist() == [True, False]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=6),
    st.integers(0, 4),
    st.sampled_from([(".", ""), (".", ","), (",", ""), (",", "."), (",", " "), (".", "'")]),
    st.booleans(),
)
def test_a_number_is_read_right_or_called_ambiguous(digits, decimals, marks, declared):
    values = np.array(digits) / 10**decimals
    local = str.maketrans({".": marks[0], ",": marks[1]})
    numbers = read(
        [f"{value:,.{decimals}f}".translate(local) for value in values], marks[0] if declared else None
    )
    assert not (declared and numbers.ambiguous.any())
    np.testing.assert_array_equal(numbers.values[~numbers.ambiguous], values[~numbers.ambiguous])
