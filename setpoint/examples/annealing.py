"""A simulated continuous annealing line, whose operators keep to a recipe table."""

from typing import ClassVar

import numpy as np

from setpoint.arrays import Columns, Floats
from setpoint.examples.simulation import KELVIN, Scatter, SimulatedPlant, Table, bounded_normal

# Gauge in mm: furnace temperature and line speed. The table was written to be safe, and never questioned.
RECIPES = {0.6: (840, 170), 0.8: (845, 140), 1.0: (850, 120)}
HEATED_M = 300  # Of strip in the furnace.
LAG_S = 58  # The time constant of the strip's heating, for each mm of gauge.
ACTIVATION_K = 28_000  # Recrystallisation's activation energy, over the gas constant.


class AnnealingLine(SimulatedPlant):
    scatter = Scatter(
        causes={"coil": {"yield_mpa": 4.0}, "test": {"yield_mpa": 3.0}, "burners": {"gas": 12.0}},
        doubles_with=("carbon", 0.04, 0.03),
        # Some coils were wound cold at the hot mill, and stay harder. Operators know which, and heat more.
        hidden_effect={"yield_mpa": 3.0},
    )
    answering: ClassVar = {"furnace_c": 1}
    straying: ClassVar = {"furnace_c": 1.0, "speed": 0.7}
    resolution: ClassVar = {"carbon": 0.001, "furnace_c": 1, "speed": 1, "yield_mpa": 1, "gas": 1}

    def draw_context(self, count: int, rng: np.random.Generator) -> Table:
        return {
            "gauge_mm": rng.choice(list(RECIPES), count),
            "carbon": bounded_normal(rng, count, 0.04, 0.006, 0.028, 0.052),
        }

    def aims(self, context: Table) -> Table:
        furnace_c, speed = zip(*RECIPES.values(), strict=True)
        return {
            "furnace_c": np.interp(context["gauge_mm"], list(RECIPES), furnace_c),
            "speed": np.interp(context["gauge_mm"], list(RECIPES), speed),
        }

    def equations(self, inputs: Columns) -> dict[str, Floats]:
        """Strip that has not recrystallised stays hard, so yield is nearly level and then climbs steeply."""
        furnace_c, gauge, speed = inputs["furnace_c"], inputs["gauge_mm"], inputs["speed"]
        seconds = 60 * HEATED_M / speed
        strip_c = furnace_c - (furnace_c - 25) * np.exp(-seconds / (LAG_S * gauge))
        rate = np.exp(ACTIVATION_K * (1 / (730 + KELVIN) - 1 / (strip_c + KELVIN))) / 100
        unrecrystallised = np.exp(-((rate * seconds) ** 1.2))  # Avrami's equation.
        grain_mm = 0.014 * np.exp((strip_c - 800) / 350)
        soft = 45 + 17.4 / np.sqrt(grain_mm) + 450 * inputs["carbon"]
        wall_losses = 13_000 * ((furnace_c + KELVIN) / 1120) ** 4 / (gauge * speed)
        return {
            "yield_mpa": soft + 300 * unrecrystallised,
            "gas": (0.66 * (strip_c - 25) + wall_losses) / (1 - furnace_c / 2200),
        }
