"""From a posed order to its checked, explained answer."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from setpoint.advice import sentences
from setpoint.advice.answers import Answer, FrontPoint, Saving, Shortfall
from setpoint.advice.assessment import rate
from setpoint.advice.estimates import finite, model_terms
from setpoint.advice.judge import rows_needed
from setpoint.advice.posing import Posed
from setpoint.advice.precedent import precedent
from setpoint.advice.savings import filled_in, reference_point, savings_at
from setpoint.advice.sensitivity import binding, leeway, polish
from setpoint.advice.settling import settle, settle_front, unchanged_point
from setpoint.advice.shortfalls import safest_point, shortfall_at
from setpoint.arrays import Floats
from setpoint.optim import Optimizer, Solution, solve


@dataclass(frozen=True)
class Search:
    """How to search. `explain` adds the explanations that take further searches."""

    optimizer: Optimizer
    options: Mapping[str, Any]
    seed: int
    explain: bool

    def solve(self, posed: Posed) -> Solution:
        return solve(posed.problem, self.optimizer, self.options, seed=posed.seed)


def recommend(posed: Posed, search: Search) -> Answer:
    experience, order = posed.experience, posed.order
    answer = Answer(
        order.id,
        "unreachable",
        context=order.shown,
        confidence=posed.confidence,
        usual=experience.named(filled_in(posed, np.full(posed.space.size, np.nan))),
        plan=experience.named(posed.rules.plan),
    )
    if posed.confidence is not None and posed.judge.rows < (needed := rows_needed(posed.confidence)):
        shortfall = Shortfall([], None, "history", rows_needed=needed)
        reason = sentences.too_few_rows(posed.judge.rows, needed, posed.confidence)
        return replace(answer, reason=reason, shortfall=shortfall, explanation=[reason])

    solution = search.solve(posed)
    answer = replace(answer, evaluations=solution.evaluations)
    point, front = solution.point, solution.front_points
    if not (solution.feasible and _holds(posed, point)):
        # A refusal must be the order's doing, not the optimizer's.
        point = safest_point(posed, point)
        if not _holds(posed, point):
            return _unreachable(posed, answer, point, search.explain)
        if front is not None:
            again = search.solve(posed.starting_at(point))
            front = again.front_points if _holds(posed, again.point) else point[None]
        elif _holds(posed, polished := polish(posed, point)[0]):
            point = polished
    if front is not None:
        point, front = settle_front(posed, front)
    elif _holds(posed, settled := settle(posed, point)):
        point = settled
    return _described(posed, answer, point, front, search.explain)


def _unreachable(posed: Posed, answer: Answer, safest: Floats, explain: bool) -> Answer:
    scenario, state = posed.experience.scenario, posed.process(safest[None])
    undefined = [name for name in scenario.objectives if not np.isfinite(state.column(name)[0])]
    undefined += [name for name in posed.order.limits if np.isnan(state.column(name)[0])]
    shortfall = Shortfall([], None, None) if undefined else shortfall_at(posed, safest, explain)
    if undefined:
        reason = sentences.undefined(undefined)
    else:
        certain = not posed.process.sources.keys() & set(shortfall.conflicts)
        reason = sentences.refusal(scenario, shortfall, None if certain else posed.confidence)
    return replace(answer, reason=reason, shortfall=shortfall, explanation=[reason])


def _holds(posed: Posed, point: Floats) -> bool:
    """The values as they will be printed, checked afresh against the order's own rules."""
    # Holding only narrows the territory. Both are asked, since on the very edge their rounding can differ.
    inside = posed.territory.space.contains(point)[0] or posed.space.contains(point)[0]
    return bool(inside and posed.costs(point[None])[1][0])


def _described(posed: Posed, answer: Answer, point: Floats, front: Floats | None, explain: bool) -> Answer:
    scenario = posed.experience.scenario
    planned = np.isfinite(posed.rules.plan)
    reference = reference_point(posed)
    savings = savings_at(posed, point, reference)
    # A partial plan is kept only if the rest stays at usual practice too.
    unchanged = np.where(planned, reference, unchanged_point(posed, point))
    kept = bool(planned.any() and np.isfinite(reference).all() and np.allclose(point, unchanged, 1e-12, 0))
    predicted, limits, chance = rate(posed, point)
    terms = model_terms(posed.experience, posed.process(point[None]), list(scenario.outcomes))
    answer = replace(
        answer,
        status="ok",
        reason="no reliable gain: the plan passes, so keep it" if kept else "",
        pass_probability=chance,
        setpoints=posed.experience.named(point),
        plan_kept=kept,
        predicted=predicted,
        terms={name: finite(values[0]) for name, values in terms.items()},
        limits=limits,
        savings=savings,
        precedent=precedent(posed, point),
        binding=binding(posed, point, priced=explain and front is None and not kept),
        leeway=leeway(posed, point, explain),
        front=[] if front is None else _front(posed, front, savings),
    )
    return replace(answer, explanation=sentences.explanation(scenario, answer))


def _front(posed: Posed, points: Floats, savings: list[Saving]) -> list[FrontPoint]:
    experience, first = posed.experience, posed.experience.scenario.objectives[0]
    state = posed.process(points)
    chances = posed.judge.odds(state, posed.judge.margins(state)).joint
    gains = posed.signs[0] * ((savings[0].reference if savings else np.nan) - state.column(first))
    return [
        FrontPoint(
            experience.named(point),
            dict(zip(experience.reported, map(finite, values), strict=True)),
            float(chance),
            finite(gain),
        )
        for point, values, chance, gain in zip(
            points, state.matrix(experience.reported), chances, gains, strict=True
        )
    ]
