"""Keeps other web sites out. Without this, a page that the user visits could read their source through the app.

Such a page either points its own name at this machine (DNS rebinding), which shows in Host, or calls the app by its
real address, which shows in Origin. No name is ever looked up.
"""

import ipaddress
import os
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_REFUSAL = (
    "Tilescope answers only to localhost, to an IP address and to this machine's name, and only to its own pages. "
    "To reach it under another name, as through a proxy, start it with --allow-host NAME."
)


class OwnSiteOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._allowed = {_name_in(f"//{name}") for name in os.environ.get("TILESCOPE_ALLOW_HOSTS", "").split()} - {""}
        machine = socket.gethostname().lower()
        short = machine.partition(".")[0]
        self._own = {"localhost", machine, short, f"{short}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif self._admits(Headers(scope=scope)):
            # Shown an Origin that differs from Host, Streamlit asks an outside service for this machine's address.
            headers = [header for header in scope["headers"] if header[0] != b"origin"]
            await self._app({**scope, "headers": headers}, receive, send)
        else:
            refusal = PlainTextResponse(_REFUSAL, 403) if scope["type"] == "http" else WebSocketClose(1008)
            await refusal(scope, receive, send)

    def _admits(self, headers: Headers) -> bool:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name = _name_in(f"//{host}")
        if not (name in self._own or name in self._allowed or _is_address(name)):
            return False
        return origin is None or origin.lower().partition("://")[2] == host or _name_in(origin) in self._allowed


def _name_in(address: str) -> str:
    try:
        return (urlsplit(address).hostname or "").removesuffix(".")
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
