"""A whole scenario, and what follows from it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainValidator,
    PrivateAttr,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
)

from setpoint.errors import SetpointError, without_passwords
from setpoint.files.patterns import all_files, located
from setpoint.scenarios.data_sections import Data, OrderFile
from setpoint.scenarios.formulas import Formula, quoted
from setpoint.scenarios.graph import DependencyGraph, ModelColumns
from setpoint.scenarios.sections import Method, Outcome, RegionChoice, Setpoint, TrialChoice
from setpoint.scenarios.specs import End, Limit, Limits, Range, Spec, Total, with_computed_sums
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
        error = SetpointError(f"{', '.join(place)}: {problem}")
        error.faults = ((tuple(keys), without_passwords(problem)),)
        return error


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


def _reading_choices(formula: Formula, setpoints: Mapping[str, Setpoint]) -> Formula:
    """The formula, taking each numeric choice as its number."""
    choices = {n: each.numbers for n, each in setpoints.items() if n in formula.names and each.numbers}
    return Formula(formula.text, choices) if choices else formula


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
    constants: Annotated[
        dict[str, Range], BeforeValidator(_by_name, json_schema_input_type=dict[str, Range] | Texts)
    ] = Field(default={})
    """Unknown numbers in baselines, which are fitted from history within their bounds."""
    outcomes: Annotated[
        dict[str, Outcome], BeforeValidator(_by_name, json_schema_input_type=dict[str, Outcome] | Texts)
    ] = Field(default={})
    """What is learned from history."""
    formulas: dict[str, Arithmetic] = Field(default={})
    """Arithmetic on context, setpoints, outcomes and other formulas."""
    minimize: Texts = ()
    maximize: Texts = ()
    target: dict[str, End] = Field(default={})
    """An objective: the least expected distance from this number, context column or formula of context."""
    off_spec_cost: Arithmetic | None = None
    """The price of a miss, in the objective's units: a number, or a formula of context."""
    totals: dict[str, Total] = Field(default={})
    """Limits on a setpoint, outcome or formula, summed over the book."""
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
    trial: TrialChoice = TrialChoice()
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

    @field_validator("outcomes")
    @classmethod
    def _baselines_read_choices(cls, given: dict[str, Outcome], info: ValidationInfo) -> dict[str, Outcome]:
        setpoints = info.data.get("setpoints", {})
        return given | {
            name: each.model_copy(update={"baseline": _reading_choices(each.baseline, setpoints)})
            for name, each in given.items()
            if each.baseline
        }

    @property
    def origin(self) -> Origin:
        return self._origin

    @field_validator("limits")
    @classmethod
    def _sums_in_limits(cls, given: dict[str, Limit], info: ValidationInfo) -> dict[str, Limit]:
        return with_computed_sums(given, info.data.get("outcomes", given))

    @field_validator("specs")
    @classmethod
    def _sums_in_specs(cls, given: tuple[Spec, ...], info: ValidationInfo) -> tuple[Spec, ...]:
        specs = []
        for index, spec in enumerate(given):
            try:
                limits = with_computed_sums(spec.limits, info.data.get("outcomes", spec.limits))
            except Misfit as misfit:
                raise Misfit(str(misfit), index, "limits", *misfit.keys) from None
            specs.append(spec.model_copy(update={"limits": limits}))
        return tuple(specs)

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
        orders = self.orders.files if isinstance(self.orders, OrderFile) else ()
        paths = [*self.data.files, *self.data.advice, *orders]
        return (*([self.source] if self.source else []), *all_files(self.folder, paths))

    @property
    def objectives(self) -> tuple[str, ...]:
        return (*self.minimize, *self.maximize, *self.distances)

    @property
    def distances(self) -> dict[str, str]:
        """Each target's objective, and the name whose distance it is."""
        return {f"{name}.distance": name for name in self.target}

    def fitted_terms(self, outcome: str) -> frozenset[str]:
        """The terms of a baseline that has constants: their effect is learned from history after all."""
        baseline = self.outcomes[outcome].baseline
        return baseline.names if baseline and baseline.names & self.constants.keys() else frozenset()

    @property
    def per_columns(self) -> list[str]:
        """The orders' columns by which some total is counted."""
        return list(dict.fromkeys(total.per for total in self.totals.values() if total.per))

    @property
    def is_soft(self) -> bool:
        """Whether a miss only has its price: no confidence is stated, so no order is refused for its risk."""
        stated = "confidence" in self.model_fields_set and self.confidence != "none"
        return self.off_spec_cost is not None and not stated

    @property
    def numeric_choices(self) -> set[str]:
        """The setpoints whose choices some arithmetic uses as numbers."""
        return {name for formula in self.graph.formulas.values() if formula for name in formula.choices}

    @cached_property
    def expressions(self) -> dict[str, Formula]:
        """The formulas, `priced` where any setpoint has a price, and each target's distance."""
        costs = [
            f"{each.price!r} * {quoted(n)}" for n, each in self.setpoints.items() if each.price is not None
        ]
        formulas = ({PRICED: Formula(" + ".join(costs))} if costs else {}) | self.formulas
        for distance, name in self.distances.items():
            aim = self.target[name]
            formulas[distance] = Formula(f"abs({quoted(name)} - ({getattr(aim, 'text', aim)}))")
        return {name: _reading_choices(formula, self.setpoints) for name, formula in formulas.items()}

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

    @property
    def limit_formulas(self) -> list[Formula]:
        """The ends of limits that follow from each order's context."""
        layers = (self.limits, *(spec.limits for spec in self.specs))
        return [end for layer in layers for limit in layer.values() for end in limit.computed.values()]

    def unit(self, name: str) -> str:
        name = self.distances.get(name, name)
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
