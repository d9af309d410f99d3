"""Particle swarm optimization, with the plate study's settings."""

import numpy as np

from setpoint.optim.algorithms.options import NonNegative, Population, Positive, Share
from setpoint.optim.algorithms.swarm import Swarm
from setpoint.optim.evaluator import Evaluator


def pso(
    evaluator: Evaluator,
    rng: np.random.Generator,
    *,
    population: Population = 50,
    cognitive: NonNegative = 1.5,
    social: NonNegative = 2.5,
    inertia: Share = 0.7,
    final_inertia: Share = 0.4,
    max_speed: Positive = 0.2,
) -> None:
    particles = evaluator.evaluate(evaluator.initial(population, rng))
    velocities = max_speed * evaluator.span * rng.uniform(-1, 1, particles.points.shape)
    swarm = Swarm(evaluator, rng, particles, velocities, cognitive, social, inertia, final_inertia, max_speed)
    while True:
        swarm.fly()
