"""`tilescope new`: writes a working operator to start from."""

import argparse
import re
import shlex
import sys
from importlib.resources import files
from pathlib import Path

from tilescope.base import words
from tilescope.base.errors import BadInput
from tilescope.cli.arguments import Commands
from tilescope.model.declaration import NAME
from tilescope.model.diagnostics import ExitStatus

_PLACEHOLDER = "my_op"  # the operator's name in each cli/starter*
_CPP_WORDS = {"and", "or", "xor", "not", "if", "for", "while", "switch", "new", "int", "float", "half", "main"}
_BESIDE = '''"""What Tilescope checks the operator against, and the case that it opens on."""

examples = {"With a tail": {"inputs": {"x": [300, 1001], "y": [300, 1001]}}}


def definition(case, x, y):
    return x + y
'''


def register(commands: Commands) -> None:
    parser = commands.add("new", "Write NAME.py, a working operator to make your own.", write)
    parser.add_argument("name", metavar="NAME", help="such as scale, or a path such as homework/scale.py")
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--asc", action="store_true", help="write NAME.asc, a kernel with the main() that launches it")
    forms.add_argument("--cpp", action="store_true", help="write a folder NAME with an operator in Ascend C++")


def write(args: argparse.Namespace) -> ExitStatus:
    given = Path(args.name.strip()).expanduser()
    name = given.name.removesuffix(".py").removesuffix(".asc")
    if not NAME.fullmatch(name):
        raise BadInput(f"{words.quoted(name)} is not a name. Use letters, digits and _, and begin with a letter.")
    if args.cpp:
        return _write_cpp(given.with_name(name))
    if args.asc or given.suffix == ".asc":
        return _write_program(given.with_name(f"{name}.asc"))
    if name in sys.stdlib_module_names or name in sys.modules:
        raise BadInput(f"{name}.py would hide the Python module of that name. Choose another, such as my_{name}.")
    path = given.with_name(f"{name}.py")
    text = files("tilescope.cli").joinpath("starter.py").read_text(encoding="utf-8").replace(_PLACEHOLDER, name)
    _create(path, text)
    return _suggest(str(path), path, name)


def _create(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise BadInput(f"{path} exists already, and is left as it is. Choose another name.") from None
    except FileNotFoundError:
        raise BadInput(f"There is no folder {path.parent}.") from None


def _cpp_names(given: str) -> dict[str, str]:
    """What takes the place of each spelling of the starter's name."""
    op_type = "".join(part[:1].upper() + part[1:] for part in given.split("_"))
    name = words.snake_case(op_type)
    if name in _CPP_WORDS or op_type in ("OpDef", "InferShape"):
        raise BadInput(f"{name} has a meaning in C++ already. Choose another name, such as my_{name}.")
    return {_PLACEHOLDER: name, "MyOp": op_type, "MY_OP": name.upper()}


def _renamed(text: str, names: dict[str, str]) -> str:
    return re.sub("|".join(names), lambda found: names[found[0]], text)


def _write_program(path: Path) -> ExitStatus:
    text, names = files("tilescope.cli").joinpath("starter.asc").read_text(encoding="utf-8"), _cpp_names(path.stem)
    if re.search(
        rf"\b{names[_PLACEHOLDER]}\b", re.sub("//.*", "", text.replace(_PLACEHOLDER, "")).partition("main()")[2]
    ):
        raise BadInput(f"The program uses {path.stem} for something else. Choose another name, such as my_{path.stem}.")
    _create(path, _renamed(text, names))
    quoted = shlex.quote(str(path))
    commands = (f"exec {quoted}", quoted, f"exec {quoted} --set TOTAL_LENGTH=33")
    print(f"Wrote {path}. Try:", *(f"  tilescope {command}" for command in commands), sep="\n")
    return ExitStatus.PASSED


def _write_cpp(folder: Path) -> ExitStatus:
    names = _cpp_names(folder.name)
    name = names[_PLACEHOLDER]
    beside = folder.with_name(f"{folder.name}.tilescope.py")
    if taken := next((path for path in (folder, beside) if path.exists()), None):
        raise BadInput(f"{taken} exists already, and is left as it is. Choose another name.")
    if not folder.parent.is_dir():
        raise BadInput(f"There is no folder {folder.parent}.")
    for side in ("op_host", "op_kernel"):
        (folder / side).mkdir(parents=True)
        for file in files("tilescope.cli").joinpath("starter_cpp", side).iterdir():
            text = _renamed(file.read_text(encoding="utf-8"), names)
            (folder / side / file.name.replace(_PLACEHOLDER, name)).write_text(text, encoding="utf-8")
    beside.write_text(_BESIDE, encoding="utf-8")
    return _suggest(f"{folder}/ and {beside}", folder, name)


def _suggest(written: str, path: Path, name: str) -> ExitStatus:
    ops = f"--ops {shlex.quote(str(path))}"
    commands = (ops, f"run {name} 300,1000 {ops}", f"hunt {name} {ops}")
    print(f"Wrote {written}. Try:", *(f"  tilescope {command}" for command in commands), sep="\n")
    return ExitStatus.PASSED
