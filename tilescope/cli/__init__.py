"""The `tilescope` command. Each module of `commands` adds its own with `register`, and imports heavy parts lazily."""

import argparse
import importlib
import os
import pkgutil
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from tilescope.base.errors import BadInput, Rejected
from tilescope.cli import commands, console, left_out, own_tests
from tilescope.cli.arguments import Commands
from tilescope.cli.progress import progress_line
from tilescope.engine.loading import load_operators
from tilescope.engine.silencing import ignoring
from tilescope.model.status import exit_status


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with console.prepared():
            return _dispatch(sys.argv[1:] if argv is None else list(argv))
    except (Rejected, OSError) as error:
        print(f"tilescope: {error}", file=sys.stderr)
        return int(exit_status([error]))
    except KeyboardInterrupt:
        return 130


def _dispatch(argv: list[str]) -> int:
    end = argv.index("--") if "--" in argv and "exec" in argv[: argv.index("--")] else len(argv)
    argv, passed_on = argv[:end], argv[end + 1 :]
    shared = argparse.ArgumentParser(prog="tilescope", add_help=False, allow_abbrev=False)
    for flag, value, about in (
        ("--ops", "PATH", "your own: a Python file, an .asc program, a C++ operator's folder, or a folder above many"),
        ("--include", "FOLDER", "another folder in which C++ operators' headers are looked for"),
        ("--define", "NAME[=VALUE]", "a macro for C++ operators"),
        ("--ignore", "NAME", "silence the findings of this name"),
    ):
        shared.add_argument(flag, action="append", default=[], metavar=value, help=about)
    own_tests.add_options(shared)
    about = "See how Ascend NPU operators split their work. With no command, starts the app: `tilescope PATH` on yours."
    parser = argparse.ArgumentParser(prog="tilescope", description=about, parents=[shared])
    known = Commands(parser, shared)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(known)
    if argv and argv[0] not in known.parsers and _is_path(argv[0]):
        argv = ["--ops", *argv]
    early, rest = shared.parse_known_args(argv)
    named = [Path(path).expanduser() for path in early.ops]
    for path in named:
        left_out.tell_of(path, named)
    with progress_line():
        tests = own_tests.named_in(early)
        loaded = [name for path in early.ops for name in load_operators(path, early.include, early.define, **tests)]

    if not rest or (rest[0].startswith("-") and rest[0] not in ("-h", "--help")):
        rest = ["app", *rest]
    if rest[0] not in known.parsers:
        parser.parse_args(rest)  # prints the help, or the list of commands, and exits
    args = known.parsers[rest[0]].parse_intermixed_args(rest[1:])
    vars(args).update(vars(early), loaded=loaded, passed_on=passed_on)
    if len(loaded) == 1 and "shapes" in args and args.op not in loaded and re.match(r"[\d\[(]", args.op or ""):
        args.op, args.shapes = loaded[0], [args.op, *args.shapes]  # the one operator need not be named
    try:
        with ignoring(*early.ignore):
            status = int(args.handler(args))
    except BadInput as error:
        if error.field == "op" and not early.ops and (file := _file_named(getattr(args, "op", None))):
            raise BadInput(f"{file} is not loaded. Add --ops {file}, and give its operator's name.", "op") from None
        raise
    if rest[0] in ("run", "hunt") and not args.json:
        own_tests.offer_scripts(args)
    return status


def _is_path(word: str) -> bool:
    return not word.startswith("-") and (os.path.exists(word) or bool({".", os.sep} & set(word)))


def _file_named(op: object) -> str | None:
    """The user's own file, if they named it or its operator without --ops."""
    file = f"{str(op).removesuffix('.py')}.py"
    return file if isinstance(op, str) and os.path.isfile(file) else None
