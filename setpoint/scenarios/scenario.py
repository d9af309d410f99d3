"""A whole scenario, and what follows from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator, PrivateAttr, SerializeAsAny

from setpoint.errors import SetpointError
from setpoint.scenarios.formulas import Formula, quoted
from setpoint.scenarios.sections import Data, Limit, Method, OrderFile, Outcome, RegionChoice, Setpoint, Spec
from setpoint.scenarios.values import (
    Arithmetic,
    Count,
    Keys,
    Misfit,
    Number,
    Section,
    Text,
    Texts,
    WrittenNumber,
    as_number,
    found,
)

PRICED = "priced"
InlineOrders = tuple[dict[str, Any], ...]


@dataclass(frozen=True)
class Origin:
    """Where a scenario came from, so that an error can point at the line."""

    file: Path | None = None
    folder: Path = Path()
    lines: Mapping[Keys, int] = field(default_factory=dict)

    def error(self, keys: Sequence[str | int], problem: str) -> SetpointError:
        place = [str(self.file) if self.file else "The scenario"]
        prefixes = (tuple(keys[:length]) for length in range(len(keys), 0, -1))
        if line := next((self.lines[prefix] for prefix in prefixes if prefix in self.lines), None):
            place.append(f"line {line}")
        if keys:
            place.append("".join(f"[{k + 1}]" if isinstance(k, int) else f".{k}" for k in keys)[1:])
        return SetpointError(f"{', '.join(place)}: {problem}")


def _confidence(value: object) -> float | str:
    if isinstance(value, str) and value.lower() in ("none", "usual"):
        return value.lower()
    try:
        if 0 < (chance := as_number(value)) < 1:
            return chance
    except Misfit:
        pass
    raise Misfit(f"Found {found(value)}. Give a chance above 0 and below 1, such as 0.95, or `none`.")


def _orders(value: object) -> OrderFile | InlineOrders:
    if not isinstance(value, list | tuple):
        return OrderFile.model_validate(value)
    for index, order in enumerate(value):
        if not isinstance(order, Mapping):
            raise Misfit(f"Found {found(order)}, where an order such as {{id: A, grade: S355}} goes.", index)
    return tuple(dict(_cells(order)) for order in value)


def _cells(order: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """An inline order as a table's row, so `yield: {min: 355}` is the column `yield.min`."""
    for key, value in order.items():
        if isinstance(value, Mapping):
            yield from _cells(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value.text if isinstance(value, WrittenNumber) else value


def _by_name(value: object) -> object:
    """A list of names stands for those names with no options."""
    names = [value] if isinstance(value, str) else value
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        return dict.fromkeys(names)
    return value


@lru_cache(maxsize=64)
def _price_formula(prices: tuple[tuple[str, float], ...]) -> Formula:
    return Formula(" + ".join(f"{price!r} * {quoted(name)}" for name, price in prices))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)


class Scenario(Section):
    """What to learn from a plant's history, what may be changed, and what to aim for."""

    name: Text = "Scenario"
    data: Data = Data()
    context: Texts = ()
    """Columns fixed by the order: numbers or categories."""
    setpoints: Annotated[
        dict[str, Setpoint],
        Field(min_length=1),
        BeforeValidator(_by_name, json_schema_input_type=dict[str, Setpoint] | Texts),
    ]
    """What the engineer can change."""
    outcomes: Annotated[
        dict[str, Outcome], BeforeValidator(_by_name, json_schema_input_type=dict[str, Outcome] | Texts)
    ] = Field(default={})
    """What is learned from history."""
    formulas: dict[str, Arithmetic] = Field(default={})
    """Arithmetic on context, setpoints, outcomes and other formulas."""
    minimize: Texts = ()
    maximize: Texts = ()
    weights: dict[str, Annotated[Number, Field(ge=0)]] = Field(default={})
    """How much each objective counts in choosing a front's compromise."""
    limits: dict[str, Limit] = Field(default={})
    specs: tuple[Spec, ...] = ()
    """Limits by grade or size. Each match overrides `limits`, and a later match an earlier one."""
    confidence: Annotated[
        float | Literal["none", "usual"],
        PlainValidator(
            _confidence,
            json_schema_input_type=Annotated[float, Field(gt=0, lt=1)] | Literal["none", "usual"],
        ),
    ] = "usual"
    """The chance that the product, as measured, meets all its limits at once."""
    region: RegionChoice = RegionChoice()
    optimizer: Method = Method()
    max_used: Count | None = None
    """How many `min_if_used` additions may be non-zero."""
    max_changes: Count | None = None
    """How many setpoints may differ from the order's plan."""
    units: dict[str, Text] = Field(default={})
    """Units to show, for any name."""
    seed: Annotated[Count, Field(lt=2**32)] = 0
    orders: (
        SerializeAsAny[
            Annotated[
                OrderFile | InlineOrders,
                PlainValidator(_orders, json_schema_input_type=OrderFile | InlineOrders),
            ]
        ]
        | None
    ) = None
    """A file of orders, or a list of them."""

    _origin: Origin = PrivateAttr(default=Origin())

    @property
    def source(self) -> Path | None:
        return self._origin.file

    @property
    def folder(self) -> Path:
        """What relative paths start from."""
        return self._origin.folder

    def error(self, keys: Sequence[str | int], problem: str) -> SetpointError:
        return self._origin.error(keys, problem)

    def locate(self, path: str) -> Path:
        """A path of the scenario, which may have been written on Windows."""
        return self.folder / Path(path.replace("\\", "/")).expanduser()

    @property
    def input_files(self) -> tuple[Path, ...]:
        paths = [*self.data.path, *([self.orders.path] if isinstance(self.orders, OrderFile) else [])]
        return (*([self.source] if self.source else []), *map(self.locate, paths))

    @property
    def objectives(self) -> tuple[str, ...]:
        return self.minimize + self.maximize

    @property
    def expressions(self) -> dict[str, Formula]:
        """The formulas, and `priced` where any setpoint has a price."""
        prices = tuple((name, each.price) for name, each in self.setpoints.items() if each.price is not None)
        return ({PRICED: _price_formula(prices)} if prices else {}) | self.formulas

    @property
    def names(self) -> tuple[str, ...]:
        """All context, setpoints, outcomes and expressions."""
        return (*self.context, *self.setpoints, *self.outcomes, *self.expressions)

    def unit(self, name: str) -> str:
        described = self.setpoints.get(name) or self.outcomes.get(name)
        return (described.unit if described else None) or self.units.get(name, "")

    def inputs_of(self, outcome: str) -> tuple[str, ...]:
        """What the outcome's model learns from."""
        described = self.outcomes[outcome]
        names = self.names
        mentioned = [name for name in _strings(described.model.options) if name in names]
        if described.model.name == "total_energy":
            return tuple(dict.fromkeys(mentioned))
        listed = (*self.context, *self.setpoints) if described.inputs is None else described.inputs
        physics: set[str] = set()
        if described.baseline:
            physics |= self.through_formulas(described.baseline.names) & self.setpoints.keys()
            if described.inputs is None:
                physics |= self._scales(described.baseline) - set(mentioned)
        return tuple(name for name in dict.fromkeys([*listed, *mentioned]) if name not in physics)

    def _scales(self, baseline: Formula) -> set[str]:
        """The names that multiply or divide a setpoint, such as a heat's weight.

        Where the dose follows the weight, a model given the weight learns to cancel the dilution.
        """
        expressions = self.expressions
        behind = [expressions[name] for name in self.through_formulas(baseline.names) & expressions.keys()]
        scales: set[str] = set()
        for formula in (baseline, *behind):
            for sides in formula.factors():
                left, right = map(self.through_formulas, sides)
                for dose, scale in ((left, right), (right, left)):
                    if not dose.isdisjoint(self.setpoints):
                        scales |= scale
        return scales

    def needs(self, name: str) -> tuple[str, ...]:
        """The names that a formula or an outcome is directly computed from."""
        if name in self.outcomes:
            baseline = self.outcomes[name].baseline
            return (*self.inputs_of(name), *sorted(baseline.names if baseline else ()))
        formula = self.expressions.get(name)
        return tuple(sorted(formula.names)) if formula else ()

    def depends_on(self, name: str) -> frozenset[str]:
        """All names behind a formula or an outcome."""
        return self._behind(self.needs(name), stop=frozenset())

    def is_predicted(self, name: str) -> bool:
        """Whether a name is an outcome, or a formula of one."""
        return not self.through_formulas(frozenset([name])).isdisjoint(self.outcomes)

    def through_formulas(self, names: frozenset[str]) -> frozenset[str]:
        """These names and all that their formulas use, without looking behind outcomes."""
        return self._behind(tuple(names), stop=frozenset(self.outcomes))

    def _behind(self, names: tuple[str, ...], stop: frozenset[str]) -> frozenset[str]:
        seen: set[str] = set()
        waiting = list(names)
        while waiting:
            if (name := waiting.pop()) not in seen:
                seen.add(name)
                waiting += () if name in stop else self.needs(name)
        return frozenset(seen)

    @property
    def evaluation_order(self) -> tuple[str, ...]:
        """Expressions and outcomes, each after what it needs."""
        graph = {name: self.needs(name) for name in (*self.outcomes, *self.expressions)}
        return tuple(name for name in TopologicalSorter(graph).static_order() if name in graph)
