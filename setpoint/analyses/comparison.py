"""A comparison of optimizers on a plant's own orders, as tables and in plain words."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from setpoint.analyses.order_benchmark import PAST_ROW, OptimizerSpec, OrderBenchmark, attempt, score
from setpoint.analyses.ranking import Ranking
from setpoint.data import Order
from setpoint.errors import SetpointError
from setpoint.optim import Optimizer, check_optimizer, find_optimizer, optimizer_names
from setpoint.optim.statistics import PairwiseTest, quartiles
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.problem import OrderProblem, formulate
from setpoint.recommend.search import with_passing_start
from setpoint.scenarios import Scenario
from setpoint.workers import Workers

GAPS = (0.1, 0.05, 0.02, 0.01)
CHECKPOINTS = (0.05, 0.25, 0.5, 0.75, 1.0)
MOST_SEEDS = 1000
# Left out unless asked for: each of its proposals takes longer than another optimizer's thousand.
SLOW = ("tpe",)


@dataclass(frozen=True)
class Comparison:
    """A gap is the share of the gain from usual practice to the best result found that a run left; for
    fronts, the share of the hypervolume of all runs together. Infinite means no feasible point, or never."""

    scenario: Scenario
    optimizers: tuple[str, ...]
    seeds: int
    evaluations: int
    benchmarks: tuple[OrderBenchmark, ...]
    notes: tuple[str, ...]
    source: str  # Where the orders came from.

    @property
    def is_front(self) -> bool:
        return len(self.scenario.objectives) > 1

    @property
    def objective(self) -> str:
        return "hypervolume" if self.is_front else self.scenario.objectives[0]

    @cached_property
    def table(self) -> pd.DataFrame:
        """`compare.csv`. The objective is blank where a run found no feasible point."""
        rows = [
            (
                benchmark.order,
                name,
                seed,
                run.solution.evaluations,
                result,
                run.solution.feasible,
                run.seconds,
            )
            for benchmark, name in product(self.benchmarks, self.optimizers)
            for seed, (run, result) in enumerate(
                zip(benchmark.attempts[name], benchmark.results[name], strict=True)
            )
        ]
        return pd.DataFrame(
            rows, columns=["order", "optimizer", "seed", "evaluations", "objective", "feasible", "seconds"]
        )

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each optimizer, best first, and one for the best past row.

        `median` and `spread` (the interquartile range) are taken over each order's feasible runs, then
        averaged over the orders. The gap's quartiles are over all runs.
        """
        rows = []
        for name in (*self._ranking.order, PAST_ROW):
            if not (benchmarks := [benchmark for benchmark in self.benchmarks if name in benchmark.attempts]):
                continue
            runs = [run for benchmark in benchmarks for run in benchmark.attempts[name]]
            results = pd.DataFrame([benchmark.results[name] for benchmark in benchmarks]).T
            low, middle, high = quartiles(self._ranking.gaps(name))
            rows.append(
                {
                    "optimizer": name,
                    "median": results.median().mean(),
                    "spread": (results.quantile(0.75) - results.quantile(0.25)).mean(),
                    "gap": middle,
                    "gap.low": low,
                    "gap.high": high,
                    "gap.mean": self._ranking.gaps(name).mean(),
                    "beaten_by": len(self._ranking.beaten_by[name]) if name in self.optimizers else np.nan,
                    "feasible": np.mean([run.solution.feasible for run in runs]),
                    "evaluations": round(np.mean([run.solution.evaluations for run in runs])),
                    "seconds": np.median([run.seconds for run in runs]),
                    "verdict": self._ranking.verdict(name),
                }
            )
        return pd.DataFrame(rows)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """The rank test on each pair: first, second, wins, losses, p_value, and the winner or "tie"."""
        rows = [asdict(test) | {"winner": test.winner or "tie"} for test in self._ranking.tests]
        return pd.DataFrame(rows, columns=[field.name for field in fields(PairwiseTest)])

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """The median evaluations that each optimizer took to come within each gap."""
        rows = []
        for name in self._traced:
            counts = np.vstack([benchmark.evaluations_to(name, GAPS) for benchmark in self._ranking.solved])
            rows.append([name, *quartiles(counts)[1]])
        return pd.DataFrame(rows, columns=["optimizer", *(f"{gap:.0%}" for gap in GAPS)])

    @cached_property
    def checkpoints(self) -> pd.DataFrame:
        """The median best objective after so many evaluations, averaged over the orders."""
        marks = np.unique(np.ceil(self.evaluations * np.array(CHECKPOINTS)).astype(np.int64))
        rows = [
            [name, *np.mean([benchmark.median_at(name, marks) for benchmark in self._ranking.solved], axis=0)]
            for name in self._traced
        ]
        return pd.DataFrame(rows, columns=["optimizer", *map(str, marks)])

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Convergence: optimizer, evaluations, and the quartiles low, median and high of the gap."""
        marks = np.unique(np.rint(np.geomspace(1, self.evaluations, 50)).astype(np.int64))
        rows = []
        for name in self._traced:
            gaps = np.vstack([benchmark.gaps_at(name, marks) for benchmark in self._ranking.solved])
            rows += [(name, mark, *ends) for mark, ends in zip(marks, quartiles(gaps).T, strict=True)]
        return pd.DataFrame(rows, columns=["optimizer", "evaluations", "low", "median", "high"])

    @cached_property
    def findings(self) -> tuple[str, ...]:
        return self._ranking.findings(self.objective, self.scenario.unit(self.objective))

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self.benchmarks, self.optimizers)

    @property
    def _traced(self) -> list[str]:
        """A front has no single best value to follow, so its `gaps`, `checkpoints` and `curves` are empty."""
        return self._ranking.order if self._ranking.solved and not self.is_front else []


def compare_optimizers(
    plant: FittedPlant,
    orders: Sequence[Order],
    optimizers: Sequence[str | Optimizer] | None,
    seeds: int,
    evaluations: int,
    workers: Workers,
) -> Comparison:
    """Random search always takes part. With no `optimizers`, all the quick ones that suit the scenario do."""
    if not 1 <= seeds <= MOST_SEEDS:
        raise SetpointError(f"seeds is {seeds}. Give a number from 1 to {MOST_SEEDS}.")
    specs = _optimizer_specs(plant.scenario, optimizers, evaluations)
    problems, notes = [], []
    for order in orders:
        if isinstance(problem := formulate(plant, order, plant.scenario.seed), OrderProblem):
            problems.append(problem)
        else:
            notes.append(f"Order {order.id} is left out: {problem.reason}")
    if not problems:
        raise SetpointError(" ".join(["There is no order to compare the optimizers on.", *notes[:3]]))
    tasks = list(product(range(len(problems)), range(len(specs)), range(seeds)))
    # `run` falls back on the safest point, so here every optimizer is given it.
    started = [with_passing_start(problem) for problem in problems]
    done = iter(workers.map(attempt, (started, specs, evaluations), tasks, "Comparing"))
    names = tuple(spec.optimizer.name for spec in specs)
    benchmarks = [
        score(each, {name: [next(done) for _ in range(seeds)] for name in names}, evaluations)
        for each in problems
    ]
    return Comparison(
        plant.scenario, names, seeds, evaluations, tuple(benchmarks), tuple(notes), orders[0].source
    )


def _optimizer_specs(
    scenario: Scenario, names: Sequence[str | Optimizer] | None, evaluations: int
) -> list[OptimizerSpec]:
    """The scenario's own optimizer keeps its options."""
    count, specs = len(scenario.objectives), {}
    for name in (*(names or (name for name in optimizer_names(count) if name not in SLOW)), "random"):
        optimizer = find_optimizer(name)
        options = scenario.optimizer.options if optimizer.name == scenario.optimizer.name else {}
        check_optimizer(optimizer, {**options, "evaluations": evaluations}, count)
        specs[optimizer.name] = OptimizerSpec(optimizer, options)
    return list(specs.values())
