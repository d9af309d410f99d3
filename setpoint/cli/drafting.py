"""The `init` command."""

from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--context", metavar="A,B", multiple=True, help="Columns that the order fixes.")
@click.option("--setpoints", metavar="A,B", multiple=True, help="Columns that the engineer can change.")
@click.option("--outcomes", metavar="A,B", multiple=True, help="Columns to learn.")
@click.option("--minimize", metavar="A", multiple=True, help="What to minimize.")
@click.option("--maximize", metavar="A", multiple=True, help="What to maximize.")
@click.option("--sheet", metavar="NAME", help="The workbook's sheet. [default: the fullest]")
@click.option("--encoding", metavar="NAME", help="A text file's encoding, such as cp1251.")
@click.option("--out", type=PATH, metavar="FILE", help="A new file to write. [default: standard output]")
def init(data: tuple[str, ...], out: Path | None, **options: Any) -> None:
    """Draft a commented scenario from a plant's tables.

    DATA is files, patterns such as "logs/*.csv", or databases' URLs. Tables of one shape are stacked, and
    others get a query that joins them.

    Example: setpoint init history.xlsx --outcomes yield_mpa --out scenario.yaml
    """
    from setpoint import api

    draft = api.init(data, out=out, **options)
    if out is None:
        click.echo(draft.encode(), nl=False)
    else:
        click.echo(f"Wrote a draft. Edit it, then run: setpoint check {out}")
