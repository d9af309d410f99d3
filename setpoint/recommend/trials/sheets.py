"""A trial or a control, as an `Answer`."""

from dataclasses import replace

import numpy as np

from setpoint.arrays import Floats
from setpoint.recommend.answers import Answer, Trial
from setpoint.recommend.explain.describe import describe
from setpoint.recommend.problem import OrderProblem
from setpoint.recommend.search import Found
from setpoint.recommend.trials.problem import TrialProblem
from setpoint.recommend.trials.ranges import Ranges
from setpoint.wording import figure, listed, number, percent

MOST_NAMED = 3


def describe_trial(
    problem: OrderProblem, trial: TrialProblem, advice: Floats, point: Floats, ranges: Ranges
) -> Answer:
    """The longest step that any trial may take now is held to use up all the risk that was asked for."""
    plant, scenario, step = problem.plant, problem.plant.scenario, float(trial.footholds.step(point[None])[0])
    answer = describe(trial, Found(point, None, True, 0), explain=False)
    assert trial.confidence is not None and answer.pass_probability is not None
    ceiling = 1 - (1 - trial.confidence) * min(step / trial.stride.step, 1.0) * bool(trial.chance.uncertain)
    chance = min(answer.pass_probability, ceiling)
    before, after = problem.costs(np.array([advice, point]))[0] - problem.miss_price * _missed(
        problem, advice, point
    )
    usual_chance = float(problem.probabilities(advice[None]).joint[0])
    cost = float(after - before + problem.miss_price * (usual_chance - chance))
    moves = np.abs(point - advice) / ranges.unit
    tested = [plant.settings.names[at] for at in np.argsort(-moves, kind="stable") if moves[at] > 1e-9]
    facts = Trial(tested, plant.settings.named(advice), usual_chance, step, cost)

    changes = [_change(answer, facts, name, scenario.unit(name)) for name in tested]
    main = changes[:MOST_NAMED] + [f"{len(changes) - MOST_NAMED} more"] * (len(changes) > MOST_NAMED)
    objective = scenario.objectives[0]
    lines = [
        f"It tests {listed(changes)}, against the advice. Run it exactly as shown, and log the result.",
        f"Risk: its chance of missing a limit is {percent(1 - chance)}, "
        f"against {percent(1 - usual_chance)} with the advice."
        + " That allows for a surprise on untried ground, which no single limit shows."
        * (chance == ceiling < 1),
        f"Expected cost: {objective} is {number(abs(cost), scenario.unit(objective))} "
        f"{'worse' if cost > 0 else 'better'} than with the advice"
        + (
            ", with the expected cost of misses."
            if problem.miss_price
            else ", leaving aside the cost of a miss."
        ),
        f"It lies {step:.0%} of the setpoints' range beyond the nearest settings that were run or advised.",
        *_unbounded(problem, ranges),
        *(line for name in trial.chance.outcomes for line in plant.warnings[name]),
    ]
    return replace(
        answer,
        role="trial",
        reason=f"trial: {listed(main)}",
        pass_probability=chance,
        binding=[],
        explanation=lines,
        trial=facts,
    )


def _missed(problem: OrderProblem, *points: Floats) -> Floats:
    return 1 - problem.chance.uncertain_chance(problem.chance.model(np.array(points)))


def _change(answer: Answer, facts: Trial, name: str, unit: str) -> str:
    return f"{name} at {figure(float(answer.setpoints[name] or 0))} {unit}".strip() + (
        f" in place of {figure(float(facts.advice[name] or 0))}"
    )


def _unbounded(problem: OrderProblem, ranges: Ranges) -> list[str]:
    settings = problem.plant.settings
    numeric = np.flatnonzero(settings.is_logged & (settings.choices == 0))
    return [
        f"{settings.names[at]} has no declared {listed(ends)}, so it stays within history's range, "
        f"{number(ranges.low[at])} to {number(ranges.high[at])}. Declare its bounds to let trials go further."
        for at in numeric
        for bounds in [problem.order.bounds[settings.names[at]]]
        if (ends := [end for end, bound in zip(("min", "max"), bounds, strict=True) if bound is None])
    ]


def describe_control(problem: OrderProblem, point: Floats) -> Answer:
    answer = describe(problem, Found(point, None, True, 0), explain=False)
    kept = "the plan" if problem.order.plan else "usual practice"
    lines = [
        f"It keeps to {kept}, so that the saving of the other orders can be measured. Run it as shown.",
        *(line for name in problem.chance.outcomes for line in problem.plant.warnings[name]),
    ]
    return replace(answer, role="control", reason=f"control: {kept}", binding=[], explanation=lines)
