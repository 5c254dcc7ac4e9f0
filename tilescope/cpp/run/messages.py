"""What passes between Tilescope and a worker: a line of JSON, whose arrays lie in shared memory.

Only the types listed here are rebuilt, so a worker that a kernel has spoilt can make nothing else happen.
"""

import json
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.errors import Lacking, OperatorError, Rejected, TooLarge
from tilescope.base.families import Mix
from tilescope.cpp.build.kernel_build import BuiltKernel
from tilescope.cpp.run.launch import BytesArgument, Lasting, Launch, Outcome, TensorArgument, TensorState
from tilescope.cpp.run.shared_memory import SharedMemory
from tilescope.kernels.recorded.recording import TABLES, LiveFault, RecordedBuffer, RecordedGraph, Recording
from tilescope.model.premises import Cause, Reason
from tilescope.schedule.events import Site

MARK = b"\x1e"
_VALUES = (
    Launch,
    BuiltKernel,
    TensorArgument,
    BytesArgument,
    Lasting,
    TensorState,
    Outcome,
    Recording,
    RecordedGraph,
    Site,
    RecordedBuffer,
    LiveFault,
    Mix,
)
_TYPES: dict[str, Any] = {kind.__name__: kind for kind in (*_VALUES, Rejected, TooLarge, OperatorError, Lacking)}
_DTYPES = (np.dtype(np.uint8), *TABLES)  # a tensor goes as bytes
_PLAIN = frozenset((int, float, str, bool, type(None)))
Reader = Callable[[SharedMemory, int, int], Array]  # from an offset and a length


def written(value: object, shared: SharedMemory) -> bytes:
    def tagged(one: Any) -> Any:
        if (kind := type(one)) in _PLAIN:
            return one
        if isinstance(one, np.ndarray):
            dtype = _DTYPES.index(one.dtype) if one.dtype in _DTYPES else 0
            flat = np.ascontiguousarray(one).reshape(-1).view(np.uint8)
            return {"array": [shared.put(flat), flat.size, dtype, one.shape if one.dtype in _DTYPES else [-1]]}
        if isinstance(one, Reason):
            return {"reason": [one.cause.name, str(one)]}
        if isinstance(one, Rejected):
            return {"refusal": [kind.__name__, str(one), vars(one)]}
        if kind in _VALUES:
            return {kind.__name__: [*map(tagged, vars(one).values() if is_dataclass(one) else one)]}
        if isinstance(one, dict):
            return {"dict": [[key, tagged(item)] for key, item in one.items()]}
        if isinstance(one, bytes):
            return {"bytes": [one.hex()]}
        return one.item() if isinstance(one, np.generic) else [*map(tagged, one)]

    return MARK + json.dumps([shared.descriptor, tagged(value)]).encode() + b"\n"


def read(line: bytes, reader: Reader) -> tuple[SharedMemory, Any]:
    """The shared memory, and the value. Lists come as tuples."""
    descriptor, whole = json.loads(line.removeprefix(MARK))
    shared = SharedMemory(descriptor)

    def rebuilt(one: Any) -> Any:
        if type(one) is list:
            return tuple([item if type(item) in _PLAIN else rebuilt(item) for item in one])
        if type(one) is not dict:
            return one
        match next(iter(one.items())):
            case "array", [at, n_bytes, dtype, shape]:
                return reader(shared, at, n_bytes).view(_DTYPES[dtype]).reshape(shape)
            case "reason", [cause, sentence]:
                return Reason(Cause[cause], sentence)
            case "refusal", [kind, message, parts]:
                refusal = Rejected.__new__(_TYPES.get(kind, OperatorError), message)
                vars(refusal).update(parts)
                return refusal
            case "dict", pairs:
                return dict(rebuilt(pairs))
            case "bytes", [digits]:
                return bytes.fromhex(digits)
            case kind, parts:
                return _TYPES[kind](*rebuilt(parts))

    return shared, rebuilt(whole)
