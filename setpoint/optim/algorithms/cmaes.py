"""CMA-ES, restarted with a doubled population. It learns from the points as they were repaired."""

import math

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.options import Population, Positive
from setpoint.optim.evaluator import Evaluator

LARGEST_POPULATION = 512


def cmaes(
    evaluator: Evaluator,
    rng: np.random.Generator,
    *,
    population: Population | None = None,
    sigma: Positive = 0.25,
) -> None:
    count = population or 2 * (4 + int(3 * math.log(evaluator.size)))
    start = evaluator.evaluate(evaluator.initial(count, rng)).best().points[0]
    while True:
        adapt(evaluator, rng, start, sigma, count)
        start, count = evaluator.uniform(1, rng)[0], max(count, min(2 * count, LARGEST_POPULATION))


def adapt(
    evaluator: Evaluator,
    rng: np.random.Generator,
    start: Floats,
    sigma: float,
    count: int,
    until: float = math.inf,
) -> None:
    """One run, until it has shrunk to a point, stopped gaining or reached `until` evaluations.

    Lengths are shares of the search box.
    """
    size = evaluator.size
    weights = np.log((count + 1) / 2) - np.log(np.arange(1, count // 2 + 1))
    weights /= weights.sum()
    mass = 1 / (weights @ weights)
    path_rate = (4 + mass / size) / (size + 4 + 2 * mass / size)
    sigma_rate = (mass + 2) / (size + mass + 5)
    rank_one = 2 / ((size + 1.3) ** 2 + mass)
    rank_many = min(0.9 - rank_one, 2 * (mass - 2 + 1 / mass) / ((size + 2) ** 2 + mass))
    damping = 1 + sigma_rate + 2 * max(0, math.sqrt((mass - 1) / (size + 1)) - 1)
    usual_length = math.sqrt(size) * (1 - 1 / (4 * size) + 1 / (21 * size**2))

    mean, covariance = evaluator.to_unit(start), np.eye(size)
    path, sigma_path = np.zeros(size), np.zeros(size)
    # Once the spread falls under a step, rounding would hide every move without this jitter.
    jitter = evaluator.space.steps * min(0.4, 0.2 + 0.5 / size)
    best, stalled = None, 0
    while stalled < 10 + 30 * size / count and evaluator.spent < until:
        variances, axes = np.linalg.eigh(covariance)
        lengths = np.sqrt(np.maximum(variances, 1e-14 * variances[-1]))
        if sigma * lengths[-1] < 1e-8:
            return
        shaped, loose = rng.standard_normal((2, count, size))
        points = evaluator.from_unit(mean + sigma * (shaped * lengths) @ axes.T) + jitter * loose
        elite = evaluator.evaluate(points).best(len(weights))
        if best is None or elite[:1].beats(best)[0]:
            best, stalled = elite[:1], -1
        stalled += 1

        # A repaired point may lie where the distribution would never have put it, so its move is capped.
        white = (evaluator.to_unit(elite.points) - mean) / sigma @ axes / lengths
        white *= np.minimum(1, (usual_length + 2) / np.linalg.norm(white, axis=1, keepdims=True))
        moves = (white * lengths) @ axes.T
        mean = mean + sigma * weights @ moves
        sigma_path *= 1 - sigma_rate
        sigma_path += math.sqrt(sigma_rate * (2 - sigma_rate) * mass) * axes @ (weights @ white)
        stride = float(np.linalg.norm(sigma_path)) / usual_length
        path *= 1 - path_rate
        if stride < 1.4 + 2 / (size + 1):
            path += math.sqrt(path_rate * (2 - path_rate) * mass) * weights @ moves
        covariance *= 1 - rank_one - rank_many
        covariance += rank_one * np.outer(path, path) + rank_many * (moves.T * weights) @ moves
        sigma = min(sigma * math.exp(min(1, sigma_rate / damping * (stride - 1))), 1 / lengths[-1])
