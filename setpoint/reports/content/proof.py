"""What came of earlier answers: uptake, overrides, pass rates and the realised saving."""

import numpy as np

from setpoint.analyses.monitoring.proof import Proof
from setpoint.reports.cells import (
    BLANK,
    amount,
    amounts,
    between,
    chance,
    counts,
    labelled,
    percent,
    words,
)
from setpoint.reports.charts.tracking import miss_chart
from setpoint.reports.document import Block, Cell, Charts, Table
from setpoint.scenarios import Scenario
from setpoint.wording import number

MOST_OVERRIDES = 100


def proof_tables(scenario: Scenario, proof: Proof | None) -> list[Block]:
    if proof is None or proof.made.empty:
        return []
    return [_roles(proof), _savings(scenario, proof), _overridden(scenario, proof)]


def proof_details(scenario: Scenario, proof: Proof | None) -> list[Block]:
    if proof is None:
        return []
    charts = [miss_chart(proof.orders)] if proof.passing else []
    caption = (
        "Of the answers that were followed. A solid line that climbs above its dotted one is overclaiming."
    )
    return [Charts("", charts, caption), _books(proof), _latest_overrides(scenario, proof)]


def _roles(proof: Proof) -> Table:
    fates = proof.made.groupby("role")["fate"]
    rates = [proof.passing.get(str(role)) for role, _ in fates]
    overridden = proof.made[proof.made["fate"] == "overridden"].groupby("role")["passed"].mean()
    columns = [
        ("Role", words(role for role, _ in fates)),
        ("Made", counts(fates.size())),
        ("Followed", [percent((own == "followed").mean()) for _, own in fates]),
        ("Tested", [counts([rate.rows])[0] if rate else BLANK for rate in rates]),
        ("Passed", [percent(r.rate, "bad" if r.overclaimed else "") if r else BLANK for r in rates]),
        ("90% interval", [between(percent(r.low), percent(r.high)) if r else BLANK for r in rates]),
        ("Claimed", [chance(rate.claimed) if rate else BLANK for rate in rates]),
        ("Overrides passed", [percent(overridden.get(role)) for role, _ in fates]),
    ]
    return Table.of("Earlier answers", columns, "The claim holds only for the answers that were followed.")


def _savings(scenario: Scenario, proof: Proof) -> Table:
    savings = proof.savings
    has_trials = (proof.made["role"] == "trial").any()
    columns = [
        ("Objective", words(labelled(scenario, each.objective) for each in savings)),
        ("Role", words(each.role if has_trials else "" for each in savings)),
        ("Orders", counts(each.orders for each in savings)),
        ("Against", words(each.against for each in savings)),
        (
            "Saving",
            [amount(s.value, tone="good" if s.low > 0 else "bad" if s.high < 0 else "") for s in savings],
        ),
        ("90% interval", [between(amount(each.low), amount(each.high)) for each in savings]),
        ("Share", [percent(each.value / abs(each.without)) if each.without else BLANK for each in savings]),
    ]
    caption = "The mean for an order, whether or not its answer was followed. Positive is better."
    return Table.of("Realised saving", columns, caption, keys=2 if has_trials else 1)


def _overridden(scenario: Scenario, proof: Proof) -> Table:
    groups = sorted(proof.overrides.groupby("setpoint"), key=lambda group: -len(group[1]))
    changes = [rows["change"].dropna() for _, rows in groups]
    columns = [
        ("Setpoint", words(labelled(scenario, str(name)) for name, _ in groups)),
        ("Orders", counts(len(rows) for _, rows in groups)),
        ("Raised", counts((each > 0).sum() if len(each) else np.nan for each in changes)),
        ("Lowered", counts((each < 0).sum() if len(each) else np.nan for each in changes)),
        ("Mean change", [_signed(each.mean()) if len(each) else BLANK for each in changes]),
        ("Not logged", counts(rows["run"].isna().sum() or np.nan for _, rows in groups)),
    ]
    return Table.of("Where operators overrode it", columns)


def _signed(value: float) -> Cell:
    return Cell("+" * int(value > 0) + number(value), numeric=True)


def _books(proof: Proof) -> Table:
    books = list(proof.orders.groupby("file", sort=False))
    made = [proof.made[proof.made.index.isin(rows.index)] for _, rows in books]
    followed = [rows[rows["fate"] == "followed"].dropna(subset=["passed"]) for rows in made]
    columns = [
        ("File", words(name for name, _ in books)),
        ("Answers", counts(len(rows) for _, rows in books)),
        ("Awaited", counts(rows["pending"].sum() for _, rows in books)),
        ("Made", counts(map(len, made))),
        ("Followed", [percent((rows["fate"] == "followed").mean()) for rows in made]),
        ("Passed", [percent(rows["passed"].mean()) for rows in followed]),
        ("Claimed", [chance(rows["claimed"].mean()) for rows in followed]),
    ]
    return Table.of("File by file", columns)


def _latest_overrides(scenario: Scenario, proof: Proof) -> Table:
    rows = proof.overrides.tail(MOST_OVERRIDES)[::-1]
    columns = [
        ("Order", words(rows["id"])),
        ("Role", words(rows["role"])),
        ("Setpoint", words(labelled(scenario, name) for name in rows["setpoint"])),
        ("Advised", amounts(rows["advised"])),
        ("Run", amounts(rows["run"])),
    ]
    return Table.of("The latest overrides", columns)
