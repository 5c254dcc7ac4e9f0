"""`tilescope decode` and `tilescope encode`: between tiling data as CANN prints it and named fields."""

import argparse
import os
import sys

from tilescope.base import parse
from tilescope.cli.arguments import Commands, add_case, add_json, case_of, content_named, print_json
from tilescope.formats import structs
from tilescope.formats.text import text_of
from tilescope.host.planning import plan
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.registry import find_operator


def register(commands: Commands) -> None:
    parser = commands.add("decode", "Name the fields of tiling data that is pasted on standard input.", decode)
    parser.add_argument("op", help="the operator that printed it")
    parser.add_argument("--key", help="the tiling key, which picks the struct where the operator has several")
    add_json(parser)
    add_case(commands.add("encode", "Print a case's plan as a unit test's expected string.", encode))


def decode(args: argparse.Namespace) -> ExitStatus:
    operator, key = find_operator(args.op), None if args.key is None else parse.integer(args.key)
    if sys.stdin.isatty():
        keys = "Ctrl-Z and Enter" if os.name == "nt" else "Ctrl-D"
        print(f"Paste the tiling data, then press {keys}.", file=sys.stderr)
    text = text_of(content_named("-"))
    decoded = structs.decode(operator.name, text, key)
    if args.json:
        print_json(decoded.to_dict())
        return ExitStatus.PASSED
    launch = [f"{name} {value}" for name, value in decoded.to_dict().items() if name != "tiling"]
    print(", ".join([f"{operator.label}, read from {decoded.form}", *launch]))
    width = max(map(len, decoded.tiling))
    for item in decoded.fields:
        print(f"  {item.name:<{width}}  {parse.as_text(decoded.tiling[item.name]):<12}  {item.help}".rstrip())
    return ExitStatus.PASSED


def encode(args: argparse.Namespace) -> ExitStatus:
    print(structs.encode(plan(*case_of(args))))
    return ExitStatus.PASSED
