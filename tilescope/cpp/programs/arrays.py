"""Launches a kernel on the caller's own arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import dtype_name
from tilescope.base.errors import BadInput
from tilescope.base.pytorch import unwrapped
from tilescope.cpp.programs.allocations import span
from tilescope.cpp.programs.binding import OfferedKernel, require_dtype
from tilescope.cpp.programs.calls import DeviceBuffer, KernelCall, KernelParameter, Launched
from tilescope.cpp.run.launch import JUNK_BYTES, BytesArgument
from tilescope.model.tensors import Out
from tilescope.schedule.intervals import no_ranges


class _Given(NamedTuple):
    name: str
    array: Array  # the caller's own memory
    is_out: bool


def launch_on_arrays(kernel: OfferedKernel, arguments: Sequence[Any]) -> Launched:
    """The arrays are updated in place."""
    tensors: list[_Given] = []

    def tensor(parameter: KernelParameter, value: Any) -> BytesArgument:
        given = _read(parameter, value)
        same = [at for at, one in enumerate(tensors) if np.shares_memory(one.array, given.array)]
        if not same:
            tensors.append(given)
        elif (earlier := tensors[same[0]]).array.__array_interface__ != given.array.__array_interface__:
            raise BadInput(f"{earlier.name} and {given.name} overlap. Give separate arrays, or the very same one.")
        return BytesArgument(bytes(8), pointers=[(0, same[0] if same else len(tensors) - 1, 0)])

    blocks, parameters, values = kernel.bind(arguments, tensor)
    buffers = [*map(_buffer, tensors)]
    call = KernelCall(
        kernel.name, kernel.library, kernel.site, blocks, parameters, values, buffers, kernel.program.chip
    )
    # The caller sees every array again, so what is stored in any of them is a result.
    ran = call.run(wanted := {at: span(0, buffer.n_bytes) for at, buffer in enumerate(buffers)})
    for at, given in enumerate(tensors):
        if (data := ran.states[at].data) is not None or given.is_out:
            if not given.array.flags.writeable:
                raise BadInput(f"{kernel.name} writes {given.name}, which is a read-only array.")
            given.array.reshape(-1).view(np.uint8)[:] = JUNK_BYTES[call.fill] if data is None else data
    return Launched(call, ran, wanted, ran_as_wanted=True)


def _buffer(given: _Given) -> DeviceBuffer:
    array = given.array
    data = None if given.is_out else array.reshape(-1).view(np.uint8).copy()
    unset = span(0, array.nbytes) if given.is_out else no_ranges()
    return DeviceBuffer(given.name, array.nbytes, data, unset, dtype=dtype_name(array.dtype), shape=array.shape)


def _read(parameter: KernelParameter, value: Any) -> _Given:
    name, is_out = parameter.name, isinstance(value, Out)
    array = unwrapped(name, value.array if is_out else value)
    if not isinstance(array, np.ndarray):
        raise BadInput(f"{name} is a pointer, so give an array, a dict or None, and not {type(array).__name__}.")
    if not array.flags.c_contiguous or not array.dtype.isnative:
        raise BadInput(f"{name} is not contiguous in the machine's byte order, and a kernel gets only its address.")
    try:
        dtype = dtype_name(array.dtype)
    except BadInput:
        raise BadInput(f"{name} holds {array.dtype}, which no kernel takes. View it as bytes.") from None
    require_dtype(parameter, dtype)
    return _Given(name, array, is_out)
