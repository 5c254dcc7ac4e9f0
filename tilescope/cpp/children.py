"""Starts the compiler and the workers so that none outlives Tilescope, however that ends."""

import fcntl
import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any


class Child(subprocess.Popen[bytes]):
    """The leader of a process group, so that what it starts ends with it.

    It holds a pipe that only this process could write to. When that closes, Linux signals the pipe's owner, which is
    the group. That covers SIGKILL too, and unlike PR_SET_PDEATHSIG it does not mind the starting thread's end.
    """

    def __init__(self, command: Sequence[str | Path], pass_fds: Sequence[int] = (), **options: Any) -> None:
        theirs, ours = os.pipe()
        self._lifeline = open(ours, "wb")  # noqa: SIM115
        with open(theirs, "rb"):
            super().__init__(command, start_new_session=True, pass_fds=[*pass_fds, theirs], **options)
            fcntl.fcntl(theirs, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(theirs, fcntl.F_SETOWN, -self.pid)
            fcntl.fcntl(theirs, fcntl.F_SETFL, os.O_ASYNC)

    def end(self) -> None:
        with self, self._lifeline, suppress(ProcessLookupError):
            if self.returncode is None:  # otherwise its number may be another's by now
                os.killpg(self.pid, signal.SIGKILL)
