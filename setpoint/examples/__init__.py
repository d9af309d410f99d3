"""Simulated plants whose true equations are known, and the scenario files that go with them."""

from setpoint.examples.catalogue import NAMES, plant, write_example
from setpoint.examples.simulation import VARIANTS, SimulatedPlant

__all__ = ["NAMES", "VARIANTS", "SimulatedPlant", "plant", "write_example"]
