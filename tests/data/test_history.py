import numpy as np
import pandas as pd
import pytest

from setpoint.data import load_history
from setpoint.errors import SetpointError
from setpoint.scenarios import Clean
from setpoint.surrogates.predictors.fenced import cleaned
from setpoint.surrogates.preprocessing.cleaning import learn_cleaning


def test_valid_and_where(mill, scenario):
    data = {
        "where": {"grade": ["s355", "NA"]},
        "valid": {"strength": {"max": 380}, "thinness": {"max": 0.1}},
    }
    history = load_history(scenario(data=data, formulas={"thinness": "1 / plate_mm"}), mill)
    kept = mill[(mill.grade != "S235") & (mill.plate_mm >= 10)]
    np.testing.assert_array_equal(history.columns["strength"], kept.strength.where(kept.strength <= 380))
    assert history.categories == {"grade": ("NA", "S355")}
    counts = [int(note.split()[2]) for note in history.notes if note.startswith("Left out")]
    assert sum(counts) == len(mill) - history.rows


def test_blanks_and_bad_cells_cost_no_row(mill, scenario):
    frame = mill.astype(object)
    frame.loc[0, "C"], frame.loc[1, "strength"], frame.loc[2, "grade"] = "0.1o", None, "?"
    history = load_history(scenario(), frame)
    assert history.rows == 400
    assert history.gappy == {"C", "strength", "grade"}
    assert "'0.1o' in row 1" in history.notes[0]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["304", "316", "316L", "304.0"], ("304", "316", "316L")),
        (["007", "012"], ("007", "012")),
        (["NA", "None"], ("NA", "None")),
        ([True, False], ("false", "true")),
        ([1, 2], None),
    ],
)
def test_what_is_a_category(cells, labels, mill, scenario):
    history = load_history(scenario(), mill.assign(grade=np.resize(cells, 400)))
    assert history.categories.get("grade") == labels


def test_choices_come_first(mill, scenario):
    built = scenario(context=[], setpoints={"grade": {"choices": ["s355", "S460"]}})
    assert load_history(built, mill).categories["grade"] == ("s355", "S460", "NA", "S235")


def test_history_may_hold_a_formula_but_not_its_setpoints(mill, scenario):
    shares = {"a": {"min": 0, "max": 1}}
    keys = {"context": [], "formulas": {"C": "0.1 + 0.1 * a"}, "outcomes": {"strength": {"inputs": ["C"]}}}
    assert load_history(scenario(setpoints=shares, **keys), mill).columns["C"].tolist() == mill.C.tolist()
    with pytest.raises(SetpointError, match="needs min and max"):
        load_history(scenario(setpoints=["a"], **keys), mill)
    with pytest.raises(SetpointError, match="The model of strength needs it"):
        load_history(scenario(setpoints=shares), mill)


def test_digest_follows_the_data_and_not_the_prices(mill, scenario):
    cheap, dear = (scenario(setpoints={"soak": {"price": price}}) for price in (1, 2))
    before = load_history(cheap, mill).digest
    assert load_history(dear, mill).digest == before
    mill.loc[5, "strength"] += 0.1
    assert load_history(cheap, mill).digest != before


def same_partition(groups, expected):
    return groups.tolist() == pd.factorize(np.asarray(expected))[0].tolist()


def test_repeated_rows_are_joined_across_declared_groups(mill, scenario):
    twice = pd.concat([mill, mill]).assign(heat=np.arange(800) // 2)
    assert same_partition(load_history(scenario(), twice).groups, np.arange(800) % 400)
    assert same_partition(
        load_history(scenario(data={"group": "heat"}), twice).groups, np.arange(800) % 400 // 2
    )


def test_one_recipe_at_several_sizes_is_one_group(mill, scenario):
    frame = pd.concat([mill.assign(plate_mm=size, strength=mill.strength - size) for size in (10, 20, 40)])
    assert same_partition(load_history(scenario(), frame).groups, np.arange(1200) % 400)


def test_chance_repeats_and_blank_heats_are_not_joined(mill, scenario):
    frame = mill.assign(C=mill.C.round(1), plate_mm=mill.plate_mm.round(-1), heat=[1, 1] + [None] * 398)
    assert load_history(scenario(data={"group": "heat"}), frame).groups.max() == 398


def test_groups_never_collapse(mill, scenario):
    frame = mill.assign(discharge_c=np.resize([1150, 1200, 1250], 400), heat=np.arange(400) // 4)
    built = scenario(context=[], setpoints=["discharge_c"], data={"group": "heat"})
    assert same_partition(load_history(built, frame).groups, frame.heat)


@pytest.mark.parametrize(
    ("options", "expected", "kept"),
    [
        ({"outliers": "mean"}, [2.5, 2.5, np.nan], 6),
        ({"outliers": "clip", "blanks": "median"}, [7, -1, 3], 6),
        ({"outliers": "drop", "blanks": "drop"}, [50, -50, np.nan], 4),
    ],
)
def test_cleaning_is_learned_from_training_rows(options, expected, kept):
    training = np.array([[1, 2, 3, 4, 100, np.nan], [0, 1, 2, 3, 90, 0]]).T
    rules, keep = learn_cleaning(Clean(**options), training, np.array([True, False]))
    later = cleaned(np.array([[50, 90], [-50, 90], [np.nan, 90]]), rules)
    np.testing.assert_array_equal(later, np.column_stack([expected, [90] * 3]))
    assert keep.sum() == kept


@pytest.fixture
def hourly(mill):
    """Forty assays, each copied to the ten rows of its hour."""
    return mill.assign(hour=np.arange(400) // 10, strength=np.repeat(mill.strength[:40].to_numpy(), 10))


def assert_no_hour_is_split(history, frame):
    assert (frame.assign(group=history.groups).groupby("hour").group.nunique() == 1).all()
    assert history.groups.max() >= 30


@pytest.mark.parametrize(("shuffled", "step", "time"), [(0, 10, None), (1, 0.1, None), (1, 10, "hour")])
def test_rows_that_carry_one_lab_result_are_one_group(shuffled, step, time, hourly, scenario):
    frame = hourly.assign(strength=(hourly.strength / step).round() * step)
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    assert_no_hour_is_split(load_history(scenario(data={"time": time} if time else {}), frame), frame)


def test_a_rounded_result_is_traced_by_the_context_it_came_with(hourly, scenario):
    frame = hourly.assign(strength=hourly.strength.round(-1), C=np.repeat(hourly.C[:40].to_numpy(), 10))
    frame = frame.sample(frac=1, random_state=0)
    history = load_history(scenario(), frame)
    assert_no_hour_is_split(history, frame)


@pytest.mark.parametrize(
    "reported",
    [
        lambda values: values.round(-1),
        lambda values: np.sort(values.round(-1)),
        lambda values: (values / 6.895).round() * 6.895,
        lambda values: values.round(-1).where(values.index % 4 > 0, values.round()),
        lambda values: values.clip(lower=340),
        lambda values: values.where(values.index % 50 < 10, 0),
        lambda values: values.astype(object).where(values > 320, "<320"),
        lambda values: 1 * (values > 320),
    ],
)
def test_results_that_repeat_by_chance_are_not_joined(reported, mill, scenario):
    assert load_history(scenario(), mill.assign(strength=reported(mill.strength))).groups.max() == 399


def test_samples_that_overlap_do_not_chain_the_log_together(hourly, scenario):
    ends = np.where(np.arange(400) % 80 < 75, np.arange(400) + 5, np.arange(400))
    frame = hourly.assign(hardness=hourly.strength.to_numpy()[ends] / 3 + np.arange(400) // 80)
    assert_no_hour_is_split(load_history(scenario(outcomes=["strength", "hardness"]), frame), frame)
