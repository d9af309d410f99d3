"""How a plant's result comes about from the latent value that a model predicts.

The latent value is continuous and unbounded. The result is that value, or its exponential, held between a
floor and a ceiling and rounded by the lab. Pass or fail is the case that is rounded to 0 or 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Floats
from setpoint.wording import figure, listed

ON_STEP, FAR = 1e-6, 1e12
_SCORES = np.linspace(-8.0, 8.0, 1601)
_BELOW = np.array([math.erfc(-score / math.sqrt(2)) / 2 for score in _SCORES])
_EXCESS = _SCORES * _BELOW + np.exp(-(_SCORES**2) / 2) / math.sqrt(
    2 * math.pi
)  # The mean of max(z + noise, 0).
Ends = tuple[float, float]
OPEN: Ends = (-math.inf, math.inf)


@dataclass(frozen=True)
class Measurement:
    pass_fail: bool = False
    log: bool = False
    resolution: float = 0.0
    bounds: Ends = OPEN  # Declared, or shown by results that pile up there.
    plausible: Ends = OPEN  # Within `bounds`. They hold what is shown, but are too unsure to raise a chance.
    detected: Ends = OPEN  # Beyond these, results say only "<" or ">".
    scatter: float = 0.0  # Of the latent value, where the model was fitted to censored results.
    smearing: float = 1.0  # The mean result over the exponential of the mean logarithm.

    @property
    def plain(self) -> bool:
        """Whether the result is the latent value itself, apart from rounding."""
        return not self.log and self.bounds == self.detected == OPEN

    def latent(self, results: Floats | float) -> Floats:
        return np.log(np.maximum(results, 1e-300)) if self.log else np.asarray(results)

    def result(self, latent: Floats) -> Floats:
        """Before the lab rounds it."""
        values = np.exp(np.minimum(latent, 600)) if self.log else latent
        return values if self.bounds == OPEN else values.clip(*self.bounds)

    def shown(self, latent: Floats) -> Floats:
        """As the lab would report it."""
        values = self.result(latent)
        if self.resolution:
            values = np.round(np.round(values / self.resolution) * self.resolution, 14)
        return np.asarray(values.clip(*self.plausible) + 0.0)

    def mean(self, latent: Floats) -> Floats:
        """The mean result. For pass or fail, it is the chance of a 1."""
        if self.pass_fail and self.scatter:
            return np.asarray(np.interp((latent - 0.5) / self.scatter, _SCORES, _BELOW))
        for sign, end in zip((1, -1), self.bounds, strict=True) if self.scatter else ():
            if math.isfinite(end):
                beyond = sign * (self.latent(end) - latent) / self.scatter
                latent = latent + sign * self.scatter * np.maximum(
                    np.interp(beyond, _SCORES, _EXCESS), beyond
                )
        values = self.smearing * self.result(latent) if self.log else latent
        return (
            values
            if self.plausible == OPEN
            else np.minimum(np.maximum(values, self.plausible[0]), self.plausible[1])
        )

    def threshold(self, limit: Floats | float, sign: float) -> Floats:
        """The unrounded result at which a max (`sign` 1) or a min (-1) stops being met."""
        # A min is a max of the negated result.
        (floor, ceiling), (_, most), (lowest, highest) = (
            sorted(sign * end for end in ends) for ends in (self.bounds, self.plausible, self.detected)
        )
        limit = edge = sign * np.asarray(limit)
        if self.resolution:
            edge = (np.floor(limit / self.resolution + ON_STEP) + 0.5) * self.resolution
        if highest < math.inf:  # A result such as >50 shows no pass of a max of 60.
            edge, ceiling = np.minimum(edge, highest), most
        unmet = limit < max(floor, lowest) - ON_STEP * self.resolution
        return sign * np.where(limit >= ceiling, np.inf, np.where(unmet, -np.inf, edge))

    def extremes(self, results: Floats) -> tuple[Floats, Floats]:
        """The least and the most that these results may truly be, given what the lab can't show."""
        held, (lowest, highest) = results.clip(*self.plausible), self.detected
        least, most = np.minimum(results, held), np.maximum(results, held)
        least = np.where(results < lowest, np.maximum(self.plausible[0], -FAR), np.minimum(least, highest))
        return least, np.where(
            results > highest, np.minimum(self.plausible[1], FAR), np.maximum(most, lowest)
        )

    def span(self, results: Floats, censoring: Floats | None) -> tuple[Floats, Floats]:
        """The latent values that each result stands for."""
        censoring = np.zeros(len(results)) if censoring is None else censoring
        half = np.where(censoring == 0, self.resolution / 2, 0.0)
        low = np.where((censoring < 0) | (results <= self.bounds[0]), -np.inf, self.latent(results - half))
        high = np.where((censoring > 0) | (results >= self.bounds[1]), np.inf, self.latent(results + half))
        return low, high

    def to_learn(self, results: Floats, censoring: Floats | None, censored: bool) -> tuple[Floats, Floats]:
        """Latent values, with 1 where the true one is over that and -1 where under.

        A model that can't learn from `censored` results gets them as they are written.
        """
        low, high = self.span(results, censoring)
        sides = (1.0 * np.isposinf(high) - np.isneginf(low)) * censored
        return np.select([sides > 0, sides < 0], [low, high], self.latent(results)), sides

    def __str__(self) -> str:
        if self.pass_fail:
            return "pass or fail"
        traits = ["skewed"] * self.log
        for words, ends in (
            (("floor", "ceiling"), self.bounds),
            (("not measured under", "not measured over"), self.detected),
        ):
            traits += [
                f"{word} {figure(end)}" for word, end in zip(words, ends, strict=True) if math.isfinite(end)
            ]
        traits += [f"rounded to {figure(self.resolution)}"] * bool(self.resolution)
        return listed(traits) or "continuous"
