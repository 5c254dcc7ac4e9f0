"""Launches kernels in a process of their own. A message is a line of JSON, and then the bytes of its arrays."""

import json
import os
import resource
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.errors import OperatorError, Rejected, TooLarge
from tilescope.kernels.native.diagnosis import Lacking
from tilescope.kernels.native.kernel_build import BuiltKernel
from tilescope.kernels.native.launching import Argument, Launch, Outcome, launch
from tilescope.kernels.native.process import Worker
from tilescope.kernels.recorded.recording import ROW, LiveFault, RecordedBuffer, Recording
from tilescope.schedule.events import Site

_MARK = b"\x1e"
_REFUSALS = {kind.__name__: kind for kind in (Rejected, TooLarge, OperatorError, Lacking)}
_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); from tilescope.kernels.native.kernel_worker import serve; serve()"
)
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
        _send(channel.send, request | {"inputs": list(inputs)}, list(inputs.values()))
        while not (line := channel.line()).startswith(_MARK):
            pass  # a warning of Python's, as it starts
        reply, arrays = _receive(line, channel.fill)
    if "refusal" in reply or not reply["recording"]["finished"]:
        worker.stop()  # its memory may be spoilt
    if "refusal" in reply:
        raise _REFUSALS.get(reply["refusal"], OperatorError)(reply["message"])
    outputs = dict(zip(reply["outputs"], arrays[1:], strict=True))
    return Outcome(outputs, _recording(reply["recording"], arrays[0]), reply["needs_values"])


def _recording(parts: dict[str, Any], rows: Array) -> Recording:
    typed: dict[str, Any] = {
        "rows": rows.view(ROW),
        "sites": [Site(*site) for site in parts["sites"]],
        "buffers": [RecordedBuffer(*buffer) for buffer in parts["buffers"]],
        "faults": [LiveFault(*fault) for fault in parts["faults"]],
        "printed": {int(core): said for core, said in parts["printed"].items()},
    }
    return Recording(**parts | typed)


def _send(write: Callable[[bytes | memoryview], object], message: dict[str, Any], arrays: Sequence[Array]) -> None:
    flat = [np.ascontiguousarray(array).reshape(-1).view(np.uint8) for array in arrays]
    write(_MARK + json.dumps([message, [array.size for array in flat]], default=_plain).encode() + b"\n")
    for array in flat:
        write(array.data)


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else list(value) if isinstance(value, range) else str(value)


def _receive(line: bytes, fill: Callable[[memoryview], object]) -> tuple[dict[str, Any], list[Array]]:
    message, sizes = json.loads(line.removeprefix(_MARK))
    arrays: list[Array] = [np.empty(size, np.uint8) for size in sizes]
    for array in arrays:
        fill(array.data)
    return message, arrays


def serve() -> None:
    """The worker's side. What a kernel writes to the standard streams directly is dropped."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        for line in requests:
            _send(replies.write, *_answer(*_receive(line, requests.readinto)))
            replies.flush()


def _answer(request: dict[str, Any], arrays: list[Array]) -> tuple[dict[str, Any], list[Array]]:
    job = Launch(**request["launch"])
    data = dict(zip(request["inputs"], arrays, strict=True))
    arguments = [Argument(*item)._replace(data=data.get(n)) for n, item in enumerate(job.arguments)]
    job = replace(job, arguments=arguments, tiling=bytes.fromhex(request["launch"]["tiling"]))
    try:
        outputs, recording, needs_values = launch(BuiltKernel(*request["kernel"]), job)
    except Rejected as refusal:
        return {"refusal": type(refusal).__name__, "message": str(refusal)}, []
    except MemoryError:
        return {"refusal": TooLarge.__name__, "message": "There is not enough memory to run this case."}, []
    except Exception as error:  # which must not pass for the kernel's own crash
        return {"refusal": Lacking.__name__, "message": f"Tilescope failed to launch the kernel: {error!r}."}, []
    reply = {"recording": vars(recording) | {"rows": None}, "outputs": list(outputs), "needs_values": needs_values}
    return reply, [recording.rows, *outputs.values()]
