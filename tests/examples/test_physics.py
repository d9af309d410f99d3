"""The simulators against facts that don't come from their own equations."""

import numpy as np
import pandas as pd
import pytest

from setpoint.examples import plant
from setpoint.examples.plate import niobium_solubility


def usual_runs(name, count=60):
    simulated = plant(name)
    orders = simulated.orders(count, seed=7)
    return orders.join(simulated.usual(orders))


def change(name, runs, **shifts):
    moved = runs.assign(**{column: runs[column] + shift for column, shift in shifts.items()})
    return plant(name).truth(moved) - plant(name).truth(runs)


@pytest.mark.parametrize(
    ("name", "shifts", "rises", "falls"),
    [
        ("plate", {"discharge_c": 20}, ["gas", "total_energy"], ["electricity"]),
        ("plate", {"charge_c": 200}, [], ["gas"]),
        ("plate", {"cooling_c_s": 2}, ["yield_mpa", "tensile_mpa", "hardness_hb", "electricity"], []),
        ("plate", {"finish_c": -20}, ["yield_mpa", "electricity"], []),
        ("plate", {"roughing_pct": 2}, ["yield_mpa", "impact_j"], []),
        ("plate", {"C": 0.02}, ["tensile_mpa"], ["impact_j"]),
        ("plate", {"S": 0.003}, [], ["impact_j"]),
        ("alloying", {"aluminium_kg": 30}, ["Si", "Mn"], ["S"]),
        ("alloying", {"lime_kg": 200}, [], ["S", "P"]),
        ("alloying", {"ferromanganese_kg": 300}, ["Mn", "C", "P"], []),
        ("flux", {"hot_metal_Si": 0.1}, ["lime_kg", "dolomite_kg", "tap_c"], []),
        ("flux", {"hot_metal_c": 30}, ["tap_c", "P"], []),
        ("flux", {"light_scrap_t": 5, "heavy_scrap_t": -5}, ["S"], []),
        ("sinter", {"Al2O3": 0.2}, [], ["drum_pct", "rdi_pct"]),
        ("sinter", {"sinter_min": -4}, [], ["yield_pct", "drum_pct"]),
        ("sinter", {"CaO": 0.5}, ["drum_pct", "rdi_pct"], []),
        ("coke", {"semi_soft_pct": 5, "prime_pct": -5}, ["cri"], []),
        ("coke", {"coking_h": 2}, [], ["cri"]),
    ],
)
def test_effects_have_the_textbook_sign(name, shifts, rises, falls):
    effect = change(name, usual_runs(name), **shifts)
    assert (effect[rises] > 0).all(axis=None)
    assert (effect[falls] < 0).all(axis=None)


def test_niobium_dissolves_where_published_solubility_products_put_it():
    # They place 0.03% Nb in a 0.10% C steel between 1,100 and 1,200 °C.
    cold, hot = niobium_solubility(0.10, np.array([1100.0, 1200.0]))
    assert cold < 0.03 < hot


def test_a_cold_furnace_weakens_only_niobium_steel():
    runs = usual_runs("plate")
    effect = change("plate", runs, discharge_c=-80)["yield_mpa"].groupby(runs["grade"]).mean()
    assert effect["S460"] < -10
    assert effect["S275"] > 0


def test_reheating_takes_more_gas_than_the_steel_holds():
    runs = usual_runs("plate").query("charge_c < 100")
    truth = plant("plate").truth(runs)
    # Steel at 1,200 °C holds about 800 MJ/t, and reheating furnaces are 50 to 70% efficient.
    assert (800 / truth["gas"]).between(0.5, 0.7).all()
    assert (truth["gas"] / truth["total_energy"]).between(0.78, 0.88).all()
    assert (truth["electricity"] / truth["total_energy"]).between(0.07, 0.15).all()


def test_hardness_follows_the_conversion_tables():
    truth = plant("plate").truth(usual_runs("plate"))
    assert (truth["tensile_mpa"] / truth["hardness_hb"]).between(3.25, 3.5).all()


def test_the_ladle_recovers_most_but_never_all_of_an_alloy():
    runs = usual_runs("alloying")
    manganese = change("alloying", runs, ferromanganese_kg=100)["Mn"] * 10 * runs["steel_t"] / 76
    silicon = change("alloying", runs, ferrosilicon_kg=100)["Si"] * 10 * runs["steel_t"] / 75
    assert manganese.between(0.88, 0.99).all()
    assert silicon.between(0.8, 0.95).all()


def test_coolants_cool_the_converter_as_shop_charts_say():
    runs = usual_runs("flux")
    # One percent more scrap in the charge costs about 20 °C, and ore cools two to four times as much.
    assert change("flux", runs, heavy_scrap_t=1.8, hot_metal_t=-1.8)["tap_c"].between(-26, -14).all()
    ore, scrap = (
        change("flux", runs, **shift)["tap_c"] for shift in ({"ore_kg": 1000}, {"heavy_scrap_t": 1})
    )
    assert (ore / scrap).between(2, 4).all()


def test_sinter_has_a_best_moisture():
    runs = usual_runs("sinter")
    for water in (-1.5, 1.5):
        assert (change("sinter", runs, water_pct=water)["yield_pct"] < 0).all()


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("alloying", {"C": (0.03, 0.8), "Si": (0.01, 0.9), "Mn": (0.14, 1.5), "P": (0.011, 0.024)}),
        ("alloying", {"S": (0.007, 0.02)}),
        ("flux", {"hot_metal_t": (124.4, 159.5), "hot_metal_c": (1195, 1430), "tap_c": (1568, 1718)}),
        ("flux", {"lime_kg": (4205, 8400), "dolomite_kg": (1236, 3662), "hot_metal_Si": (0.238, 1.084)}),
        (
            "coke",
            {"volatiles": (9.51, 40.05), "ash": (5.01, 27.58), "sulfur": (0.19, 2.45), "cri": (19, 53.7)},
        ),
        ("coke", {"fluidity": (13, 48), "plastic_mm": (8, 31), "reflectance": (0.67, 1.65)}),
    ],
)
def test_histories_lie_in_the_ranges_that_the_studies_report(name, published):
    history = plant(name).history(1000, seed=0)
    for column, (low, high) in published.items():
        assert history[column].between(low, high).mean() > 0.97, column


def test_sinter_lies_at_the_levels_of_its_study():
    means = plant("sinter").history(500, seed=0)[["yield_pct", "drum_pct", "rdi_pct"]].mean()
    assert means.tolist() == pytest.approx([80, 65, 77], abs=1)


def test_coal_shares_sum_to_100_and_stay_out_of_history():
    shares = plant("coke").usual(plant("coke").orders(50, seed=0))
    pd.testing.assert_series_equal(shares.sum(axis=1), pd.Series(100.0, index=shares.index))
    assert not set(shares) & set(plant("coke").history(10, seed=0))
