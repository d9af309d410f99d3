"""The page's files, and the requests that its script makes."""

import base64
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Request, Response, UploadFile
from fastapi.responses import FileResponse
from pydantic import BaseModel, PositiveInt

from setpoint import reports
from setpoint.analyses.predictions import Predictions
from setpoint.api import Plant
from setpoint.files.reading import Upload
from setpoint.recommend.book import Run
from setpoint.reports import fragments
from setpoint.reports.content.backtest import page_sections
from setpoint.reports.html_file import ASSETS, plotly_path, section_html
from setpoint.web.bodies import Row, upload_of
from setpoint.web.form import as_filed, form_of
from setpoint.web.jobs import Lanes
from setpoint.web.service import json_response

STATIC = Path(__file__).parent / "static"
# The only files that are ever served. They hold nothing of the plant, so they need no token.
STATIC_FILES = {
    "/": STATIC / "index.html",
    **{f"/static/{name}": STATIC / name for name in ("page.css", "page.js", "whatif.js", "client.js")},
    **{f"/static/{name}": ASSETS / name for name in ("report.css", "charts.js")},
    "/static/plotly.js": plotly_path(),
}
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


class Replay(BaseModel):
    last: PositiveInt | None = None
    delay: str = ""


def _downloads(result: reports.Result) -> dict[str, str]:
    return {name: base64.b64encode(content).decode() for name, content in reports.files(result).items()}


async def _static(request: Request) -> FileResponse:
    path = STATIC_FILES[request.scope["route"].path]
    return FileResponse(path, media_type=MEDIA_TYPES[path.suffix], headers={"Cache-Control": "no-cache"})


def page_routes(plant: Plant, row: type[Row], lanes: Lanes) -> APIRouter:
    router = APIRouter()
    for address in STATIC_FILES:
        router.get(address)(_static)
    trends_html = cache(
        lambda: fragments.trends(
            plant.scenario, plant.history, plant.track() if plant.scenario.outcomes else None
        )
    )
    verbs: dict[str, Callable[[Upload], Predictions | Run]] = {"predict": plant.predict, "run": plant.run}

    @router.get("/page/form")
    async def form() -> Response:
        return await lanes.quick.do(lambda: json_response(form_of(plant)))

    @router.get("/page/trends")
    async def trends() -> Response:
        return await lanes.quick.do(lambda: json_response({"html": trends_html()}))

    @router.post("/page/assess")
    async def assess(order: row) -> Response:  # type: ignore[valid-type]
        def work() -> Response:
            (assessment,) = plant.assess(as_filed(plant.scenario, order))
            return json_response(
                {"assessment": assessment, "html": fragments.what_if(plant.scenario, assessment)}
            )

        return await lanes.quick.do(work)

    @router.post("/page/recommend")
    async def recommend(order: row) -> Response:  # type: ignore[valid-type]
        def work() -> Response:
            run = plant.run(as_filed(plant.scenario, order), as_book=False)
            front, sheet = fragments.recommendation(run)
            return json_response({"answer": run.answers[0], "front": front, "html": sheet})

        return await lanes.orders.do(work)

    @router.post("/page/upload/{verb}")
    async def upload(verb: Literal["predict", "run"], file: UploadFile) -> Response:
        table = await upload_of(file)

        def work() -> Response:
            result = verbs[verb](table)
            return json_response({"html": fragments.summary(result), "files": _downloads(result)})

        return await lanes.books.do(work)

    @router.post("/page/backtest")
    async def backtest(replay: Replay) -> Response:
        def work() -> Response:
            result = plant.backtest(replay.last, delay=replay.delay)
            html = "".join(map(section_html, page_sections(result)))
            return json_response({"html": html, "files": _downloads(result)})

        return await lanes.books.do(work)

    return router
