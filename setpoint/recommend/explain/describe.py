"""What a search found, as an `Answer`."""

from dataclasses import replace

import numpy as np

from setpoint.arrays import Floats, finite
from setpoint.recommend.answers import Answer, FrontPoint, Saving, Shortfall, Status
from setpoint.recommend.explain import sentences
from setpoint.recommend.explain.infeasibility import shortfall_at
from setpoint.recommend.explain.precedent import precedent
from setpoint.recommend.explain.rating import rate
from setpoint.recommend.explain.savings import savings_at
from setpoint.recommend.explain.sensitivity import binding, leeway
from setpoint.recommend.problem import OrderProblem
from setpoint.recommend.search import Found
from setpoint.recommend.tidy import unchanged_point
from setpoint.region.practice import filled_in
from setpoint.surrogates.plant_model import model_terms
from setpoint.uncertainty.chance_constraints import rows_needed
from setpoint.wording import undefined


def describe(problem: OrderProblem, found: Found, explain: bool) -> Answer:
    plant, point, reference = problem.plant, found.point, problem.reference
    planned, savings = np.isfinite(problem.space.plan), savings_at(problem, point)
    # A partial plan is kept only if the rest stays at usual practice too.
    unchanged = np.where(planned, reference, unchanged_point(problem, point))
    kept = bool(planned.any() and np.isfinite(reference).all() and np.allclose(point, unchanged, 1e-12, 0))
    predicted, limits, chance = rate(problem, point)
    terms = model_terms(plant.surrogates.values(), problem.model(point[None]))
    answer = replace(
        _answer(problem, "ok", "no reliable gain: the plan passes, so keep it" if kept else ""),
        pass_probability=chance,
        setpoints=plant.settings.named(point),
        plan_kept=kept,
        predicted=predicted,
        terms={name: finite(values[0]) for name, values in terms.items()},
        limits=limits,
        savings=savings,
        precedent=precedent(problem, point),
        binding=binding(problem, point, priced=explain and found.front is None and not kept),
        leeway=leeway(problem, point, explain),
        front=[] if found.front is None else _front(problem, found.front, savings),
        evaluations=found.evaluations,
    )
    return replace(answer, explanation=sentences.explanation(plant.scenario, answer))


def describe_unreachable(problem: OrderProblem, found: Found, explain: bool) -> Answer:
    scenario, state = problem.plant.scenario, problem.model(found.point[None])
    names = [name for name in scenario.objectives if not np.isfinite(state.column(name)[0])]
    names += [name for name in problem.order.limits if np.isnan(state.column(name)[0])]
    if names:
        shortfall, reason = Shortfall([], None, None), undefined(names)
    else:
        shortfall = shortfall_at(problem, found.point, explain)
        certain = not problem.model.sources.keys() & set(shortfall.conflicts)
        reason = sentences.refusal(scenario, shortfall, None if certain else problem.confidence)
    return replace(
        _answer(problem, "unreachable", reason), shortfall=shortfall, evaluations=found.evaluations
    )


def describe_short_history(problem: OrderProblem, confidence: float) -> Answer:
    needed = rows_needed(confidence)
    answer = _answer(problem, "unreachable", sentences.too_few_rows(problem.chance.rows, needed, confidence))
    return replace(answer, shortfall=Shortfall([], None, "history", rows_needed=needed))


def _answer(problem: OrderProblem, status: Status, reason: str) -> Answer:
    space, named = problem.space, problem.plant.settings.named
    usual = named(filled_in(np.full(space.size, np.nan), problem.usual.point, space))
    order, confidence = problem.order, problem.confidence
    return Answer(
        order.id,
        status,
        reason,
        order.shown,
        confidence,
        usual=usual,
        plan=named(space.plan),
        explanation=[reason],
    )


def _front(problem: OrderProblem, points: Floats, savings: list[Saving]) -> list[FrontPoint]:
    scenario, state = problem.plant.scenario, problem.model(points)
    chances = problem.chance.probabilities(state).joint
    gains = problem.signs[0] * (
        (savings[0].reference if savings else np.nan) - state.column(scenario.objectives[0])
    )
    return [
        FrontPoint(
            problem.plant.settings.named(point),
            dict(zip(scenario.results, map(finite, values), strict=True)),
            float(chance),
            finite(gain),
        )
        for point, values, chance, gain in zip(
            points, state.matrix(scenario.results), chances, gains, strict=True
        )
    ]
