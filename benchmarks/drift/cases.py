"""The small simulated plants, set drifting, and the suites of such cases."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.truth.small_plants import DEVELOPMENT_FAMILIES, HELD_OUT, SMALL_PLANTS, SmallPlant
from setpoint.arrays import Floats

SHAPES = ("steady", "ramp", "walk", "step")
SITES = ("outcome", "sensor", "gain")
# One unit of drift, at each site.
OUTCOME_SHIFT = 1.5  # standard deviations of the outcome's own scatter
SENSOR_ERROR = 1.0  # standard deviations of the operators' straying
GAIN = 1.5  # times the setpoint's effect, about the operators' rule
# Elsewhere it is high scatter that misses the limit.
MISSED_BY_LOW_SCATTER = ("galvanising", "quenching", "spheroidising", "normalising", "welding", "reheating")


def drifted(name: str, site: str, drift: Floats | float) -> SmallPlant:
    """The plant with so much drift, or so much in each row. More drift makes cheap settings miss more often.

    A sensor or a gain acts on the setpoint that operators use most. They never notice, and keep their rule.
    """

    class Drifted(SMALL_PLANTS[name]):
        def respond(self, x, noise, cause):
            setpoint, safer = next(iter(self.answering.items()))
            if site == "outcome":
                shift = OUTCOME_SHIFT * drift * (-1 if name in MISSED_BY_LOW_SCATTER else 1)
                return super().respond(x, [noise[0] + shift, *noise[1:]], cause)
            if site == "sensor":
                true = x[setpoint] - safer * SENSOR_ERROR * self.straying[setpoint] * drift
            else:
                rule = self.aims(x)[setpoint]
                true = rule + (x[setpoint] - rule) * GAIN**drift
            return super().respond({**x, setpoint: true}, noise, cause)

    return Drifted()


@dataclass(frozen=True)
class Case:
    name: str
    shape: str = "steady"
    site: str = "outcome"
    size: float = 1.0  # negative for a plant that improves
    after: int = 30  # results since a step
    rows: int = 1000

    @classmethod
    def parse(cls, text: str) -> "Case":
        """From NAME[:SHAPE[:SITE]][:size=1][:after=30][:rows=1000]."""
        parts = text.split(":")
        named = dict(part.split("=") for part in parts if "=" in part)
        numbers = {key: float(value) if key == "size" else int(value) for key, value in named.items()}
        case = cls(*(part for part in parts if "=" not in part), **numbers)
        for found, known in ((case.name, SMALL_PLANTS), (case.shape, SHAPES), (case.site, SITES)):
            if found not in known:
                raise SystemExit(f"{text}: '{found}' is not one of {', '.join(known)}.")
        return case

    def __str__(self) -> str:
        named = [key for key in ("size", "after", "rows") if getattr(self, key) != getattr(Case, key)]
        placed = [self.name, self.shape] + [self.site] * (self.shape != "steady")
        return ":".join(placed + [f"{key}={getattr(self, key):g}" for key in named])

    @property
    def final(self) -> float:
        """Drift starts half a unit to one side of the plant as written, and crosses it."""
        return 0.0 if self.shape == "steady" else self.size - np.sign(self.size) / 2

    def course(self, seed: int) -> Floats:
        """The drift in each row. A walk's steps add up to a standard deviation of `size`."""
        left = np.arange(self.rows)[::-1]
        walk = np.random.default_rng([seed, 2]).standard_normal(self.rows).cumsum() / np.sqrt(self.rows)
        to_go = {
            "steady": np.zeros(self.rows),
            "ramp": left / (self.rows - 1),
            "walk": walk[-1] - walk,
            "step": left >= self.after,
        }
        return self.final - self.size * to_go[self.shape]

    @property
    def now(self) -> SmallPlant:
        return drifted(self.name, self.site, self.final)

    def history(self, seed: int) -> pd.DataFrame:
        """A row an hour."""
        table = drifted(self.name, self.site, self.course(seed)).history(self.rows, seed)
        return table.assign(made_at=pd.date_range("2026-01-01", periods=self.rows, freq="h"))


def _suite(names: Iterable[str]) -> list[str]:
    plain, skewed, piled_up, rounded, censored, worded, zero_one, cliff = names
    forms = {
        plain: (
            "steady",
            "ramp:sensor",
            "ramp:gain",
            "ramp:outcome:size=-1",
            "walk:outcome",
            "step:outcome",
            "step:sensor",
        ),
        skewed: ("steady", "ramp:outcome", "step:sensor"),
        piled_up: ("walk:sensor", "step:outcome"),
        rounded: ("step:sensor:after=150",),
        censored: ("ramp:sensor",),
        worded: ("ramp:outcome",),
        zero_one: ("walk:sensor",),
        # Operators keep far from a cliff, so it has to come further before their results show it.
        cliff: ("ramp:sensor:size=1.5", "step:sensor:size=1.5"),
    }
    return [f"{name}:{form}" for name, its in forms.items() for form in its]


SUITES = {
    "development": [case for family in DEVELOPMENT_FAMILIES for case in _suite(family)],
    "held-out": _suite(HELD_OUT),
}
