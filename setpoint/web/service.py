"""The API for a plant's systems."""

import io
import zipfile
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response, UploadFile
from pydantic_core import to_json

from setpoint import reports
from setpoint.analyses.what_if import Assessment
from setpoint.api import Plant
from setpoint.errors import SetpointError
from setpoint.recommend.book import Run
from setpoint.recommend.record import RunRecord
from setpoint.web.bodies import (
    Health,
    OrdersBody,
    Predicted,
    Row,
    RowsBody,
    RunRequest,
    SearchOptions,
    frame_of,
    latest_time,
    upload_of,
)
from setpoint.web.jobs import Lanes


def json_response(content: Any) -> Response:
    """Written in the worker's thread, where a large answer holds up nobody."""
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")


def service_routes(plant: Plant, row: type[Row], lanes: Lanes, updating: Callable[[], bool]) -> APIRouter:
    router = APIRouter()
    state = Health(
        status="stale" if plant.problem else "ok",
        problem=plant.problem,
        scenario=plant.scenario.name,
        version=version("setpoint"),
        rows=plant.history.rows,
        models=plant.model_names(),
        models_hash=plant.models_hash(),
        data_hash=plant.history.digest,
        latest=latest_time(plant.history),
    )

    async def answered(verb: Callable[..., Run], request: RunRequest[Any]) -> Response:
        def work() -> Response:
            result = verb(frame_of(request.orders) if request.orders else None, **request.options())
            if all(answer.status == "invalid" for answer in result.answers):
                raise SetpointError(f"orders[0]: {result.answers[0].reason}")
            return Response(result.record().to_json(), media_type="application/json")

        return await lanes.for_orders(len(request.orders or ())).do(work)

    async def answered_file(verb: Callable[..., Run], file: UploadFile, search: SearchOptions) -> Response:
        orders = await upload_of(file)
        archive = await lanes.books.do(lambda: _zipped(reports.files(verb(orders, **search.options()))))
        return _attachment("setpoints.zip", archive, "application/zip")

    @router.get("/health")
    async def health() -> Health:
        """Whether the server is up, and what it has loaded."""
        return state.model_copy(update={"updating": updating()})

    @router.post("/predict", response_model=Predicted)
    async def predict(body: RowsBody[row]) -> Response:  # type: ignore[valid-type]
        """Predict each row's outcomes, with 90% intervals, as `setpoint predict` does."""

        def work() -> Response:
            predictions = plant.predict(frame_of(body.rows))
            if predictions.table.select_dtypes("number").isna().all(axis=None):
                raise SetpointError(f"rows[0]: {predictions.table['reason'][0] or 'nothing to predict.'}")
            return json_response({"rows": predictions.table.to_dict("records"), "notes": predictions.notes})

        return await lanes.for_rows(len(body.rows)).do(work)

    @router.post("/run", response_model=RunRecord)
    async def run(body: RunRequest[row] | None = None) -> Response:  # type: ignore[valid-type]
        """Recommend setpoints for each order, as `setpoint run` does. The answer is its result.json."""
        return await answered(plant.run, body or RunRequest())

    @router.post("/trial", response_model=RunRecord)
    async def trial(body: RunRequest[row] | None = None) -> Response:  # type: ignore[valid-type]
        """As /run, but some orders explore, as in `setpoint trial`. Each answer has a `role`."""
        return await answered(plant.trial, body or RunRequest())

    @router.post("/assess", response_model=list[Assessment])
    async def assess(body: OrdersBody[row]) -> Response:  # type: ignore[valid-type]
        """Rate each order's own settings: predictions, pass probability, and whether history has them."""
        lane = lanes.quick if len(body.orders) == 1 else lanes.books
        return await lane.do(lambda: json_response(plant.assess(frame_of(body.orders))))

    @router.post("/predict/file", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
    async def predict_file(file: UploadFile) -> Response:
        """Predict the rows of an uploaded table. The answer is predictions.csv."""
        rows = await upload_of(file)
        files = await lanes.books.do(lambda: reports.files(plant.predict(rows)))
        return _attachment("predictions.csv", files["predictions.csv"], "text/csv")

    @router.post("/run/file", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
    async def run_file(file: UploadFile, search: Annotated[SearchOptions, Query()]) -> Response:
        """Answer an uploaded order book. The answer is a zip of the files that `setpoint run` writes."""
        return await answered_file(plant.run, file, search)

    @router.post(
        "/trial/file", response_class=Response, responses={200: {"content": {"application/zip": {}}}}
    )
    async def trial_file(file: UploadFile, search: Annotated[SearchOptions, Query()]) -> Response:
        """Plan a trial on an uploaded book. The answer is a zip of what `setpoint trial` writes."""
        return await answered_file(plant.trial, file, search)

    return router


def _attachment(name: str, content: bytes, media_type: str) -> Response:
    return Response(
        content, headers={"Content-Disposition": f'attachment; filename="{name}"'}, media_type=media_type
    )


def _zipped(files: dict[str, bytes]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()
