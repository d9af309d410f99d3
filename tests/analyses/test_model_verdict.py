import numpy as np
import pytest
from scipy.stats import norm

from setpoint import reports
from tests import kiln

HISTORY = kiln.history(600)
TRUTH = kiln.strength(HISTORY)


def verdict(data=HISTORY, **changes):
    return kiln.load(data, **changes).train().verdicts["strength"]


def test_the_figures_are_the_true_ones():
    found = verdict()
    assert found.grade == "good" and found.room.limit == "at least 120"
    assert found.error == pytest.approx(kiln.SCATTER, rel=0.1)
    assert found.guess_error == pytest.approx(HISTORY["strength"].std(), rel=0.01)
    assert found.room.size == pytest.approx(TRUTH.quantile(0.95) - 120, abs=1)
    assert found.room.cleared == pytest.approx((norm.cdf(TRUTH, 120, kiln.SCATTER) >= 0.9).mean(), abs=0.03)


@pytest.mark.parametrize(
    ("limit", "grade"),
    [
        ({"min": 118, "max": 122}, "too rough"),
        ({"min": 112, "max": 128}, "good"),
        ({"min": 300}, "out of reach"),
    ],
)
def test_the_same_model_is_judged_by_the_room_in_its_limit(limit, grade):
    assert verdict(limits={"strength": limit}).grade == grade


def test_the_tightest_spec_decides():
    found = verdict(specs=[{"when": {"grade": "B"}, "limits": {"strength": {"min": 128, "max": 131}}}])
    assert (found.grade, found.room.limit, found.usable) == ("too rough", "128 to 131", False)


def test_a_limit_that_differs_in_every_row_is_judged_over_them_all():
    assert verdict(limits={"strength": {"min": "100 + size"}}).room.limit == "each row's own"


def test_a_model_worse_than_the_mean_is_never_called_good(capsys):
    noise = HISTORY.assign(strength=np.random.default_rng(1).normal(200, 5, len(HISTORY)))
    training = kiln.load(noise, outcomes={"strength": {"model": "tree"}}).train()
    assert training.table["r2"][0] < 0 and training.verdicts["strength"].grade == "no skill"
    reports.show(training)
    assert "Nothing was learned of strength" in capsys.readouterr().out


def test_pass_or_fail_is_judged_by_its_chances():
    data = HISTORY.assign(strength=np.where(HISTORY["strength"] > 120, "OK", "NG"))
    found = verdict(data, limits={"strength": {"equals": "OK"}})
    assert found.usable and found.room.limit == "OK"
    assert 0.1 < found.room.cleared < (data["strength"] == "OK").mean()
