"""Recording errors. A value is set aside only on evidence of one, since a real failure is extreme too."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.data.history.clusters import Cluster, find_clusters
from setpoint.data.history.headers import label
from setpoint.data.history.table import History
from setpoint.data.history.witnesses import Witnesses
from setpoint.errors import SetpointError
from setpoint.scenarios.scenario import Scenario
from setpoint.wording import counted, number

# The most results in a column that may be set aside although they could be failures.
_MOST_HIDDEN = 3
_TEMPERATURES = {"°c", "°f", "°с", "ºc", "℃", "degc", "degf", "c", "k"}
_MASSES = {"kg", "g", "t", "lb", "кг", "т"}
# Factor and offset: Fahrenheit, minutes, hours, inches, ksi and pounds.
_CONVERSIONS = ((1.8, 32), (60, 0), (3600, 0), (25.4, 0), (6.895, 0), (2.205, 0))


@dataclass(frozen=True)
class Judge:
    scenario: Scenario
    history: History

    def verdicts(self) -> Iterator[tuple[Cluster, Bools, bool]]:
        """Each cluster, which of its cells are errors, and whether the others are still in doubt.

        Raises where a column holds two kinds of number, since neither keeping nor dropping them is safe.
        """
        scenario, history = self.scenario, self.history
        exempt = {*scenario.data.trust, *history.categories, *history.pass_fail}
        clusters = [
            cluster
            for name, values in history.columns.items()
            if name not in exempt
            for cluster in find_clusters(name, values, partial(self.explained, name))
        ]
        if not clusters:
            return
        witnesses = Witnesses(history, [n for n in history.columns if n not in scenario.outcomes], clusters)
        # With every setpoint at zero the line stood still, and a result of zero is none.
        zeros = sum(each.rows for each in clusters if each.kind == "zero" and each.name in scenario.setpoints)
        stopped = zeros >= max(2, len(scenario.setpoints.keys() - history.categories.keys()))
        results = {name: history.columns[name] for name in scenario.outcomes}
        for each in (each for each in clusters if each.name in results):
            has_cause = witnesses.has_cause(each)
            wrong = each.rows & (self.is_wrong_result(each, has_cause) | (each.kind == "zero") & stopped)
            results[each.name] = np.where(wrong, np.nan, results[each.name])
            yield each, wrong[each.rows], not (has_cause or each.is_habit)
        if not witnesses.clusters:
            return
        heard = np.zeros((2, len(witnesses.clusters)), dtype=bool)
        for values in results.values():
            heard |= witnesses.hear(values)
        for each, moved, ignored in zip(witnesses.clusters, *heard.tolist(), strict=True):
            if each.kind != "zero" and (moved or not each.is_rare):
                self.refuse_two_kinds(each, 1000 if moved else 10, any_unit=ignored and not moved)
            has_cause = witnesses.has_cause(each)
            if each.kind == "zero":
                wrong = np.full(len(each.values), self.is_no_reading(each, moved, ignored, has_cause))
                yield each, wrong, ignored and not (moved or has_cause or each.is_habit)
            else:
                is_real = moved or (has_cause and each.kind != "negative")
                wrong = np.full(len(each.values), self.wrong_inputs(each, is_real, ignored))
                yield each, wrong, each.is_lone or (not is_real and (each.is_rare or ignored))

    def explained(self, name: str, far: Bools) -> Bools:
        """Which far cells are censored, are allowed for by the scenario, or are usual for their grade."""
        scenario, history, values = self.scenario, self.history, self.history.columns[name]
        explained: Bools = history.censoring.get(name, np.zeros(len(far))) != 0
        if (setpoint := scenario.setpoints.get(name)) and setpoint.min_if_used:
            explained |= values == 0
        if outcome := scenario.outcomes.get(name):
            explained |= np.isin(
                values, [end for end in (outcome.min, outcome.max) if isinstance(end, float)]
            )
        is_high = values > max(0, np.nanmedian(values))
        for declared in filter(None, (setpoint, scenario.data.valid.get(name))):
            low, high = (np.nan if end is None else end for end in (declared.min, declared.max))
            explained |= np.where(is_high, values <= high, values >= low)
        for category in history.categories.keys() & history.columns.keys():
            # A label that nearly every row has to itself, such as a heat number, is no grade.
            if len(history.categories[category]) <= history.rows / 5:
                codes = np.nan_to_num(history.columns[category] + 1).astype(int)
                mostly = np.bincount(codes, far) > (1 + far.mean()) / 2 * np.bincount(
                    codes, ~np.isnan(values)
                )
                explained |= mostly[codes] & (codes > 0)
        return explained

    def is_wrong_result(self, cluster: Cluster, has_cause: bool) -> bool:
        """A result that could be a failure takes more evidence than one that flatters the plant."""
        scenario, name, is_high = self.scenario, cluster.name, cluster.values.max() > cluster.usual.max()
        limits = [limit for _, limit in scenario.limits_on(name)]
        capped = name in scenario.minimize or any(limit.max is not None for limit in limits)
        floored = name in scenario.maximize or any(limit.min is not None for limit in limits)
        flatters = capped != floored and is_high == floored
        if cluster.kind == "placeholder":
            # Several of 9999 may well mean "over the meter's range".
            return self.is_code(cluster, few=cluster.is_rare and not (is_high and capped))
        self.refuse_two_kinds(cluster, 1000 if has_cause else 100, any_unit=flatters and not has_cause)
        if has_cause or cluster.is_habit:
            return False
        alone = cluster.is_lone and len(cluster.values) <= _MOST_HIDDEN and cluster.is_narrow
        if cluster.kind == "zero":
            return flatters or alone
        if flatters and cluster.is_rare and (cluster.kind == "negative" or cluster.slipped.all()):
            return True
        if cluster.is_repeated and ((flatters and cluster.is_narrow) or cluster.kind == "negative"):
            return self.is_code(cluster, few=False)
        # A brittle 18 J among results near 180 J differs from a slip only in having no decimal to spare.
        slipped = cluster.slipped.all() and (is_high or not cluster.has_usual_decimals)
        return alone and bool(slipped or (cluster.values == -1).all())

    def is_no_reading(self, zeros: Cluster, moved: bool, ignored: bool, has_cause: bool) -> bool:
        """`ignored`: an outcome that follows this input didn't follow it in these rows."""
        scenario, name, setpoint = self.scenario, zeros.name, self.scenario.setpoints.get(zeros.name)
        unit = (self.history.units.get(name) or scenario.unit(name)).casefold().replace(" ", "")
        if unit in _TEMPERATURES and zeros.usual.min() > 100:
            return True
        # A setpoint's false zero could be recommended, so it gets less benefit of the doubt.
        remote, few = (
            (zeros.clearance > 1.5, zeros.is_rare) if setpoint else (zeros.clearance > 6, zeros.is_lone)
        )
        terms = [n for each in scenario.outcomes.values() if each.baseline for n in each.baseline.names]
        if unit in _MASSES or name in scenario.graph.terms_of(terms) or (setpoint and setpoint.price):
            return remote and not (moved or has_cause or zeros.is_habit) and (zeros.is_lone or ignored)
        if remote:
            return not moved and (ignored or zeros.share <= 0.1)
        return not moved and (few or (ignored and not zeros.is_habit))

    def wrong_inputs(self, cluster: Cluster, is_real: bool, ignored: bool) -> Bools | bool:
        if cluster.kind == "placeholder":
            return self.is_code(cluster, few=cluster.is_rare)
        if is_real:
            return False
        impossible = ignored or cluster.kind == "negative"
        if cluster.is_repeated and (
            impossible or (cluster.is_narrow and cluster.name in self.scenario.setpoints)
        ):
            return self.is_code(cluster, few=cluster.is_rare)
        return cluster.is_rare & (impossible | cluster.slipped & (cluster.is_lone or cluster.is_narrow))

    def is_code(self, cluster: Cluster, *, few: bool) -> bool:
        if few or cluster.is_lone:
            return True
        raise self.mixed(cluster, codes=True)

    def refuse_two_kinds(self, cluster: Cluster, least: float, *, any_unit: bool) -> None:
        """For a power of ten from `least` up; with `any_unit`, for any power and the common conversions."""
        conversions = [(10.0**power, 0) for power in range(1, 7) if any_unit or 10**power >= least]
        conversions += _CONVERSIONS if any_unit else ()
        if not cluster.is_lone and any(cluster.is_scaled(*c) for c in conversions):
            raise self.mixed(cluster, codes=False)

    def mixed(self, cluster: Cluster, *, codes: bool) -> SetpointError:
        cause = "status codes among its readings" if codes else "two scales"
        fix = 'List codes that mean "no reading" under data.missing' if codes else "Export it in one unit"
        return self.scenario.error(
            ("data",),
            f"{label(self.scenario, cluster.name)} seems to hold {cause}: {_span(cluster.usual)}, and "
            f"{_span(cluster.values)}, first in {self.history.ids[cluster.rows.argmax()]}. {fix}, or give "
            f"{cluster.name} a range under data.valid. If all are real, list it under data.trust.",
        )


def _span(values: Floats) -> str:
    low, high = number(values.min()), number(values.max())
    return f"{counted(len(values), 'value')} " + (f"of {low}" if low == high else f"from {low} to {high}")
