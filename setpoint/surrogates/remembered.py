"""What the models give at the rows that they learned from, kept so that a reload is quick."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from setpoint.arrays import Floats


@dataclass(frozen=True)
class Remembered:
    """Values are found by the very rows that they were computed from, so keeping them changes no answer."""

    values: dict[str, Floats] = field(default_factory=dict)

    def __call__(self, subject: str, compute: Callable[[Floats], Floats], x: Floats) -> Floats:
        """`compute(x)`. Under one `subject`, that must always be the same function."""
        key = f"{subject} {hashlib.sha256(np.ascontiguousarray(x).data).hexdigest()}"
        if key not in self.values:
            self.values[key] = compute(x)
        return self.values[key]
