"""Runs a launch in this process, from one thread. It is native code, so the process should be a worker."""

import ctypes
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from tilescope.base.arithmetic import Array, round_up
from tilescope.base.errors import OperatorError, TooLarge
from tilescope.base.families import FAMILIES, Memory
from tilescope.cpp.run import abi, lasting_memory
from tilescope.cpp.run.launch import NO_MEMORY, NO_RECORDING, BytesArgument, Launch, Outcome, TensorArgument
from tilescope.cpp.run.reports import Ending, RuntimeReport
from tilescope.cpp.run.shared_memory import SharedMemory

_ROOM_PAST_BYTES = 2**17  # a kernel may read a struct that is larger than what its tiling wrote
_ALIGNMENT = 64


def run_launch(launch: Launch, shared: SharedMemory | None = None) -> Outcome:
    """The outcome's arrays are the runtime's own memory, and last until the next launch.

    Raises TooLarge for want of memory, and Lacking for a form of a call that Tilescope does not have.
    """
    if launch.values and launch.blocks is not None:
        raise ValueError("Only a run without values can leave blocks out.")
    runtime, family = abi.runtime_at(launch.entry.runtime), FAMILIES[launch.family]
    contents = {at: _contents(item) for at, item in launch.tensors.items() if item.data is not None}
    addresses = _map_tensors(runtime, launch, contents, shared if launch.values else None)
    lasting_memory.hand_in(runtime, launch, addresses)
    constants, parameters = _lay_out_arguments(launch, addresses)
    pointers = np.array([parameter.ctypes.data for parameter in parameters], np.uint64)
    sizes = np.array([parameter.nbytes for parameter in parameters], np.int64)
    chosen = None if launch.blocks is None else np.array([*launch.blocks, 0], np.int64)  # never empty, so never null
    memories = {**(family.cube.memories if launch.mix.cube and family.runs_cube else {}), Memory.UB: launch.ub_bytes}
    request = abi.Request(
        entry=abi.entry_of(launch.entry.library),
        cube_entry=abi.entry_of(launch.entry.cube_library) if launch.entry.cube_library else None,
        arguments=pointers.ctypes.data,
        argument_sizes=sizes.ctypes.data,
        argument_count=len(parameters),
        workspace=next((addresses[at] for at, item in launch.tensors.items() if item.is_workspace), None),
        constants=constants.ctypes.data,
        constant_bytes=constants.nbytes,
        chosen_blocks=None if chosen is None else chosen.ctypes.data,
        chosen_count=len(launch.blocks or ()),
        block_dim=launch.block_dim,
        cube_cores=launch.mix.cube,
        vector_cores=launch.mix.vector,
        cores=launch.mix.blocks_at_once(family, launch.cores),
        memory_bytes=tuple(memories.get(memory, 0) for memory in Memory),
        pipes=sum(1 << pipe for pipe in family.vector.pipes),
        cube_pipes=sum(1 << pipe for pipe in family.cube.pipes),
        architecture=family.aicore,
        max_events=launch.max_events,
        cpu_milliseconds=round(launch.cpu_seconds * 1000),
        with_values=launch.values,
        made_up=launch.made_up,
        backwards=launch.backwards,
    )
    said, tables = runtime.tilescope_run(request), abi.tables_of(runtime)
    made = {at: item for at, item in launch.tensors.items() if item.output and launch.values and not item.lasting}
    outputs = {at: abi.bytes_at(addresses[at], item.n_bytes) for at, item in made.items()}
    states, digest = lasting_memory.taken_out(runtime, launch, addresses), _digest(launch, said, tables)
    if digest and digest == launch.known_digest:
        return Outcome(outputs, NO_RECORDING, False, states, digest=digest)
    report = RuntimeReport(said, launch)
    return Outcome(outputs, report.recording(tables), report.ending == Ending.NEEDS_VALUES, states, digest=digest)


def _digest(launch: Launch, said: bytes, tables: Sequence[Array]) -> str:
    """Of all that a recording is made from. Only runs with values are repeated."""
    if not launch.values:
        return ""
    settings = replace(launch, arguments=(), known_digest="")
    digest = hashlib.sha256(repr((settings, [len(table) for table in tables])).encode() + said)
    for table in tables:
        digest.update(table.view(np.uint8).data)
    return digest.hexdigest()


def _contents(argument: TensorArgument) -> Array:
    contents = np.ascontiguousarray(argument.data)
    if contents.nbytes != argument.n_bytes:
        raise ValueError(f"{argument.name} has {contents.nbytes} bytes of data, not {argument.n_bytes}.")
    return contents


def _map_tensors(
    runtime: ctypes.CDLL, launch: Launch, contents: Mapping[int, Array], shared: SharedMemory | None
) -> dict[int, int]:
    """The address of each tensor argument, which is 0 for one that is absent."""
    wanted: dict[int, abi.TensorRequest] = {}
    for at, item in launch.tensors.items():
        if item.alias >= 0:
            both = wanted[item.alias]
            both.stored_as, both.is_output = item.tensor, True
            if item.n_bytes != both.bytes:
                raise OperatorError(f"The output {item.name} is made in place, so it must be as large as the input.")
        elif item.tensor >= 0:
            start = contents[at].ctypes.data if at in contents else None
            place = (shared.place_for(item.n_bytes, contents.get(at)), shared.descriptor) if shared else (-1, -1)
            wanted[at] = abi.TensorRequest(item.tensor, item.tensor, item.n_bytes, start, item.output, *place)
    tensors = (abi.TensorRequest * len(wanted))(*wanted.values())
    if not runtime.tilescope_map(tensors, len(wanted), launch.values, launch.poison):
        raise TooLarge(NO_MEMORY, "memory")
    for tensor in tensors:
        if shared and tensor.shared_at >= 0:
            shared.note_mapped(abi.bytes_at(tensor.address, tensor.bytes), tensor.shared_at)
    found = {at: tensor.address for at, tensor in zip(wanted, tensors, strict=True)}
    return {at: found.get(item.alias if item.alias >= 0 else at, 0) for at, item in launch.tensors.items()}


def _lay_out_arguments(launch: Launch, addresses: Mapping[int, int]) -> tuple[Array, list[Array]]:
    """One array of all that lies in GM and is no tensor, and the bytes of each parameter, which may point into it."""
    parameters = list(_parameters(launch, addresses))
    rooms = [round_up(len(item.content) + _ROOM_PAST_BYTES, _ALIGNMENT) * item.in_gm for item in parameters]
    constants, at, passed = np.zeros(sum(rooms), np.uint8), 0, []
    for item, room in zip(parameters, rooms, strict=True):
        content = np.frombuffer(item.content, np.uint8).copy()
        lasting_memory.relocate(content, item.pointers, addresses)
        if item.in_gm:
            constants[at : at + len(content)] = content
            content = np.array([constants.ctypes.data + at], np.uint64)
        passed.append(content)
        at += room
    return constants, passed


def _parameters(launch: Launch, addresses: Mapping[int, int]) -> Iterator[BytesArgument]:
    """The members of a dynamic list are one parameter."""
    tensors = launch.tensors

    def parameter(at: int) -> object:
        return (tensors[at].name, tensors[at].output) if at in tensors and tensors[at].member else at

    for _, group in groupby(range(len(launch.arguments)), parameter):
        positions = list(group)
        if isinstance(first := launch.arguments[positions[0]], BytesArgument):
            yield first
            continue
        if first.lasting:
            continue
        words = [addresses[at] for at in positions]
        words = _list_table([tensors[at] for at in positions], words) if first.member else words
        yield BytesArgument(np.array(words, np.uint64).tobytes(), in_gm=first.member)


def _list_table(members: Sequence[TensorArgument], addresses: Sequence[int]) -> list[int]:
    """As ListTensorDesc in include/kernel/core/tensors.h reads it."""
    shapes: list[int] = []
    for number, member in enumerate(members):
        shapes += [len(member.shape) | (number or len(members)) << 32, *member.shape]
    return [8 * (1 + len(shapes)), *shapes, *addresses]
