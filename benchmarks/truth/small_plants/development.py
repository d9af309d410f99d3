"""The simulated plants to develop on. Their coefficients are plausible, and fitted to no plant."""

from benchmarks.truth.small_plants.abrupt import (
    Casting,
    Descaling,
    Galvanising,
    Quenching,
    Reheating,
    Welding,
)
from benchmarks.truth.small_plants.assorted import ASSORTED
from benchmarks.truth.small_plants.base import family
from benchmarks.truth.small_plants.coarse import Decarburising, Dephosphorising, Desulphurising, Normalising
from benchmarks.truth.small_plants.continuous import (
    Annealing,
    Dedusting,
    Pickling,
    Spheroidising,
    Stirring,
    Tempering,
)

DEVELOPMENT_FAMILIES = (
    family(Annealing, Stirring, Pickling, Desulphurising, Decarburising, Galvanising, Casting, Quenching),
    family(Tempering, Dedusting, Spheroidising, Dephosphorising, Normalising, Welding, Descaling, Reheating),
    ASSORTED,
)
DEVELOPMENT = {name: plant for each in DEVELOPMENT_FAMILIES for name, plant in each.items()}
