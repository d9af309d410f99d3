"""Small simulated plants, one for each kind of outcome, in two families with different equations."""

from benchmarks.truth.small_plants.base import SmallPlant
from benchmarks.truth.small_plants.development import DEVELOPMENT
from benchmarks.truth.small_plants.held_out import HELD_OUT

SMALL_PLANTS = DEVELOPMENT | HELD_OUT

__all__ = ["DEVELOPMENT", "HELD_OUT", "SMALL_PLANTS", "SmallPlant"]
