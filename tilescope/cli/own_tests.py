"""The options that name the user's own tests, and the offer of those that lie beside an operator."""

import argparse
from contextlib import suppress
from typing import Any

from tilescope.base.errors import BadInput, Rejected
from tilescope.engine.own_tests.offers import script_commands
from tilescope.model.registry import find_operator

_OPTIONS = {
    "definition": ("FUNCTION", "what is right: numpy.fmax, torch.nn.functional.gelu or ref.py:golden"),
    "data_script": ("SCRIPT", "run this in a scratch copy, for a case with its inputs and golden values"),
    "rtol": ("NUMBER", "an element is right within atol + rtol * |expected|"),
    "atol": ("NUMBER", "see --rtol"),
    "bad_share": ("SHARE", "of an output's elements that may be wrong, such as 0.001"),
}
_MOST_OFFERED = 3


def add_options(parser: argparse.ArgumentParser) -> None:
    for name, (value, about) in _OPTIONS.items():
        parser.add_argument(_flag(name), metavar=value, help=about)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def named_in(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(args, name) for name in _OPTIONS if getattr(args, name) is not None}
    if given and not args.ops:
        raise BadInput(f"{_flag(next(iter(given)))} is for an operator of your own. Add --ops with its folder or file.")
    if given.keys() & {"definition", "data_script"} and len(args.ops) > 1:
        raise BadInput("A definition or a data script is for one operator, so give --ops once.")
    return given


def flags_of(args: argparse.Namespace) -> list[str]:
    """All that loads the operators, for a command that is printed to be run again."""
    lists = {"--ops": args.ops, "--include": args.include, "--define": args.define, "--ignore": args.ignore}
    lists |= {_flag(name): [value] for name, value in named_in(args).items()}
    return [word for flag, values in lists.items() for value in values for word in (flag, value)]


def offer_scripts(args: argparse.Namespace) -> None:
    with suppress(Rejected):
        operator = find_operator(args.op or (args.loaded[0] if len(args.loaded) == 1 else ""))
        if commands := script_commands(operator, "run"):
            print("\nA data script lies beside this operator. To run it, and check its case and its values:")
            print(*(f"  {command}" for command in commands[:_MOST_OFFERED]), sep="\n")
            if len(commands) > _MOST_OFFERED:
                print(f"  and {len(commands) - _MOST_OFFERED:,} more like them")
