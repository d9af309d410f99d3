"""One order's sheet: what to set, what to expect, and why."""

from collections.abc import Sequence

from setpoint.advice.answers import Answer, Estimate, Leeway, LimitCheck, Saving, Value
from setpoint.advice.results import Run
from setpoint.advice.wording import number
from setpoint.reports import cells
from setpoint.reports.cells import BLANK, STATUSES, amount, between, chance, fixed, labelled, words
from setpoint.reports.document import Block, Cell, Points, Section, Table
from setpoint.scenarios import Scenario

MOST_PRECEDENTS = 6
EVIDENCE = {
    "shown": "shown by history",
    "flat": "none found",
    "unshown": "history can't show",
    "baseline": "from the baseline",
    "formula": "from formulas",
}
REFERENCES = {"plan": "the present plan", "usual": "usual practice"}
REFUSALS = {
    "unreachable": "The limits can't be met.",
    "outside_history": "This order is outside history.",
    "invalid": "This order can't be read.",
}


def predicted_names(scenario: Scenario) -> list[str]:
    return [*scenario.outcomes, *scenario.expressions]


def prediction_table(
    scenario: Scenario, predicted: dict[str, Estimate], limits: Sequence[LimitCheck]
) -> Table:
    """The limited names first, since they decide whether the product passes."""
    checks = {check.name: check for check in limits}
    names = sorted(predicted, key=lambda name: (name not in checks, name not in scenario.objectives))
    decimals = {name: cells.decimals_for(abs(predicted[name].value or 0)) for name in names}
    ends = {name: (predicted[name].low, predicted[name].high) for name in names}
    columns = [
        ("Result", words(labelled(scenario, name) for name in names)),
        ("Predicted", [fixed(predicted[name].value, decimals[name], strong=True) for name in names]),
        ("90% interval", [between(*(fixed(end, decimals[name]) for end in ends[name])) for name in names]),
        ("Limit", [cells.limit_cell(checks.get(name)) for name in names]),
        ("Passes", [chance(checks[name].pass_probability) if name in checks else BLANK for name in names]),
    ]
    return Table.of("What to expect", columns)


class OrderSheets:
    """The sheets of one run."""

    def __init__(self, run: Run) -> None:
        self.scenario = run.advisor.scenario
        self.decimals = cells.setpoint_decimals(self.scenario, run.advisor.history)

    def setting(self, name: str, value: Value, strong: bool = False) -> Cell:
        return fixed(value, self.decimals[name], strong=strong)

    def sheet(self, answer: Answer, *, brief: bool = False) -> Section:
        """A brief sheet leaves to the explanation what the full one also sets out in tables."""
        blocks: list[Block] = []
        if answer.status == "ok":
            blocks.append(self._setpoints(answer, brief))
            blocks.append(prediction_table(self.scenario, answer.predicted, answer.limits))
        blocks.append(Points("Why", [line for line in answer.explanation if line != answer.reason]))
        if not brief:
            blocks += [self._relaxations(answer), self._precedent(answer)]
        context = [
            f"{name} {number(value, self.scenario.unit(name))}" for name, value in answer.context.items()
        ]
        return Section(
            f"Order {answer.id}" + ("" if answer.status == "ok" else f": {STATUSES[answer.status].text}"),
            blocks,
            lead=answer.reason or REFUSALS.get(answer.status, ""),
            tone=STATUSES[answer.status].tone,
            subtitle=" · ".join(context),
            facts=self._facts(answer),
        )

    def _facts(self, answer: Answer) -> list[tuple[str, str]]:
        facts = []
        asked = "" if answer.confidence is None else f" ({cells.percent(answer.confidence).text} asked)"
        if answer.pass_probability is not None:
            facts.append(("Pass probability", chance(answer.pass_probability).text + asked))
        elif answer.shortfall and answer.shortfall.best_confidence is not None:
            facts.append(
                ("Best pass probability in reach", chance(answer.shortfall.best_confidence).text + asked)
            )
        return facts + [self._saving(saving) for saving in answer.savings]

    def _saving(self, saving: Saving) -> tuple[str, str]:
        kind = "Gain" if saving.objective in self.scenario.maximize else "Saving"
        decimals = max(cells.decimals_for(max(abs(saving.low), abs(saving.high))) - 1, 0)
        value, low, high = (fixed(end, decimals) for end in (saving.value, saving.low, saving.high))
        text = f"{value.text} {self.scenario.unit(saving.objective)}".strip()
        if interval := between(low, high).text:
            text += f" ({interval})"
        return f"{kind} in {saving.objective} against {REFERENCES[saving.against]}", text

    def _setpoints(self, answer: Answer, brief: bool) -> Table:
        names = list(answer.setpoints)
        leeway = [answer.leeway.get(name) for name in names]
        columns = [
            ("Setpoint", words(labelled(self.scenario, name) for name in names)),
            ("Recommended", [self.setting(name, answer.setpoints[name], strong=True) for name in names]),
            ("Plan", [self.setting(name, answer.plan.get(name)) for name in names]),
            ("Usual", [self.setting(name, answer.usual.get(name)) for name in names]),
            ("Change", [] if brief else [self._change(name, answer) for name in names]),
            ("May drift", [self._drift(name, room) for name, room in zip(names, leeway, strict=True)]),
            ("Effect", [] if brief else [_evidence(room) for room in leeway]),
        ]
        caption = "Change is from the plan where there is one, or else from usual practice for like orders."
        if answer.leeway:
            caption += " One setpoint at a time may drift over its range before the confidence is lost."
        return Table.of("What to set", columns, caption)

    def _change(self, name: str, answer: Answer) -> Cell:
        value, before = answer.setpoints[name], answer.plan.get(name, answer.usual.get(name))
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

    def _relaxations(self, answer: Answer) -> Table:
        moves = answer.shortfall.relaxations if answer.shortfall else answer.binding
        columns = [
            ("Limit or bound", words(f"{labelled(self.scenario, move.name)}, {move.side}" for move in moves)),
            ("Now", [amount(move.limit) for move in moves]),
            ("Relaxed to", [amount(move.relaxed) for move in moves]),
            (
                "Would save",
                [amount(move.saving, self.scenario.unit(self.scenario.objectives[0])) for move in moves],
            ),
        ]
        return Table.of("What would give an answer" if answer.shortfall else "What binds", columns)

    def _precedent(self, answer: Answer) -> Table:
        rows = answer.precedent[:MOST_PRECEDENTS]
        columns = [
            ("Row", words(row.id for row in rows)),
            ("Share", [cells.percent(row.weight) for row in rows]),
        ]
        for name in rows[0].values if rows else ():
            values = [row.values.get(name) for row in rows]
            shown = (
                [self.setting(name, v) for v in values] if name in self.decimals else cells.aligned(values)
            )
            columns.append((labelled(self.scenario, name), shown))
        caption = "Rows of history that the recommendation blends or lies nearest, as they were measured."
        if len(answer.precedent) > len(rows):
            caption += f" The first {len(rows)} of {len(answer.precedent)}; result.json has them all."
        return Table.of("Precedent", columns, caption)


def _evidence(room: Leeway | None) -> Cell:
    if room is None:
        return BLANK
    return Cell(EVIDENCE[room.evidence] + (": held" if room.held else ""), tone="warn" if room.held else "")
