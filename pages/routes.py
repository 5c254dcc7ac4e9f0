"""What the server gives beside the pages: scripts, the maps for a slider that is being dragged, and news of a save."""

from importlib.resources import files
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from tilescope.engine.reloading import saves_so_far

_SCRIPTS = {path.name: path for path in (Path(__file__).parent / "static").glob("*.js")}
_SCRIPTS["fit.js"] = Path(str(files("tilescope"))) / "figures" / "fit.js"
_SCRIPTS["plotly.js"] = Path(str(files("plotly"))) / "package_data" / "plotly.min.js"


def _script(request: Request) -> Response:
    if (path := _SCRIPTS.get(request.path_params["name"])) is None:
        return Response(status_code=404)
    tag = f'"{path.stat().st_mtime_ns}"'
    headers = {"ETag": tag, "Cache-Control": "no-cache"}
    if request.headers.get("If-None-Match") == tag:
        return Response(status_code=304, headers=headers)
    return FileResponse(path, media_type="text/javascript", headers=headers)


def _preview(request: Request) -> Response:
    from pages.explore_tabs.preview import preview  # here, so that the server listens before the engine has loaded

    if request.path_params["name"] not in ("cores", "ub_bytes"):
        return Response(status_code=404)
    return JSONResponse(preview(request.query_params.multi_items(), **request.path_params))


def _saves(request: Request) -> Response:
    return JSONResponse(saves_so_far())


ROUTES = [
    Route("/tilescope/{name}", _script),
    Route("/tilescope/preview/{name}/{value}", _preview),
    Route("/tilescope/saves/count", _saves),
]
