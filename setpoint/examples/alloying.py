"""A simulated ladle: ferroalloys, carburiser and slag formers added as a converter is tapped."""

from typing import ClassVar

import numpy as np

from setpoint.arrays import Columns, Floats
from setpoint.examples.simulation import Scatter, SimulatedPlant, Table, bounded_normal, by_label

GRADES = {"S235": 0.3, "B500": 0.45, "C45": 0.25}  # shares of production
# What each addition holds, %.
ASSAYS = {
    "silicomanganese_kg": {"Mn": 66, "Si": 17.5, "C": 1.7, "P": 0.15, "S": 0.02},
    "ferromanganese_kg": {"Mn": 76, "Si": 1, "C": 6.8, "P": 0.25, "S": 0.02},
    "ferrosilicon_kg": {"Si": 75, "C": 0.1, "P": 0.03},
    "silicon_carbide_kg": {"Si": 56, "C": 28, "S": 0.1},
    "coke_kg": {"C": 88, "S": 0.7},
}
# The least that the bins can weigh out.
SMALLEST_KG = {"ferromanganese_kg": 50, "ferrosilicon_kg": 20, "silicon_carbide_kg": 40, "aluminium_kg": 15}
# The recoveries that operators reckon with. The true ones move with oxygen and temperature.
RECKONED = {"C": 0.88, "Si": 0.80, "Mn": 0.91}


class Ladle(SimulatedPlant):
    scatter = Scatter(
        causes={
            "slag carried over": {"Si": -0.011, "Mn": -0.012, "P": 0.0006, "S": 0.0004},
            "steel weight": {"C": -0.002, "Si": -0.004, "Mn": -0.011},
            "carbon sample": {"C": 0.007},
            "silicon assay": {"Si": 0.007},
            "manganese assay": {"Mn": 0.012},
            "phosphorus sample": {"P": 0.0007},
            "stirring": {"S": 0.0009},
        },
        doubles_with=("tap_c", 1650, 35),
        # Operators see how much slag follows the steel into the ladle, and add more alloy.
        hidden_effect={"Si": -0.022, "Mn": -0.03},
    )
    answering: ClassVar = {"Si": 1, "Mn": 1}
    straying: ClassVar = {
        "C": 0.009,
        "Si": 0.028,
        "Mn": 0.04,
        "share_from_silicomanganese": 0.14,
        "silicon_carbide_kg": 70,
        "aluminium_kg": 20,
        "lime_kg": 110,
    }
    resolution: ClassVar = {
        **dict.fromkeys([*ASSAYS, "aluminium_kg", "lime_kg", "tap_c"], 1),
        **dict.fromkeys(["end_C", "end_Mn", "C", "Si", "Mn"], 0.001),
        **dict.fromkeys(["end_P", "end_S", "P", "S"], 0.0001),
        "steel_t": 0.1,
    }

    def draw_context(self, count: int, rng: np.random.Generator) -> Table:
        grade = rng.choice(list(GRADES), count, p=list(GRADES.values()))
        # A longer blow leaves hotter steel with less carbon and manganese.
        overblow = bounded_normal(rng, count, 0, 1, -2.5, 2.5)
        return {
            "grade": grade,
            "steel_t": bounded_normal(rng, count, 120, 3, 111, 129),
            "tap_c": 1650 + 8 * overblow + bounded_normal(rng, count, 0, 13, -35, 35),
            "end_C": by_label(grade, {"S235": 0.06, "B500": 0.08, "C45": 0.12}) * np.exp(-0.25 * overblow),
            "end_Mn": 0.11 - 0.012 * overblow + bounded_normal(rng, count, 0, 0.015, -0.04, 0.04),
            "end_P": bounded_normal(rng, count, 0.013, 0.0018, 0.008, 0.018),
            "end_S": bounded_normal(rng, count, 0.02, 0.003, 0.011, 0.028),
        }

    def aims(self, context: Table) -> Table:
        def standard(*values: float) -> Floats:
            return by_label(context["grade"], dict(zip(GRADES, values, strict=True)))

        return {
            "C": standard(0.152, 0.222, 0.462),
            "Si": standard(0.22, 0.52, 0.28),
            "Mn": standard(0.54, 1.40, 0.66),
            "share_from_silicomanganese": standard(0.75, 0.85, 0.7),
            "silicon_carbide_kg": standard(30, 70, 60),
            "aluminium_kg": 2.2 / context["end_C"] - 5,
            "lime_kg": 470 + 45000 * (context["end_S"] - 0.02),
        }

    def settings(self, context: Table, aims: Table) -> Table:
        """Operators work down a mass balance: manganese, then silicon, then carbon."""
        charge = dict.fromkeys(ASSAYS, np.zeros_like(aims["C"]))
        at_tap = {"C": context["end_C"], "Si": 0.0, "Mn": context["end_Mn"]}

        def weigh(addition: str, kg: Floats) -> None:
            charge[addition] = np.where(kg < SMALLEST_KG.get(addition, 0), 0, kg)

        def make_up(element: str, addition: str, share: Floats | float = 1.0) -> None:
            wanted = (aims[element] - at_tap[element]) * 10 * context["steel_t"] / RECKONED[element]
            weigh(addition, share * (wanted - _charged_kg(charge, element)) * 100 / ASSAYS[addition][element])

        for addition in ("silicon_carbide_kg", "aluminium_kg", "lime_kg"):
            weigh(addition, aims[addition])
        make_up("Mn", "silicomanganese_kg", np.minimum(aims["share_from_silicomanganese"], 1))
        make_up("Mn", "ferromanganese_kg")
        make_up("Si", "ferrosilicon_kg")
        make_up("C", "coke_kg")
        return self.rounded(charge)

    def equations(self, inputs: Columns) -> dict[str, Floats]:
        steel, superheat = inputs["steel_t"], inputs["tap_c"] - 1650
        # kg of oxygen: dissolved (the carbon-oxygen product), and as FeO in 5 kg/t of converter slag.
        dissolved = 10 * steel * 0.0027 * (1 + 0.002 * superheat) / inputs["end_C"]
        in_slag = 5 * steel * (0.10 + 0.006 / inputs["end_C"]) * 16 / 72
        tapped = dissolved + in_slag
        oxygen = tapped * np.exp(-0.6 * 48 / 54 * inputs["aluminium_kg"] / tapped)
        melt = steel + sum(inputs[addition] for addition in ASSAYS) / 1000

        def content(element: str, recovery: Floats | float = 1.0, burnt_kg: Floats | float = 0.0) -> Floats:
            at_tap = 10 * steel * inputs.get(f"end_{element}", 0.0)
            return (at_tap + recovery * _charged_kg(inputs, element) - burnt_kg) / (10 * melt)

        sulfur_partition = 150 * np.exp(0.004 * superheat - 0.9 * oxygen / steel)
        return {
            "C": content("C", 0.92 - 0.0005 * superheat, 0.1 * oxygen * 12 / 16),
            "Si": content("Si", 0.90 - 0.0006 * superheat, 0.7 * oxygen * 28 / 32),
            "Mn": content("Mn", 0.96 - 0.0004 * superheat, 0.2 * oxygen * 55 / 16),
            # Deoxidation returns the phosphorus of the converter slag; lime holds some of it back.
            "P": content("P") + 0.003 / (1 + inputs["lime_kg"] / (6 * steel)),
            "S": content("S") / (1 + sulfur_partition * inputs["lime_kg"] / (1000 * melt)),
        }


def _charged_kg(charge: Columns, element: str) -> Floats:
    return np.asarray(
        sum(charge[addition] * assay.get(element, 0) / 100 for addition, assay in ASSAYS.items())
    )
