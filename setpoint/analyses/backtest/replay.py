"""Advising each replayed row from the plant as it was known then."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from setpoint.analyses.backtest.memory_store import MemoryStore
from setpoint.analyses.backtest.production import Production
from setpoint.analyses.backtest.timeline import Timeline, View
from setpoint.analyses.predictions import predict, predicted_columns
from setpoint.arrays import Floats, Ints
from setpoint.data import Order
from setpoint.errors import SetpointError
from setpoint.recommend.answers import Answer, Saving
from setpoint.recommend.explain.describe import describe
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.fitting import fit_plant
from setpoint.recommend.objectives import objective_margins, objective_values
from setpoint.recommend.order import guarded, settle
from setpoint.recommend.problem import OrderProblem, formulate
from setpoint.recommend.search import Search, find_settings
from setpoint.recommend.tidying.tidy import tidy
from setpoint.surrogates import Store
from setpoint.uncertainty.chance_constraints import rows_needed
from setpoint.uncertainty.verdicts import has_passed
from setpoint.workers import Workers

# Steps for each doubling of history. Taking in rows costs in proportion to history, and an order does not.
FOLLOWED_STEPS, RETRAINED_STEPS = 256, 8
ROWS_PER_TASK = 16
CONFIDENCES = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
# The curve against confidence rests on about this many rows, or on this share of a long replay.
CURVE_ROWS, CURVE_SHARE = 30, 0.05


@dataclass(frozen=True)
class Replayed:
    """One row. The answer's savings are from what was really run, and `predicted` is of that too."""

    answer: Answer
    passed: bool | None = None
    predicted: dict[str, float] = field(default_factory=dict)
    # From what was run to the advice: the setpoints' root mean square gap, in like rows' deviations.
    distance: float = np.nan
    # On some rows, the saving at each confidence, or None where the order would be refused.
    savings: dict[float, float | None] = field(default_factory=dict)


@dataclass(frozen=True)
class _Replay:
    timeline: Timeline
    production: Production
    search: Search
    models: Mapping[str, object]
    store: MemoryStore
    curve_every: int
    plants: dict[View, FittedPlant | SetpointError] = field(default_factory=dict)

    def plant(self, view: View, workers: Workers) -> FittedPlant | SetpointError:
        if view in self.plants:
            return self.plants[view]
        try:
            history = self.timeline.history(view)
            return fit_plant(self.timeline.scenario, history, self.store, workers, self.models)
        except SetpointError as error:
            return error


def replay(
    timeline: Timeline,
    production: Production,
    every: int | None,
    search: Search,
    models: Mapping[str, object],
    store: Store | None,
    workers: Workers,
) -> tuple[list[Replayed], FittedPlant, int]:
    """The rows, the latest plant, and the most earlier rows that any row's advice had not taken in."""
    count, end = production.record.rows, len(timeline.order)
    # Only a stored model with a clock can take in rows without being trained again.
    followed = timeline.gathered.time is not None and not models
    steps = FOLLOWED_STEPS if followed else RETRAINED_STEPS
    views = [timeline.view(place, steps, every) for place in range(end - count, end)]
    curve_every = max(count // max(CURVE_ROWS, int(CURVE_SHARE * count)), 1)
    shared = _Replay(timeline, production, search, models, MemoryStore(store), curve_every)

    # Models are trained here, so that each worker need not train them for itself.
    distinct = sorted(set(views), key=_by_fold)
    for _, close in groupby(distinct, lambda view: (view.without, int(16 * np.log2(1 + view.rows)))):
        first, *others = close
        for view in [first, *others[-1:]] if followed or every else [first, *others]:
            shared.plants[view] = shared.plant(view, workers)
    shared.store.behind = None
    latest = shared.plants[max(shared.plants, key=lambda view: view.rows)]
    if isinstance(latest, SetpointError):
        raise SetpointError(f"Even for the last row, the earlier ones can't be learned from. {latest}")

    tasks = []
    for view, group in groupby(sorted(range(count), key=lambda row: _by_fold(views[row])), views.__getitem__):
        rows = np.array(list(group))
        # A task assembles its own plant unless that is done already, and that costs as much as many orders.
        parts = -(-len(rows) // ROWS_PER_TASK) if view in shared.plants else 1
        tasks += [(view, part) for part in np.array_split(rows, parts)]
    done = workers.map(_replay_rows, shared, tasks, "Replaying")
    results = {
        row: result
        for (_, rows), part in zip(tasks, done, strict=True)
        for row, result in zip(rows.tolist(), part, strict=True)
    }
    faults = [each for each in results.values() if isinstance(each, SetpointError)]
    if len(faults) == count and len(set(map(str, faults))) == 1:
        raise faults[0]
    replayed = [
        Replayed(Answer(name, "invalid", str(each))) if isinstance(each, SetpointError) else each
        for name, each in zip(production.record.ids, map(results.__getitem__, range(count)), strict=True)
    ]
    behind = (timeline.view(end - count + row, steps, 1).rows - view.rows for row, view in enumerate(views))
    return replayed, latest, max(behind)


def _by_fold(view: View) -> tuple[int, int]:
    return -1 if view.without is None else view.without, view.rows


def _replay_rows(shared: _Replay, task: tuple[View, Ints]) -> list[Replayed | SetpointError]:
    (view, rows), production = task, shared.production
    plant = shared.plant(view, Workers())
    past = production.record if isinstance(plant, SetpointError) else plant.history
    orders, run = production.orders(past, rows)
    passed = [
        None
        if at in run.undecided
        else has_passed(production.scenario, production.record, row, run.limits.of_row(at)[0])
        for at, row in enumerate(rows.tolist())
    ]
    if isinstance(plant, SetpointError):
        reason = f"The earlier rows can't be learned from. {plant}"
        return [
            Replayed(Answer(order.id, "outside_history", reason, order.shown), verdict)
            for order, verdict in zip(orders, passed, strict=True)
        ]
    predicted = predicted_columns(plant, run)
    if (claimed := predict(plant, run, ()).table.get("pass_probability")) is not None:
        predicted["pass_probability"] = claimed.to_numpy()
    results: list[Replayed | SetpointError] = []
    for at, (row, order) in enumerate(zip(rows.tolist(), orders, strict=True)):
        actual = {name: float(values[at]) for name, values in run.columns.items()}
        actual |= {name: _logged(production, name, row) for name in plant.scenario.objectives}
        result = _advised(plant, order, actual, shared.search, row % shared.curve_every == 0)
        if isinstance(result, Replayed):
            own = {name: float(values[at]) for name, values in predicted.items()}
            result = replace(result, passed=passed[at], predicted=own)
        results.append(result)
    return results


def _logged(production: Production, name: str, row: int) -> float:
    columns = production.record.columns
    return float(columns[name][row]) if name in columns else np.nan


def _advised(
    plant: FittedPlant, order: Order, actual: Mapping[str, float], search: Search, on_curve: bool
) -> Replayed | SetpointError:
    try:
        order = _with_plan(plant, order, search.seed)
    except SetpointError as error:
        return error

    def answered() -> tuple[Answer, OrderProblem | None]:
        settled = settle(plant, order, search)
        return (
            (settled, None)
            if isinstance(settled, Answer)
            else (describe(*settled, search.explain), settled[0])
        )

    if isinstance(done := guarded(order, answered), SetpointError):
        return done
    answer, problem = (done, None) if isinstance(done, Answer) else done
    if answer.status not in ("ok", "unreachable"):
        return Replayed(answer, savings=dict.fromkeys(CONFIDENCES) if on_curve else {})
    curve = _curve(plant, order, actual, search, answer) if on_curve else {}
    if answer.status != "ok" or problem is None:
        return Replayed(answer, savings=curve)
    point = _point(plant, answer)
    answer = replace(answer, savings=_savings(problem, actual, point))
    return Replayed(answer, distance=_distance(problem, actual, point), savings=curve)


def _with_plan(plant: FittedPlant, order: Order, seed: int) -> Order:
    """Rules on moves need a plan to count from, and get usual practice.

    What was run can't serve: it may answer what the operator saw once the row was under way.
    """
    scenario = plant.scenario
    if scenario.max_changes is None and all(each.max_move is None for each in scenario.setpoints.values()):
        return order
    if isinstance(problem := formulate(plant, order, seed), Answer):
        return order
    usual = zip(plant.settings.names, problem.reference.tolist(), strict=True)
    return replace(order, plan={name: value for name, value in usual if np.isfinite(value)})


def _point(plant: FittedPlant, answer: Answer) -> Floats:
    labels = plant.history.categories
    return plant.settings.point(
        {
            n: labels[n].index(v) if isinstance(v, str) else v
            for n, v in answer.setpoints.items()
            if v is not None
        }
    )


def _savings(problem: OrderProblem, actual: Mapping[str, float], point: Floats) -> list[Saving]:
    """Both sides are the model's, so that its bias and the row's noise cancel."""
    plant, objectives = problem.plant, problem.plant.scenario.objectives
    run = plant.settings.point(actual)
    unknown = {name for name, value in zip(plant.settings.names, run, strict=True) if np.isnan(value)}
    model = problem.model.only(objectives)
    state = model(np.array([np.where(np.isnan(run), point, run), point]))
    margins = objective_margins(plant, model, state).tolist()
    values = dict(zip(objectives, objective_values(plant, model, state).T, strict=True))
    savings = []
    for name, sign, margin in zip(objectives, problem.signs, margins, strict=True):
        before, after = values[name]
        if unknown & plant.scenario.graph.behind([name]):
            before = actual[name]
        gain = float(sign * (before - after)) + 0.0
        savings.append(Saving(name, "plan", float(before), gain, gain - margin, gain + margin))
    return savings


def _distance(problem: OrderProblem, actual: Mapping[str, float], point: Floats) -> float:
    settings = problem.plant.settings
    if not settings.columns:
        return np.nan
    here = problem.model.only(settings.derived)(point[None]).matrix(settings.columns)[0]
    gaps = np.array([actual.get(name, np.nan) for name in settings.columns]) - here
    like = settings.of(problem.region.like)
    scaled = (np.ptp(like, axis=0) > 0) & ~np.isin(settings.columns, settings.categorical)
    # Another choice, or a move of what like rows never moved, counts as two deviations.
    gaps = np.where(scaled, gaps / np.where(scaled, like.std(axis=0), 1), 2 * np.sign(gaps.round(9)))
    return float(np.sqrt(np.sum(gaps**2) / max(np.count_nonzero(scaled | (gaps != 0)), 1)))


def _curve(
    plant: FittedPlant, order: Order, actual: Mapping[str, float], search: Search, answer: Answer
) -> dict[float, float | None]:
    if plant.scenario.confidence == "none":  # Which also lifts the care over what history can't show.
        plant = replace(plant, scenario=plant.scenario.model_copy(update={"confidence": CONFIDENCES[0]}))
    if isinstance(problem := formulate(plant, order, search.seed), Answer):
        return dict.fromkeys(CONFIDENCES)

    def saving(confidence: float) -> float | None:
        if confidence == answer.confidence or not problem.chance.uncertain:
            point = _point(plant, answer) if answer.status == "ok" else None
        elif problem.chance.rows < rows_needed(confidence):
            point = None
        else:
            found = find_settings(asked := replace(problem, confidence=confidence), search)
            point = tidy(asked, found).point if found.passes else None
        return None if point is None else _savings(problem, actual, point)[0].value

    return {confidence: saving(confidence) for confidence in CONFIDENCES}
