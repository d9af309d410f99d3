"""The particle swarm that `pso`, `diipso` and `hpsoga` share."""

from dataclasses import dataclass, field

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator


@dataclass
class Swarm:
    evaluator: Evaluator
    rng: np.random.Generator
    particles: Batch
    velocities: Floats
    cognitive: float
    social: float
    inertia: float
    final_inertia: float
    max_speed: float
    memory: Batch = field(init=False)

    def __post_init__(self) -> None:
        self.memory = self.particles.copy()

    def fly(self) -> None:
        """v <- w v + c1 r1 (own best - x) + c2 r2 (swarm's best - x), capped; then move."""
        points, cap = self.particles.points, self.max_speed * self.evaluator.span
        inertia = self.inertia + (self.final_inertia - self.inertia) * self.evaluator.progress
        own, shared = self.rng.random((2, *points.shape))
        velocities = (
            inertia * self.velocities
            + self.cognitive * own * (self.memory.points - points)
            + self.social * shared * (self.evaluator.best.points - points)
        )
        self.velocities = np.minimum(np.maximum(velocities, -cap), cap)
        self.move_to(points + self.velocities)

    def move_to(self, points: Floats) -> None:
        self.particles = self.evaluator.evaluate(points)
        self.memory.update(self.particles.beats(self.memory), self.particles)
