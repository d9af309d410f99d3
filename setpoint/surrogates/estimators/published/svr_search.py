"""The sinter study's searches by Greylag Goose Optimization: first an SVR's inputs, then its settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.optim import Problem, Space, solve

# log10 of C, gamma and epsilon, and then the kernel.
_LOWEST, _HIGHEST = np.array([-1.0, -4.0, -3.0, 0.0]), np.array([3.0, 1.0, 0.0, 1.0])
_KERNELS = ("rbf", "linear")
_COARSE_SHARE = 0.8
# A candidate this far behind the leader after its first fold, or half as far after its second, is dropped.
_HOPELESS = 0.04
# A large C can take minutes to converge. The search scores what the solver has after these steps a row.
_STEPS_A_ROW = 4


@dataclass(frozen=True)
class Candidate:
    """An SVR of a standardised outcome on some inputs. The defaults are the plain SVR's."""

    inputs: tuple[int, ...]
    kernel: str = "rbf"
    C: float = 1.0
    gamma: float | None = None  # Left out, 1 / the number of features.
    epsilon: float = 0.1

    def estimator(self, kernel: str, steps: int, features: int) -> Any:
        from sklearn.svm import SVR

        gamma = self.gamma or 1 / features
        return SVR(kernel=kernel, C=self.C, gamma=gamma, epsilon=self.epsilon, max_iter=steps)


class Trials:
    """Cross-validation on standardised features, each of which is made from the input `source` names.

    Each fold trains and tests on samples of at most `rows` rows, as an SVR's cost grows with their square.
    """

    def __init__(
        self, taught: Floats, met: Floats, y: Floats, source: Ints, folds: Ints, rows: int, seed: int
    ) -> None:
        """Models learn from rows as they are in `taught`, and are tested on them as they are in `met`."""
        rng = np.random.default_rng(seed)
        self.source = source
        self._folds = []
        for fold in np.unique(folds):
            train, test = (
                rng.permutation(np.flatnonzero(side))[:rows] for side in (folds != fold, folds == fold)
            )
            self._folds.append((np.vstack([taught[train], met[test]]), y[train], y[test]))
        self.folds = len(self._folds)
        self._errors: dict[tuple[Candidate, int], float] = {}

    def error(self, candidate: Candidate, fold: int) -> float:
        if (candidate, fold) not in self._errors:
            self._errors[candidate, fold] = self._error(candidate, *self._folds[fold])
        return self._errors[candidate, fold]

    def mean_error(self, candidate: Candidate) -> float:
        return sum(self.error(candidate, fold) for fold in range(self.folds)) / self.folds

    def _error(self, candidate: Candidate, x: Floats, train: Floats, test: Floats) -> float:
        from sklearn import config_context

        x, rows = x[:, np.isin(self.source, candidate.inputs)], len(train)
        model = candidate.estimator("precomputed", _STEPS_A_ROW * rows, x.shape[1])
        kernel = x @ x[:rows].T
        if candidate.kernel == "rbf":
            halves = (x * x).sum(axis=1) / 2
            kernel -= halves[:, None]
            kernel -= halves[:rows]
            kernel *= 2 * model.gamma
            np.exp(kernel, out=kernel)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            model.fit(kernel[:rows], train)
        predicted = kernel[rows:, model.support_] @ model.dual_coef_[0] + model.intercept_[0]
        return float(np.sqrt(np.mean((predicted - test) ** 2)))


class Race:
    """Scores candidates fold by fold against the best so far. `size_cost` is charged for each input."""

    def __init__(self, trials: Trials, leader: Candidate, size_cost: float = 0.0) -> None:
        self.trials, self.leader, self.size_cost = trials, leader, size_cost

    def fitness(self, candidate: Candidate) -> float:
        """Exact for a close contender; for another, the leader's plus its lag on the folds that it ran."""
        lead = self.trials.mean_error(self.leader)
        handicap = self.size_cost * (len(candidate.inputs) - len(self.leader.inputs))
        total = 0.0
        for done, fold in enumerate(range(self.trials.folds), 1):
            total += self.trials.error(candidate, fold) - self.trials.error(self.leader, fold)
            lag = total / done + handicap
            if lag > _HOPELESS * lead / done:
                break
        fitness = lead + self.size_cost * len(self.leader.inputs) + lag
        if lag < 0:
            self.leader = candidate
        return fitness


@dataclass(frozen=True)
class Flock:
    population: int
    iterations: int
    seed: int

    def select(self, trials: Trials, plain: Candidate, error_weight: float, fewest: int) -> Candidate:
        """Binary GGO on error_weight x RMSE + (1 - error_weight) x the share of inputs kept."""
        inputs, rng = np.array(plain.inputs), np.random.default_rng(self.seed)

        def sampled(point: Floats) -> Candidate:
            kept = rng.random(len(inputs)) < 1 / (1 + np.exp(-point))
            likeliest = np.lexsort([-point, ~kept])[: max(fewest, int(kept.sum()))]
            return Candidate(tuple(inputs[np.sort(likeliest)].tolist()))

        # Decoding is random, so the race keeps the best subset itself, and not the point that gave it.
        race = Race(trials, plain, (1 - error_weight) / error_weight / len(inputs))
        bound = np.full(len(inputs), 4.0)
        self._fly(race, sampled, Space(-bound, bound), bound, self.iterations)
        return race.leader

    def tune(self, trials: Trials, plain: Candidate) -> Candidate:
        """A coarse search in half decades, then a fine one within a factor of 2 of its best."""

        def at(point: Floats) -> Candidate:
            c, gamma, epsilon = (10 ** point[:3].round(1)).tolist()
            kernel = _KERNELS[round(point[3])]
            return replace(
                plain, kernel=kernel, C=c, gamma=gamma if kernel == "rbf" else 1.0, epsilon=epsilon
            )

        def place(candidate: Candidate) -> Floats:
            gamma = candidate.gamma or 1 / len(candidate.inputs)
            logs = np.log10([candidate.C, gamma, candidate.epsilon]).round(1)
            return np.append(logs, _KERNELS.index(candidate.kernel))

        race = Race(trials, plain)
        coarse = round(_COARSE_SHARE * self.iterations)
        grid = Space(_LOWEST, _HIGHEST, np.full(4, 0.5), np.array([0, 0, 0, len(_KERNELS)]))
        self._fly(race, at, grid, place(plain), coarse)
        best, reach = place(race.leader), np.log10([2.0, 2.0, 2.0, 1.0])
        self._fly(
            race,
            at,
            Space(best - reach, best + reach, np.array([0.1, 0.1, 0.1, 0])),
            best,
            self.iterations - coarse,
        )
        return race.leader

    def _fly(
        self, race: Race, decode: Callable[[Floats], Candidate], space: Space, start: Floats, iterations: int
    ) -> None:
        def evaluate(points: Floats) -> tuple[Floats, Floats]:
            return np.array([[race.fitness(decode(point))] for point in points]), np.empty((len(points), 0))

        problem = Problem(space, evaluate, (False,), start[None, :])
        options = {"population": self.population}
        solve(problem, "ggo", options, seed=self.seed, evaluations=self.population * iterations)
