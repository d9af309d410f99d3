"""One side of a limit."""

from dataclasses import dataclass

from setpoint.scenarios.specs import Side

ROUNDING = 1e-9  # A value this near to a limit, by ratio, meets it.


@dataclass(frozen=True)
class LimitSide:
    """One side of a limit. `scale` is a change that matters, in the limit's units."""

    name: str
    end: Side
    value: float
    scale: float

    @property
    def sign(self) -> float:
        return 1.0 if self.end == "max" else -1.0
