"""The requests of the page that change the folder's scenarios. A served scenario has none of them."""

from fastapi import APIRouter, Response
from pydantic import Field

from setpoint import api
from setpoint.web.bodies import Body
from setpoint.web.jobs import Lanes
from setpoint.web.service import json_response
from setpoint.workbench import editing
from setpoint.workbench.advice import keep_advice
from setpoint.workbench.edits import Edit, RoleEdit
from setpoint.workbench.folder import Folder
from setpoint.workbench.preview import preview_history, preview_table

EXAMPLE = "plate"


class Table(Body):
    """A file of the folder, and how it was saved. What is blank is worked out."""

    table: str
    sheet: str = ""
    header: str = ""
    decimal: str = ""
    dates: str = ""
    encoding: str = ""
    separator: str = ""

    @property
    def layout(self) -> dict[str, str]:
        return self.model_dump(exclude={"table"}, exclude_defaults=True)


class Edits(Body):
    version: str
    edits: list[Edit | RoleEdit] = Field(max_length=1000)


class Advice(Body):
    result: str
    kept: bool = True


def editor_routes(folder: Folder, lanes: Lanes) -> APIRouter:
    router, do = APIRouter(prefix="/page"), lanes.quick.do

    @router.get("/preview")
    async def preview(scenario: str) -> Response:
        return json_response(await do(lambda: preview_history(folder, scenario)))

    @router.post("/preview")
    async def first_look(body: Table) -> Response:
        return json_response(await do(lambda: preview_table(folder, body.table, body.layout)))

    @router.post("/scenario")
    async def create(body: Table) -> Response:
        return json_response({"file": await do(lambda: editing.create(folder, body.table, body.layout))})

    @router.get("/scenario")
    async def read(scenario: str) -> Response:
        return json_response(await do(lambda: editing.read_draft(folder, scenario)))

    @router.patch("/scenario")
    async def edit(scenario: str, body: Edits) -> Response:
        return json_response(await do(lambda: editing.edit(folder, scenario, body.version, body.edits)))

    @router.post("/example")
    async def example() -> Response:
        path = await do(lambda: api.example(EXAMPLE, folder.unused(folder.root / "simulated-mill")))
        return json_response({"file": folder.name(path)})

    @router.post("/advice")
    async def advice(body: Advice) -> Response:
        await do(lambda: keep_advice(folder, body.result, kept=body.kept))
        return json_response({})

    return router
