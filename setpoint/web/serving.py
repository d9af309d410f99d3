"""Running the server."""

import contextlib
import socket
import sys
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

import anyio
import uvicorn
from fastapi import FastAPI

from setpoint.api import Plant
from setpoint.errors import SetpointError
from setpoint.web.app import LOOPBACK, create_app, create_workbench
from setpoint.web.guard import check_exposure

JOBS_SECONDS = 10


def serve(
    plant: Plant | str | Path,
    host: str = LOOPBACK,
    port: int = 8000,
    token: str | None = None,
    names: Collection[str] = (),
    **workers: Any,
) -> None:
    """Serve a plant, or the workbench in a folder, until interrupted. Port 0 takes any free port.

    The address is printed to standard error. A workbench's `workers` are `jobs` and `scheduler`.
    """
    # A refused address or a taken port should not cost a training first.
    check_exposure(host, token, names)
    with _listen(host, port) as listener:
        if isinstance(plant, Plant):
            app = create_app(plant, host, token, names)
        else:
            app = create_workbench(plant, host, token, names, **workers)
        shown = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
        url = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/"
        print(f"Serving on {url} (Ctrl-C stops it)", file=sys.stderr, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            _Server(app).run([listener])


class _Server(uvicorn.Server):
    """Tells long jobs to give up, where uvicorn would wait for them."""

    def __init__(self, app: FastAPI) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning", ws="none", server_header=False))
        self.state = app.state

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # joblib would warn of the tasks that were dropped.
        warnings.filterwarnings("ignore", module="joblib")
        self.state.stopping.set()
        await super().shutdown(sockets)
        # A job that is cut off leaves its workers complaining. But one model's fit may take minutes to end.
        with anyio.move_on_after(JOBS_SECONDS):
            while self.state.jobs.running and not self.force_exit:
                await anyio.sleep(0.05)
        if scratch := getattr(self.state, "scratch", None):  # After a kill, Python would leave it behind.
            scratch.cleanup()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise SetpointError(
            f"Can't listen on {host} port {port}: {error}. Try another --host or --port."
        ) from error
    # Connections inherit this; without it each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
