"""Simulated plants with narrow practice, to report on. Tune nothing to them."""

from benchmarks.truth.small_plants.base import family

HELD_OUT = family()
