"""A simulated basic oxygen furnace: its charge, the flux that operators add, and the heat at tapping."""

from typing import ClassVar

import numpy as np

from setpoint.arrays import Columns, Floats
from setpoint.examples.simulation import KELVIN, Scatter, SimulatedPlant, Table, bounded_normal

CHARGE_T = 180.0
# Mass fractions of CaO, of MgO, and of the acid oxides (SiO2 and Al2O3).
LIME, DOLOMITE, LINING = (0.88, 0.028, 0.038), (0.54, 0.3775, 0.0225), (0.012, 0.788, 0.044)
LIME_DISSOLVED = 0.9
AIMED_BASICITY = 3.3
SLAG_FEO = 0.22


class Converter(SimulatedPlant):
    scatter = Scatter(
        causes={
            "operator's lime": {"lime_kg": 220, "tap_c": -3, "P": -0.0005, "S": -0.0002},
            "operator's dolomite": {"dolomite_kg": 140, "lime_kg": -60, "tap_c": -1.5},
            "blowing": {"tap_c": 10, "P": 0.0007},
            "slag formation": {"P": 0.0009},
            "scrap quality": {"S": 0.001, "tap_c": -2},
        },
        doubles_with=("light_scrap_t", 13, 8),
        # A vessel that stood idle is cold, and operators charge less scrap into it.
        hidden_effect={"tap_c": -10},
    )
    answering: ClassVar = {"scrap_t": -1}
    straying: ClassVar = {"charge_t": 4.0, "scrap_t": 1.0, "light_share": 0.1, "ore_kg": 450}
    resolution: ClassVar = {
        **dict.fromkeys(["hot_metal_t", "heavy_scrap_t", "light_scrap_t"], 0.1),
        **dict.fromkeys(["hot_metal_c", "lime_kg", "dolomite_kg", "tap_c"], 1),
        **dict.fromkeys(["hot_metal_Si", "hot_metal_Mn", "hot_metal_P"], 0.001),
        **dict.fromkeys(["hot_metal_S", "P", "S"], 0.0001),
        "ore_kg": 10,
    }

    def draw_context(self, count: int, rng: np.random.Generator) -> Table:
        # A hotter blast furnace gives iron with more silicon and less sulfur.
        hearth = bounded_normal(rng, count, 0, 1, -2.7, 2.7)
        return {
            "hot_metal_c": 1313 + 14 * hearth + bounded_normal(rng, count, 0, 31, -80, 80),
            "hot_metal_Si": 0.473 * np.exp(0.25 * hearth),
            "hot_metal_Mn": bounded_normal(rng, count, 0.25, 0.04, 0.14, 0.4),
            "hot_metal_P": bounded_normal(rng, count, 0.085, 0.007, 0.06, 0.1),
            "hot_metal_S": 0.012 - 0.001 * hearth + bounded_normal(rng, count, 0, 0.002, -0.005, 0.005),
        }

    def aims(self, context: Table) -> Table:
        silicon = context["hot_metal_Si"]
        return {
            "charge_t": np.full_like(silicon, CHARGE_T),
            "scrap_t": 38.4 + 12.5 * (silicon - 0.49) + 0.062 * (context["hot_metal_c"] - 1313),
            "light_share": 0.34 - 25 * (context["hot_metal_S"] - 0.012),
            "ore_kg": np.full_like(silicon, 800),
        }

    def settings(self, context: Table, aims: Table) -> Table:
        ore = np.maximum(aims["ore_kg"], 0)
        # Operators' chart: 400 kg of ore cools as much as a tonne of scrap.
        scrap = aims["scrap_t"] * aims["charge_t"] / CHARGE_T - (ore - 800) / 400
        light = scrap * np.clip(aims["light_share"], 0, 1)
        cold = self.rounded({"heavy_scrap_t": scrap - light, "light_scrap_t": light})
        return self.rounded({"hot_metal_t": aims["charge_t"] - sum(cold.values()), **cold, "ore_kg": ore})

    def equations(self, inputs: Columns) -> dict[str, Floats]:
        iron, heavy, light = inputs["hot_metal_t"], inputs["heavy_scrap_t"], inputs["light_scrap_t"]
        lime, dolomite = _flux_added(inputs)
        lime_oxide, magnesia, acid = _slag_oxides(inputs, lime, dolomite)
        slag = (lime_oxide + magnesia + acid + 3.6 * iron) / (1 - SLAG_FEO) / 1000  # t, with MnO and P2O5
        steel = 0.915 * iron + 0.97 * heavy + 0.92 * light + 0.6 * inputs["ore_kg"] / 1000
        tap_c = _tapping_temperature(inputs, steel, slag)

        # Healy's equilibrium partition of phosphorus, of which a blow reaches about a third.
        lime_pct, iron_pct = lime_oxide / slag / 10, 100 * SLAG_FEO * 56 / 72
        partition = 0.3 * 10 ** (22350 / (tap_c + KELVIN) + 0.08 * lime_pct + 2.5 * np.log10(iron_pct) - 16)
        phosphorus = inputs["hot_metal_P"] * iron + 0.02 * heavy + 0.035 * light
        sulfur = inputs["hot_metal_S"] * iron + 0.025 * heavy + 0.075 * light + 0.04 * lime / 1000
        return {
            "lime_kg": lime,
            "dolomite_kg": dolomite,
            "tap_c": tap_c,
            "P": phosphorus / (steel + partition * slag),
            "S": sulfur / (steel + 1.2 * (lime_oxide + magnesia) / acid * slag),
        }


def _slag_oxides(x: Columns, lime: Floats | float, dolomite: Floats) -> tuple[Floats, Floats, Floats]:
    """kg of CaO, MgO and acid oxides, from the flux, the worn lining and the silicon burnt."""
    lining = 3 * x["hot_metal_t"]
    lime_oxide, magnesia, acid = (
        LIME_DISSOLVED * lime * in_lime + dolomite * in_dolomite + lining * in_lining
        for in_lime, in_dolomite, in_lining in zip(LIME, DOLOMITE, LINING, strict=True)
    )
    silicon = x["hot_metal_Si"] * x["hot_metal_t"] + 0.25 * (x["heavy_scrap_t"] + x["light_scrap_t"])
    return lime_oxide, magnesia, acid + 10 * silicon * 60 / 28


def _flux_added(x: Columns) -> tuple[Floats, Floats]:
    """What operators add on average. They follow the basicity balance only part of the way."""
    extra_iron = x["hot_metal_t"] - 141
    dolomite = 2370 + 55 * extra_iron + 0.6 * extra_iron**2 + 2400 * (x["hot_metal_Si"] - 0.49)
    lime_oxide, magnesia, acid = _slag_oxides(x, 0.0, dolomite)
    available = LIME_DISSOLVED * (LIME[0] + LIME[1] - AIMED_BASICITY * LIME[2])
    balance = (AIMED_BASICITY * acid - lime_oxide - magnesia) / available
    return 3550 + 0.45 * balance + 25000 * (x["hot_metal_P"] - 0.085), dolomite


def _tapping_temperature(x: Columns, steel: Floats, slag: Floats) -> Floats:
    """The heat balance, in MJ, of cold scrap and liquid iron against steel, slag and gas at 1,640 °C."""
    sensible = 1225 + 0.84 * (x["hot_metal_c"] - 1313)
    carbon, iron_burnt = 39.5 * 13.9, 25 * 5.0  # kg/t times MJ/kg; a tenth of the carbon burns to CO2
    others = 10 * (32 * x["hot_metal_Si"] + 0.6 * 7 * x["hot_metal_Mn"] + 0.85 * 35 * x["hot_metal_P"])
    off_gas = 0.097 * 1750
    supplied = x["hot_metal_t"] * (sensible + carbon + iron_burnt + others - off_gas)
    rust_and_ore = 90 * x["light_scrap_t"] + 3.6 * x["ore_kg"]
    vessel_losses = 7000
    surplus = supplied - 1400 * steel - 2100 * slag - rust_and_ore - vessel_losses
    return 1640 + surplus / (0.82 * steel + 1.25 * slag)
