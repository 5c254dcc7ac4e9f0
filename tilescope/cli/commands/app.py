"""`tilescope app`: starts the app in this process, so that it has the operators that `--ops` loaded."""

import argparse
import ipaddress
import os
import sys

from tilescope.base.errors import BadInput
from tilescope.cli.arguments import Commands
from tilescope.engine.reloading import follow_saves
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.registry import APP_ROOT, is_compiled


def register(commands: Commands) -> None:
    parser = commands.add("app", "Start the app.", start)
    parser.add_argument("--port", type=int, help="by default, the first free port from 8501")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; the app has no login")
    about = "another name under which the app may be reached, as through a proxy"
    parser.add_argument("--allow-host", action="append", default=[], metavar="NAME", help=about)
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")


def start(args: argparse.Namespace) -> ExitStatus:
    from streamlit.web import cli

    if args.port is not None and not 0 < args.port < 2**16:
        raise BadInput("--port is a number from 1 to 65535.")
    host = args.host.strip()
    if not host:
        raise BadInput("--host needs an address, such as 0.0.0.0.")
    address = _address("127.0.0.1" if host.lower() == "localhost" else host)
    if any(map(is_compiled, args.loaded)) and not (address and address.is_loopback):
        raise BadInput(
            "C++ operators are native code with your rights, and anyone who reaches the app can run them on any case. "
            "So they are served on loopback only: leave --host out, and use an SSH tunnel from another machine."
        )
    options = {"server.address": host, "server.headless": str(args.no_browser).lower()}
    if args.port:
        options["server.port"] = str(args.port)
    if address and address.is_unspecified:
        # Without this, Streamlit works out addresses to print by asking other hosts.
        options["browser.serverAddress"] = "localhost"
        print("Listening on every address of this machine. The app has no login.", file=sys.stderr)
    allowed = [name.split("://")[-1] for name in args.allow_host] + ([] if address else [host])
    os.environ["TILESCOPE_ALLOW_HOSTS"] = " ".join([os.environ.get("TILESCOPE_ALLOW_HOSTS", ""), *allowed])
    follow_saves()
    cli.main(["run", str(APP_ROOT / "app.py"), *(f"--{name}={value}" for name, value in options.items())])
    return ExitStatus.PASSED


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
