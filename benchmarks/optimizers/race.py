"""Every optimizer on one problem, and the verdicts over all the problems."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from benchmarks.optimizers.peers import PEERS
from benchmarks.optimizers.standard import Instance
from setpoint.optim import Optimizer, Solution, find_optimizer, optimizer_names, solve
from setpoint.optim.statistics import GapScale, quartiles, rank_test

EVALUATIONS = 1500
# These take milliseconds a proposal, so they stop here and are left out of the final values.
SLOW = {"tpe": 100, "scipy_cobyqa": 150}
UNBUDGETED = "auto, no budget"
ENTRANTS = (*(find_optimizer(name) for name in optimizer_names(1) if name != "tpe"), *PEERS)
STUDY_RIVALS = ("pso", "ga", "sa", "aco")


def run_all(instances: Sequence[Instance], seeds: int) -> dict[str, list[Solution]]:
    """The seeds take the instances in turn."""

    def run(optimizer: Optimizer | str, evaluations: int | None) -> list[Solution]:
        return [
            solve(instances[seed % len(instances)].problem, optimizer, seed=seed, evaluations=evaluations)
            for seed in range(seeds)
        ]

    runs = {each.name: run(each, SLOW.get(each.name, EVALUATIONS)) for each in ENTRANTS}
    return runs | {UNBUDGETED: run("auto", None)}


def scored(name: str, instances: Sequence[Instance], runs: Mapping[str, list[Solution]]) -> pd.DataFrame:
    """A row for each run: its final gap, and the evaluations it took to close 99% of the gap."""
    rows = []
    for index, instance in enumerate(instances[: len(runs["auto"])]):
        own = {
            optimizer: list(enumerate(found))[index :: len(instances)] for optimizer, found in runs.items()
        }
        values = [run.objectives[0] for found in own.values() for _, run in found if run.feasible]
        values += [] if instance.optimum is None else [instance.optimum]
        problem = instance.problem
        others = problem.evaluate(problem.starts)[0][:, 0]
        gap_scale = GapScale.between(np.array(values), instance.usual, others, problem.maximize[0])
        for optimizer, found in own.items():
            for seed, solution in found:
                gap = gap_scale.gaps(np.where(solution.feasible, solution.objectives, np.nan))[0]
                to_99 = gap_scale.evaluations_to(solution.trace, 0.01)
                rows.append((name, optimizer, seed, gap, to_99, solution.evaluations))
    return pd.DataFrame(rows, columns=["problem", "optimizer", "seed", "gap", "to_99", "spent"])


def verdicts(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each problem. A median run that never closes the gap is charged only the budget."""
    rows = []
    for name, own in runs.groupby("problem", sort=False):
        by_optimizer = dict(list(own.sort_values("seed").groupby("optimizer")))
        unbudgeted = by_optimizer.pop(UNBUDGETED)
        needed = {key: min(quartiles(part["to_99"])[1], EVALUATIONS) for key, part in by_optimizer.items()}
        peer = min((peer.name for peer in PEERS), key=needed.get)
        gaps = {key: part["gap"].to_numpy() for key, part in by_optimizer.items() if key not in SLOW}
        # Each pair is tested alone: correcting over all the pairs would hide a loss.
        lost = [key for key in gaps if key != "auto" and _winner(gaps, "auto", key) == key]
        study = {rival: _winner(gaps, "diipso", rival) for rival in STUDY_RIVALS}
        rows.append(
            {
                "problem": name,
                "auto to 99%": needed["auto"],
                "best peer": peer if needed[peer] < EVALUATIONS else "none",
                "its evaluations": needed[peer],
                "ratio": needed["auto"] / needed[peer],
                "auto's final gap": quartiles(gaps["auto"])[1],
                "CMA-ES to 99%": min(needed["cmaes"], needed["pymoo_cmaes"]),
                "no budget: gap": quartiles(unbudgeted["gap"].to_numpy())[1],
                "no budget: evaluations": quartiles(unbudgeted["spent"].to_numpy())[1],
                "auto loses to": " ".join(lost),
                "diipso beats": " ".join(rival for rival in study if study[rival] == "diipso"),
                "diipso loses to": " ".join(rival for rival in study if study[rival] == rival),
            }
        )
    return pd.DataFrame(rows)


def _winner(gaps: Mapping[str, np.ndarray], first: str, second: str) -> str | None:
    return rank_test({first: gaps[first], second: gaps[second]})[0].winner
