import numpy as np
import pandas as pd
import pytest

from setpoint.data import load_history
from setpoint.errors import SetpointError
from setpoint.scenarios import Clean
from setpoint.surrogates.cleaning import learn_cleaning
from setpoint.surrogates.predictors.fenced import cleaned


def set_aside(history):
    return {(each.column, each.value) for each in history.set_aside}


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("discharge_c", 11660),
        ("discharge_c", 116),
        ("discharge_c", 0),
        ("soak", 0),
        ("soak", -94),
        ("plate_mm", 450),
        ("C", 15),
        ("strength", 3331),
        ("strength", 33),
        ("strength", 0),
        ("strength", -999),
    ],
)
@pytest.mark.parametrize("rows", [[7], [7, 50, 90, 200, 333]])
def test_bad_values_are_set_aside_and_their_rows_stay(column, value, rows, mill, scenario):
    mill.loc[rows, column] = value
    history = load_history(scenario(), mill)
    assert set_aside(history) == {(column, value)}
    assert np.flatnonzero(np.isnan(history.columns[column])).tolist() == rows
    assert f"{value} in row 8" in history.notes[0]
    assert not load_history(scenario(data={"trust": column}), mill).set_aside


def test_a_row_of_zeros_does_not_vouch_for_itself(mill, scenario):
    mill.loc[[3, 4, 5], ["discharge_c", "soak", "strength"]] = 0
    assert len(load_history(scenario(), mill).set_aside) == 9


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_distributions_lose_nothing(seed, scenario):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "normal": rng.normal(0, 1, 500),
            "skewed": rng.lognormal(0, 1, 500),
            "waiting": rng.exponential(5, 500),
            "counts": rng.poisson(3, 500),
            "flag": rng.random(500) < 0.97,
            "trace": rng.choice([0, 0.01, 0.02], 500, p=[0.05, 0.9, 0.05]),
            "slab": rng.choice([150, 250, 300], 500, p=[0.01, 0.98, 0.01]),
            "rare": np.where(rng.random(500) < 0.01, rng.uniform(20, 60, 500), 0),
            "often_none": np.where(rng.random(500) < 0.5, rng.normal(1500, 50, 500), 0),
        }
    ).astype(float)
    assert not load_history(scenario(context=[], setpoints=list(frame), outcomes=[]), frame).set_aside


def test_real_zeros_stay(mill, scenario):
    mill["alloy"] = np.where(mill.index % 20, mill.soak[::-1].to_numpy(), 0)
    assert not load_history(scenario(setpoints={"alloy": {"price": 3}}), mill).set_aside
    assert not load_history(scenario(setpoints={"alloy": {"unit": "kg"}}), mill).set_aside
    mill["strength"] += 0.2 * mill.alloy
    assert not load_history(scenario(setpoints=["discharge_c", "alloy"]), mill).set_aside


def test_a_main_charge_and_a_result_are_never_really_zero(mill, scenario):
    mill["hot_metal"] = mill.discharge_c[::-1].to_numpy() / 8
    mill["strength"] *= np.where(mill.grade == "S355", 6, 1)
    mill.loc[3, "hot_metal"] = mill.loc[8, "strength"] = 0
    history = load_history(scenario(setpoints={"hot_metal": {"price": 400}}), mill)
    assert set_aside(history) == {("hot_metal", 0), ("strength", 0)}


def test_a_rare_grade_keeps_its_values_while_a_typo_goes(mill, scenario):
    mill.loc[:2, ["grade", "C", "strength"]] = ["tool", 1.1, 1500]
    mill.loc[9, "C"] = 1.5
    assert set_aside(load_history(scenario(), mill)) == {("C", 1.5)}


def test_a_rare_alloy_and_its_effect_stay(mill, scenario):
    mill["Nb"] = np.where(mill.index < 4, 0.04, np.resize([0.001, 0.002, 0.001], 400))
    mill.loc[:3, "strength"] += 900
    assert not load_history(scenario(context=["C", "Nb"]), mill).set_aside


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
