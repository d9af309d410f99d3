"""The changes that the page can ask for, made on a scenario's plain values. Numbers are held as text."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from setpoint import caps
from setpoint.errors import SetpointError
from setpoint.scenarios.values import Keys

Role = Literal["", "context", "setpoints", "outcomes", "id", "time", "group"]
# The key that a bare value stands for, by its place. A star is any name.
_SHORTHANDS = {
    ("data",): "path",
    ("orders",): "path",
    ("region",): "kind",
    ("optimizer",): "name",
    ("outcomes", "*", "model"): "name",
}
_LISTS = [
    ("context",),
    ("minimize",),
    ("maximize",),
    ("data", "path"),
    ("data", "group"),
    ("data", "sheet"),
    ("data", "categories"),
    ("data", "missing"),
    ("data", "trust"),
    ("orders", "sheet"),
]
# Under these, a name with nothing left to say is removed.
_PRUNED = ("limits", "when", "valid")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _as_mapping(keys: Keys, value: Any) -> Any:
    """What the shorthand at this place stands for. Anything else is left as it is."""
    if value is None or isinstance(value, dict) or not all(isinstance(each, str) for each in as_list(value)):
        return value
    if keys in (("setpoints",), ("outcomes",)):
        return dict.fromkeys(as_list(value))
    key = _SHORTHANDS.get((keys[0], "*", keys[2]) if len(keys) == 3 else keys)  # type: ignore[arg-type]
    return {key: value} if key else value


def spelled_out(value: Any, keys: Keys = ()) -> Any:
    """The values with no shorthand, so that the page finds each in one place."""
    value = as_list(value) if keys in _LISTS else _as_mapping(keys, value)
    if isinstance(value, dict):
        return {key: spelled_out(item, (*keys, key)) for key, item in value.items()}
    return value


def _section(document: dict[str, Any], keys: Keys) -> Any:
    """The mapping that these keys lead to, made if there is none."""
    held: Any = document
    for depth, key in enumerate(keys, 1):
        inner = _as_mapping(keys[:depth], _get(held, key))
        if not isinstance(inner, dict) and not (key == "specs" and depth == 1):
            inner = {}
        _put(held, key, held := [] if inner is None else inner)
    return held


def _get(held: Any, key: str | int) -> Any:
    if isinstance(held, dict) and isinstance(key, str):
        return held.get(key)
    if isinstance(held, list) and isinstance(key, int) and 0 <= key <= len(held):
        return held[key] if key < len(held) else None
    raise SetpointError(f"The scenario has no entry {key!r} there. Reload the page.")


def _put(held: Any, key: Any, value: Any) -> None:
    _get(held, key)
    if isinstance(held, list):
        held[key : key + 1] = [] if value is None else [value]
    elif value is None:
        held.pop(key, None)
    else:
        held[key] = value


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_text, value))
    return value if value is None or isinstance(value, bool) else str(value)


class Edit(BaseModel):
    """Sets one value, or with None removes it. A position just past a list's end appends."""

    model_config = ConfigDict(extra="forbid")
    keys: tuple[str | int, ...] = Field(min_length=1, max_length=caps.SCENARIO_DEPTH // 2)
    value: JsonValue = None

    def apply(self, document: dict[str, Any]) -> None:
        keys = self.keys
        _put(section := _section(document, keys[:-1]), keys[-1], _as_text(self.value))
        if not section and len(keys) > 2 and keys[-3] in _PRUNED:
            Edit(keys=keys[:-1]).apply(document)


class RoleEdit(BaseModel):
    """Gives a column a role, and takes away its old one. `source` says where a new name is in the file.

    Limits and formulas that name it are left for the engineer to mend, and never dropped.
    """

    model_config = ConfigDict(extra="forbid")
    name: str
    role: Role
    unit: str = ""
    labels: list[str] = []
    source: JsonValue = None
    options: dict[str, JsonValue] = {}  # Those that it had when it last had this role.

    def apply(self, document: dict[str, Any]) -> None:
        name, role, held = self.name, self.role, spelled_out(document)
        data, unit = _mapping(held.get("data")), self.unit
        for key in ("setpoints", "outcomes"):
            if key != role and name in _mapping(held.get(key)):
                unit = _mapping(_section(document, (key,)).pop(name)).get("unit") or unit
        if role != "context" and name in _mapping(held.get("units")):
            unit = document["units"].pop(name)
        changes: dict[Keys, Any] = {}
        for keys, names in ((("context",), held.get("context")), (("data", "group"), data.get("group"))):
            if (name in as_list(names)) != (role == keys[-1]):
                others = [each for each in as_list(names) if each != name]
                changes[keys] = others + [name] * (role == keys[-1])
        for key, roles in (("categories", ["context"]), ("trust", ["context", "setpoints", "outcomes"])):
            if role not in roles and name in (listed := as_list(data.get(key))):
                changes["data", key] = [each for each in listed if each != name]
        for key in ("id", "time"):
            if role == key or data.get(key) == name:
                changes["data", key] = name if role == key else None
        if role in ("setpoints", "outcomes") and name not in _mapping(held.get(role)):
            is_choice = role == "setpoints" and self.labels
            fresh = {"choices": self.labels} if is_choice else {"unit": unit} if unit else {}
            changes[role, name] = self.options or fresh
        if role == "context" and unit and name not in _mapping(held.get("units")):
            changes["units", name] = unit
        if role and self.source and name not in _mapping(data.get("columns")):
            changes["data", "columns", name] = self.source
        for place, value in changes.items():
            Edit(keys=place, value=value).apply(document)


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
