"""From a file or a mapping to a checked scenario."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from setpoint import caps
from setpoint.errors import SetpointError, did_you_mean
from setpoint.files.reading import decode, read_file
from setpoint.scenarios.consistency import check_consistency
from setpoint.scenarios.data_sections import Layout, OrderFile
from setpoint.scenarios.graph import ModelColumns
from setpoint.scenarios.scenario import Origin, Scenario
from setpoint.scenarios.values import Keys, Misfit, found
from setpoint.scenarios.yaml_document import parse_document

# Asks an outcome's model which columns it reads. The schema knows nothing of any model's options.
ColumnsOf = Callable[[Scenario, str], ModelColumns]

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
_MOST_ERRORS = 5
_NEEDS = {
    "dict_type": "It needs `name: value` pairs",
    "tuple_type": "It needs a list, with a dash before each entry",
    "too_short": "It needs at least one entry",
    "string_pattern_mismatch": 'It needs one character, such as ";" or "\\t"',
}


def parse_scenario(
    source: str | Path | Mapping[str, Any], model_columns: ColumnsOf, folder: Path | None
) -> Scenario:
    """Reads and checks a scenario. Its paths start from `folder`, or else from the file's own folder."""
    if isinstance(source, Mapping):
        return _validated(source, model_columns, Origin(folder=Path(folder or "").absolute()))
    if not isinstance(source, str | os.PathLike):
        raise SetpointError(
            f"Found a {type(source).__name__} where a scenario is needed. Give a path or a dict."
        )
    path = Path(source)
    if path.suffix.lower() in _TABLE_SUFFIXES:
        raise SetpointError(
            f"{path}: This is a table, not a scenario. Draft one with `setpoint init {path}`."
        )
    text, _ = decode(read_file(path, caps.SCENARIO_BYTES))
    content, lines = parse_document(str(path), text)
    if isinstance(content, dict) and content.get("name") is None:
        content["name"] = path.stem
    return _validated(content, model_columns, Origin(path, Path(folder or path.parent).absolute(), lines))


def parse_rows_source(source: Path | Mapping[str, Any], folder: Path) -> tuple[OrderFile, Origin]:
    """A query for orders or rows, given apart from the scenario. It has the keys of `orders`."""
    content, origin = source, Origin(folder=folder.absolute())
    if isinstance(source, Path):
        content, lines = parse_document(str(source), decode(read_file(source, caps.SCENARIO_BYTES))[0])
        origin = Origin(source, origin.folder, lines)
    try:
        return OrderFile.model_validate(content), origin
    except ValidationError as error:
        raise origin.error(*_explained(error.errors()[0])) from None


def checked_layout(**options: str | None) -> Layout:
    """A file's layout, given as a command's options."""
    try:
        return Layout.model_validate(options)
    except ValidationError as error:
        raise SetpointError(_explained(error.errors()[0])[1]) from None


def _validated(content: object, model_columns: ColumnsOf, origin: Origin) -> Scenario:
    try:
        scenario = Scenario.model_validate(content)
    except ValidationError as error:
        errors = [origin.error(*_explained(details)) for details in error.errors()]
        joined = SetpointError("\n".join(map(str, errors[:_MOST_ERRORS])))
        joined.faults = tuple(fault for each in errors for fault in each.faults)
        raise joined from None
    scenario._origin, scenario._model_columns = origin, model_columns
    check_consistency(scenario)
    return scenario


def _explained(details: ErrorDetails) -> tuple[Keys, str]:
    keys, value, context = details["loc"], details["input"], details.get("ctx", {})
    if isinstance(misfit := context.get("error"), Misfit):
        return (*keys, *misfit.keys), str(misfit)
    if details["type"] == "missing":
        return keys, f"The key '{keys[-1]}' is missing or empty. Add it."
    if details["type"] == "literal_error":
        allowed = context["expected"].split("'")[1::2]
        return keys, f"Found {found(value)}. {did_you_mean(str(value), allowed)}"
    need = _NEEDS.get(details["type"], details["msg"].replace("Input should", "It must"))
    return keys, f"Found {found(value)}. {need}."
