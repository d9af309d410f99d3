"""The kinds of value that optimizers' options take."""

from typing import Annotated

from pydantic import Field

Population = Annotated[int, Field(ge=4, le=10_000)]
Count = Annotated[int, Field(ge=1, le=10_000)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
