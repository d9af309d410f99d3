"""Which optimizers did better over all the orders, and what can be said of that in plain words."""

from collections.abc import Sequence

import numpy as np

from setpoint.analyses.order_benchmark import OrderBenchmark
from setpoint.arrays import Floats
from setpoint.optim.statistics import quartiles, rank_test, runs_needed
from setpoint.wording import listed, number


class Ranking:
    """Only orders that some run solved count. `order` is by reliable losses, then median and mean gap."""

    def __init__(self, benchmarks: Sequence[OrderBenchmark], optimizers: Sequence[str]):
        self.solved = [benchmark for benchmark in benchmarks if np.isfinite(benchmark.gap_scale.best)]
        self._unsolved = len(benchmarks) - len(self.solved)
        self.tests = rank_test({name: self.gaps(name) for name in optimizers})
        self.beaten_by: dict[str, list[str]] = {name: [] for name in optimizers}
        for test in self.tests:
            if test.winner:
                self.beaten_by[test.second if test.winner == test.first else test.first].append(test.winner)
        self.order = sorted(optimizers, key=self._record)
        fewest = len(self.beaten_by[self.order[0]])
        self.leaders = [name for name in self.order if len(self.beaten_by[name]) == fewest]

    def gaps(self, name: str) -> Floats:
        gaps = [benchmark.gaps(name) for benchmark in self.solved if name in benchmark.attempts]
        return np.concatenate(gaps) if gaps else np.array([np.inf])

    def verdict(self, name: str) -> str:
        """Best only for a sole leader. What did not compete is a baseline."""
        if name not in self.order:
            return "baseline"
        if name not in self.leaders:
            return "worse"
        return "best" if self.solved and len(self.leaders) == 1 else "tie"

    def findings(self, objective: str, unit: str) -> tuple[str, ...]:
        if not self.solved:
            return ("No optimizer found a setting that meets the limits. `setpoint run` says why.",)
        return (*self._on_winners(), *self._on_model_error(objective, unit), *self._on_failures())

    def _record(self, name: str) -> tuple[int, float, float]:
        gaps = self.gaps(name)
        return len(self.beaten_by[name]), round(quartiles(gaps)[1], 4), round(gaps.mean(), 4)

    def _on_winners(self) -> list[str]:
        found, runs = [], len(self.gaps(self.order[0]))
        if len(self.order) > 1 and runs < (needed := runs_needed(len(self.order))):
            seeds = -(-needed // len(self.solved))
            return [f"There are too few runs to name a winner, so all tie. Use {seeds} seeds or more."]
        if len(self.leaders) > 1:
            found.append(f"The rank test finds no winner among {listed(self.leaders)}: a tie.")
        beaten: dict[str, list[str]] = {name: [] for name in self.order}
        for name in self.order[len(self.leaders) :]:
            beaten[min(self.beaten_by[name], key=self.order.index)].append(name)
        return found + [
            f"{name} is reliably better than {listed(rest)}." for name, rest in beaten.items() if rest
        ]

    def _on_model_error(self, objective: str, unit: str) -> list[str]:
        error = float(np.mean([benchmark.model_error for benchmark in self.solved]))
        if not 0 < error < np.inf or len(self.order) == 1:
            return []
        behind = {
            name: np.mean([quartiles(each.gaps(name))[1] * abs(each.gap_scale.gain) for each in self.solved])
            for name in self.order
        }
        close = [name for name in self.order if behind[name] - min(behind.values()) < error]
        size = f"the model's error, about {number(error, unit)} in {objective}"
        if len(close) == len(self.order):
            return [f"The gaps between all the optimizers are smaller than {size}."]
        if len(close) > 1:
            return [f"The gaps between {listed(close)} are smaller than {size}."]
        return [f"{name} leads the others by more than {size}." for name in close]

    def _on_failures(self) -> list[str]:
        missed = {name: np.isinf(self.gaps(name)) for name in self.order}
        found = [
            f"{name} found no feasible setting in {runs.sum()} of {len(runs)} runs."
            for name, runs in missed.items()
            if runs.any()
        ]
        if self._unsolved:
            found.append(f"No run met the limits for {self._unsolved} of the orders. Those count in no gap.")
        return found
