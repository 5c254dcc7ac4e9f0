"""Runs a data script, and notes what it writes: `python script_child.py NOTES SCRIPT [ARGUMENT ...]`.

A raw file keeps neither shape nor dtype, so those are noted as each array is turned into bytes. This file imports
nothing of Tilescope's, so that the script runs as it would alone.
"""

import builtins
import json
import os
import runpy
import sys
import zlib
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

_LONGEST_LIST = 32


class Notes:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._import = scratch, builtins.__import__
        self.files: list[str] = []
        self.arrays: list[dict[str, Any]] = []
        self.variables: dict[str, Any] = {}

    def audited(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int) and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            if (path := Path(os.path.abspath(os.fsdecode(arguments[0])))).is_relative_to(self._scratch):
                path.parent.mkdir(parents=True, exist_ok=True)  # as the run.sh beside the script would
            self.files.append(str(path))

    def profiled(self, frame: FrameType, event: str, function: Any) -> None:
        if event != "c_call" or function.__name__ not in ("tofile", "tobytes"):
            return
        if isinstance(array := function.__self__, np.ndarray | np.generic):
            content = array.tobytes()
            facts = {"shape": array.shape, "dtype": array.dtype.name, "bytes": len(content), "crc": zlib.crc32(content)}
            self.arrays.append(facts | {"files": len(self.files)})
            self._note_variables(frame)

    def _note_variables(self, frame: FrameType | None) -> None:
        """Some may be the operator's attributes. The innermost function's come last, and so hold."""
        if frame:
            self._note_variables(frame.f_back)
        if frame and Path(frame.f_code.co_filename).is_relative_to(self._scratch):
            for name, value in (frame.f_globals | dict(frame.f_locals)).items():
                if _is_plain(value := value.item() if isinstance(value, np.generic) else value):
                    self.variables[name] = value

    def imported(self, *arguments: Any, **keywords: Any) -> Any:
        """Watching every call would make a framework's import take several times as long."""
        watching = sys.getprofile()
        is_own = (Path(sys.path[0]) / f"{arguments[0] if arguments else ''}.py").exists() if watching else False
        sys.setprofile(watching if is_own else None)
        try:
            return self._import(*arguments, **keywords)
        finally:
            sys.setprofile(watching)


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple):
        return len(value) <= _LONGEST_LIST and all(type(item) in (bool, int, float) for item in value)
    return type(value) in (bool, int, float, str)


def main() -> None:
    target, sys.argv = Path(sys.argv[1]), sys.argv[2:]
    sys.path[0] = str(Path(sys.argv[0]).parent)
    notes = Notes(target.parent)
    sys.addaudithook(notes.audited)
    builtins.__import__ = notes.imported
    sys.setprofile(notes.profiled)
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as end:
        if end.code:
            raise
    sys.setprofile(None)
    target.write_text(json.dumps({"files": notes.files, "arrays": notes.arrays, "variables": notes.variables}))


if __name__ == "__main__":
    main()
