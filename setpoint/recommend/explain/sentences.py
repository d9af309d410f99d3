"""An answer in plain words."""

from setpoint.recommend.answers import Answer, Leeway, OffSpec, Relaxation, Saving, Shortfall
from setpoint.scenarios import Scenario
from setpoint.wording import figure, listed, number, percent

PRECEDENTS_NAMED = 3
PRICE_A_MISS = (
    "Usual practice falls short too. If the order must be made anyway, give the price of a miss as "
    "`off_spec_cost`, in place of a `confidence`."
)


def remark(plan_kept: bool, off_spec: OffSpec | None, shares_totals: bool) -> str:
    """What a reader of the bare table must know of a recommendation."""
    if off_spec and off_spec.rate > 0.5:
        likely = f"likely to miss: it passes only {percent(1 - off_spec.rate)} of the time"
        if shares_totals:
            return f"{likely}. Passing would cost more than the miss, counting what it takes of the totals"
        return f"{likely}, and no setting in reach is {'reliably ' * plan_kept}cheaper at this off_spec_cost"
    if plan_kept:
        return "no reliable gain: " + ("keep the plan" if off_spec else "the plan passes, so keep it")
    return ""


def explanation(scenario: Scenario, answer: Answer) -> list[str]:
    """Why a recommendation is what it is."""
    sentences = [_saving(scenario, saving, answer) for saving in answer.savings]
    if off_spec := answer.off_spec:
        sentences.append(
            f"The off-spec rate goes from {percent(off_spec.reference_rate)} to {percent(off_spec.rate)}, "
            f"at {number(off_spec.price, scenario.unit(scenario.objectives[0]))} a miss."
        )
    if not scenario.objectives:
        sentences.append("There is no objective, so these settings aim at the highest pass probability.")
    elif not answer.savings and len(answer.usual | answer.plan) < len(answer.setpoints):
        sentences.append("History does not show what was usual, so a saving needs the order's whole plan.")
    sentences += _references(answer) + _held_back(scenario, answer)
    sentences += [_precedent(scenario, answer)] if answer.precedent else []
    sentences += [_binding(scenario, relaxation) for relaxation in answer.binding]
    if not answer.binding and not answer.plan_kept and answer.limits and _only_limits_hold(scenario):
        caps = [key for key in ("max_used", "max_changes") if getattr(scenario, key) is not None]
        held = ["setpoints kept at usual practice"] * any(each.held for each in answer.leeway.values())
        rules = listed(["region", "bounds", "steps", *caps, *held])
        sentences.append(f"No limit holds this answer back: its {rules} do.")
    return sentences + _leeway(scenario, answer)


def _only_limits_hold(scenario: Scenario) -> bool:
    """Otherwise an answer may rest where two costs balance, with nothing to hold it back."""
    return bool(scenario.objectives) and not (scenario.off_spec_cost or scenario.target or scenario.totals)


def _references(answer: Answer) -> list[str]:
    ratings = (("The plan", answer.plan_rating), ("Usual practice", answer.usual_rating))
    return [
        f"{label} has a pass probability of only {percent(rating.pass_probability)}, "
        f"because of {listed(rating.breaks)}."
        for label, rating in ratings
        if rating and rating.breaks
    ]


def _held_back(scenario: Scenario, answer: Answer) -> list[str]:
    if not answer.held_back:
        return []
    name = scenario.objectives[0]
    return [
        f"A further {number(answer.held_back, scenario.unit(name))} of {name} is held back, "
        "since operators may have kept to their settings for a reason that is not logged. To win it, "
        "test further settings with `setpoint trial`, log that reason, or state the physics as a `baseline`."
    ]


def _saving(scenario: Scenario, saving: Saving, answer: Answer) -> str:
    name, unit = saving.objective, scenario.unit(saving.objective)
    if answer.off_spec:
        name += ", with the expected cost of misses,"
    if answer.plan_kept:
        opening = "There" if answer.off_spec else "The plan passes, and there"
        return f"{opening} is no reliable gain in {name} from changing it."
    against = "the plan" if saving.against == "plan" else "usual practice"
    if 0 < len(answer.plan) < len(answer.setpoints):
        against += " and usual practice for the rest"
    if max(abs(saving.low), abs(saving.high)) <= 1e-7 * abs(saving.reference):
        return f"{name} is the same as with {against} ({number(saving.reference, unit)})."
    direction = "higher" if (saving.value >= 0) == (name in scenario.maximize) else "lower"
    text = f"{name} is {number(abs(saving.value), unit)} {direction} than with {against}"
    text += f" ({number(saving.reference, unit)})"
    if saving.low < saving.high:
        low, high = (saving.low, saving.high) if saving.value >= 0 else (-saving.high, -saving.low)
        text += f"; 90% interval {number(low)} to {number(high, unit)}"
        text += ", so it is no reliable gain" if saving.low <= 0 <= saving.value else ""
    if saving.value < 0 and len(scenario.objectives) == 1:
        text += ". That is the cost of keeping to this order's limits, bounds, steps and region"
        text += ", and to the book's totals" * bool(scenario.totals)
    return text + "."


def _precedent(scenario: Scenario, answer: Answer) -> str:
    limited = [limit.name for limit in answer.limits if limit.name in scenario.outcomes] or list(
        scenario.outcomes
    )
    named = []
    for row in answer.precedent[:PRECEDENTS_NAMED]:
        facts = [f"{row.weight:.0%} of its weight"] if row.weight is not None else []
        differing = [name for name, value in answer.context.items() if row.values[name] != value]
        facts += [
            f"{name} {number(row.values[name], scenario.unit(name))}"
            for name in (*differing[:2], *limited[:2])
            if row.values[name] is not None
        ]
        facts += [f"missed this order's limit on {listed(row.missed)}"] * bool(row.missed)
        named.append(f"{row.id} ({', '.join(facts)})" if facts else row.id)
    if more := len(answer.precedent) - len(named):
        named.append(f"{more} more")
    verb = "lies among" if answer.precedent[0].weight is not None else "lies nearest"
    return f"Precedent in history: it {verb} {listed(named)}."


def _moved(scenario: Scenario, relaxation: Relaxation) -> str:
    unit = scenario.unit(relaxation.name)
    limit, relaxed = (f"{value:.12g}" for value in (relaxation.limit, relaxation.relaxed))
    return f"{relaxation.name}'s {relaxation.side} from {limit} to {relaxed} {unit}".strip()


def _binding(scenario: Scenario, relaxation: Relaxation) -> str:
    if relaxation.relaxed == relaxation.limit:
        return f"The risk of a failed {relaxation.name} holds the answer back."
    if relaxation.saving is None:
        limit = number(relaxation.limit, scenario.unit(relaxation.name))
        return f"{relaxation.name}'s {relaxation.side} of {limit} holds the answer back."
    objective = scenario.objectives[0]
    gain = f"{number(relaxation.saving, scenario.unit(objective))} of {objective}"
    verb = "gain" if objective in scenario.maximize else "save"
    worth = f"would {verb} {gain}" if relaxation.saving else f"is too little to {verb} anything"
    return f"{relaxation.name} holds the answer back: relaxing {_moved(scenario, relaxation)} {worth}."


def _leeway(scenario: Scenario, answer: Answer) -> list[str]:
    drifts = [
        f"{name} {figure(leeway.low)} to {figure(leeway.high)} {scenario.unit(name)}".strip()
        for name, leeway in answer.leeway.items()
        if leeway.low is not None and leeway.high is not None and leeway.low != leeway.high
    ]
    exact = [
        name for name, leeway in answer.leeway.items() if leeway.low is not None and leeway.low == leeway.high
    ]
    sums = [limit.name for limit in answer.limits if limit.equals is not None]
    aside = f", apart from {listed(sums)}" if sums else ""
    sentences = [f"One at a time, these can drift and still pass{aside}: {'; '.join(drifts)}."] * bool(drifts)
    sentences += [f"No room to drift: {listed(exact)}."] if exact else []
    remarks: dict[str, list[str]] = {}
    for name, leeway in answer.leeway.items():
        if remark := _remark(leeway):
            remarks.setdefault(remark, []).append(name)
    return sentences + [remark.format(listed(names)) for remark, names in remarks.items()]


def _remark(leeway: Leeway) -> str | None:
    if leeway.evidence == "unshown":
        kept = ": kept as near to usual practice as this order allows" if leeway.held else ""
        return "History can't show the effect of {}" + kept + "."
    if leeway.held:
        return (
            "Operators traded {} against each other, so history can't show the effect of their total: "
            "it is kept at usual practice. A `baseline` would free it."
        )
    return "Operators varied {}, with no clear effect on any outcome." if leeway.evidence == "flat" else None


def refusal(scenario: Scenario, shortfall: Shortfall, confidence: float | None) -> str:
    """Why an order is unreachable."""
    if not shortfall.conflicts:
        return "No setting was found that meets the bounds, region and limits at once."
    together = " together" if len(shortfall.conflicts) > 1 else ""
    text = f"No setting meets the limits on {listed(shortfall.conflicts)}{together}"
    if confidence is not None and shortfall.best_confidence is not None:
        best = percent(shortfall.best_confidence)
        text += f" with {percent(confidence)} confidence; the best within reach for the whole order is {best}"
    text += "."
    if shortfall.relaxations:
        moves = listed([_moved(scenario, relaxation) for relaxation in shortfall.relaxations])
        text += f" Relaxing {moves} would give an answer."
    if shortfall.blame == "limits":
        why = (
            "no setting within the bounds meets them"
            if confidence is None
            else "the process itself falls short or varies too much"
        )
        text += f" More history would not help: {why}."
    if shortfall.blame == "history":
        text += " More history may help: add rows, above all at other settings."
    return text


def too_few_rows(rows: float, needed: int, confidence: float) -> str:
    return (
        f"History is too short for {confidence:g} confidence: that needs {needed} distinct rows with the "
        f"limited outcomes measured, and it has {rows:.0f}. Add rows or ask for less."
    )
