"""One order by scikit-learn, pymoo and SciPy's `nnls`, on Setpoint's forests, hull and limits."""

import time

import numpy as np
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair
from pymoo.optimize import minimize
from sklearn.ensemble import RandomForestRegressor

from benchmarks.hull_speed import with_scipy
from benchmarks.speed.mills import FOREST_OUTCOMES
from setpoint import Plant
from setpoint.recommend.problem import OrderProblem


class UsualTools:
    def __init__(self, plant: Plant) -> None:
        self.plant, history = plant, plant.history
        self.inputs = plant.fitted.surrogates["gas"].inputs
        features = self._features(history.matrix(self.inputs, np.arange(history.rows)))
        self.forests = {}
        for name in FOREST_OUTCOMES:
            known = np.isfinite(history.columns[name])
            forest = RandomForestRegressor(100, max_depth=10, random_state=plant.scenario.seed, n_jobs=-1)
            self.forests[name] = forest.fit(features[known], history.columns[name][known]).set_params(
                n_jobs=1
            )
        ours = plant.fitted.surrogates["gas"].predict(history.columns)[0]
        if not np.allclose(ours, self.forests["gas"].predict(features)):
            raise SystemExit("The two sides' forests differ, so their times can't be compared.")

    def _features(self, inputs: np.ndarray) -> np.ndarray:
        """The grade, which comes first, as a flag for each."""
        grades = np.arange(len(self.plant.history.categories["grade"]))
        return np.hstack([inputs[:, :1] == grades, inputs[:, 1:]])

    def solve(self, problem: OrderProblem) -> tuple[float, float]:
        """The least gas found (NaN if nothing passed), and the seconds taken."""
        started = time.perf_counter()
        rows = problem.space.region.rows
        low, span = rows.min(axis=0), np.ptp(rows, axis=0)
        scaled, context = (rows - low) / span, list(problem.order.context.values())
        edges, tools = problem.chance.sides, self

        class OntoHull(Repair):
            def _do(self, problem, points, **kwargs):
                return np.array([with_scipy(scaled, point) for point in points])

        class Order(Problem):
            def _evaluate(self, points, out, *args, **kwargs):
                features = tools._features(
                    np.hstack([np.tile(context, (len(points), 1)), low + span * points])
                )
                values = {name: forest.predict(features) for name, forest in tools.forests.items()}
                out["F"] = values["gas"]
                out["G"] = np.column_stack([e.sign * (values[e.name] - e.value) / e.scale for e in edges])

        problem = Order(n_var=len(low), n_ieq_constr=len(edges), xl=0.0, xu=1.0)
        swarm = PSO(pop_size=50, sampling=scaled[:50], repair=OntoHull())
        result = minimize(problem, swarm, ("n_eval", 10_000), seed=0)
        return np.nan if result.F is None else float(result.F[0]), time.perf_counter() - started
