"""What the server gives beside the pages: our scripts, and Plotly's."""

from importlib.resources import files
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

_SCRIPTS = {path.name: path for path in (Path(__file__).parent / "static").glob("*.js")}
_SCRIPTS["plotly.js"] = Path(str(files("plotly"))) / "package_data" / "plotly.min.js"


def _script(request: Request) -> Response:
    if (path := _SCRIPTS.get(request.path_params["name"])) is None:
        return Response(status_code=404)
    tag = f'"{path.stat().st_mtime_ns}"'
    headers = {"ETag": tag, "Cache-Control": "no-cache"}
    if request.headers.get("If-None-Match") == tag:
        return Response(status_code=304, headers=headers)
    return FileResponse(path, media_type="text/javascript", headers=headers)


ROUTES = [Route("/tilescope/{name}", _script)]
