"""Runs a built kernel in this process, from one thread. It is native code, so the process should be a worker."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int64, c_void_p
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tilescope.base import limits
from tilescope.base.arithmetic import Array
from tilescope.base.errors import Lacking, OperatorError, TooLarge
from tilescope.cpp.build.kernel_build import ARCHITECTURES, BuiltKernel
from tilescope.cpp.run.reports import Ending, RuntimeReport
from tilescope.kernels.recorded.recording import ROW, Recording
from tilescope.model.finding_kinds import NEED_VALUES
from tilescope.model.premises import Cause, Reason

_TILING_ROOM = 2**17  # a kernel may read a struct that is larger than what its tiling wrote
_NO_VALUES = Reason(Cause.HUGE, "It takes a run with values.")
NO_MEMORY = "There is not enough memory to run this case."


class Argument(NamedTuple):
    name: str
    tensor: int  # the recording's index for it; -1 for an optional one that is absent
    n_bytes: int
    data: Array | None = None  # what it holds at the start; without values, only GetValue reads it
    output: bool = False
    alias: int = -1  # the position of the input whose memory this output shares
    member: bool = False  # of a dynamic list, with its neighbours of the same name
    shape: Sequence[int] = ()  # of a member, where it has no data


@dataclass(frozen=True)
class Launch:
    arguments: Sequence[Argument]  # the inputs, the outputs, and last the workspace with the user's bytes of it
    tiling: bytes
    block_dim: int
    cores: int
    ub_bytes: int
    family: str = "A2"
    max_events: int = limits.RECORDED_EVENTS
    cpu_seconds: float = limits.KERNEL_SECONDS
    values: bool = True
    blocks: Sequence[int] | None = None  # run only these, which takes a run without values
    poison: int = 0xFF  # each byte of fresh memory; this one is NaN in every float type


class Outcome(NamedTuple):
    outputs: dict[int, Array]  # the bytes of each output, by its position. Those that nothing wrote are 0xFF
    recording: Recording
    needs_values: bool  # a run without values was stopped where the kernel read one


class _TensorRequest(ctypes.Structure):
    _fields_ = (
        *((name, c_int64) for name in ("loaded_as", "stored_as", "bytes")),
        ("data", c_void_p),
        ("is_output", c_int64),
        ("address", c_void_p),
    )


class _Request(ctypes.Structure):
    _fields_ = (
        ("entry", c_void_p),
        ("arguments", c_void_p),
        ("argument_count", c_int64),
        ("workspace", c_void_p),
        ("constants", c_void_p),
        ("constant_bytes", c_int64),
        ("chosen_blocks", c_void_p),
        *((name, c_int64) for name in ("chosen_count", "block_dim", "cores", "ub_bytes", "architecture")),
        *((name, c_int64) for name in ("max_events", "cpu_milliseconds", "with_values")),
    )


def launch(kernel: BuiltKernel, job: Launch) -> Outcome:
    """The outcome's arrays are the runtime's own memory, and last until the next launch.

    Raises TooLarge past a limit, and Lacking for a form of a call that Tilescope does not have.
    """
    if job.values and job.blocks is not None:
        raise ValueError("Only a run without values can leave blocks out.")
    runtime = _runtime(kernel.runtime)
    contents = [None if item.data is None else _contents(item) for item in job.arguments]
    addresses = _map_tensors(runtime, job, contents)
    constants, pointers = _lay_out_arguments(job, addresses)
    chosen = None if job.blocks is None else np.array([*job.blocks, 0], np.int64)  # never empty, so never null
    request = _Request(
        entry=_entry(kernel.library),
        arguments=pointers.ctypes.data,
        argument_count=len(pointers),
        workspace=addresses[-1],
        constants=constants.ctypes.data,
        constant_bytes=constants.nbytes,
        chosen_blocks=None if chosen is None else chosen.ctypes.data,
        chosen_count=len(job.blocks or ()),
        block_dim=job.block_dim,
        cores=job.cores,
        ub_bytes=job.ub_bytes,
        architecture=ARCHITECTURES[job.family][0],
        max_events=job.max_events,
        cpu_milliseconds=round(job.cpu_seconds * 1000),
        with_values=job.values,
    )
    report = RuntimeReport(runtime.tilescope_run(request), kernel)
    _refuse_if_stopped(report, job)
    rows = _bytes_at(runtime.tilescope_rows(), runtime.tilescope_row_count() * ROW.itemsize).view(ROW)
    unchecked = {} if job.values else dict.fromkeys(NEED_VALUES, _NO_VALUES)
    sampled = job.blocks is not None and len(set(job.blocks)) < job.block_dim
    made = [position for position, item in enumerate(job.arguments) if item.output and job.values]
    outputs = {position: _bytes_at(addresses[position], job.arguments[position].n_bytes) for position in made}
    return Outcome(outputs, report.recording(rows, unchecked, sampled), report.ending == Ending.NEEDS_VALUES)


@cache
def _runtime(path: str) -> ctypes.CDLL:
    runtime = ctypes.CDLL(path)
    runtime.tilescope_map.argtypes = POINTER(_TensorRequest), c_int64, c_int64, c_int64
    runtime.tilescope_map.restype = runtime.tilescope_row_count.restype = c_int64
    runtime.tilescope_run.argtypes = (POINTER(_Request),)
    runtime.tilescope_run.restype = c_char_p
    runtime.tilescope_rows.restype = c_void_p
    return runtime


@cache
def _entry(library: str) -> int | None:
    return ctypes.cast(ctypes.CDLL(library).tilescope_entry, c_void_p).value


def _contents(argument: Argument) -> Array:
    contents = np.ascontiguousarray(argument.data)
    if contents.nbytes != argument.n_bytes:
        raise ValueError(f"{argument.name} has {contents.nbytes} bytes of data, not {argument.n_bytes}.")
    return contents


def _map_tensors(runtime: ctypes.CDLL, job: Launch, contents: Sequence[Array | None]) -> list[int]:
    """The address of each argument, which is 0 for one that is absent."""
    wanted: dict[int, _TensorRequest] = {}
    for position, (item, data) in enumerate(zip(job.arguments, contents, strict=True)):
        if item.alias >= 0:
            shared = wanted[item.alias]
            shared.stored_as, shared.is_output = item.tensor, True
            if item.n_bytes != shared.bytes:
                raise OperatorError(f"The output {item.name} is made in place, so it must be as large as the input.")
        elif item.tensor >= 0:
            start = None if data is None else data.ctypes.data
            wanted[position] = _TensorRequest(item.tensor, item.tensor, item.n_bytes, start, item.output)
    tensors = (_TensorRequest * len(wanted))(*wanted.values())
    if not runtime.tilescope_map(tensors, len(wanted), job.values, job.poison):
        raise TooLarge(NO_MEMORY, "memory")
    found = {position: tensor.address for position, tensor in zip(wanted, tensors, strict=True)}
    return [found.get(item.alias if item.alias >= 0 else at, 0) for at, item in enumerate(job.arguments)]


def _lay_out_arguments(job: Launch, addresses: Sequence[int]) -> tuple[Array, Array]:
    """The tiling data followed by the table of each dynamic list, and the kernel's arguments, which point into it."""

    def parameter(position: int) -> object:
        item = job.arguments[position]
        return (item.name, item.output) if item.member else position

    tiling_words = (len(job.tiling) + _TILING_ROOM) // 8
    tables: list[int] = []
    pointers: list[int] = []
    to_tables = []
    for _, group in groupby(range(len(job.arguments)), parameter):
        positions = list(group)
        if job.arguments[positions[0]].member:
            to_tables.append(len(pointers))
            pointers.append(8 * (tiling_words + len(tables)))
            tables += _list_table([job.arguments[at] for at in positions], [addresses[at] for at in positions])
        else:
            pointers.append(addresses[positions[0]])
    constants = np.zeros(tiling_words + len(tables), np.uint64)
    constants.view(np.uint8)[: len(job.tiling)] = np.frombuffer(job.tiling, np.uint8)
    constants[tiling_words:] = tables
    arguments = np.array([*pointers, 0], np.uint64)
    arguments[[*to_tables, -1]] += np.uint64(constants.ctypes.data)
    return constants, arguments


def _list_table(members: Sequence[Argument], addresses: Sequence[int]) -> list[int]:
    """As ListTensorDesc in include/kernel/core/tensors.h reads it."""
    shapes: list[int] = []
    for number, member in enumerate(members):
        shape = member.shape or (np.shape(member.data) if member.data is not None else ())
        shapes += [len(shape) | (number or len(members)) << 32, *shape]
    return [8 * (1 + len(shapes)), *shapes, *addresses]


def _bytes_at(address: int, n_bytes: int) -> Array:
    if not n_bytes:
        return np.empty(0, np.uint8)
    return np.asarray((ctypes.c_uint8 * n_bytes).from_address(address))


def _refuse_if_stopped(report: RuntimeReport, job: Launch) -> None:
    match report.ending:
        case Ending.TOO_MANY_EVENTS:
            raise TooLarge(
                f"This case makes more than {job.max_events:,} events, which is all that are recorded.", "events"
            )
        case Ending.TOO_SLOW:
            raise TooLarge(
                f"The kernel is still at work after {job.cpu_seconds:g} s of CPU time. Try a smaller case.", "time"
            )
        case Ending.NO_MEMORY:
            raise TooLarge(NO_MEMORY, "memory")
        case Ending.LACKING:
            site = report.sites[report.reason_site]
            raise Lacking(report.reason, f"{site.file}:{site.line}", site.operation)
        case Ending.WRONG_ARITY:
            raise OperatorError(report.reason)
