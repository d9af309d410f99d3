"""From the gathered rows to a history fit to learn from, with an account of all that was left out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data.advice.matching import Matched, match
from setpoint.data.conditions import matching, outside
from setpoint.data.history.bad_readings import BadReadings
from setpoint.data.history.gathering import Gathered, gather
from setpoint.data.history.lab_samples import find_samples
from setpoint.data.history.repeats import find_groups
from setpoint.data.history.table import OUTSIDE_VALID, History, Reading
from setpoint.data.parsing.labels import LabelIndex
from setpoint.errors import did_you_mean
from setpoint.files.reading import GARBLED_FIX, garbled_twin
from setpoint.scenarios.scenario import Scenario
from setpoint.wording import counted, figure, first_few

_MOST_CHOICES = 50


def load_history(scenario: Scenario, data: pd.DataFrame | None = None) -> History:
    """Reads the scenario's files, or else `data`, which has the same headers."""
    return screened(scenario, gather(scenario, data))[0]


def screened(scenario: Scenario, gathered: Gathered) -> tuple[History, Ints]:
    """The history, and which of the gathered rows it holds."""
    screen = _Screen(scenario, gathered)
    screen.keep_wanted_rows()
    screen.apply_valid_ranges()
    matched = screen.match_advice()
    screen.set_aside_errors(matched.experiments)
    return screen.history(matched), np.flatnonzero(screen.kept)


class _Screen:
    def __init__(self, scenario: Scenario, gathered: Gathered) -> None:
        self.scenario = scenario
        self.gathered = gathered
        self.columns = dict(gathered.columns)
        self.learned_from = scenario.graph.behind(scenario.outcomes)
        self.kept = np.ones(len(gathered.ids), dtype=bool)
        self.notes = list(gathered.notes)
        self.set_aside: list[Reading] = []
        self.far_out: list[Reading] = []
        self.left_out = {why: count for table in gathered.tables for why, count in table.left_out.items()}
        self.gappy: set[str] = set()
        self.zero_is_blank: set[str] = set()
        self.measured = [name for name in scenario.names if name in self.columns]

    def leave_out(self, rows: Bools, reason: str, *, wanted: bool = True) -> None:
        if len(dropped := np.flatnonzero(rows & self.kept)):
            places = first_few(self.gathered.places[row] for row in dropped)
            self.notes.append(f"Left out {counted(len(dropped), 'row')} {reason}: {places}.")
            self.kept &= ~rows
            if wanted:
                self.left_out[reason] = len(dropped)
        if not self.kept.any():
            raise self.scenario.error(("data",), f"No row of history is left. {self.notes[-1]}")

    def blank(self, name: str, rows: Bools, reason: str) -> None:
        values = self.columns[name]
        if len(found := np.flatnonzero(rows & self.kept)):
            examples = first_few(f"{figure(values[row])} in {self.gathered.places[row]}" for row in found)
            self.notes.append(f"Set aside {counted(len(found), 'value')} of {name} {reason}: {examples}.")
            self.set_aside += [
                Reading(self.gathered.ids[row], name, float(values[row]), reason) for row in found
            ]
            self.columns[name] = np.where(rows, np.nan, values)

    def computed(self, name: str, key: str) -> Floats:
        if name in self.columns and name not in self.scenario.expressions:
            return self.columns[name]
        known = self.scenario.graph.with_formulas(self.columns, len(self.kept))
        if name not in known:
            problem = f"History lacks a column that the formula '{name}' needs. Remove this rule."
            raise self.scenario.error(("data", key, name), problem)
        return known[name]

    def keep_wanted_rows(self) -> None:
        self.leave_out(self.gathered.overlong, "with more cells than the header")
        for name, condition in self.scenario.data.where.items():
            keys, labels = ("data", "where", name), self.gathered.categories.get(name)
            matches = matching(self.scenario, keys, condition, self.computed(name, "where"), labels)
            if not matches.any():
                fix = (
                    did_you_mean(condition.one_of[0], labels) if labels and condition.one_of else "Widen it."
                )
                if any(garbled_twin(each, labels or ()) for each in condition.one_of or ()):
                    fix += f" {GARBLED_FIX}"
                raise self.scenario.error(keys, f"No row of history matches. {fix}")
            self.leave_out(~matches, f"not matching data.where on {name}", wanted=False)
        numeric = [name for name in self.measured if name not in self.gathered.categories] or self.measured
        if not numeric:
            raise self.scenario.error(
                ("data",), "History holds none of the scenario's columns. Check the file."
            )
        self.leave_out(
            np.logical_and.reduce([np.isnan(self.columns[name]) for name in numeric]), "with no readings"
        )
        self.gappy = {name for name in self.measured if np.isnan(self.columns[name][self.kept]).any()}

    def apply_valid_ranges(self) -> None:
        """A bad outcome costs only that outcome, so those come first and formulas don't see them."""
        valid = self.scenario.data.valid
        for name in sorted(valid, key=lambda name: name not in self.scenario.outcomes):
            bad = outside(self.computed(name, "valid"), valid[name])
            if name in self.scenario.outcomes:
                self.blank(name, bad, OUTSIDE_VALID)
            else:
                self.leave_out(bad, f"with {name} outside data.valid")

    def kept_rows(self, names: list[str]) -> History:
        gathered, kept = self.gathered, np.flatnonzero(self.kept)
        return History(
            {name: self.columns[name][kept] for name in self.measured},
            gathered.categories,
            tuple(names[row] for row in kept),
            kept,
            None if gathered.time is None else gathered.time[kept],
            pass_fail=gathered.pass_fail,
            censoring={name: sides[kept] for name, sides in gathered.censoring.items()},
            units=gathered.units,
        )

    def match_advice(self) -> Matched:
        advice = self.gathered.advice
        matched = match(self.scenario, self.kept_rows(self.gathered.ids), advice.answers)
        self.notes += [*advice.notes, *matched.notes]
        return matched

    def set_aside_errors(self, experiments: Bools) -> None:
        gathered, kept, before = self.gathered, np.flatnonzero(self.kept), len(self.set_aside)
        table = replace(self.kept_rows(gathered.places), experiments=experiments)
        for cluster, wrong, in_doubt in BadReadings(self.scenario, table).verdicts():
            name, rows = cluster.name, kept[cluster.rows]
            reason = "as mistyped" if cluster.kind in ("low", "high") else 'as "no reading"'
            self.blank(name, np.isin(np.arange(len(self.kept)), rows[wrong]), reason)
            if cluster.kind == "zero" and wrong.all():
                self.zero_is_blank.add(name)
            if in_doubt:
                self.far_out += [
                    Reading(gathered.ids[row], name, float(self.columns[name][row]), cluster.kind)
                    for row in rows[~wrong]
                ]
        if len(self.set_aside) > before:
            self.notes.append("If such values are real, list their columns under data.trust.")

    def history(self, matched: Matched) -> History:
        scenario, gathered, kept = self.scenario, self.gathered, self.kept
        columns = {name: self.columns[name][kept] for name in self.measured}
        categories = {name: labels for name, labels in gathered.categories.items() if name in scenario.names}
        for name in categories.keys() & columns.keys():
            columns[name], categories[name] = self.in_use(name, columns[name], categories[name])
        self.check_coverage(columns, categories)
        settings = [name for name in columns if name in scenario.setpoints or self.feeds_a_model(name)]
        repeated = {name: columns[name] for name in (*scenario.context, *settings, *scenario.outcomes)}
        keys = [key[kept] for key in gathered.group_keys]
        time = None if gathered.time is None else gathered.time[kept]
        results = {
            name: np.where(gathered.censoring[name][kept] == 0, columns[name], np.nan)
            if name in gathered.censoring
            else columns[name]
            for name in scenario.outcomes
            if name not in gathered.pass_fail
        }
        samples = find_samples(results, [columns[name] for name in scenario.context], time)
        groups, group_notes = find_groups(repeated or columns, keys, scenario.context, settings, samples)
        complete = scenario.graph.with_formulas(columns, len(groups))
        return History(
            complete,
            categories,
            tuple(np.array(gathered.ids, dtype=object)[kept]),
            groups,
            time,
            (*self.notes, *group_notes),
            tuple(self.set_aside),
            frozenset(complete.keys() - columns.keys()),
            frozenset(self.gappy | self.zero_is_blank),
            frozenset(self.zero_is_blank),
            gathered.pass_fail,
            {name: sides[kept] for name, sides in gathered.censoring.items()},
            gathered.units,
            tuple(self.far_out),
            self.left_out,
            matched.experiments,
            matched.answers,
        )

    def feeds_a_model(self, name: str) -> bool:
        scenario = self.scenario
        return name in scenario.formulas and name in self.learned_from

    def in_use(self, name: str, codes: Floats, labels: tuple[str, ...]) -> tuple[Floats, tuple[str, ...]]:
        """Drops the labels that only left-out rows had, since an order for one is outside history."""
        setpoint = self.scenario.setpoints.get(name)
        choices = (setpoint.choices if setpoint else None) or ()
        held = np.unique(codes[~np.isnan(codes)]).astype(int)
        if choices and len(held) and held[0] >= len(choices):
            problem = f"History holds none of these choices. It has {first_few(labels[c] for c in held)}."
            raise self.scenario.error(("setpoints", name, "choices"), problem)
        if setpoint and not choices and len(held) > _MOST_CHOICES:
            problem = f"'{name}' holds no numbers, but {len(held):,} texts, such as {first_few(labels, 3)}."
            raise self.scenario.error(("setpoints", name), f"{problem} Check the column, or list `choices`.")
        used = np.union1d(held, np.arange(len(choices)))
        return np.where(np.isnan(codes), np.nan, np.searchsorted(used, codes)), tuple(
            labels[code] for code in used
        )

    def check_coverage(self, columns: dict[str, Floats], categories: dict[str, tuple[str, ...]]) -> None:
        scenario = self.scenario
        for role in ("context", "setpoints", "outcomes"):
            for name in getattr(scenario, role):
                blanks = int(np.isnan(columns[name]).sum()) if name in columns else 0
                if blanks == self.kept.sum():
                    problem = (
                        f"'{name}' has no value in any usable row of history. Remove it, or check the column."
                    )
                    raise scenario.error((role, name), problem)
                if blanks and role == "outcomes":
                    self.notes.append(
                        f"{name} is blank in {counted(blanks, 'row')}, which its model doesn't use."
                    )
        for name, formula in scenario.formulas.items():
            if {name, *formula.names} <= columns.keys():
                own = columns[name]
                differing = np.abs(formula.on_rows(columns, len(own)) - own) > 0.05 * np.abs(own)
                if differing.mean() > 0.2:
                    self.notes.append(
                        f"History's own column {name} is used for training, but is over 5% off the formula "
                        f"in {counted(int(differing.sum()), 'row')}. Check the units, or rename one."
                    )
        for index, spec in enumerate(scenario.specs):
            for name in spec.when.keys() & categories.keys():
                known = LabelIndex(categories[name])
                for label in spec.when[name].one_of or ():
                    if known.find(label) is None:
                        problem = f"History has no {name} '{label}'. {did_you_mean(label, categories[name])}"
                        self.notes.append(str(scenario.error(("specs", index, "when", name), problem)))
