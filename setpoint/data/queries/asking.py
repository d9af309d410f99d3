"""A scenario's queries: for history, for orders, and for rows to predict or track."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from setpoint.data.queries.request import Place, Request, named_tables
from setpoint.data.readers.finding import headers_of, labels_of
from setpoint.data.readers.tables import SourceTable
from setpoint.files.patterns import is_pattern
from setpoint.scenarios.data_sections import Layout, OrderFile, QueryTable, Source
from setpoint.scenarios.loader import parse_rows_source
from setpoint.scenarios.scenario import Origin, Scenario

_CARRIED_OVER = {"encoding", "decimal", "dates", "timezone", "timeout", "memory_mb"}


def history_table(scenario: Scenario, wanted: Sequence[str]) -> SourceTable:
    has_places = any(column.position for column in scenario.data.columns.values())
    request = _request(scenario, scenario.data, Place(scenario.origin, ("data",)))
    return _joined(replace(request, wanted=None if has_places else wanted))


def queried_table(scenario: Scenario, source: object, key: str) -> SourceTable | None:
    """Orders or rows, unless `source` is one plain table. Their query may also use history's tables."""
    if (found := _later_source(scenario, source, key)) is None:
        return None
    section, place = found
    if section.path:
        files = QueryTable(
            **section.model_dump(include={"path", *Layout.model_fields}, exclude_defaults=True)
        )
        section = section.model_copy(update={"path": (), "tables": {key: files}})
    inherited = scenario.data.model_dump(include=_CARRIED_OVER - section.model_fields_set)
    request = _request(scenario, section.model_copy(update=inherited), place)
    of_history = named_tables(scenario.data, Place(scenario.origin, ("data",)))
    return _joined(replace(request, tables=of_history | request.tables, is_history=False))


def _later_source(scenario: Scenario, source: object, key: str) -> tuple[Source, Place] | None:
    if isinstance(source, OrderFile):
        is_plain = len(source.path) == 1 and not is_pattern(scenario.folder, source.path[0])
        return None if is_plain else (source, Place(scenario.origin, (key,)))
    if isinstance(source, Mapping) and {"tables", "query"} & source.keys():
        section, origin = parse_rows_source(source, scenario.folder)
    elif isinstance(source, str | Path) and Path(source).suffix.lower() in (".yaml", ".yml"):
        section, origin = parse_rows_source(Path(source), Path(source).parent)
    elif isinstance(source, str | Path) and "://" not in str(source) and is_pattern(Path(), str(source)):
        section, origin = OrderFile(path=(str(source),)), Origin(folder=Path.cwd())
    else:
        return None
    return section, Place(origin, ())


def _request(scenario: Scenario, source: Source, place: Place) -> Request:
    data = scenario.data
    choices = [name for name, setpoint in scenario.setpoints.items() if setpoint.choices]
    return Request(
        source,
        place,
        named_tables(source, place),
        ids=headers_of(scenario, filter(None, [data.id, "id"])),
        labels=headers_of(scenario, [*data.categories, *data.group, *choices]),
        missing=data.missing,
        words=[
            *headers_of(scenario, scenario.names),
            *labels_of(scenario),
            *(source.query or "").split('"')[1::2],
        ],
    )


def _joined(request: Request) -> SourceTable:
    # DuckDB is slow to load, and most scenarios have no need of it.
    from setpoint.data.queries.joining import joined_table

    return joined_table(request)
