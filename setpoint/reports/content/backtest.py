"""A back-test, for a manager: what the advice would have saved, and what bears that out."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from setpoint.analyses.backtest import Backtest
from setpoint.analyses.backtest.figures import NEAR, Band, Cost
from setpoint.reports import cells
from setpoint.reports.cells import BLANK, STATUSES, between, labelled, percent
from setpoint.reports.charts.backtest import confidence_chart, gain_word, reliability_chart, running_chart
from setpoint.reports.content.order_sheet import refusal_table
from setpoint.reports.content.provenance import provenance
from setpoint.reports.document import Block, Cell, Charts, Points, Report, Section, Table, Tone
from setpoint.wording import counted, figure, listed, number

FEW_ROWS = 30


def summary(test: Backtest) -> list[Section]:
    """The verdict comes last, where a terminal leaves it in view."""
    return [_evidence(test), _claims(test), _verdict(test, warned=False)]


def _sections(test: Backtest) -> list[Section]:
    return [_verdict(test, warned=True), _evidence(test), _claims(test), _changes(test), _method(test)]


def report(test: Backtest) -> Report:
    answer, *rest = _sections(test)
    notes = test.notes[len(test.warnings) :]
    return Report("Back-test", answer, rest, notes, provenance(test.scenario, test.history))


def _share(share: float) -> str:
    return f"{share:z.1%}"


def _risk(passing: float) -> str:
    """An estimate is never shown as a certainty."""
    return "under 0.1%" if passing > 0.999 else _share(1 - passing)


def _period(test: Backtest) -> str:
    rows, time = f"The last {counted(test.record.rows, 'row')} of history", test.record.time
    if time is None:
        return f"{rows}, in the file's order"
    if time.dtype.kind != "M":
        return f"{rows}, {test.scenario.data.time} {figure(time[0])} to {figure(time[-1])}"
    first, last = (f"{pd.Timestamp(each):%Y-%m-%d}" for each in (time[0], time[-1]))
    return f"{rows}, on {first}" if first == last else f"{rows}, from {first} to {last}"


def _doubts(test: Backtest) -> list[str]:
    """Where measurements contradict the models, on which the saving rests."""
    doubts = []
    if test.bands and (rate := test.bands[0].passing) and rate.overclaimed:
        doubts.append("rows that were run closest to the advice failed more often than the models claimed")
    if test.confident and test.confident.overclaimed:
        doubts.append("rows that the models were sure of failed more often than they claimed")
    return doubts


def _verdict(test: Backtest, warned: bool) -> Section:
    scenario, count = test.scenario, len(test.answers)
    advised = sum(answer.status == "ok" for answer in test.answers)
    facts, rate = [], test.passing
    tone: Tone = "warn"
    if not advised:
        lead, tone = "No row got advice, so nothing would have changed.", "bad"
    elif not test.costs or test.costs[0].objective != scenario.objectives[0]:
        lead = f"History doesn't say what {scenario.objectives[0]} was as run, so no saving can be given."
    else:
        cost = test.costs[0]
        lead, name, unit = _saving_sentence(test, cost), cost.objective, scenario.unit(cost.objective)
        worse = rate is not None and rate.claimed < rate.rate
        tone = "good" if cost.low > 0 and not worse and not test.warnings else "warn"
        facts += [
            (f"Mean {name} as run ({_source(cost)})", number(cost.as_run, unit)),
            (f"Mean {name} as advised (estimated)", number(cost.as_advised, unit)),
        ]
    if rate:
        facts.append(("Off-spec as run (measured)", _share(1 - rate.rate)))
    if rate and advised:
        lead += (
            f" Off-spec is estimated at {_risk(rate.claimed)} under the advice, "
            f"against a measured {_share(1 - rate.rate)} as run."
        )
        facts.append(("Off-spec as advised (estimated)", _risk(rate.claimed)))
        if rate.claimed < rate.low:
            lead += " A higher confidence would give up some of the saving for less off-spec."
    if doubts := _doubts(test):
        lead, tone = f"Don't rely on these estimates: {listed(doubts)}. {lead}", "bad"
    facts.append(("Rows advised", f"{advised:,} of {count:,}"))
    first = Points("Read this first", test.warnings if warned else ())
    subtitle = f"{_period(test)}. Each was advised from earlier rows only, and none was run on that advice."
    return Section(scenario.name, [first, _comparison(test, count - advised)], lead, tone, subtitle, facts)


def _source(cost: Cost) -> str:
    return "measured" if cost.measured == cost.rows else "partly measured" if cost.measured else "estimated"


def _saving_sentence(test: Backtest, cost: Cost) -> str:
    unit, raised = test.scenario.unit(cost.objective), cost.as_advised > cost.as_run
    size = number(abs(cost.saving), unit) + " per row"
    size += f" ({abs(cost.saving / cost.as_run):.1%})" if cost.as_run else ""
    change = f"the advice would have {'raised' if raised else 'cut'} {cost.objective} by {size}"
    if not cost.saving:
        return f"The models estimate that the advice would have left {cost.objective} as it was."
    if cost.low > 0 and cost.high > cost.low:
        change += f", with a 90% interval of {number(cost.low)} to {number(cost.high, unit)}"
    elif cost.saving < 0:
        change += f", which is no {gain_word(test, cost.objective)}"
    elif not cost.low > 0:
        change += ", which can't be told from no change"
    return f"The models estimate that {change}."


def _comparison(test: Backtest, refused: int) -> Table:
    rows = []
    for cost in test.costs:
        sign = 1 if cost.objective in test.scenario.maximize else -1
        name, changes = labelled(test.scenario, cost.objective), [cost.saving, cost.low, cost.high]
        scales = {"mean": 1}
        # A sum of rates or shares means nothing.
        if not set(test.scenario.unit(cost.objective)) & set("/%°"):
            scales[f"sum of {counted(cost.rows, 'row')}"] = cost.rows
        for label, scale in scales.items():
            decimals = cells.change_decimals(
                [scale * cost.as_run, scale * cost.as_advised], [scale * cost.saving]
            )
            levels = (cells.fixed(scale * value, decimals) for value in (cost.as_run, cost.as_advised))
            change, *ends = (cells.fixed(sign * scale * value, decimals, "+") for value in changes)
            rows.append(
                [Cell(f"{name}, {label}"), *levels, replace(change, strong=True), between(*ends[::sign])]
            )
    caption = (
        "The interval allows for the models' error, and for the mix of orders from one spell to the next."
    )
    if rate := test.passing:
        points = cells.fixed(100 * (rate.rate - rate.claimed), 1, "+", strong=True)
        change = replace(points, text=f"{points.text} points")
        name = f"Off-spec, of {counted(rate.rows, 'tested row')}"
        rows.append([Cell(name), percent(1 - rate.rate), percent(1 - rate.claimed), change, BLANK])
        caption += " The cost of off-spec product is not counted, unless the objective holds it."
    if refused:
        caption += f" The {counted(refused, 'row')} without advice count as they were run, on both sides."
    for cost in test.costs:
        if estimated := cost.rows - cost.measured:
            caption += f" As run, {cost.objective} is estimated for {counted(estimated, 'row')} that lack it."
    header = ["", "As run (measured)", "As advised (estimated)", "Change (estimated)", "Its 90% interval"]
    return Table("", header, rows, caption)


def _evidence(test: Backtest) -> Section:
    title, bands = "Evidence that rests on no model", test.bands
    if not bands:
        return Section(title, lead="No advised row has its settings logged, so there is none.", tone="warn")
    closest, count, rate = bands[0], len(bands[0].rows), bands[0].passing
    tone: Tone = "good" if rate else ""
    lead = f"{counted(count, 'row')} happened to be run close to the advice."
    if closest.near < count:
        some = f"Only {counted(closest.near, 'row')}" if closest.near else "No row"
        lead = f"{some} happened to be run close to the advice, so this takes the closest {count:,}."
    if rate:
        lead += (
            f" Of {rate.rows:,} tested, {rate.rows - rate.passed:,} missed a limit ({_share(1 - rate.rate)})"
        )
        other = bands[-1].passing if len(bands) > 1 else None
        lead += f", against {_share(1 - other.rate)} of the others." if other else "."
    if rate and rate.overclaimed:
        lead, tone = f"{lead} That is more than the models expected of them.", "bad"
    elif rate and rate.high < closest.advised_passing:
        lead += " That is more than the advice claims, and the models put it down to the gap that remains."
        tone = "warn"
    if closest.near < FEW_ROWS and tone != "bad":
        lead, tone = f"{lead} With so few close rows, only running the advice can prove it.", "warn"
    caption = (
        "Distance is the typical gap between what was run and the advice, where 1 is how much the settings "
        f"of like orders vary. Close is within {NEAR}. The groups hold different orders, so set each against "
        "its own estimate."
    )
    header = ["", "Run closest to the advice", "The other advised rows"][: len(bands) + 1]
    columns = [_band(test, band) for band in bands]
    rows = [[Cell(label), *(column[label] for column in columns)] for label in columns[0]]
    shown = [row for row in rows if any(cell.text for cell in row[1:])]
    return Section(title, [Table("", header, shown, caption)], lead, tone)


def _band(test: Backtest, band: Band) -> dict[str, Cell]:
    rate, objective = band.passing, labelled(test.scenario, test.scenario.objectives[0])
    decimals = cells.column_decimals(each.as_run for each in test.bands)
    return {
        "Rows": cells.fixed(len(band.rows), 0),
        "Distance from the advice": cells.fixed(band.distance, 2),
        "Off-spec (measured)": replace(percent(1 - rate.rate if rate else None), strong=True),
        "Its 90% interval": between(percent(1 - rate.high), percent(1 - rate.low)) if rate else BLANK,
        "Off-spec expected as run (estimated)": percent(1 - rate.claimed if rate else None),
        "Off-spec as advised (estimated)": percent(1 - band.advised_passing if rate else None),
        f"Mean {objective} (measured)": cells.fixed(band.as_run, decimals, strong=True),
        f"Mean {objective} as advised (estimated)": cells.fixed(band.as_advised, decimals),
    }


def _claims(test: Backtest) -> Section:
    lead, rate = "", test.confident
    tone: Tone = ""
    if rate:
        lead = (
            f"{counted(rate.rows, 'row')} had settings that the models were sure enough of to advise. "
            f"They claimed beforehand that {cells.chance(rate.claimed).text} would pass, "
            f"and {_share(rate.rate)} did."
        )
        tone = "bad" if rate.overclaimed else "good" if rate.rows >= FEW_ROWS else ""
    elif test.reliability:
        lead, tone = "No tested row had settings that the models were sure enough of to advise.", "warn"
    captions = [
        "Each blue dot is a batch of rows as they were really run, with a 90% interval. On or above the "
        "dashed line, the claims held."
    ] * bool(test.reliability)
    if test.curve:
        captions.append(
            f"The curve comes from advising {counted(test.curve_rows, 'row')} again at each confidence. "
            "A lower one saves more and scraps more."
        )
    charts = Charts("", [*reliability_chart(test), *confidence_chart(test)], " ".join(captions))
    if not charts.charts:
        lead = "No limit rests on a tested result, so there is no claim to check."
    return Section("How far the models can be trusted", [charts], lead, tone)


def _changes(test: Backtest) -> Section:
    rows = []
    for name in test.scenario.setpoints:
        pairs = test.table[[f"{name}.actual", name]].dropna()
        if not len(pairs):
            continue
        label = Cell(labelled(test.scenario, name))
        if name in test.record.categories:
            commonest = (Cell(Counter(pairs[column]).most_common(1)[0][0]) for column in pairs)
            changed = np.mean(pairs.iloc[:, 0] != pairs.iloc[:, 1])
            rows.append([label, *commonest, Cell(f"in {changed:.0%} of rows", True)])
        else:
            run, advised = pairs.mean()
            decimals = cells.column_decimals([run, advised])
            change = cells.fixed(round(advised, decimals) - round(run, decimals), decimals, "+", strong=True)
            rows.append([label, cells.fixed(run, decimals), cells.fixed(advised, decimals), change])
    caption = "Means over the advised rows, or the commonest choice."
    table = Table("Settings", ["Setpoint", "As run", "As advised", "Change"], rows, caption)
    refused = Counter(STATUSES[answer.status].text for answer in test.answers if answer.status != "ok")
    subtitle = f"Without advice: {listed([f'{n:,} {status}' for status, n in refused.items()])}."
    blocks: list[Block] = [table, Charts("", running_chart(test)), refusal_table(test.answers)]
    return Section("What would have changed", blocks, subtitle=subtitle if refused else "")


def _method(test: Backtest) -> Section:
    late = {name: delay for name, delay in test.delays.items() if delay.rows or delay.seconds}
    if not late:
        lab = "Each result was taken to be known before the next row. If the lab takes longer, give a delay."
    elif len(late) == len(test.delays) and len(set(late.values())) == 1:
        lab = f"Results were held back by {next(iter(late.values()))}, as a lab holds them."
    else:
        lab = f"Results were held back: {listed([f'{name} by {delay}' for name, delay in late.items()])}."
    steps = (
        f"Earlier rows were taken in by batches, so the advice lagged by up to {counted(test.lag, 'row')}."
    )
    sentences = [
        "Measured figures come from the plant's own records. Estimated ones come from the models, since "
        "nobody ran the advice.",
        "Cleaning, models and calibration for each row used earlier rows only. The advice never saw the "
        "row's own settings or results.",
        lab,
        *[steps] * (test.lag > 0),
    ]
    return Section("How this was worked out", [Points("", sentences)])
