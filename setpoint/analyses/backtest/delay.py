"""How long the lab takes over each outcome."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from setpoint.arrays import Floats
from setpoint.errors import SetpointError, did_you_mean
from setpoint.scenarios import Scenario
from setpoint.wording import counted, figure, shown

OneDelay = int | str | timedelta
DelaySource = OneDelay | Sequence[OneDelay] | Mapping[str, OneDelay] | None

_SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
_SECONDS |= {"d": 86_400, "day": 86_400, "w": 604_800, "week": 604_800}
_ROWS = re.compile(r"([0-9]{1,12})(?:\.0*)?\s*(?:rows?)?")
_DURATION = re.compile(rf"([0-9]*\.?[0-9]+)\s*({'|'.join(_SECONDS)})s?")


@dataclass(frozen=True)
class Delay:
    """So many rows, or so many seconds."""

    rows: int = 0
    seconds: float = 0.0

    def arrived(self, times: Floats, place: int) -> int:
        """How many of the rows before this one have their results when it is made."""
        if self.seconds:
            return int(np.searchsorted(times[:place], times[place] - self.seconds, side="right"))
        return max(place - self.rows, 0)

    def __str__(self) -> str:
        if not self.seconds:
            return counted(self.rows, "row")
        unit = next((unit for unit in ("d", "h", "min") if self.seconds % _SECONDS[unit] == 0), "s")
        return f"{figure(self.seconds / _SECONDS[unit])} {unit}"


def read_delays(scenario: Scenario, given: DelaySource, *, dated: bool) -> dict[str, Delay]:
    """Each outcome's delay. One that names its outcome, as in sulphur=2h, overrides one that names none."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        items = given if isinstance(given, list | tuple) else [] if given is None else [given]
        texts = [part for item in items for part in _text(item).split(",") if part.strip()]
        pairs = [(name.strip(), text) for name, _, text in (each.rpartition("=") for each in texts)]
    delays: dict[str, Delay] = {}
    for name, value in pairs:
        if name and name not in scenario.outcomes:
            raise SetpointError(f"delay: '{name}' is no outcome. {did_you_mean(name, scenario.outcomes)}")
        if name in delays:
            raise SetpointError(
                f"delay: There are two for {name or 'all outcomes'}. Give one, with a point for any decimals."
            )
        delays[name] = _delay(_text(value).strip(), dated)
    return {name: delays.get(name, delays.get("", Delay())) for name in scenario.outcomes}


def _text(value: object) -> str:
    return f"{value.total_seconds():f} s" if isinstance(value, timedelta) else str(value)


def _delay(text: str, dated: bool) -> Delay:
    if rows := _ROWS.fullmatch(text.lower()):
        return Delay(rows=int(rows[1]))
    if not (duration := _DURATION.fullmatch(text.lower())):
        raise SetpointError(
            f"delay: Found {shown(text)}. Give a number of rows, such as 10, "
            "or a time, such as 45min, 2h or 3d."
        )
    if not dated:
        raise SetpointError(
            f"delay: {shown(text)} is a time, which needs a column of dates as data.time. "
            "Name that column, or give the delay as a number of rows."
        )
    return Delay(seconds=float(duration[1]) * _SECONDS[duration[2]])
