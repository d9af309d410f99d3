"""A simulated coke plant: seven coals are blended, and the records keep only the blend's analysis."""

from typing import ClassVar

import numpy as np

from setpoint.arrays import Columns, Floats
from setpoint.examples.simulation import Scatter, SimulatedPlant, Table, bounded_normal, by_label

PROPERTIES = ("volatiles", "ash", "sulfur", "fluidity", "plastic_mm", "reflectance", "basicity")
COALS = {
    "prime_pct": (21, 9.5, 0.55, 26, 17, 1.40, 9),
    "hard_pct": (25, 10.0, 0.60, 32, 18, 1.20, 11),
    "fat_pct": (31, 9.8, 1.45, 45, 26, 0.98, 13),
    "high_volatile_pct": (34, 8.8, 0.75, 34, 15, 0.88, 14),
    "semi_soft_pct": (38, 8.2, 0.55, 20, 10, 0.72, 17),
    "lean_pct": (15, 10.8, 0.45, 13, 8, 1.62, 11),
    "local_pct": (26, 15.5, 1.60, 29, 16, 1.15, 16),
}
# Past shipments differed from today's coals, which moved each property of the blend by this much.
SHIPMENTS = (0.6, 0.25, 0.04, 1.3, 0.7, 0.02, 0.5)
# The standing blend for each grade of coke, in the order of COALS.
BLENDS = {"premium": (27, 27, 13, 12, 6, 9, 6), "standard": (14, 21, 14, 17, 12, 10, 12)}


class CokeOvens(SimulatedPlant):
    scatter = Scatter(
        causes={"heating": {"cri": 0.7}, "reactivity test": {"cri": 0.8}},
        doubles_with=("moisture", 8, 3),
        # Coal weathers in the yard. Operators notice, and blend in more prime coal.
        hidden_effect={"cri": 0.9},
    )
    answering: ClassVar = {"prime_pct": 1}
    straying: ClassVar = dict.fromkeys(COALS, 0.4)  # in the logarithm of each share
    resolution: ClassVar = {
        **dict.fromkeys(["volatiles", "ash", "basicity"], 0.01),
        **dict.fromkeys(["sulfur", "reflectance"], 0.001),
        **dict.fromkeys(["moisture", "coking_h", "fluidity", "plastic_mm", "cri"], 0.1),
    }

    def draw_context(self, count: int, rng: np.random.Generator) -> Table:
        return {
            "grade": rng.choice(list(BLENDS), count),
            "moisture": bounded_normal(rng, count, 8, 1.6, 4, 12.4),
            "coking_h": rng.uniform(18, 24, count),
        }

    def aims(self, context: Table) -> Table:
        aims = {
            coal: np.log(by_label(context["grade"], {grade: blend[index] for grade, blend in BLENDS.items()}))
            for index, coal in enumerate(COALS)
        }
        # Wet coal and short coking times are made up for with prime coal.
        aims["prime_pct"] += 0.08 * (context["moisture"] - 8) - 0.08 * (context["coking_h"] - 21)
        return aims

    def settings(self, context: Table, aims: Table) -> Table:
        # Rounding the running total gives whole shares that still sum to 100.
        running = np.cumsum(np.exp([aims[coal] for coal in COALS]), axis=0)
        shares = np.diff(np.round(100 * running / running[-1]), axis=0, prepend=0)
        return dict(zip(COALS, shares, strict=True))

    def logged(self, inputs: Table, rng: np.random.Generator) -> Table:
        context = {name: values for name, values in inputs.items() if name not in COALS}
        return context | {
            name: values + rng.normal(0, spread, len(values))
            for (name, values), spread in zip(blend_analysis(inputs).items(), SHIPMENTS, strict=True)
        }

    def equations(self, inputs: Columns) -> dict[str, Floats]:
        """The coke reactivity index, from the coals' shares or else from the blend's analysis."""
        blend = blend_analysis(inputs) if COALS.keys() <= inputs.keys() else inputs
        # Basic oxides in the ash catalyse gasification.
        catalysis = 0.9 * (blend["basicity"] - 12) * blend["ash"] / 10 + 1.5 * (blend["sulfur"] - 0.8)
        # Carbon texture is least reactive from coal of middle rank; escaping volatiles leave pores.
        texture = 40 * (blend["reflectance"] - 1.3) ** 2 + 0.25 * (blend["volatiles"] - 26)
        poor_fusion = 1.5 * np.exp((16 - blend["plastic_mm"]) / 2.5) + 0.03 * (blend["fluidity"] - 31) ** 2
        # Wet coal charges loosely, and a long coking time orders the carbon.
        carbonisation = 0.3 * (inputs["moisture"] - 8) - 7 * np.log(inputs["coking_h"] / 21)
        return {"cri": 26 + catalysis + texture + poor_fusion + carbonisation}


def blend_analysis(shares: Columns) -> dict[str, Floats]:
    """The blend's properties, taken as additive."""
    return {
        name: np.asarray(sum(shares[coal] * analysis[index] for coal, analysis in COALS.items())) / 100
        for index, name in enumerate(PROPERTIES)
    }
