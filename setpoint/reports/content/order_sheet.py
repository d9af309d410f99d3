"""One order's sheet: what to set, what to expect, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from setpoint.data.history.table import Value
from setpoint.recommend.answers import Answer, Closest, Estimate, Leeway, LimitCheck, Precedent, Saving
from setpoint.recommend.book import Run
from setpoint.reports import cells
from setpoint.reports.cells import BLANK, STATUSES, between, chance, fixed, labelled, results_of, words
from setpoint.reports.content.front import front_table, why_chosen
from setpoint.reports.content.provenance import run_provenance
from setpoint.reports.document import Block, Cell, Charts, Points, Section, Table
from setpoint.scenarios import Scenario
from setpoint.wording import decimals_for, listed, number

MOST_PRECEDENTS = 5
MOST_REFUSALS = 10
EVIDENCE = {
    "shown": "shown by history",
    "flat": "none found",
    "unshown": "history can't show",
    "baseline": "from the baseline",
    "formula": "from formulas",
}
REFERENCES = {"plan": "the present plan", "usual": "usual practice"}


def passing_fact(label: str, probability: float | None, confidence: float | None) -> list[tuple[str, str]]:
    asked = "" if confidence is None else f" ({cells.percent(confidence).text} asked)"
    return [] if probability is None else [(label, chance(probability).text + asked)]


def rate_change(before: float, after: float) -> str:
    return f"from {chance(before).text} to {chance(after).text}"


def prediction_table(
    scenario: Scenario, predicted: dict[str, Estimate], limits: Sequence[LimitCheck], confidence: float | None
) -> Table:
    """The limited names first, since they decide whether the product passes."""
    checks = {check.name: check for check in limits}
    names = sorted(predicted, key=lambda name: (name not in checks, name not in scenario.objectives))
    decimals = {name: decimals_for(abs(predicted[name].value or 0)) for name in names}
    ends = {name: (predicted[name].low, predicted[name].high) for name in names}
    worded = {
        check.name: Cell(
            f"{'' if (check.pass_probability or 0) >= 0.5 else 'not '}{check.wanted}", strong=True
        )
        for check in limits
        if check.wanted
    }
    columns = [
        ("Result", words(labelled(scenario, name) for name in names)),
        (
            "Predicted",
            [worded.get(name) or fixed(predicted[name].value, decimals[name], strong=True) for name in names],
        ),
        (
            "90% interval",
            [
                BLANK if name in worded else between(*(fixed(end, decimals[name]) for end in ends[name]))
                for name in names
            ],
        ),
        ("Limit", [cells.limit_cell(checks.get(name)) for name in names]),
        ("Passes", [_passing(checks[name], confidence) if name in checks else BLANK for name in names]),
    ]
    return Table.of("What to expect", columns)


def _passing(check: LimitCheck, confidence: float | None) -> Cell:
    short = check.pass_probability is not None and check.pass_probability < (confidence or 0.0)
    return replace(chance(check.pass_probability), tone="bad" if short else "")


def refusal_table(answers: Sequence[Answer]) -> Table:
    rows = [
        [Cell(a.id, strong=True), STATUSES[a.status], Cell(a.reason)] for a in answers if a.status != "ok"
    ]
    return Table("Orders with no recommendation", ["Order", "Status", "Reason"], rows, most=MOST_REFUSALS)


def inferred_usual(run: Run) -> list[str]:
    """The setpoints that have a usual value, though history doesn't record them."""
    unlogged = (name for name in run.scenario.setpoints if name not in run.history.columns)
    return [name for name in unlogged if any(name in answer.usual for answer in run.answers)]


def inference(scenario: Scenario, names: Sequence[str]) -> str:
    what = "these setpoints" if len(names) == len(scenario.setpoints) else listed(names)
    return (
        f"History doesn't record {what}, so usual values, and any saving against them, are inferred "
        "from the formulas that it does record."
    )


class OrderSheets:
    """The sheets of one run."""

    def __init__(self, run: Run) -> None:
        self._run, self.scenario, self.decimals = run, run.scenario, run.decimals
        self.inferred = inferred_usual(run)
        share = "inferred" if len(self.inferred) == len(self.decimals) else "partly inferred"
        self.usual = f"Usual ({share})" if self.inferred else "Usual"

    @cached_property
    def _source(self) -> str:
        lines = [f"{label}: {text}" for label, text in run_provenance(self._run)]
        return " · ".join([self.scenario.name, *lines])

    def setting(self, name: str, value: Value, strong: bool = False) -> Cell:
        return fixed(value, self.decimals[name], strong=strong)

    def sheet(self, answer: Answer, charts: Sequence[Charts] = (), *, brief: bool = False) -> Section:
        """A brief sheet leaves to the explanation what the full one also sets out in tables."""
        blocks: list[Block] = []
        if answer.status == "ok":
            blocks.append(self._setpoints(answer, brief))
            blocks.append(prediction_table(self.scenario, answer.predicted, answer.limits, answer.confidence))
        if answer.closest:
            blocks += self._closest(answer, answer.closest)
        reasons = [line for line in answer.explanation if line != answer.reason]
        blocks.append(Points("Why", [*why_chosen(self.scenario, answer), *reasons]))
        blocks += [each for each in charts if not each.evidence]
        if answer.front:
            blocks.append(front_table(self._run, answer, brief))
        blocks += [each for each in charts if each.evidence]
        if not brief:
            blocks += [replace(table, evidence=True) for table in (*self._precedent(answer), _terms(answer))]
        context = [
            f"{name} {number(value, self.scenario.unit(name))}" for name, value in answer.context.items()
        ]
        return Section(
            cells.order_title(answer.id)
            + ("" if answer.status == "ok" else f": {STATUSES[answer.status].text}"),
            blocks,
            lead=f"This is a {answer.reason}." if answer.trial else answer.reason,
            tone="warn" if answer.trial else STATUSES[answer.status].tone,
            subtitle=" · ".join(context),
            facts=self._facts(answer),
            stamp=[*(f"Warning: {line}" for line in self._run.warnings if line not in reasons), self._source],
            signed=answer.status == "ok",
        )

    def _closest(self, answer: Answer, closest: Closest) -> list[Table]:
        names = list(closest.setpoints)
        columns = [
            ("Setpoint", words(labelled(self.scenario, name) for name in names)),
            ("Closest", [self.setting(name, closest.setpoints[name]) for name in names]),
            (self.usual, [self.setting(name, answer.usual.get(name)) for name in names]),
        ]
        unmet = "limits" if answer.confidence is None else "confidence"
        caption = f"Not a recommendation. They pass {chance(closest.pass_probability).text} of the time."
        expected = prediction_table(self.scenario, closest.predicted, closest.limits, answer.confidence)
        return [
            Table.of(f"Closest settings, which do not meet the {unmet}", columns, caption),
            replace(expected, title="What they would give"),
        ]

    def _facts(self, answer: Answer) -> list[tuple[str, str]]:
        ratings = (("plan", answer.plan_rating), ("usual", answer.usual_rating))
        references = [
            (
                f"Pass probability of {self.reference(key)}",
                chance(rating.pass_probability).text
                + (f" (because of {listed(rating.breaks)})" if rating.breaks else ""),
            )
            for key, rating in ratings
            if rating
        ]
        if answer.shortfall:
            best = passing_fact(
                "Best pass probability in reach", answer.shortfall.best_confidence, answer.confidence
            )
            return best + references
        passing = passing_fact("Pass probability", answer.pass_probability, answer.confidence)
        facts = [*passing, *references, *map(self._saving, answer.savings)]
        if priced := answer.off_spec:
            facts.append(("Off-spec rate", rate_change(priced.reference_rate, priced.rate)))
        return facts + self._held_back(answer)

    def _held_back(self, answer: Answer) -> list[tuple[str, str]]:
        if not answer.held_back:
            return []
        unit = self.scenario.unit(self.scenario.objectives[0])
        return [("Held back for unlogged causes", number(answer.held_back, unit))]

    def _saving(self, saving: Saving) -> tuple[str, str]:
        kind = cells.saving_word(self.scenario, saving.objective).capitalize()
        # What is left of no change is rounding.
        figures = (saving.value, saving.low, saving.high)
        value, low, high = (each * (abs(each) > 1e-7 * abs(saving.reference)) for each in figures)
        text = number(value, self.scenario.unit(saving.objective))
        if interval := between(cells.amount(low), cells.amount(high)).text:
            text += f" ({interval})"
        return f"{kind} in {saving.objective} against {self.reference(saving.against)}", text

    def reference(self, against: str) -> str:
        return "inferred " * (against == "usual" and bool(self.inferred)) + REFERENCES[against]

    def _setpoints(self, answer: Answer, brief: bool) -> Table:
        names = list(answer.setpoints)
        planned = any(answer.plan.get(name) is not None for name in names)
        leeway = [answer.leeway.get(name) for name in names]
        columns = [
            ("Setpoint", words(labelled(self.scenario, name) for name in names)),
            ("Recommended", [self.setting(name, answer.setpoints[name], strong=True) for name in names]),
            ("Plan", [self.setting(name, answer.plan.get(name)) for name in names]),
            (self.usual, [self.setting(name, answer.usual.get(name)) for name in names]),
            (
                f"Change from {'plan' if planned else 'usual'}",
                [self._change(name, answer, planned) for name in names],
            ),
            (
                "May drift",
                [] if brief else [self._drift(name, room) for name, room in zip(names, leeway, strict=True)],
            ),
            ("Effect", [] if brief else [_evidence(room) for room in leeway]),
        ]
        caption = "Usual is practice for like orders."
        if self.inferred:
            caption += f" {inference(self.scenario, self.inferred)}"
        if any(room and room.low is not None for room in leeway):
            caption += " One setpoint at a time may drift and still pass."
        return Table.of("What to set", columns, caption)

    def _change(self, name: str, answer: Answer, planned: bool) -> Cell:
        value, before = answer.setpoints[name], (answer.plan if planned else answer.usual).get(name)
        if value is None or before is None:
            return BLANK
        if isinstance(value, str) or isinstance(before, str):
            return Cell("" if value == before else "switch")
        decimals = self.decimals[name]
        return fixed(round(value, decimals) - round(before, decimals), decimals, sign="+")

    def _drift(self, name: str, room: Leeway | None) -> Cell:
        if room is None or room.low is None or room.high is None:
            return BLANK
        span = between(self.setting(name, room.low), self.setting(name, room.high))
        return span if span.text else Cell("no room", True)

    def _precedent(self, answer: Answer) -> list[Table]:
        """A column a row of history, beside the order as recommended."""
        rows, scenario = answer.precedent[:MOST_PRECEDENTS], self.scenario
        if not rows:
            return []
        ours = {**answer.context, **results_of(answer)}
        ours |= {check.name: check.wanted for check in answer.limits if check.wanted}

        def lines(names: Sequence[str]) -> Iterator[list[Cell]]:
            for name in (name for name in names if name in rows[0].values):
                values = [row.values[name] for row in rows]
                decimals = self.decimals.get(name, cells.column_decimals([ours.get(name), *values]))
                own = fixed(ours.get(name), decimals, strong=True)
                yield [Cell(labelled(scenario, name)), own, *(fixed(value, decimals) for value in values)]

        header = ["", "This order", *(row.id for row in rows)]
        shares = [[Cell("Weight in the advice"), BLANK, *(cells.percent(row.weight) for row in rows)]]
        made = [
            *shares * (rows[0].weight is not None),
            *lines([*scenario.setpoints, *scenario.results]),
            *[[Cell("This order's limits"), BLANK, *map(_standing, rows)]] * any(row.missed for row in rows),
        ]
        caption = "Rows of history that the recommendation lies among or nearest to, as they were measured."
        if len(answer.precedent) > len(rows):
            caption += f" The first {len(rows)} of {len(answer.precedent)}; result.json has them all."
        return [
            Table("Precedent", header, made, caption),
            Table("Their context", header, list(lines(scenario.context))),
        ]


def _standing(row: Precedent) -> Cell:
    return Cell(f"missed {listed(row.missed)}", tone="bad") if row.missed else BLANK


def _terms(answer: Answer) -> Table:
    rows = [
        [Cell(name.replace(".terms.", ": ")), cells.amount(value)] for name, value in answer.terms.items()
    ]
    caption = "Each raw-material group's contribution, or the terms of a domain model."
    return Table("Inside the models", ["Term", "Value"], rows, caption)


def _evidence(room: Leeway | None) -> Cell:
    if room is None:
        return BLANK
    return Cell(EVIDENCE[room.evidence] + (": held" if room.held else ""), tone="warn" if room.held else "")
