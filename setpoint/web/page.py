"""The requests of the page that use a scenario: one order, long jobs, tables and results."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import anyio
from fastapi import APIRouter, Response, UploadFile
from fastapi.responses import FileResponse
from pydantic import Field

from setpoint.api import Plant
from setpoint.errors import SetpointError
from setpoint.files.writing import remove
from setpoint.web.background import Jobs
from setpoint.web.bodies import Body, upload_of
from setpoint.web.jobs import Lanes
from setpoint.web.service import json_response
from setpoint.workbench import panels
from setpoint.workbench.advice import kept_advice
from setpoint.workbench.editing import faults_of, scenario_files
from setpoint.workbench.folder import SCENARIOS, TABLES, Conflict, Folder, stamp
from setpoint.workbench.order_form import Cells, OrderForm, order_form
from setpoint.workbench.results import Results
from setpoint.workbench.tasks import Task

KEPT_UNSAVED = 20
LOOK_SECONDS, LOOKS = 0.05, 10


@dataclass(frozen=True)
class Bench:
    """What the page works on."""

    folder: Folder
    plant: Callable[[str], Plant]


class OrderBody(Body):
    edition: str
    order: Cells
    settings: Cells = Field(default={})


def page_routes(bench: Bench, lanes: Lanes, jobs: Jobs) -> APIRouter:
    router, folder = APIRouter(prefix="/page"), bench.folder
    results = Results(folder)

    def fitted_form(scenario: str, edition: str) -> OrderForm:
        """The page's other figures rest on that edition, so no answer comes from another."""
        form = order_form(bench.plant(scenario))
        if form.edition != edition or not form.plant.is_fitted:
            raise Conflict("The scenario or its history has changed.")
        return form

    @router.get("/home")
    async def home() -> Response:
        def work() -> dict[str, Any]:
            return {
                "editable": folder.editable,
                "folder": folder.root.name,
                "scenarios": scenario_files(folder),
                "tables": [
                    {"name": folder.name(each), "version": stamp(each)} for each in folder.files(TABLES)
                ],
                "results": results.listing(),
            }

        return json_response(await lanes.quick.do(work) | {"jobs": [job.shown() for job in jobs.running]})

    @router.get("/form")
    async def form(scenario: str = "") -> Response:
        def work() -> Response:
            try:
                plant = bench.plant(scenario)
                fields = order_form(plant).fields()
            except SetpointError as error:
                return json_response({"faults": faults_of(folder, error)})
            more = {
                "faults": [],
                "notes": list(map(folder.plain, fields["notes"])),
                "reading": folder.plain(panels.reading(plant.history)),
                "advice": kept_advice(folder, scenario) if folder.editable else [],
            }
            return json_response(fields | more)

        return await lanes.quick.do(work)

    @router.get("/trends")
    async def trends(scenario: str = "") -> Response:
        def work() -> Response:
            plant = bench.plant(scenario)
            return json_response({"html": panels.trends(plant.scenario, plant.history)})

        return await lanes.quick.do(work)

    @router.post("/assess")
    async def assess(body: OrderBody, scenario: str = "") -> Response:
        def work() -> Response:
            form = fitted_form(scenario, body.edition)
            (assessment,) = form.plant.assess(form.trying(body.order, body.settings))
            html = folder.plain(panels.what_if(form.plant.scenario, assessment))
            return json_response({"assessment": assessment, "html": html})

        return await lanes.quick.do(work)

    @router.post("/recommend")
    async def recommend(body: OrderBody, scenario: str = "") -> Response:
        def work() -> Response:
            form = fitted_form(scenario, body.edition)
            run = form.plant.run(form.book(body.order), as_book=False)
            front, sheet = map(folder.plain, panels.recommendation(run))
            answer = run.answers[0]
            return json_response(
                {"answer": answer, "reason": folder.plain(answer.reason), "front": front, "html": sheet}
            )

        return await lanes.orders.do(work)

    @router.post("/tables")
    async def upload(
        file: UploadFile, scenario: str = "", replaces: str = "", keep_both: bool = False
    ) -> Response:
        table = await upload_of(file)

        def work() -> Response:
            into = folder.path(scenario, SCENARIOS).parent if scenario and folder.editable else folder.root
            if not folder.editable:
                remove(*sorted(folder.files(TABLES), key=stamp)[:-KEPT_UNSAVED])
            path = folder.store(table, into, replaces=replaces, keep_both=keep_both)
            return json_response({"name": folder.name(path)})

        return await lanes.quick.do(work)

    @router.post("/jobs")
    async def start(task: Task) -> Response:
        def work() -> str | None:
            if not folder.editable:
                results.trim(KEPT_UNSAVED)
            return task.perform(bench.plant(task.scenario), folder)

        return json_response(jobs.start(task.verb, task.scenario, work).shown())

    @router.get("/jobs/{name}")
    async def watch(name: str) -> Response:
        """It answers after a moment, so that the page needs no timer, which a hidden tab would slow."""
        job = jobs.watch(name)
        for _ in range(LOOKS):
            await anyio.sleep(LOOK_SECONDS if job.state == "running" else 0)
        return json_response(job.shown())

    @router.delete("/jobs/{name}")
    async def cancel(name: str) -> Response:
        job = jobs.watch(name)
        job.cancelling = True
        return json_response(job.shown())

    @router.get("/results/{name}")
    async def result(name: str) -> Response:
        return await lanes.quick.do(lambda: json_response(results.opened(name)))

    @router.get("/results/{name}/{file}")
    async def download(name: str, file: str) -> FileResponse:
        return FileResponse(results.file(name, file), media_type="application/octet-stream", filename=file)

    return router
