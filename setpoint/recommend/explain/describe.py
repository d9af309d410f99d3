"""What a search found, as an `Answer`."""

from dataclasses import replace

import numpy as np

from setpoint.arrays import Floats, finite
from setpoint.recommend.answers import Answer, Closest, FrontPoint, Saving, Shortfall, Status
from setpoint.recommend.explain import sentences
from setpoint.recommend.explain.infeasibility import shortfall_at
from setpoint.recommend.explain.precedent import precedent
from setpoint.recommend.explain.prices import priced
from setpoint.recommend.explain.rating import rate, rate_reference
from setpoint.recommend.explain.savings import off_spec_at, savings_at
from setpoint.recommend.explain.sensitivity import leeway, pressing
from setpoint.recommend.objectives import objective_values
from setpoint.recommend.problem import OrderProblem, usual_chance
from setpoint.recommend.search import Found, safest_point, search_near
from setpoint.recommend.tidying.rounding import closest_as_shown
from setpoint.region.practice import filled_in
from setpoint.surrogates.plant_model import model_terms
from setpoint.surrogates.predictors import Explained
from setpoint.uncertainty.chance_constraints import rows_needed
from setpoint.wording import figure, no_skill, undefined


def describe(problem: OrderProblem, found: Found, explain: bool) -> Answer:
    plant, point, kept = problem.plant, found.point, found.plan_kept
    off_spec = off_spec_at(problem, point)
    savings = savings_at(problem, point, off_spec)
    easings = pressing(problem, point)
    binding, held_back = [easing.relaxation for easing in easings], None
    if explain and found.front is None and not kept and plant.scenario.objectives:
        binding, held_back = priced(problem, found.optimum or search_near(problem, point), easings)
    predicted, limits, chance = rate(problem, point)
    explained = [name for name, each in plant.surrogates.items() if isinstance(each.predictor, Explained)]
    terms = model_terms(plant.surrogates.values(), problem.model.only(explained)(point[None]))
    answer = replace(
        _answer(problem, "ok", sentences.remark(kept, off_spec, bool(plant.scenario.totals))),
        pass_probability=chance,
        setpoints=plant.settings.named(point),
        plan_kept=kept,
        predicted=predicted,
        terms={name: finite(values[0]) for name, values in terms.items()},
        limits=limits,
        savings=savings,
        precedent=precedent(problem, point),
        binding=binding,
        leeway=leeway(problem, point, explain),
        front=[] if found.front is None else _front(problem, found.front, savings),
        evaluations=found.evaluations,
        held_back=held_back,
        off_spec=off_spec,
    )
    return replace(answer, explanation=[*sentences.explanation(plant.scenario, answer), *_warnings(problem)])


def describe_unreachable(problem: OrderProblem, found: Found, explain: bool) -> Answer:
    scenario, state = problem.plant.scenario, problem.model(found.point[None])
    names = [name for name in scenario.objectives if not np.isfinite(state.column(name)[0])]
    names += [name for name in problem.order.limits if np.isnan(state.column(name)[0])]
    closest = None
    if names:
        shortfall, reason = Shortfall([], None, None), undefined(names)
    else:
        shortfall = shortfall_at(problem, found.point, explain)
        certain = not problem.model.sources.keys() & set(shortfall.conflicts)
        reason = _beyond_the_lab(problem) or sentences.refusal(
            scenario, shortfall, None if certain else problem.confidence
        )
        if not certain and scenario.off_spec_cost is not None:
            reason += " To let `off_spec_cost` alone decide, leave out `confidence`."
        elif not certain and not _beyond_the_lab(problem) and _usual_falls_short(problem):
            reason += f" {sentences.PRICE_A_MISS}"
        closest = _closest(problem, found.point)
    answer = _answer(problem, "unreachable", reason)
    return replace(answer, shortfall=shortfall, evaluations=found.evaluations, closest=closest)


def describe_left_out(problem: OrderProblem, reason: str) -> Answer:
    return _answer(problem, "unreachable", reason)


def _usual_falls_short(problem: OrderProblem) -> bool:
    usual = filled_in(np.full(problem.space.size, np.nan), problem.usual.point, problem.space)
    if rating := rate_reference(problem, usual):
        return bool(rating.breaks)
    chance = usual_chance(problem.plant, problem.order, problem.region.like, problem.chance)
    return chance < (problem.confidence or 0.5)


def _closest(problem: OrderProblem, safest: Floats) -> Closest:
    point = closest_as_shown(problem, safest)
    predicted, limits, chance = rate(problem, point)
    return Closest(problem.plant.settings.named(point), chance, predicted, limits)


def _beyond_the_lab(problem: OrderProblem) -> str | None:
    for side in problem.chance.uncertain:
        if measurement := problem.model.measurements.get(side.name):
            end, mark = (
                (measurement.detected[0], "<") if side.end == "max" else (measurement.detected[1], ">")
            )
            if side.sign * (end - side.value) > 0:
                return (
                    f"History reports {side.name} only as {mark}{figure(end)} there, which can't show that a "
                    f"{side.end} of {figure(side.value)} is met. Ease the limit, or measure more finely."
                )
    return None


def describe_short_history(problem: OrderProblem, confidence: float) -> Answer:
    needed, closest = rows_needed(confidence), _closest(problem, safest_point(problem, problem.starts[0]))
    answer = _answer(problem, "unreachable", sentences.too_few_rows(problem.chance.rows, needed, confidence))
    return replace(answer, shortfall=Shortfall([], None, "history", rows_needed=needed), closest=closest)


def _answer(problem: OrderProblem, status: Status, reason: str) -> Answer:
    space, named = problem.space, problem.plant.settings.named
    usual = filled_in(np.full(space.size, np.nan), problem.usual.point, space)
    order, confidence = problem.order, problem.confidence
    unskilled = problem.plant.unskilled([*problem.plant.scenario.objectives, *order.limits])
    reason = " ".join(
        [reason + "." * bool(reason and unskilled and reason[-1] != "."), *map(no_skill, unskilled)]
    ).strip()
    return Answer(
        order.id,
        status,
        reason,
        order.shown,
        confidence,
        usual=named(usual),
        plan=named(space.plan),
        explanation=[reason, *_warnings(problem)],
        plan_rating=rate_reference(problem, problem.reference) if order.plan else None,
        usual_rating=rate_reference(problem, usual),
    )


def _warnings(problem: OrderProblem) -> list[str]:
    plant = problem.plant
    relied_on = plant.scenario.graph.behind(problem.order.limits)
    return [
        line
        for name in plant.surrogates
        if name in relied_on
        for line in plant.warnings[name]
        if line != no_skill(name)
    ]


def _front(problem: OrderProblem, points: Floats, savings: list[Saving]) -> list[FrontPoint]:
    scenario, state = problem.plant.scenario, problem.model(points)
    chances = problem.chance.probabilities(state).joint
    objectives = objective_values(problem.plant, problem.model, state)
    state.values.update(zip(scenario.objectives, objectives.T, strict=True))
    gains = problem.signs[0] * ((savings[0].reference if savings else np.nan) - objectives[:, 0])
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
