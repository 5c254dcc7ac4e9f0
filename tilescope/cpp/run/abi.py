"""The runtime's C interface. runtime/machine/launch.h and gm.h have the same structs, field for field."""

import ctypes
from ctypes import POINTER, c_char_p, c_int64, c_void_p
from functools import cache

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.families import Memory
from tilescope.kernels.recorded.recording import TABLES

_AnyBytes = ctypes.c_uint8 * 2**40  # a type for each length would be slow to make


class TensorRequest(ctypes.Structure):
    _fields_ = (
        *((name, c_int64) for name in ("loaded_as", "stored_as", "bytes")),
        ("data", c_void_p),
        *((name, c_int64) for name in ("is_output", "shared_at", "shared_fd")),
        ("address", c_void_p),
    )


class Request(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("entry", "cube_entry", "arguments", "argument_sizes")),
        ("argument_count", c_int64),
        ("workspace", c_void_p),
        ("constants", c_void_p),
        ("constant_bytes", c_int64),
        ("chosen_blocks", c_void_p),
        *((name, c_int64) for name in ("chosen_count", "block_dim", "cube_cores", "vector_cores", "cores")),
        ("memory_bytes", c_int64 * len(Memory)),
        *((name, c_int64) for name in ("pipes", "cube_pipes", "architecture")),
        *((name, c_int64) for name in ("max_events", "cpu_milliseconds", "with_values", "made_up", "backwards")),
    )


class _Table(ctypes.Structure):
    _fields_ = (("start", c_void_p), ("count", c_int64), ("item_bytes", c_int64))


@cache
def runtime_at(path: str) -> ctypes.CDLL:
    runtime = ctypes.CDLL(path)
    runtime.tilescope_map.argtypes = POINTER(TensorRequest), c_int64, c_int64, c_int64
    runtime.tilescope_map.restype = runtime.tilescope_request_bytes.restype = c_int64
    runtime.tilescope_run.argtypes = (POINTER(Request),)
    runtime.tilescope_run.restype = c_char_p
    assert runtime.tilescope_request_bytes() == ctypes.sizeof(Request)
    return runtime


@cache
def entry_of(library: str) -> int | None:
    return ctypes.cast(ctypes.CDLL(library).tilescope_entry, c_void_p).value


def tables_of(runtime: ctypes.CDLL) -> list[Array]:
    """The last run's rows, ops, edges, clocks and accesses, in the runtime's own memory."""
    tables = (_Table * len(TABLES))()
    runtime.tilescope_tables(tables)
    assert [table.item_bytes for table in tables] == [dtype.itemsize for dtype in TABLES]
    pairs = zip(tables, TABLES, strict=True)
    return [bytes_at(table.start, table.count * dtype.itemsize).view(dtype) for table, dtype in pairs]


def bytes_at(address: int, n_bytes: int) -> Array:
    if not n_bytes:
        return np.empty(0, np.uint8)
    return np.frombuffer(memoryview(_AnyBytes.from_address(address)), np.uint8, n_bytes)
