"""Runs launches in a process of their own."""

import os
import resource
import sys
import threading
import weakref
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from tilescope.base import limits
from tilescope.base.errors import Lacking, Rejected, TooLarge
from tilescope.cpp.run import messages
from tilescope.cpp.run.launch import NO_MEMORY, Launch, Outcome
from tilescope.cpp.run.polling import may_poll
from tilescope.cpp.run.process import Died, Worker
from tilescope.cpp.run.reached_lines import note_entered, take_entered
from tilescope.cpp.run.runner import run_launch
from tilescope.cpp.run.shared_memory import SharedMemory

_START = "import sys; sys.path.insert(0, sys.argv[1]); from tilescope.cpp.run.worker import serve; serve()"
_LEAST_SECONDS = 120  # the runtime ends an endless loop long before; this is for a kernel that it cannot stop
_last = threading.local()  # a check runs one plan on several inputs, and mostly gets the same recording each time


def worker_for(folder: Path) -> Worker:
    """Each operator has its own, so that one's stray writes cannot spoil another's run. Only threads need two."""
    workers = _workers_of(folder)
    return next((worker for worker in workers if worker.is_idle), workers[0])


@cache
def _workers_of(folder: Path) -> list[Worker]:
    command: list[str | Path] = [sys.executable, "-P", "-c", _START, Path(__file__).resolve().parents[3]]
    return [Worker(command) for _ in range(limits.WORKERS_OF_AN_OPERATOR)]


def launch_in_worker(worker: Worker, launch: Launch) -> Outcome:
    """Raises Died if the worker does, and whatever `run_launch` would."""
    digest, reference = getattr(_last, "recording", ("", None))
    if known := reference and reference():
        launch = replace(launch, known_digest=digest)
    with worker.exchange("Running the kernel", _LEAST_SECONDS + 20 * launch.cpu_seconds) as channel:
        shared = SharedMemory(channel.shared_memory_fd, worker.kept_memory)
        channel.send(messages.written(launch, shared))
        while not (line := channel.line()).startswith(messages.MARK):
            pass  # a warning of Python's, as it starts
        reply: Outcome | Rejected = messages.read(line, lambda _, at, n_bytes: shared.copy(at, n_bytes))[1]
        if known and isinstance(reply, Outcome) and reply.digest == digest:
            reply = reply._replace(recording=known)
        channel.is_last = isinstance(reply, Rejected) or not reply.recording.finished  # its memory may be spoilt
    if isinstance(reply, Rejected):
        raise reply
    if reply.recording is not known and may_poll(reply.recording, launch):
        with suppress(Died, TooLarge):  # only to be refused, if it does poll
            launch_in_worker(worker, replace(launch, backwards=True))
    if reply.digest:
        _last.recording = reply.digest, weakref.ref(reply.recording)
    note_entered(launch.entry, reply.entered)
    return reply


def serve() -> None:
    """The worker's side. What a kernel writes to the standard streams directly is dropped."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        for line in requests:
            shared, launch = messages.read(line, SharedMemory.view)
            replies.write(messages.written(_answer(launch, shared), shared))
            replies.flush()


def _answer(launch: Launch, shared: SharedMemory) -> Outcome | Rejected:
    try:
        return run_launch(launch, shared)._replace(entered=take_entered(launch.entry))
    except Rejected as refusal:
        return refusal
    except MemoryError:
        return TooLarge(NO_MEMORY, "memory")
    except Exception as error:  # which must not pass for the kernel's own crash
        return Lacking("a way to launch this kernel", detail=f"It failed with {error!r}.")
