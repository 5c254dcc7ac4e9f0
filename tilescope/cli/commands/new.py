"""`tilescope new`: writes a working operator to start from."""

import argparse
import shlex
import sys
from importlib.resources import files
from pathlib import Path

from tilescope.base import words
from tilescope.base.errors import BadInput
from tilescope.cli.arguments import OK, Commands
from tilescope.model.declaration import NAME
from tilescope.model.registry import is_built_in

_PLACEHOLDER = "my_op"  # the operator's name in cli/starter.py


def register(commands: Commands) -> None:
    parser = commands.add("new", "Write NAME.py, a working operator to make your own.", write)
    parser.add_argument("name", metavar="NAME", help="such as scale, or a path such as homework/scale.py")


def write(args: argparse.Namespace) -> int:
    given = Path(args.name.strip()).expanduser()
    name = given.name.removesuffix(".py")
    if not NAME.fullmatch(name):
        raise BadInput(f"{words.quoted(name)} is not a name. Use letters, digits and _, and begin with a letter.")
    if is_built_in(name):
        raise BadInput(f"{name} is the name of a built-in operator. Choose another, such as my_{name}.")
    if name in sys.stdlib_module_names or name in sys.modules:
        raise BadInput(f"{name}.py would hide the Python module of that name. Choose another, such as my_{name}.")
    path = given.with_name(f"{name}.py")
    text = files("tilescope.cli").joinpath("starter.py").read_text(encoding="utf-8").replace(_PLACEHOLDER, name)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise BadInput(f"{path} exists already, and is left as it is. Choose another name.") from None
    except FileNotFoundError:
        raise BadInput(f"There is no folder {path.parent}.") from None
    ops = f"--ops {shlex.quote(str(path))}"
    print(
        f"Wrote {path}. Try:\n  tilescope {ops}\n  tilescope run {name} 300,1000 {ops}\n  tilescope hunt {name} {ops}"
    )
    return OK
