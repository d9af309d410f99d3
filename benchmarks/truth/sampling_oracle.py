"""The oracle for plants with few setpoints. It needs no slopes, so outcomes may be steps or pass-or-fail."""

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull
from scipy.stats import qmc

from benchmarks.truth.process import TrueProcess
from setpoint.arrays import Floats

RUNS = 4096  # quasi-random, which places a pass rate within about 0.002
CANDIDATES = 512
BATCH = 16
# Each round samples around the best so far, this far as a share of the rows' range.
REACHES = (1.0, 0.5, 0.25, 0.25, 0.12, 0.12, 0.06, 0.06, 0.03, 0.015)


class SamplingOracle:
    """Samples the hull of some rows on the setpoints' steps, ever closer around the cheapest that passes."""

    def __init__(self, process: TrueProcess, rows: pd.DataFrame, usual: Floats, confidence: float) -> None:
        self.process, self.usual, self.confidence = process, usual, confidence
        setpoints = process.scenario.setpoints
        self.rows = rows[list(setpoints)].to_numpy(float)
        self.steps = np.array([setpoint.step for setpoint in setpoints.values()])
        self.facets = ConvexHull(self.rows / self.steps).equations
        causes = process.shocks(1, seed=0).shape[1]
        self.shocks = qmc.MultivariateNormalQMC(np.zeros(causes), rng=1).random(RUNS)

    def best(self) -> Floats | None:
        """The true optimum at the confidence, or None if the hull holds no such settings."""
        sampler, span = qmc.Sobol(len(self.steps), rng=2), np.ptp(self.rows, axis=0)
        # The rows hold the hull's corners, where the only settings that pass may lie.
        best = self._cheapest_passing(np.vstack([self.rows, self.usual]))
        for reach in REACHES:
            centre = self.rows.mean(axis=0) if best is None else best
            points = centre + reach * span * (sampler.random(CANDIDATES) - 0.5)
            best = self._cheapest_passing(points if best is None else np.vstack([points, best]))
        return best

    def _cheapest_passing(self, points: Floats) -> Floats | None:
        counts = np.unique(np.round(points / self.steps), axis=0)
        inside = (counts @ self.facets[:, :-1].T + self.facets[:, -1] <= 1e-9).all(axis=1)
        points = counts[inside] * self.steps
        points = points[np.argsort(self.process.loss(self.process.values(points)))]
        # A few runs are enough to rule out the settings that are far from passing.
        hopeful = self.process.pass_rates(points, self.shocks[: RUNS // 16]) >= self.confidence - 0.04
        points = points[hopeful]
        for start in range(0, len(points), BATCH):
            passing = self.process.pass_rates(points[start : start + BATCH], self.shocks) >= self.confidence
            if passing.any():
                return points[start + passing.argmax()]
        return None
