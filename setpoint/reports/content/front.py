"""A front in words and numbers: each point, and why the compromise was chosen."""

from setpoint.recommend.answers import Answer, FrontPoint
from setpoint.recommend.book import Run
from setpoint.reports.cells import (
    aligned,
    chance,
    chosen_point,
    fixed,
    labelled,
    predicted_heading,
    results_at,
)
from setpoint.reports.document import Cell, Table
from setpoint.scenarios import Scenario
from setpoint.wording import figure, listed, number


def best_points(scenario: Scenario, front: list[FrontPoint]) -> dict[str, int]:
    """For each objective, the position of the point that is best in it."""
    best = {}
    for name in scenario.objectives:
        values = {
            at: v for at, point in enumerate(front) if isinstance(v := results_at(point).get(name), float)
        }
        if values:
            best[name] = (max if name in scenario.maximize else min)(values, key=values.__getitem__)
    return best


def why_chosen(scenario: Scenario, answer: Answer) -> list[str]:
    front, chosen = answer.front, chosen_point(answer)
    if chosen is None:
        return []
    if len(front) == 1:
        return ["One setting is best in every objective, so there is nothing to trade."]
    if scenario.weights:
        weights = listed([f"{name} {figure(scenario.weights.get(name, 1))}" for name in scenario.objectives])
        rule = f"has the least weighted sum, at weights of {weights}."
    else:
        rule = "lies nearest to 0 in all at once. To favour one objective, give `weights`."
    sentences = [
        f"Point {chosen + 1} of {len(front)} is the compromise. With each objective scaled from 0 (its best "
        f"on the front) to 1 (its worst), it {rule}"
    ]
    ours = results_at(front[chosen])
    for name, at in best_points(scenario, front).items():
        changes = {
            each: f"{number(abs(new - old), scenario.unit(each))} {'more' if new > old else 'less'} {each}"
            for each, new in results_at(front[at]).items()
            if each in scenario.objectives
            and isinstance(new, float)
            and isinstance(old := ours[each], float)
            and new != old
        }
        if name in changes:
            gain, rest = changes.pop(name), listed(list(changes.values()))
            sentences.append(f"Point {at + 1} is best in {name}: it gives {gain}, with {rest or 'no loss'}.")
    return sentences


def front_table(run: Run, answer: Answer, brief: bool) -> Table:
    """A brief table has only the compromise, and the best point in each objective."""
    scenario, chosen = run.scenario, chosen_point(answer)
    notable = {chosen, *best_points(scenario, answer.front).values()}
    points = {at: point for at, point in enumerate(answer.front) if at in notable or not brief}
    values = [results_at(point) for point in points.values()]

    def column(name: str) -> tuple[str, list[Cell]]:
        if name in scenario.setpoints:
            return labelled(scenario, name), [fixed(row.get(name), run.decimals[name]) for row in values]
        return predicted_heading(run, name), aligned(row.get(name) for row in values)

    # A model's own chance of a pass has no caution in it, and would contradict the pass probability.
    limited = [check.name for check in answer.limits if check.name not in run.history.pass_fail]
    names = dict.fromkeys([*scenario.setpoints, *limited])
    columns = [
        ("Point", [Cell(f"{at + 1}{', chosen' * (at == chosen)}") for at in points]),
        *map(column, scenario.objectives),
        ("Pass probability", [chance(point.pass_probability) for point in points.values()]),
        *(column(name) for name in names if name not in scenario.objectives),
    ]
    columns = [
        (heading, [Cell(c.text, c.numeric, strong=at == chosen) for at, c in zip(points, cells, strict=True)])
        for heading, cells in columns
    ]
    title = "The front's ends and its compromise" if brief else "Each point of the front"
    return Table.of(title, columns, "Any point may be run. The workbook and front.csv have every prediction.")
