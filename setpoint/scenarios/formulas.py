"""Arithmetic on named columns. A formula is parsed into NumPy operations, and can do nothing else."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from setpoint import caps
from setpoint.arrays import Floats
from setpoint.errors import SetpointError, did_you_mean

FUNCTIONS: dict[str, np.ufunc] = {
    "abs": np.absolute,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "ln": np.log,
    "log10": np.log10,
    "tanh": np.tanh,
    "min": np.minimum,
    "max": np.maximum,
}
_SUMS: dict[str, np.ufunc] = {"+": np.add, "-": np.subtract}
_PRODUCTS: dict[str, np.ufunc] = {"*": np.multiply, "/": np.divide}
_TYPESET = {"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/"}
_FIXES = {
    "^": "Write a power as **.",
    "%": "Write a percentage as a number, such as 0.05.",
    ",": "Write decimals with a point, and no thousands mark.",
    "=": "Write only the right-hand side; comparisons belong under limits.",
}
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
    r"|(?P<name>[^\W\d]\w*)|`(?P<quoted>(?:[^`]|``)+)`|(?P<sign>\*\*|\S)"
)

# A name to look up, a constant, or an operation on the values before it.
Step = str | float | np.ufunc


@dataclass(frozen=True)
class Formula:
    """A parsed formula. Call it with a value or an array for each of its `names`."""

    text: str
    # For a name that holds the index of a choice, the number that each choice stands for.
    choices: Mapping[str, tuple[float, ...]] = field(default_factory=dict, hash=False, repr=False)
    names: frozenset[str] = field(init=False, compare=False, repr=False)
    _steps: tuple[Step, ...] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        steps = _Parser(self.text).parse()
        object.__setattr__(self, "_steps", steps)
        object.__setattr__(self, "names", frozenset(step for step in steps if isinstance(step, str)))

    def __call__(self, values: Mapping[str, Floats | float]) -> Floats | float:
        stack: list[Any] = []
        for step in self._steps:
            if isinstance(step, str):
                value = values[step]
                if numbers := self.choices.get(step):
                    value = np.interp(value, range(len(numbers)), numbers, np.nan, np.nan)
                stack.append(value)
            elif isinstance(step, float):
                stack.append(step)
            elif step.nin == 1:
                stack[-1] = step(stack[-1])
            else:
                right = stack.pop()
                stack[-1] = step(stack[-1], right)
        result: Floats | float = stack[0]
        return result

    def on_rows(self, columns: Mapping[str, Floats], rows: int) -> Floats:
        """A value for each row of a table, blank where the arithmetic has no finite answer."""
        with np.errstate(all="ignore"):
            values = np.broadcast_to(self(columns), rows)
        return np.where(np.isfinite(values), values, np.nan)

    def factors(self) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
        """The names on the two sides of each product and quotient."""
        stack: list[frozenset[str]] = []
        for step in self._steps:
            if not isinstance(step, np.ufunc):
                stack.append(frozenset([step] if isinstance(step, str) else []))
            elif step.nin == 2:
                right = stack.pop()
                if step in _PRODUCTS.values():
                    yield stack[-1], right
                stack[-1] |= right


def quoted(name: str) -> str:
    """Any name, as a formula can hold it."""
    return "`" + name.replace("`", "``") + "`"


class _Parser:
    """Recursive descent, with the usual precedence. Only nesting recurses, so a long sum is fine."""

    def __init__(self, text: str) -> None:
        if len(text) > caps.FORMULA_CHARACTERS:
            raise SetpointError(
                f"The formula is longer than {caps.FORMULA_CHARACTERS:,} characters. Split it into several."
            )
        self.text = text
        self.tokens = list(_TOKEN.finditer(text))
        self.position = 0
        self.depth = 0
        self.steps: list[Step] = []

    def parse(self) -> tuple[Step, ...]:
        self.sum()
        if self.position < len(self.tokens):
            raise self.expected("one of + - * / **")
        return tuple(self.steps)

    def sum(self) -> None:
        self.product()
        while sign := self.take(*_SUMS):
            self.product()
            self.steps.append(_SUMS[sign])

    def product(self) -> None:
        self.power()
        while sign := self.take(*_PRODUCTS):
            self.power()
            self.steps.append(_PRODUCTS[sign])

    def power(self) -> None:
        self.depth += 1
        if self.depth > caps.FORMULA_DEPTH:
            raise SetpointError(
                f"The formula is nested more than {caps.FORMULA_DEPTH} deep. Split it into several."
            )
        if sign := self.take(*_SUMS):
            self.power()
            if sign == "-":
                self.steps.append(np.negative)
        else:
            self.operand()
            if self.take("**"):
                self.power()
                self.steps.append(np.power)
        self.depth -= 1

    def operand(self) -> None:
        if self.take("("):
            self.sum()
            self.close()
            return
        if self.position == len(self.tokens) or self.tokens[self.position]["sign"]:
            raise self.expected("a number or a name")
        token = self.tokens[self.position]
        self.position += 1
        if token["number"]:
            if math.isinf(float(token["number"])):
                raise SetpointError(f"The number {token['number'][:30]} is too large. Use a smaller one.")
            self.steps.append(float(token["number"]))
        elif token["quoted"]:
            self.steps.append(token["quoted"].replace("``", "`"))
        elif self.take("("):
            self.call(token["name"])
        else:
            self.steps.append(token["name"])

    def call(self, name: str) -> None:
        if name not in FUNCTIONS:
            raise SetpointError(
                f"'{name}' is not a function that a formula can use. {did_you_mean(name, FUNCTIONS)} "
                "A name with brackets in it goes between backticks, as in `Re (MPa)`."
            )
        function = FUNCTIONS[name]
        self.sum()
        arguments = 1
        while self.take(","):
            self.sum()
            arguments += 1
        self.close()
        if (arguments == 1) != (function.nin == 1):
            takes = "one value" if function.nin == 1 else "two or more values"
            raise SetpointError(f"{name}() takes {takes}, but '{self.text[:200]}' gives it {arguments}.")
        self.steps += [function] * max(1, arguments - 1)

    def close(self) -> None:
        if not self.take(")"):
            raise self.expected("a closing bracket")

    def take(self, *signs: str) -> str | None:
        """Moves past the next token if it is one of these signs."""
        if self.position < len(self.tokens):
            sign = self.tokens[self.position]["sign"]
            if (sign := _TYPESET.get(sign, sign)) in signs:
                self.position += 1
                return sign
        return None

    def expected(self, what: str) -> SetpointError:
        shown = self.text.strip()[:200]
        if self.position == len(self.tokens):
            return SetpointError(f"The formula '{shown}' ends where it needs {what}.")
        token = self.tokens[self.position]
        fix = _FIXES.get(
            token[0],
            "A formula is arithmetic only. A name with spaces or signs goes between backticks, "
            "as in `Re (MPa)`.",
        )
        return SetpointError(
            f"The formula '{shown}' has '{token[0][:30]}' at character {token.start() + 1}, "
            f"where it needs {what}. {fix}"
        )
