"""The commands and their options."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from setpoint.cli.drafting import PATH, init
from setpoint.errors import SetpointError
from setpoint.garbage import collect_less_often

BAD_INPUT, INTERRUPTED = 2, 130

Command = Callable[..., None]
COUNT = click.IntRange(min=1)

scenario_argument = click.argument("scenario", type=PATH)
out_option = click.option(
    "--out", type=PATH, metavar="DIR", help="Where to write. [default: a dated folder in results/]"
)
orders_option = click.option(
    "--orders", type=PATH, metavar="FILE", help="Orders to use instead of the scenario's."
)


def worker_options(command: Command) -> Command:
    jobs = click.option(
        "--jobs", type=COUNT, metavar="N", help="Processes to use. [default: every core, on long work]"
    )
    scheduler = click.option(
        "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."
    )
    return jobs(scheduler(command))


def search_options(command: Command) -> Command:
    optimizer = click.option("--optimizer", metavar="NAME", help="Use this instead of the scenario's.")
    evaluations = click.option(
        "--evaluations", type=COUNT, metavar="N", help="Settings to score in the search for each order."
    )
    seed = click.option(
        "--seed",
        type=click.IntRange(min=0),
        metavar="N",
        help="Seed the search, and trials' roles, with this.",
    )
    explain = click.option(
        "--explain/--no-explain", default=True, help="Give the explanations that take further searches."
    )
    return orders_option(optimizer(evaluations(seed(explain(command)))))


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        # Work is spread over processes, so idle BLAS threads would only spin and slow the start.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        collect_less_often()
        try:
            return super().invoke(ctx)
        except SetpointError as error:
            from setpoint.cli.delivery import note

            for line in f"Error: {error}".splitlines():
                note(line)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="setpoint")
def main() -> None:
    """Learn from a plant's history, and recommend the cheapest setpoints that meet the limits.

    Exit status: 0 done; 2 bad input; 3 done, but some order got no recommendation, or
    `track --strict` found something that needs a person.

    Example: setpoint demo
    """


@main.command()
@out_option
@worker_options
def demo(out: Path | None, **workers: Any) -> None:
    """Recommend setpoints for a simulated plate mill.

    Example: setpoint demo --out demo
    """
    from setpoint import api
    from setpoint.cli.delivery import deliver, note
    from setpoint.recommend.book import Run
    from setpoint.reports import show_briefly

    with TemporaryDirectory() as folder:
        plant = api.load(api.example("plate", folder), **workers)
        deliver(Run, plant.run, out, api.inputs_of([plant]), show_briefly)
    note("Open report.html there for every order's sheet, with charts.")
    note("For a copy of this example to edit and run: setpoint example plate mill")


@main.command()
@click.argument("name")
@click.argument("folder", type=PATH, metavar="DIR")
@click.option(
    "--play",
    type=PATH,
    metavar="FILE",
    help="Make DIR's orders as this setpoints.csv says, in the simulator.",
)
def example(name: str, folder: Path, play: Path | None) -> None:
    """Write a simulated example to edit, or play a shift in it.

    NAME is plate, alloying, flux, sinter, coke, desulphurisation, annealing or logs.

    Example: setpoint example plate mill
    """
    from setpoint import api

    if play:
        click.echo(api.play(name, folder, play).message)
    else:
        click.echo(f"Wrote a simulated example. Run it with: setpoint run {api.example(name, folder)}")


main.add_command(init)


@main.command()
@scenario_argument
@orders_option
@out_option
def check(scenario: Path, orders: Path | None, out: Path | None) -> None:
    """Validate a scenario and audit its data.

    Example: setpoint check mill/scenario.yaml
    """
    from setpoint import api
    from setpoint.analyses.data_check import Check
    from setpoint.cli.delivery import deliver

    plant = api.load(scenario)
    deliver(Check, lambda: plant.check(orders), out, api.inputs_of([plant], orders))


@main.command()
@scenario_argument
@click.option("--models", metavar="A,B", help="Rank these models, or `all`, on a leaderboard.")
@out_option
@worker_options
def train(scenario: Path, models: str | None, out: Path | None, **workers: Any) -> None:
    """Fit, validate and store the models.

    Example: setpoint train mill/scenario.yaml --models linear,forest,auto
    """
    from setpoint import api
    from setpoint.analyses.model_report import Training
    from setpoint.cli.delivery import deliver

    plant = api.load(scenario, **workers)
    deliver(Training, lambda: plant.train(models), out, api.inputs_of([plant]))


@main.command()
@scenario_argument
@click.argument("rows", type=PATH)
@out_option
@worker_options
def predict(scenario: Path, rows: Path, out: Path | None, **workers: Any) -> None:
    """Predict each row of a table, with 90% intervals.

    Example: setpoint predict mill/scenario.yaml planned.xlsx
    """
    from setpoint import api
    from setpoint.analyses.predictions import Predictions
    from setpoint.cli.delivery import deliver

    plant = api.load(scenario, **workers)
    deliver(Predictions, lambda: plant.predict(rows), out, api.inputs_of([plant], rows))


@main.command()
@click.argument("scenarios", type=PATH, nargs=-1, required=True, metavar="SCENARIO...")
@search_options
@out_option
@worker_options
def run(
    scenarios: tuple[Path, ...], out: Path | None, jobs: int | None, scheduler: str | None, **search: Any
) -> None:
    """Recommend setpoints, training first if needed.

    Several scenarios are set side by side.

    Example: setpoint run mill/scenario.yaml --orders monday.csv
    """
    from setpoint import api
    from setpoint.cli.delivery import deliver
    from setpoint.recommend.book import Run
    from setpoint.recommend.side_by_side import SideBySide

    plants = [api.load(scenario, jobs=jobs, scheduler=scheduler) for scenario in scenarios]
    inputs = api.inputs_of(plants, search["orders"])
    if len(plants) == 1:
        deliver(Run, lambda: plants[0].run(**search), out, inputs)
    else:
        deliver(SideBySide, lambda: api.side_by_side([plant.run(**search) for plant in plants]), out, inputs)


@main.command()
@scenario_argument
@search_options
@out_option
@worker_options
def trial(scenario: Path, out: Path | None, jobs: int | None, scheduler: str | None, **search: Any) -> None:
    """Answer a book as run does, but let some orders explore.

    Example: setpoint trial mill/scenario.yaml --out mill/shifts/monday
    """
    from setpoint import api
    from setpoint.cli.delivery import deliver
    from setpoint.recommend.book import Run

    plant = api.load(scenario, jobs=jobs, scheduler=scheduler)
    deliver(Run, lambda: plant.trial(**search), out, api.inputs_of([plant], search["orders"]))


@main.command()
@scenario_argument
@click.option("--optimizers", metavar="A,B", help="Those to compare. [default: all that suit, but tpe]")
@click.option("--seeds", type=COUNT, metavar="N", help="Runs of each on each order. [default: 10]")
@click.option("--evaluations", type=COUNT, metavar="N", help="The budget of each run. [default: 2000]")
@orders_option
@out_option
@worker_options
def compare(
    scenario: Path, out: Path | None, jobs: int | None, scheduler: str | None, **contest: Any
) -> None:
    """Compare optimizers at equal evaluations.

    Example: setpoint compare mill/scenario.yaml --optimizers auto,diipso,pso --seeds 15
    """
    from setpoint import api
    from setpoint.analyses.comparison import Comparison
    from setpoint.cli.delivery import deliver

    plant = api.load(scenario, jobs=jobs, scheduler=scheduler)
    deliver(Comparison, lambda: plant.compare(**contest), out, api.inputs_of([plant], contest["orders"]))


@main.command()
@scenario_argument
@click.argument("rows", type=PATH, required=False)
@click.option("--strict", is_flag=True, help="Exit with status 3 if something needs a person.")
@out_option
def track(scenario: Path, rows: Path | None, strict: bool, out: Path | None) -> None:
    """Check the latest results, and what came of the advice.

    The stored models are judged on history's latest rows, or on a file of ROWS.

    Example: setpoint track mill/scenario.yaml --strict
    """
    from setpoint import api
    from setpoint.analyses.monitoring import Tracking
    from setpoint.cli.delivery import NEEDS_A_PERSON, deliver

    plant = api.load(scenario)
    tracking = deliver(Tracking, lambda: plant.track(rows), out, api.inputs_of([plant], rows))
    if strict and tracking.attention:
        raise SystemExit(NEEDS_A_PERSON)


@main.command()
@scenario_argument
@click.option("--last", type=COUNT, metavar="N", help="Rows to replay. [default: a fifth, up to 200]")
@click.option(
    "--delay",
    metavar="DELAY",
    multiple=True,
    help="Hold results back as a lab does: 10 (rows), 2h, or for one outcome, sulphur=45min.",
)
@click.option(
    "--every", type=COUNT, metavar="N", help="Take in earlier rows N at a time. [default: by history's size]"
)
@out_option
@worker_options
def backtest(
    scenario: Path, out: Path | None, jobs: int | None, scheduler: str | None, **replay: Any
) -> None:
    """Replay the last rows, to see what advice would have saved.

    Example: setpoint backtest mill/scenario.yaml --last 200 --delay 10
    """
    from setpoint import api
    from setpoint.analyses.backtest import Backtest
    from setpoint.cli.delivery import deliver

    plant = api.load(scenario, jobs=jobs, scheduler=scheduler)
    deliver(Backtest, lambda: plant.backtest(**replay), out, api.inputs_of([plant]))


@main.command()
@click.argument("place", type=PATH, default=".", metavar="[DIR | SCENARIO]")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs a token."
)
@click.option("--token", envvar="SETPOINT_TOKEN", show_envvar=True, help="What requests must present.")
@click.option(
    "--allow-host", "names", metavar="NAME", multiple=True, help="A DNS name or proxy to answer under."
)
@worker_options
def serve(place: Path, jobs: int | None, scheduler: str | None, **server: Any) -> None:
    """Open the workbench in a folder, or serve one scenario.

    The workbench builds and uses scenarios in the browser, in this folder unless DIR is given. A SCENARIO
    gets the page without editing, and the HTTP API.

    Example: setpoint serve mill --port 8000
    """
    from setpoint import api, web

    if place.is_dir():
        web.serve(place, **server, jobs=jobs, scheduler=scheduler)
    else:
        web.serve(api.load(place, jobs=jobs, scheduler=scheduler), **server)
