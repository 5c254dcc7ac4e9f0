"""`tilescope trace`: writes a plan's estimated timeline for Perfetto."""

import argparse
import sys

from tilescope.base import parse
from tilescope.base.errors import BadInput
from tilescope.cli import output_files
from tilescope.cli.arguments import Commands, add_case, case_of
from tilescope.cost import CAVEAT, estimate
from tilescope.formats.perfetto import TILES_A_CORE, trace
from tilescope.host.planning import plan
from tilescope.model.diagnostics import ExitStatus


def register(commands: Commands) -> None:
    parser = commands.add("trace", "Write the estimated timeline as a trace that Perfetto opens.", write)
    add_case(parser)
    output_files.add_options(parser, "-")
    parser.add_argument("--core", help="one core; by default, all")
    parser.add_argument("--first", default=0, metavar="TILE", help="the first tile to list on each core")
    parser.add_argument("--tiles", default=TILES_A_CORE, help="how many to list on each core (default: %(default)s)")


def write(args: argparse.Namespace) -> ExitStatus:
    path, made = output_files.destination(args), plan(*case_of(args))
    core = None if args.core is None else _number(args, "core")
    text = trace(made, core, _number(args, "first"), _number(args, "tiles"))
    if path is None:
        print(text)
    else:
        path.write_text(text + "\n", encoding="utf-8")
        print(f"Wrote {args.output}. The kernel takes {estimate(made)}. {CAVEAT}", file=sys.stderr)
    return ExitStatus.PASSED


def _number(args: argparse.Namespace, option: str) -> int:
    try:
        return parse.integer(getattr(args, option))
    except BadInput as error:
        raise BadInput(f"--{option}: {error}") from None
