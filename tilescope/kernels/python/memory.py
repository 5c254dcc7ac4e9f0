"""Global memory, and what any memory holds before it is written."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from tilescope.base import words
from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import float_edges, is_float, numpy_dtype, poison
from tilescope.model.job import Job
from tilescope.model.tensors import WORKSPACE
from tilescope.model.unwritten import Junk, Region, Unwritten
from tilescope.values.inputs import before_launch


@cache
def junk_value(junk: Junk, dtype: np.dtype[Any]) -> Any:
    if junk == "poison":
        return poison(dtype)
    if junk == "zero" or dtype.kind == "b":
        return dtype.type(junk == "highest")
    if is_float(dtype):
        return dtype.type(float_edges(dtype)[1] * (1 if junk == "highest" else -1))
    return dtype.type(np.iinfo(dtype).max if junk == "highest" else np.iinfo(dtype).min)


class GmTensor:
    """A flat tensor that no access can leave: what lies outside reads as junk, and a write to it is dropped."""

    def __init__(self, name: str, number: int, values: Array, is_input: bool, unwritten: Unwritten) -> None:
        self.name, self.number, self.values, self.is_input = name, number, values, is_input
        self.position = 0  # among the job's tensors; `number` counts those that are absent too
        self.dtype, self.itemsize = values.dtype, values.itemsize
        self._outside = junk_value(unwritten.junk_in(Region("outside", name)), values.dtype)

    def _inside(self, offset: int, bursts: int, count: int, stride: int) -> Array | None:
        """A view of [bursts, count], if all of it lies in the tensor."""
        if offset < 0 or offset + (bursts - 1) * stride + count > len(self.values):
            return None
        if bursts == 1:
            return self.values[None, offset : offset + count]
        size = self.itemsize
        return np.ndarray((bursts, count), self.dtype, self.values, offset * size, (stride * size, size))

    def _positions(self, offset: int, bursts: int, count: int, stride: int) -> tuple[Array, Array]:
        positions = offset + np.arange(bursts)[:, None] * stride + np.arange(count)
        return positions, (positions >= 0) & (positions < len(self.values))

    def read(self, offset: int, bursts: int, count: int, stride: int) -> Array:
        if (view := self._inside(offset, bursts, count, stride)) is not None:
            return view
        positions, inside = self._positions(offset, bursts, count, stride)
        found = np.full(positions.shape, self._outside, self.dtype)
        found[inside] = self.values[positions[inside]]
        return found

    def write(self, offset: int, stride: int, rows: Array, combine: np.ufunc | None = None) -> None:
        bursts, count = rows.shape
        view = self._inside(offset, bursts, count, stride) if bursts == 1 or stride >= count else None
        if view is not None:
            view[...] = rows if combine is None else combine(view, rows)
            return
        positions, inside = self._positions(offset, bursts, count, stride)
        if combine is None:
            self.values[positions[inside]] = rows[inside]
        else:
            combine.at(self.values, positions[inside], rows[inside])


class GlobalMemory(dict[str, GmTensor]):
    def __init__(self, job: Job, inputs: Mapping[str, Array]) -> None:
        operator, unwritten = job.case.operator, job.unwritten
        declared = [*(item.name for item in operator.inputs), *(item.name for item in operator.results), WORKSPACE]
        for name, tensor in job.tensors.items():
            if tensor.role == "input":
                values = np.ascontiguousarray(inputs[name])
            elif tensor.role == "updated":
                values = before_launch(job.case, name, inputs)
            else:
                dtype = numpy_dtype(tensor.dtype)
                values = np.full(tensor.size, junk_value(unwritten.junk_in(Region("tensor", name)), dtype), dtype)
            self[name] = GmTensor(name, declared.index(name), values.reshape(-1), tensor.role == "input", unwritten)
            self[name].position = len(self) - 1

    def __missing__(self, name: object) -> GmTensor:
        if not isinstance(name, str):
            raise TypeError('A tensor goes by its name, as in core.load(buffer, "x", ...) and core.store("y", ...)')
        hint = ". For one, give the operator workspace=Workspace()" if name == WORKSPACE else ""
        raise ValueError(f"There is no tensor {words.quoted(name)}. This case has {words.listed(self)}{hint}")
