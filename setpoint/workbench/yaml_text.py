"""Changing a YAML file's values, and no other byte of it: comments, order, spelling and line ends stay.

The parser says where each value lies, and only that stretch is written anew. A loader and dumper would fold
long lines again, and lose the comment that follows a removed key.
"""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events

from setpoint.data.drafting.writing import scalar
from setpoint.errors import SetpointError
from setpoint.scenarios.values import WrittenNumber
from setpoint.scenarios.yaml_document import parse_document

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_MOST_SPLICES = 500
Splice = tuple[int, int, str]


@dataclass
class _Node:
    """A stretch of the text. A mapping's children are its keys and values in turn."""

    event: Any
    start: int
    end: int
    children: list["_Node"] = field(default_factory=list)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.event, events.MappingStartEvent)

    @property
    def is_flow(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    @property
    def entries(self) -> list[tuple["_Node", "_Node"]]:
        """Each entry's first node and its value. In a list they are the same."""
        step = 2 if self.is_mapping else 1
        return list(zip(self.children[::step], self.children[step - 1 :: step], strict=True))


def values_of(name: str, text: str) -> Any:
    """The file's values, with each number as the text that spells it."""
    return _spelled(parse_document(name, text)[0])


def _spelled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _spelled(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_spelled, value))
    return value.text if isinstance(value, WrittenNumber) else value


def rewritten(name: str, text: str, wanted: dict[str, Any]) -> str:
    """The text, changed until it reads as `wanted`."""
    has_returns = "\r\n" in text
    text = text.replace("\r\n", "\n")
    text += "" if text.endswith("\n") else "\n"
    for _ in range(_MOST_SPLICES):
        if _same(held := values_of(name, text), wanted):
            return text.replace("\n", "\r\n") if has_returns else text
        tree = _tree(text)
        start, end, new = _sparing_aliases(_splice(text, tree, held, wanted, None), tree, held)
        text = text[:start] + new + text[end:]
    raise SetpointError(f"{name}: This change can't be written into the file. Make it in a text editor.")


def _same(one: Any, other: Any) -> bool:
    """A key left empty means the same as an empty list or mapping."""
    if one in (None, [], {}) or other in (None, [], {}):
        return one in (None, [], {}) and other in (None, [], {})
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return bool(one == other)


def _tree(text: str) -> _Node:
    def build(event: Any, rest: Iterator[Any], before: _Node | None) -> _Node:
        node = _Node(event, event.start_mark.index, event.end_mark.index)
        if isinstance(event, events.CollectionStartEvent):
            while not isinstance(last := next(rest), events.CollectionEndEvent):
                key = node.children[-1] if node.is_mapping and len(node.children) % 2 else None
                node.children.append(build(last, rest, key))
            node.end = last.end_mark.index if node.is_flow else node.children[-1].end
        elif before and node.start == node.end:  # A key with no value.
            colon = re.compile(r"( *:)?").match(text, before.end)
            node.start = node.end = colon.end() if colon else before.end
        else:  # A folded scalar takes in the blank lines after it.
            node.end = node.start + len(text[node.start : node.end].rstrip())
        return node

    with warnings.catch_warnings(action="ignore"):
        stream = iter(YAML(typ="safe", pure=True).parse(text.replace("\xa0", " ")))
        return build(next(each for each in stream if isinstance(each, events.NodeEvent)), stream, None)


def _sparing_aliases(splice: Splice, tree: _Node, held: Any) -> Splice:
    """If the change would remove an anchor, what refers to it is first written out."""
    removed: dict[str, Any] = {}
    for node, value in _with_values(tree, held):
        is_within = splice[0] <= node.start < splice[1]
        if not isinstance(node.event, events.AliasEvent):
            removed |= {node.event.anchor: value} if node.event.anchor and is_within else {}
        elif node.event.anchor in removed and not is_within:
            return node.start, node.end, _flow(removed[node.event.anchor])
    return splice


def _with_values(node: _Node, value: Any) -> Iterator[tuple[_Node, Any]]:
    yield node, value
    for at, (key, child) in enumerate(node.entries):
        inner = value and (value.get(key.event.value) if node.is_mapping else value[at])
        yield from _with_values(child, inner)


def _splice(text: str, node: _Node, held: Any, wanted: Any, key: _Node | None) -> Splice:
    """The next change to make within `node`, which is the value of `key` if it has one."""
    kind = dict if node.is_mapping else list
    if node.children and (isinstance(wanted, kind) or (wanted is None and not node.is_flow)):
        entries: Any = wanted or kind()
        return (_in_mapping if node.is_mapping else _in_list)(text, node, held, entries)
    if key and key.event.start_mark.column == 0 and isinstance(wanted, dict | list) and _is_tall(wanted):
        # A section gets a line for each entry, under the comment that its key may have.
        if node.start < node.end:
            return len(text[: node.start].rstrip(" ")), node.end, ""
        end = _line_end(text, node.end)
        return end, end, "".join(f"\n  {line}" for line in _lines(wanted))
    start = text.index(":", key.end) + 1 if key and node.children and not node.is_flow else node.start
    gap = " " if start < node.start or node.start == node.end else ""
    colon = ":" if key and start == key.end else ""
    return start, node.end, colon + gap + _flow(wanted)


def _in_mapping(text: str, node: _Node, held: dict[str, Any], wanted: dict[str, Any]) -> Splice:
    own = {key.event.value: (at, key, value) for at, (key, value) in enumerate(node.entries)}
    for name, value in wanted.items():
        if name in own and not _same(held.get(name), value):
            return _splice(text, own[name][2], held.get(name), value, own[name][1])
        if name not in held or not _same(held[name], value):
            return _appended(text, node, {name: value})
    if (gone := next(name for name in held if name not in wanted)) in own:
        return _removed(text, node, own[gone][0])
    # It was merged in by <<, so the mapping is written out in full.
    return node.start, node.end, _flow(wanted)


def _in_list(text: str, node: _Node, held: list[Any], wanted: list[Any]) -> Splice:
    pairs = enumerate(zip(held, wanted, strict=False))
    at = next((at for at, pair in pairs if not _same(*pair)), min(len(held), len(wanted)))
    if len(held) > len(wanted):
        return _removed(text, node, at)
    if at == len(held):
        return _appended(text, node, [wanted[at]])
    return _splice(text, node.children[at], held[at], wanted[at], None)


def _appended(text: str, node: _Node, entry: dict[str, Any] | list[Any]) -> Splice:
    if node.is_flow:
        end = node.children[-1].end
        return end, end, f", {_flow(entry)[1:-1]}"
    start, end = _entry_start(text, node, 0), _line_end(text, node.end)
    indent = start - _line_start(text, start)
    if indent == 0 and isinstance(entry, dict) and _is_tall(*entry.values()):
        return end, end, f"\n\n{_flow(*entry)}:"
    return end, end, "".join(f"\n{' ' * indent}{line}" for line in _lines(entry))


def _removed(text: str, node: _Node, at: int) -> Splice:
    entries = node.entries
    start, end = _entry_start(text, node, at), entries[at][1].end
    shares_line = bool(text[_line_start(text, start) : start].strip())
    if node.is_flow or shares_line:
        if at + 1 < len(entries):
            following = _entry_start(text, node, at + 1)
            between = text[end:following]
            return start, following, between[between.index("#") :] if "#" in between else ""
        if len(entries) == 1:
            return node.start, node.end, "{}" if node.is_mapping else "[]"
        before = entries[at - 1][1].end
        return (start if "#" in text[before:start] else before), end, ""
    start, end = _line_start(text, start), _line_end(text, end) + 1
    return start, end, "".join(re.findall(r"(?m)^ *#.*\n", text[start:end]))


def _entry_start(text: str, node: _Node, at: int) -> int:
    start = node.entries[at][0].start
    return start if node.is_mapping or node.is_flow else text.rindex("-", 0, start)


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _line_end(text: str, at: int) -> int:
    return text.index("\n", at)


def _is_tall(value: Any) -> bool:
    return bool(value) and (
        isinstance(value, dict) or (isinstance(value, list) and isinstance(value[0], dict))
    )


def _lines(value: dict[str, Any] | list[Any]) -> list[str]:
    if isinstance(value, dict):
        return [f"{_flow(key)}: {_flow(item)}" for key, item in value.items()]
    return [f"- {_flow(item)}" for item in value]


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_lines(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str):
        return value if _NUMBER.fullmatch(value) else scalar(value)
    return "null" if value is None else str(value).lower()
