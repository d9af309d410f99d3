"""Names for the arrays that pass between the layers."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

# A table by column name. A blank is NaN, and a category is its index among the column's labels.
Columns = Mapping[str, Floats]
