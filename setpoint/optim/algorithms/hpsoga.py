"""A hybrid of the swarm and the genetic algorithm: fly, cross within blocks, mutate, keep the best."""

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.ga import mutate
from setpoint.optim.algorithms.options import Count, NonNegative, Population, Positive, Share
from setpoint.optim.algorithms.swarm import Swarm
from setpoint.optim.evaluator import Evaluator


def hpsoga(
    evaluator: Evaluator,
    rng: np.random.Generator,
    *,
    population: Population = 50,
    cognitive: NonNegative = 1.5,
    social: NonNegative = 2.5,
    inertia: Share = 0.7,
    final_inertia: Share = 0.4,
    max_speed: Positive = 0.2,
    crossover: Share = 0.8,
    mutation: Share = 0.05,
    block_particles: Count = 5,
    block_variables: Count = 5,
) -> None:
    particles = evaluator.evaluate(evaluator.initial(population, rng))
    velocities = np.zeros(particles.points.shape)
    swarm = Swarm(evaluator, rng, particles, velocities, cognitive, social, inertia, final_inertia, max_speed)
    while True:
        swarm.fly()
        children = swarm.particles.points.copy()
        for first in range(0, evaluator.size, block_variables):
            _cross(children[:, first : first + block_variables], block_particles, crossover, rng)
        swarm.move_to(mutate(children, mutation, evaluator, rng))


def _cross(values: Floats, block: int, rate: float, rng: np.random.Generator) -> None:
    """Pair particles at random within each block, and replace them by u x + (1 - u) y and its mirror."""
    places = np.arange(len(values))
    shuffled = np.argsort(places // block + rng.random(len(values)))
    firsts = places[(places % block % 2 == 0) & (places % block + 1 < block) & (places + 1 < len(values))]
    firsts = firsts[rng.random(len(firsts)) < rate]
    mothers, fathers = shuffled[firsts], shuffled[firsts + 1]
    exchanged = rng.random((len(firsts), 1)) * (values[fathers] - values[mothers])
    values[mothers] += exchanged
    values[fathers] -= exchanged
