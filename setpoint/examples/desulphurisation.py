"""A simulated hot-metal desulphurisation station: magnesium is injected into each ladle."""

from typing import ClassVar

import numpy as np

from setpoint.arrays import Columns, Floats
from setpoint.examples.simulation import Scatter, SimulatedPlant, Table, bounded_normal

RATE = 4.6  # The fall in log sulphur for each kg of magnesium a tonne, at 1,350 °C.
FLOOR = 0.001  # % of sulphur that the slag gives back.
TYPICAL = 0.006  # The result at which the scatter is as stated. It grows in proportion.


class Desulphuriser(SimulatedPlant):
    scatter = Scatter(
        causes={"lance": {"sulphur": 0.0011}, "sampling": {"sulphur": 0.0007}},
        doubles_with=("metal_c", 1350, 80),
        # Blast-furnace slag comes over with the metal. Operators see it, and inject more.
        hidden_effect={"sulphur": 0.001},
    )
    answering: ClassVar = {"mg_kg": 1}
    straying: ClassVar = {"mg_kg": 0.13}  # in the logarithm of the dose
    resolution: ClassVar = {"inlet": 0.001, "sulphur": 0.001, "tonnes": 1, "metal_c": 1, "mg_kg": 1}

    def draw_context(self, count: int, rng: np.random.Generator) -> Table:
        return {
            "inlet": np.exp(bounded_normal(rng, count, np.log(0.04), 0.3, np.log(0.02), np.log(0.08))),
            "tonnes": bounded_normal(rng, count, 150, 10, 125, 175),
            "metal_c": bounded_normal(rng, count, 1350, 25, 1280, 1420),
            "aim": rng.choice([0.005, 0.008, 0.012], count),
        }

    def aims(self, context: Table) -> Table:
        """The dose follows the inlet, so in the log more magnesium goes with more sulphur coming in."""
        removal = np.log(context["inlet"] / (0.8 * context["aim"] - FLOOR))
        return {"mg_kg": np.log(removal / RATE * context["tonnes"])}

    def settings(self, context: Table, aims: Table) -> Table:
        return self.rounded({"mg_kg": np.exp(aims["mg_kg"])})

    def equations(self, inputs: Columns) -> dict[str, Floats]:
        """First-order kinetics. Magnesium dissolves less in hotter metal."""
        rate = RATE * np.exp((1350 - inputs["metal_c"]) / 800)
        return {"sulphur": FLOOR + inputs["inlet"] * np.exp(-rate * inputs["mg_kg"] / inputs["tonnes"])}

    def measured(self, inputs: Columns, shocks: Floats) -> dict[str, Floats]:
        """The scatter multiplies, so results are skewed upwards."""
        true = self.equations(inputs)["sulphur"]
        error = (super().measured(inputs, shocks)["sulphur"] - true) / TYPICAL
        variance = sum(cause["sulphur"] ** 2 for cause in self.scatter.causes.values()) / TYPICAL**2
        return {"sulphur": true * np.exp(error.clip(max=3) - variance / 2)}
