"""The price of a miss, targets, no objective, and closest settings, against the kiln's known truth."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import norm

import setpoint
from setpoint.errors import SetpointError
from setpoint.reports.kinds import KINDS
from tests import kiln

WINDOW = {"strength": {"min": 118, "max": 122}}
ORDER = {"grade": "A", "size": 20}


def priced(price, **changes):
    keys = kiln.scenario(off_spec_cost=price, unlogged=0, **changes)
    del keys["confidence"]
    return setpoint.load(keys, kiln.history(), jobs=1)


def files_of(run):
    return {name: write(run) for name, write in KINDS[type(run)].writers.items()}


def test_an_unreachable_order_shows_closest_settings_that_predict_agrees_with():
    plant = kiln.load(limits=WINDOW)
    run = plant.run(explain=False)
    row, closest = run.table.iloc[0], run.answers[0].closest
    assert row["status"] == "unreachable"
    assert np.isnan(row["heat"])
    assert "off_spec_cost" in row["reason"]
    settings = {name: row[f"closest.{name}"] for name in ("heat", "additive", "idle")}
    assert settings == closest.setpoints
    assert settings["heat"] == round(settings["heat"], 2)
    assert kiln.strength(ORDER | settings) == pytest.approx(120, abs=0.4)
    rated = plant.predict(pd.DataFrame([ORDER | settings])).table
    assert rated["pass_probability"][0] == pytest.approx(row["closest.pass_probability"])
    files = files_of(run)
    assert b"do not meet the confidence" in files["report.html"]
    assert "Closest" in openpyxl.load_workbook(io.BytesIO(files["setpoints.xlsx"])).sheetnames


@pytest.mark.parametrize("price", [200, 600])
def test_the_price_of_a_miss_sets_the_margin(price):
    def expected(margin):
        """The additive is at its max, so strength is bought with heat."""
        return 45 + (120 + margin - 62.5) / 0.4 + price * norm.sf(margin / kiln.SCATTER)

    best = minimize_scalar(expected, bounds=(0, 10))
    found = priced(price).run().answers[0]
    margin = kiln.true_strength(found) - 120
    assert (found.status, found.confidence) == ("ok", None)
    assert expected(margin) == pytest.approx(best.fun, abs=1)
    assert found.off_spec.rate == pytest.approx(1 - found.pass_probability)
    usual = found.usual["heat"] + 3 * found.usual["additive"] + price * found.off_spec.reference_rate
    assert found.saving == pytest.approx(
        usual - found.predicted["priced"].value - price * found.off_spec.rate
    )


def test_a_priced_miss_answers_what_no_confidence_can_unless_one_is_stated():
    run = priced("50 * size", limits=WINDOW).run()
    assert run.answers[0].off_spec.price == 1000
    assert kiln.true_strength(run.answers[0]) == pytest.approx(120, abs=0.5)
    assert run.table["off_spec.change"][0] < 0
    assert b"Net saving" in files_of(run)["report.html"]
    assert kiln.answer(limits=WINDOW, off_spec_cost=1000).status == "unreachable"


def test_certain_limits_stay_hard_and_a_likely_miss_is_said():
    limits = {"strength": {"min": 120}, "priced": {"max": 150}}
    found = priced(1e6, limits=limits).run().answers[0]
    assert found.predicted["priced"].value <= 150
    assert found.reason.startswith("likely to miss")
    assert priced(10, limits=limits | {"priced": {"max": 50}}).run().answers[0].status == "unreachable"


def test_a_miss_that_costs_nothing_is_refused():
    assert priced("size - 20").run().answers[0].status == "invalid"


@pytest.mark.parametrize("aim", [115, "size + 95"])
def test_a_target_is_met_and_its_distance_is_the_expected_one(aim):
    run = kiln.load(minimize=None, limits={}, target={"strength": aim}).run()
    assert kiln.true_strength(run.answers[0]) == pytest.approx(115, abs=0.5)
    assert run.table["strength.distance"][0] == pytest.approx(kiln.SCATTER * np.sqrt(2 / np.pi), rel=0.1)
    assert run.answers[0].saving > 0
    assert files_of(run)["report.html"]


def test_with_no_objective_the_window_is_centred():
    run = kiln.load(minimize=None, limits={"strength": {"min": 116, "max": 124}}).run()
    assert kiln.true_strength(run.answers[0]) == pytest.approx(120, abs=0.5)
    assert run.answers[0].pass_probability == pytest.approx(2 * norm.cdf(2) - 1, abs=0.03)
    assert files_of(run)["report.html"]
    with pytest.raises(SetpointError, match="no objective"):
        kiln.load(minimize=None, limits={}).run()


def test_a_limit_may_follow_the_context():
    plant = kiln.load(formulas={"aim": "5 * size"}, limits={"strength": {"min": "aim + 15"}})
    orders = pd.DataFrame({"grade": "A", "size": [18, 21, 21], "strength.min": [None, None, 110]})
    run = plant.run(orders, explain=False)
    assert [answer.limits[0].min for answer in run.answers] == [105, 120, 110]
    rated = plant.predict(orders.join(run.table[["heat", "additive", "idle"]])).table
    assert rated["pass_probability"].tolist() == pytest.approx(run.table["pass_probability"].tolist())


def test_a_sum_may_equal_the_context():
    specs = [{"when": {"grade": "A"}, "limits": {"both": {"equals": "size - 2"}}}]
    found = kiln.answer(formulas={"both": "additive + idle"}, specs=specs)
    assert found.setpoints["additive"] + found.setpoints["idle"] == pytest.approx(18)


def test_a_limit_with_no_value_is_never_dropped():
    plant = kiln.load(limits={"strength": {"min": "100 + sqrt(size - 20)"}})
    orders = pd.DataFrame({"grade": "A", "size": [15, 15], "strength.min": [None, 110]})
    assert plant.run(orders, explain=False).table["status"].tolist() == ["invalid", "ok"]


def test_numeric_choices_count_as_their_numbers():
    data = kiln.history()
    data["nozzle"] = np.random.default_rng(1).choice([8, 2, 3.15], len(data))
    data["strength"] += 2 * data["nozzle"]
    setpoints = kiln.scenario()["setpoints"] | {"nozzle": {"choices": [8, 2, 3.15], "price": 1}}
    run = kiln.load(
        data,
        setpoints=setpoints,
        outcomes={"strength": {"model": "linear", "baseline": "2 * nozzle"}},
        formulas={"area": "nozzle ** 2"},
        limits={"strength": {"min": 120}, "area": {"max": 20}},
    ).run()
    row = run.table.iloc[0]
    assert (row["nozzle"], row["area"]) == (3.15, pytest.approx(3.15**2))
    assert row["priced"] == pytest.approx(row["heat"] + 3 * row["additive"] + 3.15)
    assert row["strength"] == pytest.approx(kiln.true_strength(run.answers[0]) + 6.3, abs=0.5)
    assert files_of(run)["report.html"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"off_spec_cost": "2 * heat"}, "formula of context"),
        ({"off_spec_cost": 0}, "above 0"),
        ({"off_spec_cost": 5, "maximize": "strength"}, "one objective"),
        ({"target": {"strenght": 100}}, "Did you mean 'strength'"),
        ({"limits": {"strength": {"min": "heat"}}}, "formula of context"),
        ({"limits": {"strength": {"min": "120 MPa"}}}, "with no unit"),
        ({"limits": {"strength": {"min": "grade"}}}, "grade"),
        ({"totals": {"additive": {}}}, "`min` or a `max`"),
        ({"totals": {"size": {"max": 1}}}, "not an outcome"),
        ({"totals": {"additive": {"max": 1, "per": "day"}}}, "no column 'day'"),
    ],
)
def test_mistakes_are_named(changes, words):
    with pytest.raises(SetpointError, match=words):
        kiln.load(**changes).run()
