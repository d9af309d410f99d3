import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from setpoint.errors import SetpointError
from setpoint.scenarios import Formula

VALUES = {"a": 1.5, "b": -2.0, "yield": 3.0, "Re (MPa)": 4.0, "温度": 5.0, "µ": 6.0}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-a ** 2", -2.25),
        ("2 ** 3 ** 2", 512),
        ("2 ** -1", 0.5),
        ("8 / 4 / 2 - 1 - 1", -1),
        ("min(a, b, 0) + max(a, yield)", 1),
        ("`Re (MPa)` * 温度 + µ", 26),
        ("log(exp(a)) + sqrt(abs(b))", 1.5 + math.sqrt(2)),
        ("2 × a − 1e-1", 2.9),
        (" + ".join(["a"] * 3000), 4500),
    ],
    ids=lambda value: str(value)[:20],
)
def test_value(text, expected):
    assert pickle.loads(pickle.dumps(Formula(text)))(VALUES) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("a ^ 2", r"\*\*"),
        ("0,5 * a", "point"),
        ("sqr(a)", "Did you mean 'sqrt'"),
        ("__import__('os')", "not a function"),
        ("a.real", "arithmetic only"),
        ("a[0]", "arithmetic only"),
        ("a if b else 1", "arithmetic only"),
        ("lambda: 1", "arithmetic only"),
        ("min(a)", "two or more"),
        ("(a", "closing bracket"),
        ("", "a number or a name"),
        ("1e999", "too large"),
        ("(" * 500 + "a" + ")" * 500, "nested"),
        ("-" * 5000 + "a", "nested"),
        ("a+" * 20_000 + "a", "longer"),
    ],
    ids=lambda value: value[:20],
)
def test_refusal(text, advice):
    with pytest.raises(SetpointError, match=advice):
        Formula(text)


def test_no_finite_answer_is_a_blank():
    assert np.isnan(Formula("9 ** 9 ** 9 ** 9").on_rows({}, 2)).all()
    values = Formula("log(a)").on_rows({"a": np.array([-1.0, 0.0, 1.0])}, 3)
    np.testing.assert_array_equal(values, [np.nan, np.nan, 0])


arithmetic = st.recursive(
    st.sampled_from(["a", "b", "2.0", ".5", "3e1"]),
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from("+-*/"), inner)
        | st.builds(str.format, st.sampled_from(["({})", "-{}", "abs({})", "({}) ** 2"]), inner)
    ),
    max_leaves=10,
)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(arithmetic)
def test_agrees_with_python(text):
    try:
        expected = eval(text, {"a": 1.5, "b": -2.0})
    except (ZeroDivisionError, OverflowError):
        return
    assert Formula(text)(VALUES) == pytest.approx(expected)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.text("ab1e.+-*/(),` \n²٣'_", max_size=12))
def test_any_text_is_a_formula_or_a_clear_error(text):
    try:
        formula = Formula(text)
    except SetpointError:
        return
    assert formula.on_rows(dict.fromkeys(formula.names, np.ones(2)), 2).shape == (2,)
