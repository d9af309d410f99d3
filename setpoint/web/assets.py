"""The only files that are served as they are. They hold nothing of the plant, so they need no token."""

from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse

from setpoint.reports.html_file import ASSETS, plotly_path

STATIC = Path(__file__).parent / "static"
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
STATIC_FILES = {
    "/": STATIC / "index.html",
    **{
        f"/static/{path.relative_to(folder).as_posix()}": path
        for folder in (ASSETS, STATIC)
        for path in sorted(folder.rglob("*"))
        if path.suffix in (".css", ".js")
    },
    "/static/plotly.js": plotly_path(),
}


async def _static(request: Request) -> FileResponse:
    path = STATIC_FILES[request.scope["route"].path]
    return FileResponse(path, media_type=MEDIA_TYPES[path.suffix], headers={"Cache-Control": "no-cache"})


def static_routes() -> APIRouter:
    router = APIRouter()
    for address in STATIC_FILES:
        router.get(address)(_static)
    return router
