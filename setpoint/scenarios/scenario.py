"""A whole scenario, and what follows from it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, PrivateAttr, SerializeAsAny

from setpoint.errors import SetpointError
from setpoint.files.patterns import all_files, located
from setpoint.scenarios.data_sections import Data, OrderFile
from setpoint.scenarios.formulas import Formula, quoted
from setpoint.scenarios.graph import DependencyGraph, ModelColumns
from setpoint.scenarios.sections import Method, Outcome, RegionChoice, Setpoint
from setpoint.scenarios.specs import Limit, Limits, Spec
from setpoint.scenarios.values import (
    Arithmetic,
    Count,
    Keys,
    Misfit,
    Number,
    SchemaSection,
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


class Scenario(SchemaSection):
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
    limits: Limits = Field(default={})
    """What every order must meet. `none` leaves a name free, unless a spec limits it."""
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
    unlogged: Annotated[Number, Field(ge=0, lt=1)] = 0.5
    """The share of operators' own variation that may answer causes that aren't logged. 0 is an experiment."""
    region: RegionChoice = RegionChoice()
    optimizer: Method = Method()
    max_used: Count | None = None
    """How many `min_if_used` additions may be non-zero."""
    max_changes: Count | None = None
    """How many setpoints may differ from the order's plan."""
    units: dict[str, Text] = Field(default={})
    """Any name's unit. Files' numbers are converted to it."""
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
    _model_columns: Callable[["Scenario", str], ModelColumns] = PrivateAttr()

    @property
    def origin(self) -> Origin:
        return self._origin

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
        return located(self.folder, path)

    @property
    def input_files(self) -> tuple[Path, ...]:
        paths = [*self.data.files, *(self.orders.files if isinstance(self.orders, OrderFile) else ())]
        return (*([self.source] if self.source else []), *all_files(self.folder, paths))

    @property
    def objectives(self) -> tuple[str, ...]:
        return self.minimize + self.maximize

    @cached_property
    def expressions(self) -> dict[str, Formula]:
        """The formulas, and `priced` where any setpoint has a price."""
        costs = [
            f"{each.price!r} * {quoted(n)}" for n, each in self.setpoints.items() if each.price is not None
        ]
        return ({PRICED: Formula(" + ".join(costs))} if costs else {}) | self.formulas

    @property
    def results(self) -> tuple[str, ...]:
        """The outcomes and expressions."""
        return (*self.outcomes, *self.expressions)

    @property
    def names(self) -> tuple[str, ...]:
        """All context, setpoints, outcomes and expressions."""
        return (*self.context, *self.setpoints, *self.outcomes, *self.expressions)

    def limits_on(self, name: str) -> list[tuple[Keys, Limit]]:
        """Each limit on this name, in `limits` and then in the specs, with its place in the file."""
        places: list[tuple[Keys, dict[str, Limit]]] = [(("limits",), self.limits)]
        places += [(("specs", index, "limits"), spec.limits) for index, spec in enumerate(self.specs)]
        return [((*keys, name), limits[name]) for keys, limits in places if name in limits]

    def unit(self, name: str) -> str:
        described = self.setpoints.get(name) or self.outcomes.get(name)
        return (described.unit if described else None) or self.units.get(name, "")

    @cached_property
    def graph(self) -> DependencyGraph:
        named = {name: self._model_columns(self, name) for name in self.outcomes}
        return DependencyGraph(self.context, tuple(self.setpoints), self.expressions, self.outcomes, named)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        for cached in ("expressions", "graph"):
            vars(copy).pop(cached, None)
        return copy
