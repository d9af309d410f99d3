import pytest

from setpoint.errors import SetpointError


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (None, (0.3, 0.1)),
        ({"share": 0.5}, (0.5, 0.1)),
        ({"share": 1}, (1, 0)),
        ({"control": 0.8}, (0.2, 0.8)),
    ],
)
def test_a_default_share_gives_way_to_one_that_is_stated(scenario, given, expected):
    trial = scenario(trial=given).trial
    assert (trial.share, trial.control) == pytest.approx(expected)
    assert trial.confidence is None


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"trial": {"share": 0.8, "control": 0.3}}, "trial: share and control add up to 1.1"),
        ({"trial": {"share": 30}}, r"trial\.share"),
        ({"trial": {"control": -0.1}}, r"trial\.control"),
        ({"trial": {"confidence": 1}}, r"trial\.confidence"),
        ({"data": {"advice": "sqlite:///answers.db"}}, r"data\.advice: Earlier answers are files"),
    ],
)
def test_bad_keys_are_named(scenario, keys, message):
    with pytest.raises(SetpointError, match=message):
        scenario(**keys)
