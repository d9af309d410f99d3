"""Which headers mean a limit, and which only look as if they might."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import combinations

import numpy as np

from setpoint.data.limits.resolution import ENDS
from setpoint.data.parsing.spelling import header_key, is_unit, normal
from setpoint.data.parsing.units import converted, is_convertible, split_header
from setpoint.data.readers.columns import column_numbers
from setpoint.data.readers.conversion import size_of
from setpoint.data.readers.finding import headers_of
from setpoint.data.readers.later import LaterReader
from setpoint.errors import SetpointError, did_you_mean
from setpoint.scenarios import Scenario
from setpoint.wording import shown

_END_WORDS = {
    "min": "min minimum minimal mini lsl ll lcl lb low lo lower least less above floor gte ≥ > "
    "mindest mindestens mín mínimo minimo мин минимум менее 下限 最小",
    "max": "max maximum maximal maxi usl ul ucl ub high hi upper most more below ceiling lte ≤ < "
    "höchst höchstens máx máximo maximo massimo макс максимум более 上限 最大",
    "equals": "equals equal eq exactly",
    "": "limit limits lim spec specs specified bound range required requirement req tolerance tol allowed",
}
_END_OF = {word: end for end, words in _END_WORDS.items() for word in words.split()}
_GLUED = "min|max|minimum|maximum|lsl|usl|мин|макс|下限|上限|最小|最大"
# Between other words, these seldom mean a limit.
_WEAK_ENDS = {"from": "min", "von": "min", "от": "min", "to": "max", "bis": "max", "до": "max"}
_END_OF |= _WEAK_ENDS
_PLAIN_ENDS = frozenset([*_GLUED.split("|"), "≥", "≤"])
_RANGE = r"(?i:.*(?:[<>≤≥±\[]|\+/-|min|max|мин|макс).*|[0-9.,]+ ?(?:\+|(?:[-–~]|\.\.+|to) ?[0-9].*))"
_MOST_WORDS = 12
# A limit may lie this factor beyond the results.
_NEAR = 1.25
_FILLERS = frozenset({"at", "of", "not", "than", "value", "order", "customer", "не", "值"})


def limit_headers(scenario: Scenario) -> list[str]:
    return [f"{name}.{end}" for name in limitable(scenario) for end in ENDS]


def limitable(scenario: Scenario) -> list[str]:
    return [*scenario.setpoints, *scenario.results]


def check_headers(reader: LaterReader) -> None:
    """Refuse a column that may hold a limit, and that would be ignored like any other.

    It can't just be read as one: `impact_min` may as well be the least of three specimens.
    """
    scenario, table = reader.scenario, reader.table
    data = scenario.data
    known = [*scenario.names, *data.columns, *data.where, *data.valid, *data.group, data.id, data.time]
    read = {
        id(reader.cells(name))
        for name in (*scenario.context, *scenario.setpoints, *limit_headers(scenario))
        if reader.has(name)
    }
    named = {header_key(header) for header in headers_of(scenario, filter(None, known))}
    keys = set(map(header_key, table.headers))
    for name in scenario.outcomes:
        # Results, with their intervals, may come back as orders or rows.
        if (interval := {header_key(name + end) for end in ("", ".low", ".high")}) <= keys:
            named |= interval
    stems = _stems(scenario)
    for index, (header, cells) in enumerate(zip(table.headers, table.columns, strict=True)):
        if id(cells) in read or header_key(header) in named or not cells.filled.any():
            continue
        if meant := _meant_limit(scenario, stems, header) or _sized_as_limit(reader, index):
            raise SetpointError(
                f"{table.place}: The column {shown(header)} looks like a limit, but would limit nothing. "
                f"{meant} If it is no limit, remove it, or give it a name of its own under data.columns."
            )


def _sized_as_limit(reader: LaterReader, index: int) -> str:
    """`Yield min` names nothing in a scenario that says ys, but its numbers may show what it limits."""
    scenario, (stem, unit, is_sure) = reader.scenario, split_header(reader.table.headers[index])
    words = _words(stem if is_sure else reader.table.headers[index])
    ends = [_END_OF[word] for word in words if word in _PLAIN_ENDS]
    rest = "".join(word for word in words if word not in _PLAIN_ENDS)
    inputs = {
        "".join(_words(each)) for each in headers_of(scenario, [*scenario.context, *scenario.setpoints])
    }
    # Rows of history bring all sorts of columns along, such as soak_min.
    if not ends or rest in inputs or any(map(reader.has, scenario.outcomes)):
        return ""
    end, own = ends[0], column_numbers(reader.table, index).values
    for name in scenario.outcomes:
        if name in scenario.objectives or name in reader.past.pass_fail or reader.has(f"{name}.{end}"):
            continue
        target = reader.past.units.get(name, "")
        # A size may agree by chance, so a unit must agree too, or the scenario must expect such a limit.
        is_expected = any(getattr(limit, end) is not None for _, limit in scenario.limits_on(name))
        if is_sure and target:
            values = converted(own, unit, target)
        elif is_expected or not rest or not (scenario.limits or scenario.specs):
            values = own
        else:
            continue
        low, high = np.nanquantile(reader.past.columns[name], [0.01, 0.99])
        low, high = (low / _NEAR, high) if end == "min" else (low, high * _NEAR)
        if values is not None and (size := size_of(values)) and low <= size <= high:
            return f"Its numbers are the size of {name}. Did you mean '{name}.{end}'?"
    return ""


def check_result_columns(reader: LaterReader) -> None:
    """An order's column of results is ignored, so it must not hold ranges, such as ≥355 or 470-630."""
    history = reader.past
    for name in filter(reader.has, reader.scenario.results):
        cells = reader.cells(name)
        ranges = cells.matching(_RANGE) & cells.matching(".*[0-9].*")
        if is_convertible("min", history.units.get(name, "")):
            ranges &= ~cells.matching("(?i:[0-9.,]+ ?(?:min|мин).*)")
        if name in history.censoring and ranges.any():
            # A lab's <0.002 is a result, if history has that bound too.
            bounds = history.columns[name][history.censoring[name] != 0]
            ranges &= ~(cells.matching("'?[<>≤≥].*") & np.isin(reader.numbers(name, needed=False), bounds))
        for row in np.flatnonzero(ranges).tolist():
            problem = (
                f"{reader.spot(name, row)}: {shown(cells[row])} looks like a limit, but would limit "
                f"nothing. Put the ends in columns headed '{name}.min' and '{name}.max'."
            )
            if ranges[cells.filled].all():
                raise SetpointError(problem)
            reader.problems.setdefault(row, problem)


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]{2})", " ", normal(text)).casefold()
    return re.findall(r"[^\W_]+|[<>≤≥]", re.sub(r"/ ?(?:min|мин)\b", "", spaced))


def _is_unit(word: str) -> bool:
    return word in ("c", "f") or is_unit(word)


def _stems(scenario: Scenario) -> dict[str, str]:
    """Each spelling of a name that can be limited: with no spaces or signs, and with or without a unit."""
    whole, bare = {}, {}
    for name in limitable(scenario):
        for header in headers_of(scenario, [name]):
            words = _words(header)
            whole["".join(words)] = name
            if len(words) > 1 and _is_unit(words[-1]):
                bare["".join(words[:-1])] = name
            bare["".join(_words(re.sub(r"[(\[,].*", "", header)))] = name
    return {stem: name for stem, name in (bare | whole).items() if stem}


def _meant_limit(scenario: Scenario, stems: Mapping[str, str], header: str) -> str:
    """A sentence on the limit that a header may mean, or nothing."""
    words = _words(header)
    if not (_END_OF.keys() - _WEAK_ENDS.keys()) & set(words):
        words = _words(re.sub(rf"\b({_GLUED})|({_GLUED})(?=\b|值)", r" \1\2 ", " ".join(words)))
    dotted = re.fullmatch(r"(.*\w|.*[)\]])\. ?(\w+)( ?[(\[].*)?", normal(header))
    if dotted and (mistyped := get_close_matches(dotted[2].lower(), ENDS, n=1, cutoff=0.65)):
        words = _words(dotted[1]) + mistyped
    unit = _words(" ".join(re.findall(r"[(\[,].*", header)))
    # Each run of words may be the name, the longest first. The words around it must then say which end.
    words = words[:_MOST_WORDS]
    for start, stop in sorted(combinations(range(len(words) + 1), 2), key=lambda run: run[0] - run[1]):
        stem, rest = "".join(words[start:stop]), words[:start] + words[stop:]
        if not (ends := [_END_OF[word] for word in rest if word in _END_OF]):
            continue
        alone = all(w in _END_OF or w in _FILLERS or w in unit or w.isdigit() or _is_unit(w) for w in rest)
        # Short names, such as C or S, turn up in many headers that have nothing to do with them.
        close = (
            [stem]
            if stem in stems
            else get_close_matches(stem, stems, 1, 0.8)
            if alone and len(stem) > 4
            else []
        )
        telling = len(stem) > 3 or (len(stem) > 1 and rest[0] in _END_OF and start <= 1)
        telling &= any(word in _END_OF and word not in _WEAK_ENDS for word in rest)
        if close and (alone or (telling and stems[close[0]] in scenario.results)):
            name, end = stems[close[0]], next(filter(None, reversed(ends)), "")
            return f"Did you mean '{name}.{end}'?" if end else f"Did you mean '{name}.min' or '{name}.max'?"
    if dotted and dotted[2].lower() in (*ENDS, "minimum", "maximum"):
        fix = did_you_mean(dotted[1], limitable(scenario))
        return f"{shown(dotted[1])} is not an outcome, formula or setpoint. {fix}"
    return ""
