"""-o FILE, which never destroys a file of the user's."""

import argparse
import mmap
from pathlib import Path

from tilescope.base.errors import BadInput

# How a report, a trace and a SARIF log begin, and what else each holds.
_OUR_OWN = {
    b"<!doctype html>": b"<footer>\nMade by Tilescope",
    b'{"traceEvents":': b'"otherData":{"case":',
    b'{\n "version": "2.1.0"': b'"name": "Tilescope"',
}


def add_options(parser: argparse.ArgumentParser, default: str) -> None:
    about = "a file, or - for standard output (default: %(default)s)"
    parser.add_argument("-o", "--output", default=default, metavar="FILE", help=about)
    parser.add_argument("--force", action="store_true", help="replace the file even if Tilescope did not write it")


def destination(args: argparse.Namespace) -> Path | None:
    """None for standard output. Ask before the work, so that a refusal is quick."""
    if args.output == "-":
        return None
    if args.force:
        return Path(args.output).expanduser()
    return replaceable(args.output, "Choose another name, or add --force to replace it.")


def replaceable(name: str, otherwise: str) -> Path:
    path = Path(name).expanduser()
    if path.is_file() and path.stat().st_size and not _is_our_own(path):
        raise BadInput(f"{path} exists, and is no report or trace of Tilescope's, so it is left as it is. {otherwise}")
    return path


def _is_our_own(path: Path) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        head = content[:200].lstrip()
        marks = [mark for start, mark in _OUR_OWN.items() if head.startswith(start)]
        return any(mark in content[-(2**16) :].replace(b"\r\n", b"\n") for mark in marks)
