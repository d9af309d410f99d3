"""What is asked of a query, and where the scenario asks it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from setpoint import caps
from setpoint.errors import SetpointError
from setpoint.files.patterns import all_files, is_pattern, matching_files
from setpoint.files.reading import decode, read_file
from setpoint.scenarios.data_sections import QueryTable, Source
from setpoint.scenarios.scenario import Origin
from setpoint.scenarios.values import Keys

# What a table takes from the section that holds it, unless it says otherwise.
_SHARED = {"encoding", "separator", "decimal", "dates", "timezone"}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@dataclass(frozen=True)
class Place:
    """A key of a scenario file."""

    origin: Origin
    keys: Keys

    def at(self, *keys: str | int) -> "Place":
        return Place(self.origin, (*self.keys, *keys))

    def error(self, problem: str) -> SetpointError:
        return self.origin.error(self.keys, problem)

    def query_error(self, query: str, position: int | None, problem: str) -> SetpointError:
        """An error on the file's line that holds this position of the query, or else the word at fault."""
        for word in re.findall(
            r"""["']([\w .]+)["'(]|(?:column|table|function):? (\w+(?:\.\w+)*)""", problem
        ):
            found = re.search(rf"(?<!\w){re.escape(''.join(word))}(?!\w)", query, re.IGNORECASE)
            position = found.start() if found and position is None else position
        line = self.origin.lines.get(self.keys)
        if position is None or line is None or self.origin.file is None:
            return self.error(problem)
        # YAML may fold the query's lines, but it keeps its words in order.
        lines = re.split(r"\r\n?|\n", decode(read_file(self.origin.file, caps.SCENARIO_BYTES))[0])
        text, at = "\n".join(lines[line - 1 :]), 0
        for word in query[: position + 1].split():
            if (at := text.find(word, at)) < 0:
                return self.error(problem)
            at += len(word)
        return replace(self.origin, lines={self.keys: line + text.count("\n", 0, at)}).error(
            self.keys, problem
        )

    def files(self, paths: Sequence[str]) -> list[Path]:
        folder = self.origin.folder
        for index, path in enumerate(paths):
            if is_pattern(folder, path) and not matching_files(folder, path):
                place = self.at("path", index) if len(paths) > 1 else self.at("path")
                raise place.error(f"No file in {folder} matches '{path}'. Check the pattern.")
        return all_files(folder, paths)


@dataclass(frozen=True)
class NamedTable:
    name: str
    options: QueryTable
    place: Place


def named_tables(source: Source, place: Place) -> dict[str, NamedTable]:
    """By their names in lower case, as SQL compares them."""
    shared = source.model_dump(include=_SHARED, exclude_none=True)
    return {
        name.lower(): NamedTable(
            name,
            table.model_copy(update={key: each for key, each in shared.items() if not getattr(table, key)}),
            place.at("tables", name),
        )
        for name, table in source.tables.items()
    }


@dataclass(frozen=True)
class Request:
    source: Source
    place: Place
    tables: dict[str, NamedTable]
    # The result's headers that will be read. None is all of them.
    wanted: Sequence[str] | None = None
    # The headers that may name each row, the likeliest first, and those that hold labels.
    ids: Sequence[str] = ()
    labels: Sequence[str] = ()
    missing: Sequence[str] = ()
    # Orders can't rest on a doubtful cell. History can do without it.
    is_history: bool = True
    # Words that the files are expected to hold, as evidence of their encoding.
    words: Sequence[str] = field(default=())
    # The columns that the query or the scenario names, which tell a file's header from its data.
    headers: Sequence[str] = ()

    @property
    def query(self) -> str:
        return self.source.query or f"select * from {quoted(next(iter(self.source.tables)))}"

    def error(self, problem: str, position: int | None = None) -> SetpointError:
        if not self.source.query:
            return self.place.at("tables").error(problem)
        return self.place.at("query").query_error(self.query, position, problem)
