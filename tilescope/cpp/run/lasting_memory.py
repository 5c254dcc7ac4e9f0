"""The runner's part in tensors that outlast a launch: their shadows go in and come out, and pointers lead to them."""

import ctypes
from collections.abc import Mapping, Sequence

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.cpp.run import abi
from tilescope.cpp.run.launch import Launch, Pointer, TensorState

# As `Type` in include/kernel/core/operands.h has them.
_DTYPES = (*(f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("u", "")), "float16", "bfloat16", "float32")


class _State(ctypes.Structure):
    _fields_ = (("unset", ctypes.c_void_p), *((name, ctypes.c_int64) for name in ("count", "stored_to", "element")))


def hand_in(runtime: ctypes.CDLL, launch: Launch, addresses: Mapping[int, int]) -> None:
    for at, item in launch.tensors.items():
        if item.lasting:
            for mark, ranges in zip(("unset", "unwanted"), item.lasting[:2], strict=True):
                pairs = np.ascontiguousarray(ranges)
                start, count = ctypes.c_void_p(pairs.ctypes.data), ctypes.c_int64(pairs.nbytes // 16)
                getattr(runtime, f"tilescope_mark_{mark}")(ctypes.c_int64(item.tensor), start, count)
            relocate(abi.bytes_at(addresses[at], item.n_bytes), item.lasting.pointers, addresses)


def relocate(content: Array, pointers: Sequence[Pointer], addresses: Mapping[int, int]) -> None:
    for at, tensor, offset in pointers:
        content[at : at + 8].view(np.int64)[0] = addresses[tensor] + offset


def taken_out(runtime: ctypes.CDLL, launch: Launch, addresses: Mapping[int, int]) -> dict[int, TensorState]:
    states = {}
    for at, item in launch.tensors.items():
        if item.lasting:
            state = _State()
            runtime.tilescope_tensor_state(ctypes.c_int64(item.tensor), ctypes.byref(state))
            data = abi.bytes_at(addresses[at], item.n_bytes) if state.stored_to else None
            dtype = _DTYPES[state.element] if state.element < len(_DTYPES) else ""
            states[at] = TensorState(data, abi.bytes_at(state.unset, 16 * state.count).copy(), dtype)
    return states
