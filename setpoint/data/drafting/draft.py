"""A first scenario for a table, with comments that say what to edit."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from setpoint.data.drafting.profiles import Profile, profile_columns
from setpoint.data.parsing.spelling import header_key, tidy
from setpoint.data.readers.tables import SourceTable
from setpoint.data.sources import TableSource, read_tables
from setpoint.errors import SetpointError, did_you_mean
from setpoint.scenarios.loader import checked_layout

_RESULT = re.compile(
    r"yield|tensile|strength|hardness|elongation|impact|energy|^gas|electric|quality|^cri$|^csr$|^rdi|^re$|^rm$"
    r"|屈服|抗拉|伸长|正样|[еэ]нерг",
    re.IGNORECASE,
)
_GIVEN = re.compile(
    r"[A-Z][a-z]?(?:_.*)?|(?i:.*(?:thick|width|length|weight|initial|(?:\b|_)age|slab|plate|厚度|净重|终点).*)"
)
_MOST_BLANK = 0.5
_COMMENT_COLUMN = 44


@dataclass(frozen=True)
class _Roles:
    context: list[Profile]
    setpoints: list[Profile]
    outcomes: list[Profile]
    guessed: list[str]


def draft_scenario(
    data: TableSource,
    *,
    folder: Path | None = None,
    context: Sequence[str] = (),
    setpoints: Sequence[str] = (),
    outcomes: Sequence[str] = (),
    minimize: Sequence[str] = (),
    maximize: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> str:
    """YAML for a file in `folder`. Name columns by header or drafted name; other roles are guessed."""
    layout = checked_layout(sheet=sheet, encoding=encoding)
    table = read_tables(data, layout, ())[0]
    if not table.rows:
        raise SetpointError(f"{table.place}: There are no rows under the header. Export the table again.")
    profiles = profile_columns(table)
    least, most = _chosen(profiles, minimize), _chosen(profiles, maximize)
    fixed, chosen, measured = (_chosen(profiles, names) for names in (context, setpoints, outcomes))
    roles = _assign(table, profiles, fixed, chosen, measured, least + most)
    used = roles.context + roles.setpoints + roles.outcomes
    spare = [each for each in profiles if each not in used]
    path = _relative(Path(data), folder) if isinstance(data, str | Path) else "history.csv"
    sections = [
        _preamble(table, roles, path),
        _data_section(table, path, profiles, spare),
        _role_sections(roles),
        _aims(roles, least, most),
        [
            "# Not used so far. Add any of them above.",
            *(_line(f"#   {each.name}", each.summary) for each in spare),
        ]
        if spare
        else [],
    ]
    return "\n\n".join("\n".join(section) for section in sections if section) + "\n"


def _chosen(profiles: list[Profile], words: Sequence[str]) -> list[Profile]:
    chosen: list[Profile] = []
    for word in [words] if isinstance(words, str) else words:
        key = header_key(word)
        found = (
            [each for each in profiles if word == each.name]
            or [each for each in profiles if tidy(word) == each.header]
            or [each for each in profiles if key in (header_key(each.name), header_key(each.header))]
        )
        if len(found) > 1:
            names = " or ".join(each.name for each in found)
            raise SetpointError(f"Several columns are headed '{word}'. Say which: {names}.")
        # A header may itself hold a comma, so a list is split only when it names no column.
        if not found and "," in word:
            found = _chosen(profiles, [part.strip() for part in word.split(",") if part.strip()])
        elif not found:
            known = [each.name for each in profiles]
            raise SetpointError(f"The table has no column '{word}'. {did_you_mean(word, known)}")
        chosen += [each for each in found if each not in chosen]
    return chosen


def _assign(
    table: SourceTable,
    profiles: list[Profile],
    context: list[Profile],
    setpoints: list[Profile],
    outcomes: list[Profile],
    objectives: list[Profile],
) -> _Roles:
    given = context + setpoints + outcomes
    for each in given:
        if given.count(each) > 1:
            raise SetpointError(f"'{each.name}' is given two roles. Choose context, setpoint or outcome.")
    for each in outcomes + objectives:
        if each.labels and (len(each.labels) != 2 or each in objectives):
            raise SetpointError(
                f"'{each.name}' holds text ({each.summary}). An objective is a number, and an outcome is a "
                "number or one of two words."
            )
    outcomes = outcomes + [each for each in objectives if each not in given]
    # Once the setpoints are named, a guessed input could only leak an outcome.
    if setpoints:
        return _Roles(context, setpoints, outcomes, [])
    guessed = ["setpoints"]
    free = [
        each for each in profiles if each not in context + outcomes and each.kind in ("number", "category")
    ]
    results = [each for each in free if each.kind == "number" and _RESULT.search(each.header)]
    results = [each for each in results if "initial" not in each.header.lower()]
    inputs = [each for each in free if each not in results and each.blank_share < _MOST_BLANK]
    numbers = [each for each in inputs if each.kind == "number"]
    if not outcomes:
        outcomes = results or numbers[1:][-1:]
        guessed.append("outcomes")
    numbers = [each for each in numbers if each not in outcomes]
    setpoints = [each for each in numbers if context or not _GIVEN.fullmatch(each.name)] or numbers
    if not setpoints:
        raise SetpointError(
            f"{table.place}: Found no column of varying numbers to be a setpoint. Name the setpoints."
        )
    if not context:
        context = [each for each in inputs if each not in setpoints + outcomes]
        guessed.insert(0, "context")
    return _Roles(context, setpoints, outcomes, guessed)


def _relative(path: Path, folder: Path | None) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), Path(folder or "").resolve())).as_posix()
    except ValueError:
        # On Windows there is no relative path to another drive.
        return path.resolve().as_posix()


def _scalar(text: str) -> str:
    plain = re.fullmatch(r"[^\W\d][\w./-]*|°[CF]", text) and text.lower() not in ("null", "true", "false")
    escaped = (
        each if each.isprintable() else f"\\U{ord(each):08x}" for each in json.dumps(text, ensure_ascii=False)
    )
    return text if plain else "".join(escaped)


def _line(content: str, comment: str) -> str:
    return f"{content:<{_COMMENT_COLUMN}}  # {_printable(comment)}"


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


def _flow(items: Iterable[str]) -> str:
    return "[" + ", ".join(map(_scalar, items)) + "]"


def _preamble(table: SourceTable, roles: _Roles, path: str) -> list[str]:
    lines = [f"# Drafted from {table.rows:,} rows. Edit it, then run `setpoint check` on it."]
    if roles.guessed:
        lines.append(f"# CHECK THE ROLES: {', '.join(roles.guessed)} are guessed from the headers alone.")
        lines.append("# A column that is measured afterwards must not be context or a setpoint.")
    lines += [f"# {_printable(note.replace(table.place, Path(table.place).name))}" for note in table.notes]
    return [*lines, f"name: {_scalar(Path(path).stem)}"]


def _data_section(table: SourceTable, path: str, profiles: list[Profile], spare: list[Profile]) -> list[str]:
    lines = ["data:", f"  path: {_scalar(path)}"]
    lines += [f"  sheet: {_scalar(sheet)}" for sheet in table.layout.sheet]
    if table.layout.encoding:
        lines.append(f"  encoding: {_scalar(table.layout.encoding)}")
    # A header is likelier to be a real id than a bare row count is.
    for key, kind, purpose in (
        ("id", "id", "names each row"),
        ("group", "batch", "rows that share it are validated together"),
        ("time", "time", "models are also validated on the latest rows"),
    ):
        if found := [each for each in spare if each.kind == kind]:
            best = max(found, key=lambda each: bool(each.header))
            lines.append(_line(f"  {key}: {_scalar(best.name)}", purpose))
            spare.remove(best)
    if renamed := [each for each in profiles if each.name != each.header or each.occurrence]:
        lines.append(_line("  columns:", "name used here: header in the file"))
        lines += [f"    {each.name}: {_whereabouts(each)}" for each in renamed]
    return lines


def _whereabouts(column: Profile) -> str:
    if not column.header:
        return f"{{position: {column.position}}}"
    if column.occurrence:
        return f"{{header: {_scalar(column.header)}, occurrence: {column.occurrence}}}"
    return _scalar(column.header)


def _role_sections(roles: _Roles) -> list[str]:
    lines = ["# Fixed by the order, and known beforehand.", "context:"]
    lines += [_line(f"  - {each.name}", each.summary) for each in roles.context]
    lines += ["", "# What you can change. Options: min, max, step, price, min_if_used.", "setpoints:"]
    lines += [_entry(each) for each in roles.setpoints]
    lines += ["", "# What is measured afterwards. A model is learned for each.", "outcomes:"]
    lines += [_entry(replace(each, labels=())) for each in roles.outcomes]
    if with_units := [each for each in roles.context if each.unit]:
        lines += ["", "units:", *(f"  {each.name}: {_scalar(each.unit)}" for each in with_units)]
    return lines


def _entry(column: Profile) -> str:
    unit = f"unit: {_scalar(column.unit)}" if column.unit else ""
    options = f"choices: {_flow(column.labels)}" if column.labels else unit
    return _line(f"  {column.name}: {{{options}}}", column.summary)


def _aims(roles: _Roles, least: list[Profile], most: list[Profile]) -> list[str]:
    example = next((each.name for each in roles.setpoints if not each.labels), roles.setpoints[0].name)
    limited = next((each for each in roles.outcomes if each not in least + most), None)
    lines = ["# formulas:", f"#   cost: 2.5 * {example}", ""]
    lines += [
        f"{key}: {_flow(each.name for each in aims)}"
        for key, aims in (("minimize", least), ("maximize", most))
        if aims
    ]
    if not least + most:
        lines += ["# `setpoint run` needs something to minimize or maximize.", f"# minimize: {example}"]
    if limited and limited.middle:
        lines += ["", "# What the product must meet. The example is the middle 90% of history.", "# limits:"]
        lines.append(f"#   {limited.name}: {{min: {limited.middle[0]:.4g}, max: {limited.middle[1]:.4g}}}")
    lines += ["", _line("# confidence: 0.95", "the chance of meeting all limits at once")]
    if roles.context:
        lines.append(
            _line("# orders: orders.csv", "a row an order, with the context; rows of history will do")
        )
    return lines
