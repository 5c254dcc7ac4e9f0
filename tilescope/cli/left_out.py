"""Names the code that lies in a folder of operators and is not loaded with it, so that none passes for checked."""

import sys
from collections.abc import Collection
from pathlib import Path

from tilescope.base import words

_MOST_NAMED = 3


def tell_of(folder: Path, named: Collection[Path]) -> None:
    if not folder.is_dir() or (folder / "op_host").is_dir() or (folder / "__init__.py").exists():
        return
    others = {path.resolve() for path in named} - {folder.resolve(), *folder.resolve().parents}
    scripts = [file for pattern in ("*.py", "*/__init__.py") for file in folder.glob(pattern) if _declares(file)]
    left = [file.parent if file.name == "__init__.py" else file for file in scripts]
    if any(folder.glob("*/op_host")):  # or else the folder is itself the program
        programs = (file for pattern in ("*.asc", "*/*.asc") for file in folder.glob(pattern))
        left += [file for file in programs if not (file.parent / "op_host").is_dir()]
    if left := [file for file in left if not any(file.resolve().is_relative_to(other) for other in others)]:
        flags = " ".join(f"--ops {words.printable(str(file))}" for file in sorted(left)[:_MOST_NAMED])
        more = f", and so on for {len(left) - _MOST_NAMED:,} more" * (len(left) > _MOST_NAMED)
        print(
            f"tilescope: Not loaded: Python files and programs run only when named. Add {flags}{more}.", file=sys.stderr
        )


def _declares(file: Path) -> bool:
    return file.is_file() and not file.name.endswith(".tilescope.py") and b"tilescope.authoring" in file.read_bytes()
