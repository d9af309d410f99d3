"""What history can show of the setpoints' effects, near one order.

History is not an experiment. Along a direction in which the operators barely moved, or only followed the
context, a flat model is no licence to save: they may have been correcting for something that is not logged.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from setpoint.advice.answers import Verdict
from setpoint.advice.experience import Experience
from setpoint.advice.process import Process
from setpoint.advice.territory import Rules, Territory
from setpoint.advice.usual import usual_practice, with_implied
from setpoint.arrays import Bools, Floats
from setpoint.optim import Space
from setpoint.scenarios import Order

# Movement that the context does not explain, as a share of the setpoint's natural range of movement.
THIN, FOLLOWS = 0.33, 0.12
# A thin direction is trusted only where such movement shifts an outcome by this share of its error.
CLEAR_EFFECT = 0.25
VISIBLE = 3.0  # Standard errors by which an effect must differ from none.
AMOUNT_SCALE, BOUNDS_SCALE = (
    0.3,
    0.1,
)  # The natural range is at least this much of an addition, or of the bounds.
PLAN_LEEWAY = 1.5  # Standard deviations by which a plan may differ from usual practice and be held as it is.


@dataclass(frozen=True)
class Evidence:
    """`usual` is NaN for setpoints that history neither holds nor implies.

    `held` marks setpoints that stay at usual practice. Each row of `combinations` weighs the setpoints into a
    sum that stays there too, scaled so that operators varied it with a standard deviation of 1.
    """

    usual: Floats
    freedom: Floats
    verdicts: list[Verdict]
    held: Bools
    combinations: Floats
    learned: list[str]  # The logged names whose effect on the limits rests on the models alone.


def evidence_for(experience: Experience, order: Order, territory: Territory, process: Process) -> Evidence:
    scenario, size = experience.scenario, len(experience.setpoints)
    usual, departures = usual_practice(experience, order.context, territory.like)
    numeric = experience.choices == 0
    logged = np.isfinite(usual)
    centre = np.where(logged, usual, territory.space.repair(usual[None])[0][0])
    moved = np.zeros(size)
    moved[experience.logged_at] = experience.settings[territory.like, : len(experience.logged)].std(axis=0)
    freedom = departures.std(axis=0)

    outcomes = list(experience.surrogates)
    wiring = experience.wiring
    limited = np.isin(outcomes, [*wiring.behind(order.limits)])
    judged = limited if limited.any() else np.isin(outcomes, [*wiring.behind(scenario.objectives)])
    feeds = _setpoints_behind(experience, [[name] for name in outcomes])
    baselines = [wiring.formulas[name] for name in outcomes]
    known = _setpoints_behind(experience, [baseline.names if baseline else () for baseline in baselines])

    def effects(moves: Floats) -> Floats:
        """Half the change in each outcome from -move to +move, in the outcome's errors."""
        values = process(np.vstack([centre + moves, centre - moves])).matrix(outcomes)
        return np.nan_to_num((values[: len(moves)] - values[len(moves) :]) / 2 / experience.calibration.rmse)

    alone = np.abs(effects(np.diag(freedom * numeric)))
    scale = _natural_scale(experience, usual, moved)
    open_to_doubt = numeric & logged & (feeds & judged).any(axis=1) & ~(known & judged).any(axis=1)
    unclear = (alone * judged).max(axis=1, initial=0) < CLEAR_EFFECT
    held = open_to_doubt & ((freedom <= FOLLOWS * moved) | ((freedom < THIN * scale) & unclear))

    free = np.flatnonzero(open_to_doubt & ~held)
    combinations = np.zeros((0, size))
    if len(free) > 1 and len(departures) > 3 * len(free):
        variances, axes = np.linalg.eigh(np.cov((departures[:, free] / scale[free]).T))
        settings = experience.settings[territory.like][:, np.searchsorted(experience.logged_at, free)]
        # Where the hull itself is flat, as for shares that sum to 100, there is nothing left to hold.
        thin = (variances < THIN**2) & ((settings / scale[free] @ axes).std(axis=0) > 0.02)
        if thin.any():
            spreads = np.sqrt(variances[thin].clip(1e-12))
            moves, readings = np.zeros((2, thin.sum(), size))
            moves[:, free] = (axes[:, thin] * spreads).T * scale[free]
            readings[:, free] = (axes[:, thin] / spreads).T / scale[free]
            mixes, strengths, _ = np.linalg.svd(effects(moves)[:, judged])
            combinations = mixes.T[np.sum(strengths >= CLEAR_EFFECT) :] @ readings

    visible = (alone > VISIBLE / np.sqrt(experience.calibration.distinct_rows)).any(axis=1) | ~numeric
    verdicts: list[Verdict] = [
        "formula" if not feeds[i].any() or not logged[i]
        else "unshown" if held[i]
        else "baseline" if known[i].any()
        else "shown" if visible[i]
        else "flat" if freedom[i] > 0
        else "unshown"
        for i in range(size)
    ]  # fmt: skip
    learned = [name for name, doubted in zip(experience.setpoints, open_to_doubt, strict=True) if doubted]
    return Evidence(
        with_implied(experience, territory, usual, centre),
        freedom,
        verdicts,
        held,
        combinations,
        learned + experience.derived,
    )


def _setpoints_behind(experience: Experience, groups: Sequence[Iterable[str]]) -> Bools:
    """A row for each setpoint, and a column for each group of names."""
    behind = [experience.wiring.behind(names) for names in groups]
    return np.array([[name in each for each in behind] for name in experience.setpoints], dtype=bool)


def _natural_scale(experience: Experience, usual: Floats, moved: Floats) -> Floats:
    scale = np.maximum(moved, 1e-300)
    for index, setpoint in enumerate(experience.scenario.setpoints.values()):
        if setpoint.price is not None:
            scale[index] = np.fmax(scale[index], AMOUNT_SCALE * abs(usual[index]))
        if setpoint.min is not None and setpoint.max is not None:
            scale[index] = max(scale[index], BOUNDS_SCALE * (setpoint.max - setpoint.min))
    return scale


def departure(evidence: Evidence, point: Floats, steps: Floats) -> float:
    """How far a point strays along what is held, in standard deviations of practice, past its rounding."""
    readings = np.vstack([np.diag(1 / evidence.freedom.clip(1e-12))[evidence.held], evidence.combinations])
    strayed = np.abs(readings @ np.nan_to_num(point - evidence.usual)) - np.abs(readings) @ steps / 2
    return float(strayed.max(initial=0))


def hold(evidence: Evidence, territory: Territory) -> tuple[Rules, Space]:
    """The territory's rules, narrowed so that what history can't show stays where it usually is.

    A plan that is close to usual is held instead: its author may know what history does not.
    """
    rules, space = territory.rules, territory.space
    combinations = evidence.combinations if rules.region else evidence.combinations[:0]
    if not evidence.held.any() and not len(combinations):
        return rules, space
    wanted = np.where(np.isnan(rules.plan), evidence.usual, rules.plan)
    if departure(evidence, wanted, rules.steps) > PLAN_LEEWAY:
        wanted = evidence.usual
    allowed = space.repair(wanted[None])[0][0]
    on_steps = space.grid.nearest(np.where(np.isnan(wanted), allowed, wanted)[None])[0]
    for anchor in (on_steps.clip(space.lower, space.upper), allowed):
        narrowed = _pinned(rules, anchor, evidence.held, combinations)
        if not (held_space := narrowed.space()).empty:
            return narrowed, held_space
    narrowed = _pinned(rules, allowed, evidence.held | combinations.any(axis=0), combinations[:0])
    return narrowed, narrowed.space()


def _pinned(rules: Rules, anchor: Floats, held: Bools, combinations: Floats) -> Rules:
    region = rules.region
    if region and len(combinations):
        sums = region.rows[:, : len(region.variables)] @ combinations[:, region.variables].T
        context = np.concatenate([region.context, combinations @ anchor])
        region = replace(region, rows=np.hstack([region.rows, sums]), context=context)
    lower, upper = np.where(held, anchor, rules.lower), np.where(held, anchor, rules.upper)
    return replace(rules, lower=lower, upper=upper, region=region)
