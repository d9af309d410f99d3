"""Several files, patterns and databases as the tables of a draft."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from setpoint.data.drafting.inputs import Input, layout_lines, lone_table
from setpoint.data.drafting.joins.outlines import Outline, lone_key
from setpoint.data.drafting.joins.query import QueryDraft, is_tag_export
from setpoint.data.drafting.names import short_names
from setpoint.data.drafting.writing import one_or_list, relative, scalar
from setpoint.data.queries.joining import joined_table
from setpoint.data.queries.request import NamedTable, Place, Request
from setpoint.data.queries.tables.stacks import Stack, read_files
from setpoint.data.readers.tables import SourceTable
from setpoint.errors import HIDDEN, SetpointError, without_passwords
from setpoint.files.patterns import is_pattern, matching_files
from setpoint.scenarios.data_sections import Layout, QueryTable, Source, is_url
from setpoint.scenarios.scenario import Origin

_PASSWORD = "PLANT_DB_PASSWORD"
_DRAFTED_ROWS = 500_000
# Enough to see the result's columns, where the user has yet to say which is right.
_PROVISIONAL = {"dates": "day_first", "decimal": ".", "timezone": "UTC"}


class _Arguments(Origin):
    def error(self, keys: Sequence[str | int], problem: str) -> SetpointError:
        return SetpointError(problem)


@dataclass(frozen=True)
class _Found:
    outline: Outline
    # The table's keys, as the draft gives them.
    written: dict[str, str]


def several_tables(words: Sequence[str], layout: Layout, folder: Path | None) -> Input:
    place, notes = Place(_Arguments(folder=Path.cwd()), ()), list[str]()
    found = list(_file_tables([word for word in words if not is_url(word)], layout, place, folder))
    for url in filter(is_url, words):
        found += _database_tables(url, place, folder, notes)
    notes += [
        f"{each.outline.name} is left out: it has no rows." for each in found if not each.outline.stack.rows
    ]
    if not (found := [each for each in found if each.outline.stack.rows]):
        raise SetpointError(" ".join(["Found no table with any rows.", *notes]))
    names = short_names(_distinct([each.outline.name for each in found]))
    tables = {_renamed(each.outline, name): each.written for each, name in zip(found, names, strict=True)}
    first, written = next(iter(tables.items()))
    is_lone = len(tables) == 1 and not is_tag_export(first)
    if is_lone and "path" in written and first.stack.files == 1 and not is_pattern(Path(), words[0]):
        return lone_table(words[0], layout, folder)
    draft = None if is_lone else QueryDraft(list(tables))
    used = [each for each in tables if not draft or each in draft.used]
    key = draft.key if draft else own.header if "url" in written and (own := lone_key(first)) else None
    table = _result(used, draft.sql if draft else None, key, place, notes)
    if is_lone and "path" in written:
        lines = [f"{key}: {value}" for key, value in written.items()]
        # These files will be read with no query, under their own headers.
        headers = first.stack.parts[0].headers
        table = replace(
            table, headers=headers + table.headers[len(headers) :], notes=tuple(first.stack.notes)
        )
    else:
        lines = ["tables:", *(f"  {scalar(each.name)}: {_entry(tables[each])}" for each in used)]
    if draft:
        lines += ["query: |", *(f"  {line}" for line in draft.sql.split("\n"))]
    notes += [
        *(draft.notes if draft else ()),
        *(note.replace(f"{Path.cwd()}{os.sep}", "") for note in table.notes),
    ]
    return Input(table, first.name if is_lone else "history", lines, notes, key, draft.hints if draft else {})


def _result(
    used: list[Outline], query: str | None, key: str | None, place: Place, notes: list[str]
) -> SourceTable:
    def joined(stacks: list[Stack]) -> SourceTable:
        source = Source(tables={each.table.name: each.table.options for each in stacks}, query=query)
        tables = {each.table.name.lower(): each.table for each in stacks}
        request = Request(source, place, tables, ids=[key] if key else [])
        return joined_table(request, {each.table.name.lower(): each for each in stacks})

    try:
        return joined([each.stack for each in used])
    except SetpointError as error:
        notes.append(f"TO SETTLE FIRST: {error}")
    return joined([_provisional(each.stack) for each in used])


def _provisional(stack: Stack) -> Stack:
    options = stack.table.options.model_copy(update=_PROVISIONAL)
    parts = [replace(part, layout=options) for part in stack.parts]
    return Stack(replace(stack.table, options=options), parts)


def _file_tables(words: list[str], layout: Layout, place: Place, folder: Path | None) -> Iterator[_Found]:
    """Files of one shape are one table."""
    shapes: list[dict[Path, Outline]] = []
    for file in place.files(words):
        options = QueryTable(path=(str(file),), **layout.model_dump(exclude_defaults=True))
        own = Outline(read_files(NamedTable(file.stem, options, place), Request(Source(), place, {})))
        if shape := next((each for each in shapes if own.has_shape_of(next(iter(each.values())))), None):
            shape[file] = own
        else:
            shapes.append({file: own})
    for shape in shapes:
        paths = _paths(list(shape), words, folder)
        first = next(iter(shape.values())).stack
        common = _common_start([file.stem for file in shape])
        name = (re.sub(r"[\W\d_]+$", "", common) if len(shape) > 1 else common) or first.table.name
        # Files in a folder of their own, such as arcs/2026-01.csv, are named for it.
        homes = {file.parent for file in shape}
        others = {file.parent for each in shapes if each is not shape for file in each} | {Path.cwd()}
        name = min(homes).name if len(shape) > 1 and len(homes) == 1 and not homes & others else name
        table = NamedTable(name, first.table.options.model_copy(update={"path": tuple(paths)}), place)
        parts = [part for each in shape.values() for part in each.stack.parts]
        sheets = {part.layout.sheet for part in parts}
        saved = layout_lines(
            layout.model_copy(update={"sheet": sheets.pop()}) if len(sheets) == 1 else layout
        )
        keys = {key: value for line in saved for key, _, value in [line.partition(": ")]}
        yield _Found(Outline(Stack(table, parts)), {"path": one_or_list(paths)} | keys)


def _paths(files: list[Path], words: list[str], folder: Path | None) -> list[str]:
    """A pattern stays one if all its files are in this table, so that later files are read too."""
    paths = []
    for word in (word for word in words if is_pattern(Path(), word)):
        if set(matched := matching_files(Path.cwd(), word)) <= set(files):
            parts = Path(word).expanduser().parts
            fixed = next(place for place, part in enumerate(parts) if re.search(r"[*?[]", part))
            start = glob.escape(relative(Path(*parts[:fixed]), folder))
            paths.append(Path(start, *parts[fixed:]).as_posix())
            files = [file for file in files if file not in matched]
    return paths + [relative(file, folder) for file in files]


def _database_tables(url: str, place: Place, folder: Path | None, notes: list[str]) -> Iterator[_Found]:
    from setpoint.data.queries.tables.databases import databases

    written = without_passwords(url).replace(HIDDEN, f"${{{_PASSWORD}}}")
    if written != url:
        notes.append(f"The password is left out. Put it in the environment variable {_PASSWORD}.")
    for file in QueryTable(url=url).files:
        written = f"sqlite:///{relative(Path(file), folder)}"
    with databases(Source().timeout) as database:
        names = database(url, place).table_names()
    for name, in_sql in names.items():
        table = NamedTable(name, QueryTable(url=url, query=f"select * from {in_sql}"), place)
        try:
            with databases(Source().timeout) as database:
                rows = database(url, place).read(table, _DRAFTED_ROWS)
        except SetpointError as error:
            notes.append(f"{name} is left out. {error}")
            continue
        if rows.rows >= _DRAFTED_ROWS:
            notes.append(f"Only {rows.rows:,} rows of {name} were looked at. Narrow its query with WHERE.")
        keys = {"url": scalar(written), "query": scalar(f"select * from {in_sql}")}
        yield _Found(Outline(Stack(table, [rows])), keys)


def _distinct(names: list[str]) -> list[str]:
    """In lower case, as SQL compares them, and without a start such as data_ that all of them have."""
    names = [name.lower() for name in names]
    start = re.match(r"(?:.*[\W_])?", _common_start(names) if len(names) > 1 else "")
    return [name[start.end() if start else 0 :] or name for name in names]


def _common_start(names: list[str]) -> str:
    return "".join(
        letters[0] for letters in takewhile(lambda each: len(set(each)) == 1, zip(*names, strict=False))
    )


def _renamed(outline: Outline, name: str) -> Outline:
    return Outline(replace(outline.stack, table=replace(outline.stack.table, name=name)))


def _entry(keys: dict[str, str]) -> str:
    return (
        keys["path"]
        if list(keys) == ["path"]
        else "{" + ", ".join(f"{k}: {v}" for k, v in keys.items()) + "}"
    )
