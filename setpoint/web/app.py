"""The web application: its routes, its guard, and how it refuses bad input."""

from collections.abc import Collection
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from setpoint.api import Plant
from setpoint.errors import SetpointError
from setpoint.web.assets import STATIC_FILES, static_routes
from setpoint.web.background import Jobs
from setpoint.web.bodies import ErrorBody, row_model
from setpoint.web.editor import editor_routes
from setpoint.web.guard import Guard, check_exposure
from setpoint.web.jobs import Lanes, note_caller
from setpoint.web.page import Bench, page_routes
from setpoint.web.reloading import Reloader
from setpoint.web.service import service_routes
from setpoint.workbench.folder import Conflict, Folder
from setpoint.workbench.plants import Plants

LOOPBACK = "127.0.0.1"
MOST_BYTES = 50 * 2**20
MOST_FAULTS = 10


def create_app(
    plant: Plant, host: str = LOOPBACK, token: str | None = None, names: Collection[str] = ()
) -> FastAPI:
    """The application of a server bound to `host` and also known as `names`. It trains if needed."""
    check_exposure(host, token, names)
    lanes = Lanes()
    reloader = Reloader(plant, partial(_plant_app, lanes=lanes, token=token), lanes.stopping)
    scratch = TemporaryDirectory(prefix="setpoint-", ignore_cleanup_errors=True)
    bench = Bench(Folder(scratch.name, editable=False), lambda _: reloader.latest())
    app = _page_app(bench, lanes, lifespan=reloader.watching)
    app.router.default = reloader
    app.state.refresh, app.state.scratch = reloader.refresh, scratch
    app.add_middleware(Guard, host=host, token=token, names=names, public=STATIC_FILES)
    return app


def create_workbench(
    folder: str | Path,
    host: str = LOOPBACK,
    token: str | None = None,
    names: Collection[str] = (),
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> FastAPI:
    """The application of the workbench, which builds and uses the scenarios of one folder."""
    check_exposure(host, token, names)
    lanes, own = Lanes(), Folder(folder)
    app = _page_app(Bench(own, Plants(own, jobs, scheduler)), lanes)
    app.include_router(editor_routes(own, lanes))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": version("setpoint")}

    app.add_middleware(Guard, host=host, token=token, names=names, public=STATIC_FILES)
    return app


def _page_app(bench: Bench, lanes: Lanes, **options: Any) -> FastAPI:
    async def refuse(_: Request, error: SetpointError) -> JSONResponse:
        detail = bench.folder.plain(str(error))
        return (
            _refusal(detail, 409, version=error.version) if isinstance(error, Conflict) else _refusal(detail)
        )

    app = FastAPI(
        openapi_url=None,
        max_body_size=MOST_BYTES,
        telemetry={"auto_configure": False},
        dependencies=[Depends(note_caller)],
        exception_handlers={SetpointError: refuse, RequestValidationError: _refuse_fields},
        **options,
    )
    app.state.stopping, app.state.jobs = lanes.stopping, Jobs(lanes.stopping, bench.folder.plain)
    app.include_router(static_routes())
    app.include_router(page_routes(bench, lanes, app.state.jobs))
    return app


def _plant_app(plant: Plant, reloader: Reloader, lanes: Lanes, token: str | None) -> FastAPI:
    """The routes of one scenario and history. A request that began on them also ends on them."""
    app = FastAPI(
        title=f"Setpoint: {plant.scenario.name}",
        version=version("setpoint"),
        max_body_size=MOST_BYTES,
        # Nothing comes from another host or goes to one: both of FastAPI's viewers load from the internet.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False},
        # This only puts the token in the OpenAPI document. The guard checks it, before any body is read.
        dependencies=[Depends(note_caller), *([Depends(HTTPBearer(auto_error=False))] if token else [])],
        responses={
            "4XX": {"model": ErrorBody, "description": "Refused; `detail` names the field and the cause."}
        },
        exception_handlers={SetpointError: _refuse_input, RequestValidationError: _refuse_fields},
    )
    row = row_model(plant.scenario, plant.history)
    app.include_router(service_routes(plant, row, lanes, lambda: reloader.updating))
    return app


def _refusal(detail: str, status: int = 422, **more: str) -> JSONResponse:
    # JSON can carry half of a surrogate pair in, which UTF-8 can't carry out.
    return JSONResponse({"detail": detail.encode(errors="replace").decode(), **more}, status)


async def _refuse_input(_: Request, error: SetpointError) -> JSONResponse:
    return _refusal(str(error))


async def _refuse_fields(_: Request, error: RequestValidationError) -> JSONResponse:
    faults = []
    for fault in error.errors()[:MOST_FAULTS]:
        source, *keys = fault["loc"]
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
        place = path[1:] if path.startswith(".") else f"{source}{path}"
        faults.append(f"{place}: {fault['msg'].removeprefix('Value error, ')}.")
    return _refusal(" ".join(faults))
