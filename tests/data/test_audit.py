import numpy as np
import pytest
from scipy.stats import pearsonr

from setpoint.analyses.data_check import check
from setpoint.data import load_history
from setpoint.data.audit.findings import audit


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
    assert warnings_of(scenario(limits={"strength": {"max": 0.4}}), mill) == {("seldom met", "strength")}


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
