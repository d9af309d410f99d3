"""A simulated sinter strand: a granulated mix is ignited, and air draws a flame front down the bed."""

from typing import ClassVar

import numpy as np

from setpoint.arrays import Columns, Floats
from setpoint.examples.simulation import Scatter, SimulatedPlant, Table, bounded_normal

SIEVES_MM = {
    "under_3mm": 1.2,
    "from_3_to_5mm": 4.0,
    "from_5_to_8mm": 6.5,
    "over_8mm": 9.5,
}  # mean size in each
ASSAYS = ("TFe", "SiO2", "Al2O3", "CaO", "MgO")


class SinterStrand(SimulatedPlant):
    scatter = Scatter(
        causes={
            "coke breeze": {"yield_pct": 0.25, "drum_pct": 0.2, "rdi_pct": 0.2},
            "screening": {"yield_pct": 0.25},
            "drum test": {"drum_pct": 0.2},
            "reduction test": {"rdi_pct": 0.3},
        },
        doubles_with=("suction_kpa", 13, 1.6),
        # Operators see a dull fire at the discharge end when the fuel is poor, and slow the strand.
        hidden_effect={"yield_pct": -0.4, "drum_pct": -0.3},
    )
    answering: ClassVar = {"sinter_min": 1}
    straying: ClassVar = {
        "water_pct": 0.25,
        "bed_mm": 22,
        "ignition_c": 30,
        "ignition_kpa": 0.7,
        "suction_kpa": 0.7,
        "sinter_min": 1.1,
    }
    resolution: ClassVar = {
        **dict.fromkeys([*SIEVES_MM, "ignition_kpa", "suction_kpa", "sinter_min"], 0.1),
        **dict.fromkeys([*ASSAYS, "mean_size_mm", "moisture_pct", "water_pct"], 0.01),
        **dict.fromkeys(["yield_pct", "drum_pct", "rdi_pct"], 0.01),
        **dict.fromkeys(["bed_mm", "ignition_c"], 5),
    }

    def draw_context(self, count: int, rng: np.random.Generator) -> Table:
        sieved = 100 * rng.dirichlet([105, 72, 42, 21], count)
        silica = bounded_normal(rng, count, 5.2, 0.2, 4.6, 5.8)
        gangue = {
            "SiO2": silica,
            "Al2O3": bounded_normal(rng, count, 1.9, 0.13, 1.5, 2.3),
            "CaO": silica * bounded_normal(rng, count, 1.95, 0.06, 1.78, 2.12),
            "MgO": bounded_normal(rng, count, 1.8, 0.15, 1.4, 2.2),
        }
        return {
            **dict(zip(SIEVES_MM, sieved.T, strict=True)),
            "mean_size_mm": sieved @ list(SIEVES_MM.values()) / 100,
            "TFe": 0.7 * (100 - sum(gangue.values())) + rng.normal(0, 0.15, count),
            **gangue,
            "moisture_pct": bounded_normal(rng, count, 4.8, 0.5, 3.4, 6.2),
        }

    def aims(self, context: Table) -> Table:
        coarseness = context["mean_size_mm"] - 3.7
        return {
            "water_pct": 7.1 - context["moisture_pct"],
            "bed_mm": 700 + 50 * coarseness,
            "ignition_c": 1080 + 15 * (context["moisture_pct"] - 4.8),
            "ignition_kpa": np.full_like(coarseness, 8.0),
            "suction_kpa": 13 - 1.5 * coarseness,
            "sinter_min": 32 + 1.5 * (context["Al2O3"] - 1.9),
        }

    def settings(self, context: Table, aims: Table) -> Table:
        # A deeper bed, or less suction, is given longer to burn through.
        longer = (
            0.05 * (aims["bed_mm"] - 700)
            - 1.1 * (aims["suction_kpa"] - 13)
            - 4.5 * (context["mean_size_mm"] - 3.7)
        )
        return self.rounded(aims | {"sinter_min": aims["sinter_min"] + longer})

    def equations(self, inputs: Columns) -> dict[str, Floats]:
        bed = inputs["bed_mm"] / 700
        air = _air_speed(inputs)
        travelled = 24.5 * air * inputs["sinter_min"] / inputs["bed_mm"]  # by the flame front, in bed depths
        # The front is not level, so it reaches the grate over a stretch of the strand.
        after_burn_through = 0.05 * np.logaddexp(0, (travelled - 1) / 0.05)
        burnt = travelled - after_burn_through

        ignition = (inputs["ignition_c"] - 1080) / 150 - ((inputs["ignition_kpa"] - 7.5) / 3) ** 2
        weak_top = 0.09 / bed * (0.5 + 0.5 * np.exp(-ignition))
        # Bonding melt: a deep bed regenerates more heat, and a slow front holds it longer.
        basicity = inputs["CaO"] / inputs["SiO2"] - 1.95
        silica, alumina, magnesia = inputs["SiO2"] - 5.2, inputs["Al2O3"] - 1.9, inputs["MgO"] - 1.8
        melt = np.tanh(
            0.9 * np.log(bed) - 1.1 * np.log(air) + 0.15 * silica + 0.7 * basicity - 0.2 * magnesia
        )
        # Air drawn through hot sinter forms secondary haematite, which breaks down on reduction.
        reoxidised = 12 * after_burn_through * air
        return {
            "yield_pct": 100
            * burnt
            * (1 - weak_top)
            * (0.895 + 0.05 * melt - 0.0012 * (inputs["over_8mm"] - 9)),
            "drum_pct": 67.6 + 6.5 * melt - 2 * alumina - 25 * weak_top - 20 * (1 - burnt),
            "rdi_pct": 78.5
            + 3 * melt
            + 5 * basicity
            - 4.5 * alumina
            + 3 * magnesia
            + 1.2 * silica
            - reoxidised,
        }


def _air_speed(x: Columns) -> Floats:
    """Relative to usual practice, by Voice's equation: permeability times (suction / depth) ** 0.6."""
    best_moisture = 7.3 + 0.04 * (x["under_3mm"] - 44)
    granulation = np.exp(-(((x["moisture_pct"] + x["water_pct"] - best_moisture) / 1.6) ** 2))
    # A hot hood glazes the surface, and hard suction under it packs the bed.
    sealed = 0.04 * np.exp((x["ignition_c"] - 1120) / 70) + 0.012 * (x["ignition_kpa"] - 8)
    permeability = (x["mean_size_mm"] / 3.7) ** 0.5 * (0.58 + 0.45 * granulation) * (1 - sealed)
    return np.asarray(permeability * (x["suction_kpa"] / 13 * 700 / x["bed_mm"]) ** 0.6)
