import numpy as np
import pytest
from scipy.stats import pearsonr

import setpoint
from setpoint.analyses.data_check import check
from setpoint.data import load_history
from setpoint.data.audit.findings import audit
from setpoint.data.audit.serious import serious_warnings
from setpoint.data.audit.statistics import pearson
from setpoint.reports.content.check import summary


def warnings_of(built, frame):
    findings = check(built, load_history(built, frame), None).audit.findings
    return {(each.kind, each.column) for each in findings if each.level == "warning"}


def test_a_sound_history_has_no_warning(mill, scenario):
    assert not warnings_of(scenario(), mill)


@pytest.mark.parametrize(
    ("role", "values", "kind"),
    [
        ("context", lambda mill, noise: 25.4 * mill.plate_mm, "duplicate"),
        ("context", lambda mill, noise: 1.3 * mill.strength + noise, "leak"),
        ("context", lambda mill, noise: mill.strength / mill.plate_mm, "leak"),
        ("context", lambda mill, noise: np.where(noise > 0, noise, np.nan), "blanks"),
        ("context", lambda mill, noise: mill.index.map("H{}".format), "many categories"),
        ("setpoints", lambda mill, noise: 5.0, "constant"),
        ("setpoints", lambda mill, noise: 900 + 0.2 * noise, "barely moved"),
        ("setpoints", lambda mill, noise: 3 * mill.plate_mm + 400 * mill.C + noise, "follows context"),
    ],
)
def test_planted_faults_are_found(role, values, kind, mill, scenario):
    frame = mill.assign(planted=values(mill, np.random.default_rng(1).normal(size=len(mill))))
    built = scenario(**{role: [*getattr(scenario(), role), "planted"]})
    assert warnings_of(built, frame) == {(kind, "planted")}


def test_a_limit_in_the_wrong_unit_is_found(mill, scenario):
    assert warnings_of(scenario(limits={"strength": {"max": 40}}), mill) == {("seldom met", "strength")}


def test_statistics_match_their_definitions(mill, scenario):
    built = scenario(context=["C", "plate_mm"])
    result = audit(built, load_history(built, mill))
    x = np.column_stack([np.ones(400), mill[["C", "plate_mm", "discharge_c", "soak"]]])
    hat = x @ np.linalg.pinv(x)
    errors = mill.strength - hat @ mill.strength
    plot = result.williams["strength"]
    np.testing.assert_allclose(plot.points.leverage, np.diag(hat))
    np.testing.assert_allclose(
        plot.points.residual, errors / np.sqrt(errors @ errors / 395 * (1 - np.diag(hat)))
    )
    assert plot.leverage_limit == 3 * 5 / 400
    assert result.relevancy.loc["C", "strength"] == pytest.approx(pearsonr(mill.C, mill.strength)[0])
    lower, upper = mill.soak.quantile([0.25, 0.75])
    assert result.boxes.loc["soak", "upper_fence"] == pytest.approx(upper + 1.5 * (upper - lower))


def serious(built, frame):
    return serious_warnings(built, load_history(built, frame))


def test_a_sound_history_has_no_serious_warning(mill, scenario):
    assert serious(scenario(data={"where": {"grade": "S355"}}), mill) == ()


def test_many_rows_left_out_are_serious(mill, scenario):
    (warning,) = serious(scenario(data={"valid": {"soak": {"max": 180}}}), mill)
    assert warning.startswith(f"{(mill.soak > 180).sum()} of 400 rows were left out")


@pytest.mark.parametrize(
    "leak",
    [
        lambda mill: np.exp(mill.strength / 20),
        lambda mill: mill.strength - 2 * mill.soak,
        lambda mill: (mill.strength * mill.plate_mm).where(mill.index % 7 > 0),
    ],
)
def test_a_leak_is_serious(leak, mill, scenario):
    built = scenario(context=["C", "plate_mm", "after"], data={"trust": "after"})
    (warning,) = serious(built, mill.assign(after=leak(mill)))
    assert warning.startswith("after may leak")


def test_a_category_may_leak_a_pass_or_fail_result(mill, scenario):
    frame = mill.assign(sound=1 * (mill.strength > 320), sold=np.where(mill.strength > 320, "prime", "scrap"))
    (warning,) = serious(scenario(context=["grade", "sold"], outcomes=["sound"]), frame)
    assert warning.startswith("sold may leak")


def test_a_negative_reading_is_named_by_its_header(mill, scenario):
    rng = np.random.default_rng(1)
    frame = mill.assign(**{"End Si, %": rng.integers(0, 4, 400) / 10, "air": rng.normal(20, 10, 400)})
    frame.loc[4, "End Si, %"] = -0.2
    (warning,) = serious(scenario(context=["si", "air"], data={"columns": {"si": "End Si, %"}}), frame)
    assert warning.startswith("'End Si, %' (si) is negative in 1 row: -0.2 (row 5)")


def test_a_check_leads_with_one_warning_for_each_kind(mill, scenario):
    copies = {f"copy{n}": n * mill.plate_mm for n in range(2, 40)}
    built = scenario(context=["plate_mm", *copies])
    result = check(built, load_history(built, mill.assign(**copies)), None)
    assert (result.table.kind == "duplicate").sum() == 38
    (lead,) = summary(result)
    assert [each.split()[:2] for each in lead.blocks[0].sentences] == [
        ["strength", "has"],
        ["copy2", "duplicates"],
    ]


def test_the_python_check_takes_orders(mill, scenario):
    orders = mill[["grade", "C", "plate_mm"]].head(2).assign(id=["A", "B"], plate_mm=[30, 900])
    table = setpoint.check(scenario(), orders, data=mill)
    assert [message[:7] for message in table.message if message.startswith("Order")] == ["Order B"]


def test_correlations_with_blanks_match_pandas(mill):
    frame = mill.drop(columns="grade").assign(constant=0.1)
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.3)
    np.testing.assert_allclose(pearson(frame.to_numpy(), frame.to_numpy()), frame.corr(), atol=1e-9)
