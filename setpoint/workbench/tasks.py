"""What the page can ask of a plant. Each is a command, and leaves that command's files."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from setpoint.api import Plant
from setpoint.errors import SetpointError
from setpoint.reports import Result
from setpoint.workbench.folder import TABLES, Folder, stamp
from setpoint.workbench.order_form import Cells, order_form
from setpoint.workbench.results import About, Results

Verb = Literal["fit", "check", "train", "sheet", "run", "predict", "trial", "track", "backtest", "compare"]


class Task(BaseModel):
    """`fit` only readies the models. `sheet` is a run of the one `order`. `table` is a file of the folder."""

    model_config = ConfigDict(extra="forbid")
    verb: Verb
    scenario: str = ""
    table: str = ""
    order: Cells = {}
    last: PositiveInt | None = None
    delay: str = ""
    optimizers: list[str] = []
    seeds: int | None = Field(default=None, ge=1, le=1000)
    evaluations: PositiveInt | None = None

    def perform(self, plant: Plant, folder: Folder) -> str | None:
        """The name under which its result was kept."""
        if self.verb == "fit":
            plant.model_names()
            return None
        version = stamp(folder.path(self.table, TABLES)) if self.table else ""
        subject = self.order.get("id", "") if self.verb == "sheet" else self.table
        about = About(self.verb, self.scenario, order_form(plant).edition, subject, version)
        return Results(folder).keep(self._result(plant, folder), about)

    def _result(self, plant: Plant, folder: Folder) -> Result:
        rows = folder.table(self.table) if self.table else None
        match self.verb:
            case "check":
                return plant.check(rows)
            case "train":
                return plant.train()
            case "sheet":
                return plant.run(order_form(plant).book(self.order), as_book=False)
            case "run":
                return plant.run(rows)
            case "trial":
                return plant.trial(rows)
            case "track":
                return plant.track(rows)
            case "backtest":
                return plant.backtest(self.last, delay=self.delay)
            case "compare":
                return plant.compare(
                    self.optimizers, seeds=self.seeds, evaluations=self.evaluations, orders=rows
                )
        if rows is None:
            raise SetpointError("Choose a file of rows to predict.")
        return plant.predict(rows)
