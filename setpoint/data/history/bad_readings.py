"""Recording errors. A value is set aside only on evidence of one, since a real failure is extreme too."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.data.history.clusters import Cluster, find_clusters
from setpoint.data.history.headers import label
from setpoint.data.history.table import History
from setpoint.data.history.witnesses import Witnesses
from setpoint.data.parsing.spelling import unit_expression
from setpoint.errors import SetpointError
from setpoint.scenarios.scenario import Scenario
from setpoint.wording import counted, number

# The most results in a column that may be set aside although they could be failures.
_MOST_HIDDEN = 3
_TEMPERATURES = ("degC", "degF", "kelvin")
_NEVER_ZERO = (*_TEMPERATURES, "MPa", "ksi", "psi", "HV", "HB", "HRB", "HRC")
# Factor and offset: Fahrenheit, kelvin, minutes, hours, inches, ksi and pounds.
_CONVERSIONS = ((1.8, 32), (1, 273), (60, 0), (3600, 0), (25.4, 0), (6.895, 0), (2.205, 0))


@dataclass(frozen=True)
class BadReadings:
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
            for found in find_clusters(name, values, partial(self.explained, name))
            if (found.kind != "block" or name not in scenario.outcomes)
            and (cluster := self.less_experiments(found)).rows.any()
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
            yield each, wrong[each.rows], not each.is_habit and (self.flatters(each) or not has_cause)
        if not witnesses.clusters:
            return
        heard = np.zeros((2, len(witnesses.clusters)), dtype=bool)
        for values in results.values():
            heard |= witnesses.hear(values)
        for each, moved, ignored in zip(witnesses.clusters, *heard.tolist(), strict=True):
            if each.kind != "zero" and (moved or not each.is_rare or each.kind == "block"):
                self.refuse_two_kinds(each, 1000 if moved else 10, any_unit=ignored and not moved)
            has_cause = witnesses.has_cause(each)
            if each.kind == "zero":
                wrong = np.full(len(each.values), self.is_no_reading(each, moved, ignored, has_cause))
                yield each, wrong, ignored and not (moved or has_cause or each.is_habit)
            elif each.kind != "block":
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
            # A minimum of 0 allows for none at all, and says nothing of how small an amount may be.
            explained |= np.where(is_high, values <= high, values == 0 if low == 0 else values >= low)
        for category in history.categories.keys() & history.columns.keys():
            # A label that nearly every row has to itself, such as a heat number, is no grade.
            if len(history.categories[category]) <= history.rows / 5:
                codes = np.nan_to_num(history.columns[category] + 1).astype(int)
                shares = np.bincount(codes, far) / np.bincount(codes, ~np.isnan(values)).clip(1)
                explained |= (shares[codes] > (1 + far.mean()) / 2) & (codes > 0)
        return explained

    def less_experiments(self, cluster: Cluster) -> Cluster:
        """An experiment is meant to be unusual. Its answer bears out its settings, and they its results."""
        if cluster.name in self.scenario.outcomes:
            # No setting gives 9999, a tenfold strength or none, and a result that flatters needs a witness.
            tenfold = cluster.is_high and cluster.is_narrow and cluster.slipped.all()
            none = cluster.kind == "zero" and self.unit(cluster.name) in _NEVER_ZERO
            if cluster.kind == "placeholder" or tenfold or none or self.flatters(cluster):
                return cluster
        rows = cluster.rows & ~self.history.experiments
        return replace(cluster, rows=rows, values=self.history.columns[cluster.name][rows])

    def ends(self, name: str) -> tuple[bool, bool]:
        """Whether a low result is known to be bad, and whether a high one is."""
        limits = [limit for _, limit in self.scenario.limits_on(name)]
        return (
            name in self.scenario.maximize or any(limit.min is not None for limit in limits),
            name in self.scenario.minimize or any(limit.max is not None for limit in limits),
        )

    def unit(self, name: str) -> str | None:
        return unit_expression(self.history.units.get(name, ""))

    def flatters(self, cluster: Cluster) -> bool:
        return self.ends(cluster.name) == (cluster.is_high, not cluster.is_high)

    def is_wrong_result(self, cluster: Cluster, has_cause: bool) -> bool:
        """A result that could be a failure takes more evidence than one that flatters the plant."""
        flatters, negative = self.flatters(cluster), cluster.kind == "negative"
        if cluster.kind == "placeholder":
            # Several of 9999 may well mean "over the meter's range".
            over = cluster.is_high and self.ends(cluster.name)[1]
            return self.is_code(cluster, few=cluster.is_rare and not over)
        alone = cluster.is_lone and len(cluster.values) <= _MOST_HIDDEN and cluster.is_narrow
        if cluster.kind == "zero":
            few = not cluster.is_habit or (cluster.is_narrow and cluster.share <= 0.5)
            # A scrapped slab yields 0%, but no piece has a strength or a hardness of 0.
            return not has_cause and (few if flatters else alone and self.unit(cluster.name) in _NEVER_ZERO)
        # Some settings may cut a loss to a tenth, but none make a strength tenfold.
        plausible = has_cause and not (cluster.is_high and cluster.is_narrow)
        if flatters and cluster.is_rare and not plausible and (negative or cluster.slipped.mean() > 0.8):
            return True
        least = 10 if flatters else 1000 if has_cause else 100
        self.refuse_two_kinds(cluster, least, any_unit=(flatters or cluster.is_run) and not has_cause)
        # Low results of one value that have a cause are a floor.
        if (
            cluster.is_repeated
            and (negative or (flatters and cluster.is_narrow))
            and (cluster.is_high or not has_cause)
        ):
            return self.is_code(cluster, few=False)
        # A brittle 18 J among results near 180 J differs from a slip only in having no decimal to spare.
        slipped = cluster.slipped.all() and (cluster.is_high or not cluster.has_usual_decimals)
        return alone and not has_cause and bool(slipped or (cluster.values == -1).all())

    def is_no_reading(self, zeros: Cluster, moved: bool, ignored: bool, has_cause: bool) -> bool:
        """`ignored`: an outcome that follows this input didn't follow it in these rows."""
        name, setpoint = zeros.name, self.scenario.setpoints.get(zeros.name)
        unit = self.unit(name)
        if unit in _TEMPERATURES and zeros.usual.min() > 100:
            return True
        if moved:
            return False
        # A setpoint's false zero could be recommended, so it gets less benefit of the doubt.
        remote = zeros.clearance > (1.5 if setpoint else 6)
        if unit in ("kg", "g", "tonne", "lb") or self.is_addition(name, has_cause):
            return remote and not (has_cause or zeros.is_habit) and (zeros.is_lone or ignored)
        if ignored:
            return zeros.share <= 0.5 or (remote and not has_cause)
        return zeros.is_lone or zeros.share <= (0.1 if remote else 0.05 if setpoint else 0)

    def is_addition(self, name: str, has_cause: bool) -> bool:
        """Priced, a term of the known physics, or one without a unit among setpoints often left out."""
        scenario, columns = self.scenario, self.history.columns
        terms = [n for each in scenario.outcomes.values() if each.baseline for n in each.baseline.names]
        others = scenario.setpoints.keys() & columns.keys() - {name, *self.history.categories}
        optional = sum((columns[other] == 0).mean() > 0.25 for other in others)
        in_recipe = optional >= (1 if has_cause else 2) and name not in self.history.units
        setpoint = scenario.setpoints.get(name)
        return name in scenario.graph.terms_of(terms) or bool(setpoint and (setpoint.price or in_recipe))

    def wrong_inputs(self, cluster: Cluster, is_real: bool, ignored: bool) -> Bools | bool:
        if cluster.kind == "placeholder":
            return self.is_code(cluster, few=cluster.is_rare)
        if is_real:
            return False
        impossible = ignored or cluster.kind == "negative"
        # A false value of a setpoint that is held in a narrow band could be recommended.
        held = cluster.is_narrow and cluster.name in self.scenario.setpoints
        if (impossible and held) or (cluster.is_repeated and (impossible or held)):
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
        cause = "status codes or a dead sensor's readings" if codes else "two scales"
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
