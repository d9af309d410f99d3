"""YAML text as plain values, with the line of every key."""

import warnings
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from setpoint import caps
from setpoint.errors import SetpointError
from setpoint.scenarios.values import Keys, WrittenNumber

_CORE = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_CORE + kind for kind in "map seq str int float bool null timestamp value merge".split()}  # noqa: SIM905


def parse_document(name: str, text: str) -> tuple[Any, dict[Keys, int]]:
    """The values are built here from the parser's nodes, so no tag can construct an object."""
    # Text pasted from a web page or a word processor is indented with no-break spaces.
    text = text.replace("\xa0", " ")
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = caps.SCENARIO_DEPTH
    try:
        with warnings.catch_warnings(action="ignore"):
            root = yaml.compose(text)
    except MarkedYAMLError as error:
        raise _syntax_error(name, text, error) from None
    except (YAMLError, AssertionError, ValueError) as error:
        raise SetpointError(f"{name}: This is not a YAML file: {str(error).splitlines()[0]}.") from None
    builder = _Builder(name)
    return (None if root is None else builder.build(root, ())), builder.lines


def _syntax_error(name: str, text: str, error: Any) -> SetpointError:
    line = (error.problem_mark or error.context_mark).line
    content = "".join(text.split("\n")[line : line + 1])
    if "depth" in error.problem:
        return SetpointError(
            f"{name}, line {line + 1}: Nested more than {caps.SCENARIO_DEPTH} deep. Flatten it."
        )
    if "\t" in content:
        fix = "Use spaces, not tabs."
    elif "escape" in error.problem:
        fix = "Write paths with / or between single quotes."
    else:
        fix = "Check the indentation and brackets, and quote text that has : # % ` or * in it."
    began = ""
    if error.context and error.context_mark and error.context_mark.line != line:
        began = f" ({error.context} from line {error.context_mark.line + 1})"
    return SetpointError(
        f"{name}, line {line + 1}: Can't read '{content.strip()[:80]}' as YAML: {error.problem}{began}. {fix}"
    )


class _Builder:
    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: dict[Keys, int] = {}
        self.values = 0

    def build(self, node: Node, keys: Keys, depth: int = 0) -> Any:
        self.values += 1
        if self.values > caps.SCENARIO_VALUES or depth > caps.SCENARIO_DEPTH:
            raise self.error(
                node,
                f"With its aliases written out, the file has more than {caps.SCENARIO_VALUES:,} values "
                f"or {caps.SCENARIO_DEPTH} levels. Use fewer aliases, and keep many orders in a table.",
            )
        if node.tag not in _PLAIN_TAGS:
            raise self.error(node, f"Found the tag {node.tag}. A scenario holds plain values: remove it.")
        if isinstance(node, MappingNode):
            return self.mapping(node, keys, depth + 1)
        if isinstance(node, SequenceNode):
            self.lines |= {(*keys, index): item.start_mark.line + 1 for index, item in enumerate(node.value)}
            return [self.build(item, (*keys, index), depth + 1) for index, item in enumerate(node.value)]
        return _scalar(str(node.tag).removeprefix(_CORE), node.value)

    def mapping(self, node: MappingNode, keys: Keys, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise self.error(key, "Found a list or a mapping where a key is needed. Quote it.")
            if key.tag == _CORE + "merge":
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if not isinstance(source, MappingNode):
                        raise self.error(key, "Only keys and values can be merged with <<.")
                    merged = self.build(source, keys, depth) | merged
                continue
            path = (*keys, key.value)
            if key.value in own:
                raise self.error(
                    key, f"The key '{key.value}' is already on line {self.lines[path]}. Keep one."
                )
            self.lines[path] = key.start_mark.line + 1
            own[key.value] = self.build(value, path, depth)
        return merged | own

    def error(self, node: Node, problem: str) -> SetpointError:
        return SetpointError(f"{self.name}, line {node.start_mark.line + 1}: {problem}")


def _scalar(kind: str, text: str) -> Any:
    if kind == "null":
        return None
    if kind == "bool" and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if kind in ("int", "float"):
        try:
            return WrittenNumber.of(float(text), text)
        except ValueError:
            return text
    return text
