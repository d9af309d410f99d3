"""The optimizers by name, and the checking of their options."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from setpoint.errors import SetpointError, did_you_mean

MAX_EVALUATIONS = 1_000_000

Objectives = Literal["one", "several", "any"]
Budget = Annotated[int, Field(ge=1, le=MAX_EVALUATIONS)]


@dataclass(frozen=True)
class Optimizer:
    """`search(evaluator, rng, *, options...)` proposes points until it returns or the budget ends it."""

    name: str
    search: Callable[..., None]
    evaluations: int
    objectives: Objectives


# Each is the function of its own name in the module of that name, imported when first used.
_BUILT_IN: dict[str, tuple[int, Objectives]] = {
    "auto": (6_000, "any"),
    "diipso": (9_000, "one"),
    "pso": (25_000, "one"),
    "ga": (15_000, "one"),
    "sa": (12_000, "one"),
    "aco": (20_000, "one"),
    "ggo": (6_000, "one"),
    "hpsoga": (25_000, "one"),
    "de": (10_000, "one"),
    "cmaes": (10_000, "one"),
    "tpe": (300, "one"),
    "random": (10_000, "any"),
    "nsga2": (10_000, "several"),
    "nsga3": (10_000, "several"),
    "smsemoa": (10_000, "several"),
}
_registered: dict[str, Optimizer] = {}


def optimizer_names(objectives: int | None = None) -> tuple[str, ...]:
    """Every name, or those that can take so many objectives."""
    kinds = {name: kind for name, (_, kind) in _BUILT_IN.items()}
    kinds |= {name: optimizer.objectives for name, optimizer in _registered.items()}
    return tuple(name for name, kind in kinds.items() if objectives is None or _suits(kind, objectives))


def register_optimizer(
    name: str, optimizer: Callable[..., None], *, evaluations: int = 10_000, objectives: Objectives = "one"
) -> None:
    """Make `optimizer(evaluator, rng)` available by name. Its keyword-only parameters are its options."""
    if name in _BUILT_IN:
        raise SetpointError(f"The optimizer '{name}' is built in. Register yours under another name.")
    try:
        inspect.signature(optimizer).bind(None, None)
    except TypeError:
        raise SetpointError(
            f"The optimizer '{name}' must be a function of an evaluator and a generator, "
            "with a default for each option."
        ) from None
    _check_value(name, "objectives", Objectives, objectives)
    _check_value(name, "evaluations", Budget, evaluations)
    _registered[name] = Optimizer(name, optimizer, evaluations, objectives)


def find_optimizer(name: str | Optimizer) -> Optimizer:
    """The optimizer itself, which, unlike a registered name, can be sent to another process."""
    if isinstance(name, Optimizer):
        return name
    if name in _registered:
        return _registered[name]
    if name not in _BUILT_IN:
        raise SetpointError(f"There is no optimizer '{name}'. {did_you_mean(name, optimizer_names())}")
    return Optimizer(
        name, getattr(import_module(f"setpoint.optim.algorithms.{name}"), name), *_BUILT_IN[name]
    )


def check_optimizer(name: str | Optimizer, options: Mapping[str, Any], objectives: int) -> None:
    """Raise for an unknown name or option, a bad value, or a number of objectives that it can't take."""
    optimizer = find_optimizer(name)
    if not _suits(optimizer.objectives, objectives):
        takes = "one objective" if optimizer.objectives == "one" else "two or more objectives"
        raise SetpointError(
            f"The optimizer '{optimizer.name}' takes {takes}, and there {'is' if objectives == 1 else 'are'} "
            f"{objectives}. Choose from: {', '.join(optimizer_names(objectives))}."
        )
    known = _options(optimizer.search) if options else {}
    for option, value in options.items():
        if option not in known:
            raise SetpointError(
                f"The optimizer '{optimizer.name}' has no option '{option}'. {did_you_mean(option, known)}"
            )
        _check_value(optimizer.name, option, known[option], value)


def _suits(kind: Objectives, objectives: int) -> bool:
    return kind == "any" or (kind == "one") == (objectives == 1)


@cache
def _options(search: Callable[..., None]) -> dict[str, Any]:
    parameters = inspect.signature(search, eval_str=True).parameters.values()
    return {"evaluations": Budget} | {
        parameter.name: Any if parameter.annotation is parameter.empty else parameter.annotation
        for parameter in parameters
        if parameter.kind is parameter.KEYWORD_ONLY
    }


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(
        kind, config=ConfigDict(strict=True, allow_inf_nan=False, arbitrary_types_allowed=True)
    )


def _check_value(name: str, option: str, kind: Any, value: object) -> None:
    try:
        _adapter(kind).validate_python(value)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].replace("Input should", "It should")
        raise SetpointError(f"The optimizer '{name}' can't take {option}: {value!r}. {reason}.") from None
