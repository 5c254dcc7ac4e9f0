"""`tilescope decode` and `tilescope encode`: between tiling data as CANN prints it and named fields."""

import argparse
import sys

from tilescope.base import limits, parse
from tilescope.base.errors import BadInput
from tilescope.cli.arguments import OK, Commands, add_case, add_json, case_of, print_json
from tilescope.formats import structs
from tilescope.host.planning import plan
from tilescope.model.registry import find_operator


def register(commands: Commands) -> None:
    parser = commands.add("decode", "Name the fields of tiling data that is pasted on standard input.", decode)
    parser.add_argument("op", help="the operator that printed it")
    parser.add_argument("--key", help="the tiling key, which picks the struct where the operator has several")
    add_json(parser)
    add_case(commands.add("encode", "Print a case's plan as a unit test's expected string.", encode))


def decode(args: argparse.Namespace) -> int:
    operator, key = find_operator(args.op), None if args.key is None else parse.integer(args.key)
    if sys.stdin.isatty():
        print("Paste the tiling data, then press Ctrl-D.", file=sys.stderr)
    try:
        text = sys.stdin.read(limits.PASTED_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise BadInput("The input is not UTF-8 text. Give tiling data as CANN prints it.") from None
    decoded = structs.decode(operator.name, text, key)
    if args.json:
        print_json(decoded.to_dict())
        return OK
    launch = [f"{name} {value}" for name, value in decoded.to_dict().items() if name != "tiling"]
    print(", ".join([f"{operator.label}, read from {decoded.form}", *launch]))
    width = max(map(len, decoded.tiling))
    for item in decoded.fields:
        print(f"  {item.name:<{width}}  {parse.as_text(decoded.tiling[item.name]):<12}  {item.help}".rstrip())
    return OK


def encode(args: argparse.Namespace) -> int:
    print(structs.encode(plan(*case_of(args))))
    return OK
