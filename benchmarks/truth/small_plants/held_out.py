"""The simulated plants to report on. Tune nothing to them, or their figures stop meaning anything."""

from benchmarks.truth.small_plants.base import family

HELD_OUT = family()
