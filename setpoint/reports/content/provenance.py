"""What a report rests on, for whoever signs or files it."""

from datetime import datetime
from importlib.metadata import version
from pathlib import PureWindowsPath

from setpoint.data import History
from setpoint.files.patterns import all_files
from setpoint.recommend.book import Run
from setpoint.scenarios import Scenario
from setpoint.wording import counted, first_few

_MOST_FILES = 20


def provenance(
    scenario: Scenario, history: History | None = None, *, orders: str = "", rows: str = ""
) -> list[tuple[str, str]]:
    """`orders` and `rows` say where those were read from, which need not be where the scenario says."""
    lines = [
        ("Written", f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}, by Setpoint {version('setpoint')}")
    ]
    advice = all_files(scenario.folder, scenario.data.advice)
    own = [scenario.source] if scenario.source else []
    if files := [*own, *all_files(scenario.folder, scenario.data.files)]:
        lines.append(("Files", first_few((path.name for path in files), _MOST_FILES)))
    # Never the URL, which may hold a password.
    if queried := [name for name, table in scenario.data.tables.items() if table.url]:
        lines.append(("From databases", ", ".join(queried)))
    if history is not None:
        lines.append(("History", f"{counted(history.rows, 'row')}, hash {history.digest[:12]}"))
    if advice:
        used = f"; {counted(int(history.experiments.sum()), 'experiment')} in history" if history else ""
        named = first_few(scenario.data.advice, _MOST_FILES)
        lines.append(("Earlier answers", f"{counted(len(advice), 'file')} ({named}){used}"))
    given = {"Orders": orders, "Rows tracked": rows}
    # A Windows path takes both kinds of slash.
    return lines + [(label, PureWindowsPath(place).name) for label, place in given.items() if place]


def run_provenance(run: Run) -> list[tuple[str, str]]:
    scenario = run.scenario
    models = ", ".join(f"{name}: {model}" for name, model in run.models.items())
    return [
        *provenance(scenario, run.history, orders=run.orders[0].source),
        ("Models", models or "none"),
        ("Search", f"{run.optimizer}, region {scenario.region.kind}, seed {run.seed}"),
        ("Pass probability", "The estimated chance of meeting all limits at once. It is not a guarantee."),
    ]
