"""Drafting a scenario from a plant's tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from setpoint.data import TableSource
from setpoint.errors import SetpointError
from setpoint.files.writing import write_files


def init(data: TableSource | Sequence[str | Path], *, out: str | Path | None = None, **options: Any) -> str:
    """A commented scenario for a table, or for files, patterns and URLs. Also written to the new file `out`.

    Options are context, setpoints, outcomes, minimize, maximize, and how the file was saved, such as sheet.
    """
    from setpoint.data.drafting.draft import draft_scenario

    if out is None:
        return draft_scenario(data, **options)
    if Path(out).exists():
        raise SetpointError(f"{out}: This already exists, and a draft never replaces it. Name a new file.")
    draft = draft_scenario(data, folder=Path(out).parent, **options)
    write_files({Path(out): draft.encode()})
    return draft
