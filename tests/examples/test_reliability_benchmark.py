"""The reliability benchmark's limits and figures, on claims whose faults are known."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.reliability.claims import limits_for
from benchmarks.reliability.figures import fifths, scores, standard_error


def test_a_result_equal_to_a_limit_meets_it_and_limits_that_most_rows_meet_are_dropped():
    measured = np.repeat([1, 2, 3, np.nan], [30, 55, 15, 10])
    assert limits_for(measured).tolist() == [[-np.inf, 1], [2, 3], [2, np.inf], [3, np.inf]]


def test_claims_that_are_too_bold_show_in_the_end_fifths_and_in_the_brier_score():
    rng = np.random.default_rng(0)
    true = rng.uniform(0.25, 0.75, 40_000)
    claims = pd.DataFrame(
        {"setpoint": 2 * true - 0.5, "crepes": true, "passed": rng.random(len(true)) < true}
    )
    claims["group"] = claims.index
    assert fifths(claims)["gap"].tolist() == pytest.approx([0.2, 0.1, 0, -0.1, -0.2], abs=0.02)
    assert scores(claims)[["within 5 points", "no worse"]].tolist() == ["no", "no"]
    swapped = claims.rename(columns={"setpoint": "crepes", "crepes": "setpoint"})
    assert scores(swapped)[["within 5 points", "no worse"]].tolist() == ["yes", "yes"]


def test_trying_a_row_under_more_limits_does_not_shrink_the_error():
    values = pd.Series(np.random.default_rng(0).normal(size=50))
    repeated = values.repeat(20)
    assert standard_error(repeated, repeated.index.to_series()) == pytest.approx(values.sem())
