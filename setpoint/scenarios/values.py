"""The kinds of value that a scenario holds, each with the shorthands that it accepts."""

import math
import os
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    model_validator,
)

from setpoint.errors import SetpointError, did_you_mean
from setpoint.scenarios.formulas import Formula

Keys = tuple[str | int, ...]


class WrittenNumber(float):
    """A number that remembers its spelling, since a grade 1.0570 or an id 007 is text."""

    text: str

    @classmethod
    def of(cls, value: float, text: str) -> Self:
        number = cls(value)
        number.text = text
        return number


class Misfit(ValueError):
    """What is wrong with a value, and the keys that lead from that value to the fault."""

    def __init__(self, problem: str, *keys: str | int) -> None:
        super().__init__(problem)
        self.keys: Keys = keys


def found(value: object) -> str:
    """A value as its writer would recognise it."""
    if isinstance(value, Mapping):
        return "keys and values (" + ", ".join(map(str, value))[:60] + ")"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(found(item) for item in value[:5]) + (", ...]" if value[5:] else "]")
    if isinstance(value, WrittenNumber):
        return value.text[:60]
    if isinstance(value, bool):
        return str(value).lower()
    return "nothing" if value is None else repr(value)[:80]


def as_text(value: object) -> str:
    if isinstance(value, WrittenNumber | bool):
        return found(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, str | Real):
        return str(value)
    raise Misfit(f"Found {found(value)}, where a name or text is needed.")


def as_number(value: object) -> float:
    try:
        number = float(value) if isinstance(value, str | Real) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise Misfit(
            f"Found {found(value)}, where a number is needed. Write it like 1250 or 0.25, with no unit."
        )
    return number


def _as_whole(value: object) -> int:
    number = as_number(value)
    if not number.is_integer():
        raise Misfit(f"Found {found(value)}, where a whole number is needed.")
    return int(number)


def as_list(value: object) -> object:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]


def _as_formula(value: object) -> Formula:
    try:
        return value if isinstance(value, Formula) else Formula(as_text(value))
    except SetpointError as error:
        raise Misfit(str(error)) from None


def plain(value: Any) -> Any:
    """Options as ordinary Python values: a number written without a point is an int."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, WrittenNumber):
        return int(value) if value.text.lstrip("+-").isdigit() and value.is_integer() else float(value)
    return value


Text = Annotated[str, BeforeValidator(as_text, json_schema_input_type=str | float)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list, json_schema_input_type=Text | list[Text])]
Number = Annotated[float, BeforeValidator(as_number)]
Positive = Annotated[float, Field(gt=0), BeforeValidator(as_number)]
Count = Annotated[int, Field(ge=0), BeforeValidator(_as_whole)]
Ordinal = Annotated[int, Field(ge=1), BeforeValidator(_as_whole)]
Arithmetic = Annotated[
    Formula,
    PlainValidator(_as_formula, json_schema_input_type=str | float),
    PlainSerializer(lambda formula: formula.text, return_type=str),
]


class SchemaSection(BaseModel):
    """A frozen group of keys. An unknown key is an error, and a key left empty takes its default."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    # The key that a bare value stands for, as `region: hull` does for `region: {kind: hull}`.
    shorthand: ClassVar[str | None] = None

    @classmethod
    def arranged(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """The keys as the fields hold them, for sections that are written in another shape."""
        return given

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if given is None:
            return {}
        if not isinstance(given, Mapping):
            if cls.shorthand is None:
                keys = ", ".join(list(cls.model_fields)[:8])
                raise Misfit(f"Found {found(given)}, where `key: value` pairs are needed, such as {keys}.")
            given = {cls.shorthand: given}
        given = cls.arranged(given)
        for key in given:
            if key not in cls.model_fields:
                raise Misfit(f"Unknown key '{key}'. {_fix_for_key(str(key), cls.model_fields)}", key)
        return {key: value for key, value in given.items() if value is not None}


def _fix_for_key(key: str, known: Iterable[str]) -> str:
    if key.isdigit():
        return "A comma inside { } starts a new key: write decimals with a point, and no thousands mark."
    if ":" in key:
        return "Put a space after the colon."
    return did_you_mean(key, known)
