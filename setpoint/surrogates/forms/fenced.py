"""A form behind the cleaning rules that it was trained with."""

from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.scenarios.cleaning import RULES, cleaned
from setpoint.surrogates.forms.base import Form, Moments, require_array


@dataclass(frozen=True, eq=False)
class Fenced(Form, stored="Fenced rules form"):
    rules: Floats
    form: Form

    def predict(self, x: Floats) -> Moments:
        return self.form.predict(cleaned(x, self.rules))

    def bind(self, values: Floats, free: Bools) -> Form:
        inner = self.form.bind(cleaned(values, self.rules), free)
        return Fenced(np.ascontiguousarray(self.rules[:, free]), inner)

    def check(self, width: int) -> None:
        require_array(self.rules, np.float64, RULES, width, finite=False)
        self.form.check(width)
