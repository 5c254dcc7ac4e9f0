"""What the commands share: how one is added, and how a case is written on the command line."""

import argparse
import io
import sys
from collections.abc import Callable, Mapping
from typing import Any

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.errors import BadInput
from tilescope.formats import links
from tilescope.formats.tables import to_jsonl
from tilescope.formats.text import content_of, text_of
from tilescope.host.edits import split_assignments
from tilescope.model.case import Case
from tilescope.model.declaration import Operator
from tilescope.model.diagnostics import ExitStatus
from tilescope.model.first_case import case_or_first
from tilescope.model.matmul_plans import read_matmul_plan
from tilescope.model.registry import find_operator


class Commands:
    def __init__(self, parser: argparse.ArgumentParser, shared: argparse.ArgumentParser) -> None:
        self._subparsers = parser.add_subparsers(metavar="COMMAND")
        self._shared = shared
        self.parsers: dict[str, argparse.ArgumentParser] = {}

    def add(
        self, name: str, about: str, handler: Callable[[argparse.Namespace], ExitStatus]
    ) -> argparse.ArgumentParser:
        """A new command. Its handler returns the exit status, and may raise Rejected for a message."""
        parser = self._subparsers.add_parser(name, help=about, description=about, parents=[self._shared])
        parser.set_defaults(handler=handler)
        self.parsers[name] = parser
        return parser


def add_platform(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--soc", help="a chip preset, such as 910B3")
    parser.add_argument("--cores", help="vector cores")
    parser.add_argument("--ub", help="UB in bytes or KiB, such as 248KiB")


def add_case(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("op", nargs="?", help="an operator, or a link copied from the app")
    parser.add_argument("shapes", nargs="*", metavar="shape", help="one for each input, such as 8,64,56,56")
    parser.add_argument("--dtype", help="such as float16 or fp16")
    parser.add_argument("--attr", action="append", default=[], metavar="NAME=VALUE", help="an attribute")
    add_stated(parser)
    parser.add_argument("--edit", action="append", default=[], metavar="FIELD=VALUE", help="overwrite a tiling field")
    add_platform(parser)


def add_stated(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--shape", action="append", default=[], metavar="NAME=SHAPE", help="of an input or an output")
    parser.add_argument("--tensor-dtype", action="append", default=[], metavar="NAME=DTYPE", help="of one tensor")
    parser.add_argument("--values", action="append", default=[], metavar="NAME=VALUES", help="of a small input")
    add_constants(parser)
    about = "what the caller leaves in an output: a number, an input's name, or none"
    parser.add_argument("--initial", action="append", default=[], metavar="NAME=VALUE", help=about)
    add_matmul_plan(parser)


def add_matmul_plan(parser: argparse.ArgumentParser) -> None:
    about = "the answer of GetTiling: a TCubeTiling as a device logs it, or the number of one of Tilescope's plans"
    parser.add_argument("--matmul-plan", default="", metavar="FILE", help=about)


def matmul_plan_of(args: argparse.Namespace) -> str:
    named: str = args.matmul_plan
    return named and read_matmul_plan(named if named.isdigit() else text_of(content_named(named)))


def add_constants(parser: argparse.ArgumentParser) -> None:
    about = "give an integer constant of your C++ another value, in the build alone"
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help=about)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, one record a line")


def print_json(record: Any) -> None:
    print(to_jsonl([record]), end="")


def content_named(name: str) -> bytes:
    """Of a file, or of standard input for -."""
    if name != "-":
        return content_of(name)
    return sys.stdin.read().encode() if isinstance(sys.stdin, io.StringIO) else content_of(sys.stdin.buffer)


def platform_of(args: argparse.Namespace) -> dict[str, Any]:
    """The platform options that were given, under a case's names for them."""
    given = {"soc": args.soc, "cores": args.cores, "ub_bytes": args.ub}
    return {name: value for name, value in given.items() if value is not None}


def case_of(args: argparse.Namespace, arrays: Mapping[str, Array] | None = None) -> tuple[Case, dict[str, str]]:
    """The case and edit that `add_case`'s arguments describe. With no shapes, it is the first case."""
    if args.op is None and len(args.loaded) == 1:
        args.op = args.loaded[0]
    if args.op is None:
        raise BadInput("Name an operator and its shapes, such as: prelu 8,64,56,56")
    changes = platform_of(args) | ({"dtype": args.dtype} if args.dtype else {})
    attrs, edit = split_assignments(args.attr), split_assignments(args.edit)
    if "=" in args.op:
        case, linked = links.from_link(args.op)
        if args.shapes:
            raise BadInput("A link holds its own shapes. Give a link or shapes, not both.")
        return case.stating(**changes | _stated(args, case.operator), attrs=attrs), linked | edit
    operator = find_operator(args.op)
    names = [item.name for item in operator.inputs]
    names += [attr.name for attr in operator.attrs if attr.kind == "shape" and attr.name not in attrs]
    if len(args.shapes) > len(names):
        raise BadInput(f"{operator.label} takes shapes for {words.listed(names)}, but {len(args.shapes)} were given.")
    shapes = dict(zip(names, args.shapes, strict=False))
    inputs = {item.name: shapes.pop(item.name) for item in operator.inputs if item.name in shapes}
    stated = _stated(args, operator)
    stated["inputs"] = inputs | stated["inputs"]
    return case_or_first({"op": operator.name, "attrs": shapes | attrs} | changes | stated, arrays), edit


def _stated(args: argparse.Namespace, operator: Operator) -> dict[str, Any]:
    """The parts of a case that are given by a tensor's name."""
    shapes = split_assignments(args.shape)
    outputs = {item.name.lower() for item in operator.results} - {item.name.lower() for item in operator.inputs}
    return {
        "inputs": {name: shape for name, shape in shapes.items() if name.lower() not in outputs},
        "outputs": {name: shape for name, shape in shapes.items() if name.lower() in outputs},
        "dtypes": split_assignments(args.tensor_dtype),
        "values": split_assignments(args.values),
        "constants": split_assignments(args.set),
        "initial": split_assignments(args.initial),
    } | ({"matmul_plan": matmul_plan_of(args)} if args.matmul_plan else {})
