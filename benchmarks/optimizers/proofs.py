"""Where the answer can be proven: stepped problems small enough to enumerate, and ZDT1's front."""

import itertools

import numpy as np
import pandas as pd
from pymoo.problems import get_problem

from setpoint.optim import Problem, Region, Space, optimizer_names, solve

KINDS = ("box", "hull", "blend", "additions", "changes")
LEVELS = {3: 30, 4: 14, 5: 8}


def stepped_problem(kind: str, seed: int) -> tuple[Problem, float]:
    """A cost with curved limits on 27,000 to 59,000 points, and its least feasible value."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    size = int(rng.choice(list(LEVELS)))
    top = LEVELS[size]
    rows = top * (rng.dirichlet(np.full(size, 3), 80) * 2 if kind == "blend" else rng.beta(2, 2, (80, size)))
    rules = {
        "box": {},
        "hull": {"region": Region(rows, np.arange(size))},
        "blend": {"region": Region(rows, np.arange(size)), "equalities": (np.ones((1, size)), [2 * top])},
        "additions": {"min_if_used": np.full(size, top // 4), "max_used": size - 1},
        "changes": {"plan": np.rint(rows[0]), "max_changes": 2},
    }
    space = Space(np.zeros(size), np.full(size, top), np.ones(size), **rules[kind])
    prices, effects = rng.uniform(0.5, 2, size), rng.uniform(-0.3, 1, (size, 3))
    ripples = rng.normal(0, 1.5, (size, 3))

    def properties(points: np.ndarray) -> np.ndarray:
        return np.sqrt(points / top + 0.1) @ effects + 0.1 * np.sin(points / top @ ripples)

    everything = np.array(list(itertools.product(range(top + 1), repeat=size)), float)
    everything = everything[space.contains(everything)]
    reached = properties(everything)
    # Limits that a typical point just meets, so that something is feasible and something binds.
    least, scales = reached[rng.integers(len(reached))] - 0.02, reached.std(axis=0)

    def evaluate(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return points @ prices[:, None], (least - properties(points)) / scales

    return Problem(space, evaluate, starts=rows), float(
        (everything @ prices)[(reached >= least).all(axis=1)].min()
    )


def stepped(seeds: int) -> pd.DataFrame:
    """How often `auto`, stopping by itself, finds the proven optimum of a fresh problem."""
    rows = []
    for kind, seed in itertools.product(KINDS, range(seeds)):
        problem, optimum = stepped_problem(kind, seed)
        solution = solve(problem, seed=seed)
        rows.append(
            (kind, solution.feasible and solution.objectives[0] < optimum + 1e-9, solution.evaluations)
        )
    table = pd.DataFrame(rows, columns=["kind", "optimal", "evaluations"])
    return pd.concat([table, table.assign(kind="all")]).groupby("kind", sort=False).mean().reset_index()


def zdt1(seeds: int) -> pd.DataFrame:
    """The mean distance from each front to the true one and back, with 5 variables and 10,000 evaluations."""
    suite = get_problem("zdt1", n_var=5)
    true = np.column_stack([np.linspace(0, 1, 2000) ** 2, np.linspace(1, 0, 2000)])
    space = Space(suite.xl, suite.xu)
    problem = Problem(space, lambda x: (suite.evaluate(x), np.empty((len(x), 0))), (False, False))
    rows = []
    for name, seed in itertools.product(optimizer_names(2), range(seeds)):
        found = solve(problem, name, seed=seed, evaluations=10_000).front_objectives
        distances = np.linalg.norm(found[:, None] - true, axis=2)
        rows.append((name, distances.min(axis=1).mean(), distances.min(axis=0).mean()))
    table = pd.DataFrame(rows, columns=["optimizer", "to the true front", "from it"])
    return table.groupby("optimizer", sort=False).max().add_prefix("worst run: ").reset_index()
