"""Launches kernels in a process of their own. A message is a line of JSON, whose arrays lie in the tray."""

import json
import mmap
import os
import resource
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.errors import Lacking, OperatorError, Rejected, TooLarge
from tilescope.cpp.build.kernel_build import BuiltKernel
from tilescope.cpp.run.launching import NO_MEMORY, Argument, Launch, Outcome, launch
from tilescope.cpp.run.process import Worker
from tilescope.kernels.recorded.recording import ROW, LiveFault, RecordedBuffer, Recording
from tilescope.model.premises import Cause, Reason
from tilescope.schedule.events import Site

_MARK = b"\x1e"
_REFUSALS = {kind.__name__: kind for kind in (Rejected, TooLarge, OperatorError, Lacking)}
_START = "import sys; sys.path.insert(0, sys.argv[1]); from tilescope.cpp.run.kernel_worker import serve; serve()"
_LEAST_SECONDS = 120  # the runtime ends an endless loop long before; this is for a kernel that it cannot stop


@cache
def worker_for(folder: Path) -> Worker:
    """Each operator has its own, so that one's stray writes cannot spoil another's run."""
    return Worker([sys.executable, "-P", "-c", _START, Path(__file__).resolve().parents[3]])


def launch_in_worker(worker: Worker, kernel: BuiltKernel, job: Launch) -> Outcome:
    """Raises Died if the worker does, and whatever `launch` would."""
    arguments = [item._replace(data=None) for item in job.arguments]
    inputs = {position: item.data for position, item in enumerate(job.arguments) if item.data is not None}
    request = {"kernel": kernel, "launch": vars(job) | {"arguments": arguments, "tiling": job.tiling.hex()}}
    with worker.exchange("Running the kernel", _LEAST_SECONDS + 20 * job.cpu_seconds) as channel:
        tray = channel.tray
        channel.send(_message(request | {"inputs": list(inputs), "tray": tray}, list(inputs.values()), tray))
        while not (line := channel.line()).startswith(_MARK):
            pass  # a warning of Python's, as it starts
        reply, places = json.loads(line.removeprefix(_MARK))
        arrays = [_copied(tray, *place) for place in places]
    if "refusal" in reply or not reply["recording"]["finished"]:
        worker.stop()  # its memory may be spoilt
    if "refusal" in reply:
        raise _refusal(**reply["refusal"])
    outputs = dict(zip(reply["outputs"], arrays[1:], strict=True))
    return Outcome(outputs, _recording(reply["recording"], arrays[0]), reply["needs_values"])


def _refusal(kind: str, message: str, parts: dict[str, Any]) -> Rejected:
    refusal = _REFUSALS.get(kind, OperatorError)(message)
    refusal.args = (message,)
    vars(refusal).update(parts)
    return refusal


def _refused(refusal: Rejected) -> tuple[dict[str, Any], list[Array]]:
    return {"refusal": {"kind": type(refusal).__name__, "message": str(refusal), "parts": vars(refusal)}}, []


def _recording(parts: dict[str, Any], rows: Array) -> Recording:
    typed: dict[str, Any] = {
        "rows": rows.view(ROW),
        "sites": [Site(*site) for site in parts["sites"]],
        "buffers": [RecordedBuffer(*buffer) for buffer in parts["buffers"]],
        "faults": [LiveFault(*fault) for fault in parts["faults"]],
        "unchecked": {name: Reason(Cause[cause], why) for name, (cause, why) in parts["unchecked"].items()},
        "printed": {int(core): said for core, said in parts["printed"].items()},
    }
    return Recording(**parts | typed)


def _message(message: dict[str, Any], arrays: Sequence[Array], tray: int) -> bytes:
    places, at = [], 0
    for array in arrays:
        flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        if os.pwrite(tray, flat.data, at) < flat.size:
            raise TooLarge(NO_MEMORY, "memory")
        places.append((at, flat.size))
        at += flat.size
    return _MARK + json.dumps([message, places], default=_plain).encode() + b"\n"


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else list(value) if isinstance(value, range) else str(value)


def _copied(tray: int, at: int, n_bytes: int) -> Array:
    array = np.empty(n_bytes, np.uint8)
    os.preadv(tray, [array.data], at)
    return array


def _viewed(tray: int, places: Sequence[tuple[int, int]]) -> list[Array]:
    """Enough for the worker, whose runtime makes its own copy."""
    total = sum(n_bytes for _, n_bytes in places)
    memory = mmap.mmap(tray, total, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ) if total else b""
    return [np.frombuffer(memory, np.uint8, n_bytes, at) for at, n_bytes in places]


def serve() -> None:
    """The worker's side. What a kernel writes to the standard streams directly is dropped."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        for line in requests:
            request, places = json.loads(line.removeprefix(_MARK))
            replies.write(_message(*_answer(request, _viewed(request["tray"], places)), request["tray"]))
            replies.flush()


def _answer(request: dict[str, Any], arrays: list[Array]) -> tuple[dict[str, Any], list[Array]]:
    job = Launch(**request["launch"])
    data = dict(zip(request["inputs"], arrays, strict=True))
    arguments = [Argument(*item)._replace(data=data.get(n)) for n, item in enumerate(job.arguments)]
    job = replace(job, arguments=arguments, tiling=bytes.fromhex(request["launch"]["tiling"]))
    try:
        outputs, recording, needs_values = launch(BuiltKernel(*request["kernel"]), job)
    except Rejected as refusal:
        return _refused(refusal)
    except MemoryError:
        return _refused(TooLarge(NO_MEMORY, "memory"))
    except Exception as error:  # which must not pass for the kernel's own crash
        return _refused(Lacking("a way to launch this kernel", detail=f"It failed with {error!r}."))
    unchecked = {name: (why.cause.name, why) for name, why in recording.unchecked.items()}
    parts = vars(recording) | {"rows": None, "unchecked": unchecked}
    reply = {"recording": parts, "outputs": list(outputs), "needs_values": needs_values}
    return reply, [recording.rows, *outputs.values()]
