"""History in the order that it was made, and what was known at each point of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from setpoint.analyses.backtest.delay import Delay
from setpoint.arrays import Floats, Ints
from setpoint.data import History
from setpoint.data.history.clock import as_numbers, in_time_order
from setpoint.data.history.gathering import Gathered
from setpoint.data.history.lab_samples import find_samples
from setpoint.data.history.pass_fail import DIGITS, holds_digits
from setpoint.data.history.screening import screened
from setpoint.errors import SetpointError
from setpoint.scenarios import Scenario
from setpoint.uncertainty.drift.checkpoint import checkpoint

# A group that began more than this share of history ago is a recurring one, such as a recipe, and not a heat.
RECURRING = 1 / 8
FOLDS = 8


class View(NamedTuple):
    """What a replayed row may learn from: the first `rows` of the timeline, less the groups of one fold."""

    rows: int
    without: int | None = None


@dataclass(frozen=True, eq=False)
class Timeline:
    """`gathered` is uncleaned, and `order` lists its usable rows from the earliest on."""

    scenario: Scenario
    gathered: Gathered
    order: Ints
    delays: Mapping[str, Delay]

    @cached_property
    def times(self) -> Floats:
        time = self.gathered.time
        return np.arange(len(self.order), dtype=np.float64) if time is None else as_numbers(time[self.order])

    @cached_property
    def _group_starts(self) -> Ints:
        """The place of each row's first fellow under `data.group`."""
        places = np.arange(len(self.order))
        if not self.gathered.group_keys:
            return places
        keys = pd.DataFrame(np.column_stack(self.gathered.group_keys)[self.order])
        groups = keys.groupby(list(keys), sort=False, dropna=False).ngroup().to_numpy()
        return np.where(keys.isna().all(axis=1), places, np.unique(groups, return_index=True)[1][groups])

    def view(self, place: int, parts: int, every: int | None = None) -> View:
        """History is taken in `every` rows at a time, or else in `parts` steps for each doubling of it.

        Steps count from its start, so that neither later rows nor the replay's length can move them.
        """
        start = int(self._group_starts[place])
        # Stopping at a heat's first row costs little. For a recurring group, it would cost most of history.
        recurs = start < (1 - RECURRING) * place
        earlier = int(np.searchsorted(self.times, self.times[place if recurs else start]))
        step = every or 1 << max((earlier // parts).bit_length() - 1, 0)
        rows = earlier - earlier % step
        return View(rows, start % FOLDS if recurs and start < rows else None)

    def history(self, view: View) -> History:
        """These rows as they stood when the next was made, cleaned in the light of themselves alone."""
        places = np.arange(view.rows)
        if view.without is not None:
            places = places[self._group_starts[places] % FOLDS != view.without]
        awaited = {name: places >= arrived for name, arrived in self._arrived(places, view.rows).items()}
        for name in (name for name, rows in awaited.items() if len(rows) and rows.all()):
            raise SetpointError(f"No result of {name} is in by then. Shorten the delay.")
        history = self._screened(places, awaited)
        if history.time is None or not any(rows.any() for rows in awaited.values()):
            return history
        # Models whose own rows still await results would be trained again as each came in.
        settled = min(int((~rows).sum()) for rows in awaited.values())
        ordered, count = history.take(in_time_order(history.time)[0]), history.rows
        while count and (learned := checkpoint(self.scenario, ordered.take(np.arange(count)))) > settled:
            count = learned - 1
        if count == history.rows:
            return history
        return self._screened(places[:count], {name: rows[:count] for name, rows in awaited.items()})

    def _arrived(self, places: Ints, now: int) -> dict[str, int]:
        """For each outcome, the first place whose result is not in."""
        arrived = {name: delay.arrived(self.times, now) for name, delay in self.delays.items()}
        gathered = self.gathered
        for name in arrived.keys() - gathered.pass_fail.keys():
            known = places[places < arrived[name]]
            rows = self.order[known]
            results = gathered.columns[name][rows]
            if name in gathered.censoring:
                results = np.where(gathered.censoring[name][rows] == 0, results, np.nan)
            context = [gathered.columns[each][rows] for each in self.scenario.context]
            time = None if gathered.time is None else gathered.time[rows]
            if (samples := find_samples({name: results}, context, time).get(name)) is not None:
                # Where one lab result is copied to several rows, the latest may be the replayed row's own.
                arrived[name] = min(arrived[name], _open_sample(samples, known, now))
        return arrived

    def _screened(self, places: Ints, awaited: Mapping[str, np.ndarray]) -> History:
        if not len(places):
            raise SetpointError("None has been taken in by then.")
        scenario, in_file_order = self.scenario, np.argsort(self.order[places])
        part = self.gathered.take(self.order[places][in_file_order])
        columns, censoring = dict(part.columns), dict(part.censoring)
        for outcome, rows in awaited.items():
            late = rows[in_file_order]
            # A logged formula of a result would give it away.
            for name in columns.keys() & scenario.graph.computed_from([outcome]):
                if name == outcome or name not in scenario.outcomes:
                    columns[name] = np.where(late, np.nan, columns[name])
            if outcome in censoring:
                censoring[outcome] = np.where(late, 0.0, censoring[outcome])
        # Whether an outcome is censored, or only ever 0 and 1, is for these rows to say.
        censoring = {name: sides for name, sides in censoring.items() if sides.any()}
        digits = {name: DIGITS for name in scenario.outcomes if holds_digits(scenario, name, columns[name])}
        known = replace(part, columns=columns, censoring=censoring, pass_fail=digits | part.pass_fail)
        return screened(scenario, known)[0]


def _open_sample(samples: Ints, places: Ints, now: int) -> int:
    """The first place of the latest sample, if its rows come in a run that may not have ended."""
    copied = np.flatnonzero(samples >= 0)
    longest = int(np.bincount(samples[copied]).max())
    # Two lines' rows may alternate, each with its own sample.
    latest = copied[-2 * longest :]
    return int(places[latest[samples[latest] == samples[copied[-1]]]].min(initial=now))
