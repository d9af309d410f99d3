"""The plate study's total energy: gas, electricity, and a remainder in proportion to each."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field

from setpoint.errors import SetpointError
from setpoint.scenarios import Scenario
from setpoint.scenarios.values import Keys
from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, SearchRange
from setpoint.surrogates.estimators.linear import with_standard_error
from setpoint.surrogates.estimators.published.options import number_column, refuse_baseline
from setpoint.surrogates.estimators.published.samples import reading
from setpoint.surrogates.predictors import Dense


class TotalEnergy(Estimator):
    """All three are in one unit. `weight` is the share of the remainder that follows gas."""

    gas: str
    electricity: str
    weight: float = Field(default=0.5, ge=0, le=1)

    space: ClassVar[Mapping[str, SearchRange]] = {"weight": SearchRange(0.0, 1.0)}
    general = False
    only_named_columns = True

    def columns(self) -> dict[Keys, str]:
        return {("gas",): self.gas, ("electricity",): self.electricity}

    def check(self, scenario: Scenario, outcome: str) -> None:
        if self.gas == self.electricity:
            problem = f"'{self.gas}' is named as both gas and electricity. Name each one's own column."
            raise scenario.error(("outcomes", outcome, "model", "electricity"), problem)
        refuse_baseline(scenario, outcome)

    def fit(self, sample: Sample, seed: int) -> Fitted:
        columns = [number_column(sample, self.gas), number_column(sample, self.electricity)]
        metered = ~np.isnan(sample.x[:, columns]).any(axis=1)
        if not metered.any():
            raise SetpointError(
                f"total_energy: too few rows hold '{self.gas}', '{self.electricity}' and the total together. "
                "Add such rows, or make the total a formula."
            )
        parts = sample.x[metered][:, columns]
        remainder = sample.y[metered] - parts.sum(axis=1)
        squares = (parts**2).sum(axis=0)
        alpha, beta = np.divide(remainder @ parts, squares, out=np.zeros(2), where=squares > 0).tolist()
        slopes = np.array([1 + self.weight * alpha, 1 + (1 - self.weight) * beta])
        notes: tuple[str, ...] = ()
        if remainder.mean() < -0.01 * abs(sample.y.mean()):
            notes = (
                f"'{self.gas}' and '{self.electricity}' add up to more than the total: check their units.",
            )
        total = reading(columns, Dense.linear(slopes, 0.0), for_blanks=np.median(parts, axis=0))
        predictor = with_standard_error(total, sample)
        return Fitted(predictor, {"alpha": alpha, "beta": beta, "weight": self.weight}, notes)
