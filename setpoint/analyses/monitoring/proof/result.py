"""What came of earlier answers, in figures and in words."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from setpoint.analyses.monitoring.proof.orders import MADE, order_table, override_table
from setpoint.analyses.monitoring.proof.savings import RealisedSaving, realised_savings
from setpoint.analyses.pass_rates import BY_CHANCE, PassRate, pass_rate
from setpoint.data import History
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.scenarios import Scenario
from setpoint.uncertainty.verdicts import Verdicts
from setpoint.wording import counted, listed, number, percent

# A long good record would hide a bad week or shift, so the last results are also judged alone.
LATEST, LAST_SHIFT = 100, 25
FEW_RESULTS = 30
NOUNS = {"advice": "advised order", "trial": "trial", "control": "control", "any": "advised or trial order"}


@dataclass(frozen=True)
class Proof:
    """`orders` has a row for each earlier answer, and `overrides` one for each setting run otherwise."""

    orders: pd.DataFrame
    overrides: pd.DataFrame
    passing: dict[str, PassRate]  # By role, of the answers that were followed.
    savings: tuple[RealisedSaving, ...]
    faults: tuple[str, ...]  # Each needs a person.
    findings: tuple[str, ...]

    @property
    def made(self) -> pd.DataFrame:
        """The answers that have a row of history."""
        return self.orders[self.orders["fate"].isin(MADE)]


def prove(plant: FittedPlant, history: History, on_its_terms: History) -> Proof | None:
    """None if there are no earlier answers. `on_its_terms` is `history` with the plant's own codes."""
    if not history.advice:
        return None
    scenario = plant.scenario
    verdicts = Verdicts(scenario, history)
    orders, overrides = order_table(history, verdicts), override_table(scenario, history)
    judged = orders[orders["fate"] == "followed"].dropna(subset=["passed", "claimed"])
    passing, faults = _against_claims(judged)
    savings = {name: realised_savings(plant, on_its_terms, verdicts, name) for name in scenario.objectives}
    findings = list(_uptake(orders, overrides))
    if orders["fate"].isin(MADE).any():
        findings += [
            _passed(role, rate) + " So few would show only a gross fault." * (rate.rows < FEW_RESULTS)
            for role, rate in passing.items()
            if not rate.overclaimed and role != "control"
        ]
        has_controls = bool((orders["role"] == "control").any())
        for name, found in savings.items():
            findings += _saved(scenario, history, name, found, has_controls)
    every = tuple(each for found in savings.values() for each in found)
    return Proof(orders, overrides, passing, every, tuple(faults), tuple(findings))


def _against_claims(judged: pd.DataFrame) -> tuple[dict[str, PassRate], list[str]]:
    """Each role's pass rate, and the longest stretch of its results that falls short, if any does."""
    whole = [(role, own) for role in NOUNS if len(own := judged[judged["role"] == role])]
    recent = [(role, own.tail(LATEST)) for role, own in whole if len(own) > LATEST]
    recent.append(("any", judged[judged["role"] != "control"].tail(LAST_SHIFT)))
    passing: dict[str, PassRate] = {}
    faults: dict[str, str] = {}
    for place, (role, own) in enumerate(stretches := [*whole, *recent]):
        if rate := pass_rate(own["passed"].to_numpy(), own["claimed"].to_numpy(), BY_CHANCE / len(stretches)):
            if place < len(whole):
                passing[role] = rate
            if rate.overclaimed and not (role == "any" and faults):
                told = _passed(role, rate, recent=place >= len(whole))
                faults.setdefault(role, f"{told} Chance can't explain so few.")
    return passing, list(faults.values())


def _uptake(orders: pd.DataFrame, overrides: pd.DataFrame) -> Iterator[str]:
    made, waiting = orders[orders["fate"].isin(MADE)], int(orders["pending"].sum())
    if made.empty:
        yield f"History has no row yet for the {counted(len(orders), 'earlier answer')}: too little to tell."
        return
    followed = int((made["fate"] == "followed").sum())
    text = f"Operators followed {followed:,} of {counted(len(made), 'answer')} ({followed / len(made):.0%})."
    if len(counts := overrides["setpoint"].value_counts().head(3)):
        text += f" They overrode {listed([f'{name} in {count:,}' for name, count in counts.items()])}."
    yield text + f" Results are awaited for {waiting:,}." * (waiting > 0)


def _passed(role: str, rate: PassRate, *, recent: bool = False) -> str:
    orders = "the latest " * recent + counted(rate.rows, NOUNS[role])
    return (
        f"Of {orders} run as given, {rate.passed:,} passed: {rate.rate:.0%} "
        f"({rate.low:.0%} to {rate.high:.0%}), against a claim of {percent(rate.claimed)}."
    )


def _saved(
    scenario: Scenario, history: History, name: str, found: list[RealisedSaving], has_controls: bool
) -> Iterator[str]:
    if name not in history.columns:
        yield f"The saving in {name} can't be measured, since history lacks a column that it needs."
    elif not found:
        yield f"There is too little to tell the saving in {name}: too few orders have their results."
    for each in (each for each in found if each.role == "all"):
        unit, net = scenario.unit(name), ", net of misses" * (scenario.off_spec_cost is not None)
        against = "control" if each.against == "controls" else "unadvised row"
        text = (
            f"The realised saving in {name}{net} is {number(each.value, unit)} an order (90% interval "
            f"{number(each.low)} to {number(each.high)}), over {counted(each.orders, 'order')} against "
            f"{counted(each.compared, against)}."
        )
        if each.low < 0 < each.high:
            text += " There is too little to tell a saving from a loss."
        elif each.high < 0:
            text += " That is a loss."
        if each.against == "history":
            lack = "too few controls" if has_controls else "no controls"
            text += f" These orders have {lack}, so any other change in the plant counts towards it."
        yield text
