"""Small simulated plants with different equations. Each family has one for each kind of outcome."""

from benchmarks.truth.small_plants.base import SmallPlant
from benchmarks.truth.small_plants.development import DEVELOPMENT, DEVELOPMENT_FAMILIES
from benchmarks.truth.small_plants.held_out import HELD_OUT

SMALL_PLANTS = DEVELOPMENT | HELD_OUT

__all__ = ["DEVELOPMENT", "DEVELOPMENT_FAMILIES", "HELD_OUT", "SMALL_PLANTS", "SmallPlant"]
