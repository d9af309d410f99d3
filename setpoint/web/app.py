"""The web application: its routes, its guard, and how it refuses bad input."""

from collections.abc import Collection
from functools import partial
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from setpoint.api import Plant
from setpoint.errors import SetpointError
from setpoint.web.bodies import ErrorBody, row_model
from setpoint.web.guard import Guard, check_exposure
from setpoint.web.jobs import Lanes, note_caller
from setpoint.web.page import STATIC_FILES, page_routes
from setpoint.web.reloading import Reloader
from setpoint.web.service import service_routes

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
    app = FastAPI(openapi_url=None, lifespan=reloader.watching, telemetry={"auto_configure": False})
    app.router.default = reloader
    app.state.stopping, app.state.refresh = lanes.stopping, reloader.refresh
    app.add_middleware(Guard, host=host, token=token, names=names, public=STATIC_FILES)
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
    app.include_router(page_routes(plant, row, lanes), include_in_schema=False)
    return app


def _refusal(detail: str) -> JSONResponse:
    # JSON can carry half of a surrogate pair in, which UTF-8 can't carry out.
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)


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
