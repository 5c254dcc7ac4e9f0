"""Arrays that note what NumPy reads and writes of them, as a table of accesses. Too slow for every run."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from tilescope.base.arithmetic import Array, runs_of, strided_positions
from tilescope.schedule.accesses import ACCESS, ALL_TAKEN, GM

Runs = list[tuple[int, ...]]  # one operand, as rows of ACCESS from `memory` on
_pack = struct.Struct(f"{len(ACCESS.names or ())}q").pack
_ON_CHIP = GM + 1
_MOST_BYTES = 2**22 * ACCESS.itemsize
# Functions that only move elements, and which of their arguments hold those.
_MOVING: Mapping[object, tuple[int, ...]] = {np.append: (0, 1), np.insert: (0, 2), np.where: (1, 2)} | dict.fromkeys(
    (np.concatenate, np.stack, np.hstack, np.vstack, np.delete, np.roll, np.tile, np.take_along_axis, np.copy), (0,)
)


class AccessLog:
    """An on-chip object is any array that owns its memory: a buffer's half, or one of NumPy's temporaries."""

    def __init__(self) -> None:
        self._rows, self._ops = bytearray(), 0
        self._objects: dict[int, int] = {}

    def __len__(self) -> int:
        return self._ops

    def note(self, reads: Iterable[Runs], written: Runs | None = None, takes_all: bool = False) -> None:
        if len(self._rows) < _MOST_BYTES:
            for number, runs in enumerate([written or [], *reads]):
                for run in runs:
                    self._rows += _pack(self._ops, 0, ALL_TAKEN if takes_all else number, not number, *run)
        self._ops += 1

    def table(self) -> Array | None:
        """None if there were too many accesses to keep."""
        return np.frombuffer(self._rows, ACCESS) if len(self._rows) < _MOST_BYTES else None

    def runs(self, view: Array, addresses: Array | None = None) -> Runs:
        """The elements of a view in row-major order, or those at some addresses of the memory that it views."""
        owner = _owner(view)
        place = _ON_CHIP, self._objects.setdefault(id(owner), len(self._objects))
        if addresses is not None:
            return _runs_at(place, (addresses.ravel().astype(np.int64) - _address(owner)), view.itemsize)
        offset, length = 0 if view is owner else _address(view) - _address(owner), view.itemsize
        if view.flags.c_contiguous:
            return [(*place, offset, 1, view.nbytes, 0)]
        loops = [(size, stride) for size, stride in zip(view.shape, view.strides, strict=True) if size != 1]
        while loops and loops[-1][1] == length:
            length *= loops.pop()[0]
        bursts, stride = loops.pop() if loops else (1, 0)
        starts = strided_positions(*zip(*loops, strict=True)).tolist() if loops else [0]
        return [(*place, offset + start, bursts, length, stride) for start in starts]


def in_tensor(number: int, itemsize: int, offset: int, bursts: int = 1, count: int = 1, stride: int = 0) -> Runs:
    return [(GM, number, offset * itemsize, bursts, count * itemsize, stride * itemsize)]


def at_elements(number: int, itemsize: int, elements: Array) -> Runs:
    return _runs_at((GM, number), elements.ravel() * itemsize, itemsize)


watching: ContextVar[AccessLog] = ContextVar("watching")


def _runs_at(place: tuple[int, int], offsets: Array, itemsize: int) -> Runs:
    starts, stops = runs_of(offsets // itemsize).T * itemsize
    lengths, steps = stops - starts, np.diff(starts)
    if len(steps) and (steps == steps[0]).all() and (lengths == lengths[0]).all():
        return [(*place, int(starts[0]), len(starts), int(lengths[0]), int(steps[0]))]
    return [(*place, start, 1, length, 0) for start, length in zip(starts.tolist(), lengths.tolist(), strict=True)]


def _owner(view: Array) -> Array:
    while isinstance(view.base, np.ndarray):
        view = view.base
    return view


def _address(view: Array) -> int:
    return view.ctypes.data


def _addresses(view: Array) -> Array:
    """As floats, which any fill value can join."""
    return np.asarray(_address(view) + strided_positions(view.shape, view.strides), float).reshape(view.shape)


def _each(value: Any, change: Callable[[Watched], Any]) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_each(item, change) for item in value)
    if type(value) is dict:
        return {name: _each(item, change) for name, item in value.items()}
    return change(value) if isinstance(value, Watched) else value


def views(value: Any) -> Any:
    """A buffer stands for the half that is in use."""
    if type(value) in (list, tuple):
        return type(value)(map(views, value))
    return value.half_in_use() if hasattr(type(value), "half_in_use") else value


def _plain(value: Any) -> Any:
    if type(value) is Watched:
        return value.view(np.ndarray)
    return _each(value, _plain) if type(value) in (list, tuple, dict) and value else value


def _among(*values: Any) -> Iterator[Watched]:
    found: list[Watched] = []
    _each(values, found.append)
    return iter(found)


def _watched(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_watched, value))
    return value.view(Watched) if type(value) is np.ndarray else value


def _moved(function: Callable[..., Any], arguments: Sequence[Any], options: Any, data: Sequence[int] = (0,)) -> Any:
    """Calls a function that only moves elements, and again on their addresses to learn where each one goes."""
    log, result = watching.get(), function(*_plain(arguments), **_plain(options))
    sources = list(_among([one for number, one in enumerate(arguments) if number in data]))
    if any(_owner(np.asarray(result)) is _owner(source) for source in sources):
        return _watched(result)
    shadows = (_each(one, _addresses) if number in data else _plain(one) for number, one in enumerate(arguments))
    origins = np.asarray(function(*shadows, **{**_plain(options), **({"dtype": float} if "dtype" in options else {})}))
    for owner in {id(one): one for one in map(_owner, sources)}.values():
        source = next(one for one in sources if _owner(one) is owner)
        mine = (origins >= _address(owner)) & (origins < _address(owner) + owner.nbytes)
        into = log.runs(result, _addresses(result)[mine]) if isinstance(result, np.ndarray) else None
        log.note([log.runs(source, origins[mine])], into)
    return _watched(result)


def _mixed(sources: Iterable[Array], result: Any) -> Any:
    """Where any result may depend on any source, the two are noted apart, as if a scalar lay between them."""
    log = watching.get()
    log.note(map(log.runs, sources), takes_all=not isinstance(result, list))
    if isinstance(result, np.ndarray) and result.size > 1:
        log.note([], log.runs(result))
    return _watched(result)


def _moving(name: str) -> Callable[..., Any]:
    def method(self: Watched, *arguments: Any, **options: Any) -> Any:
        return _moved(getattr(np.ndarray, name), (self, *arguments), options)

    return method


def _mixing(name: str) -> Callable[..., Any]:
    def method(self: Watched, *arguments: Any, **options: Any) -> Any:
        result = getattr(np.ndarray, name)(*_plain((self, *arguments)), **_plain(options))
        return _mixed(_among(self, arguments), result)

    return method


class Watched(np.ndarray[Any, np.dtype[Any]]):
    take, repeat, compress, reshape, ravel = map(_moving, ("take", "repeat", "compress", "reshape", "ravel"))
    argmax, argmin, argsort, dot, tolist = map(_mixing, ("argmax", "argmin", "argsort", "dot", "tolist"))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        inputs, options = views(inputs), {name: views(value) for name, value in options.items()}
        log, result = watching.get(), getattr(ufunc, method)(*_plain(inputs), **_plain(options))
        sources, where = [one for one in inputs if isinstance(one, Watched)], _plain(options.get("where", True))
        if ufunc.signature or method not in ("__call__", "reduce") or isinstance(result, tuple):
            return _mixed(sources, result)
        if method == "reduce" and sources and (axis := options.get("axis", 0)) is not None:
            last = range(-np.size(axis), 0)  # so that each result's terms are neighbours
            where = where if where is True else np.moveaxis(np.broadcast_to(where, sources[0].shape), axis, last)
            sources = [np.moveaxis(_plain(sources[0]), axis, last)] if sources[0].ndim else sources

        def runs(view: Array, is_masked: bool = True) -> Runs:
            if where is True or not is_masked:
                return log.runs(view)
            addresses, mask = np.broadcast_arrays(_addresses(view), where)
            return log.runs(view, addresses[mask])

        written = runs(result, method != "reduce") if isinstance(result, np.ndarray) else None
        log.note(map(runs, sources), written, takes_all=method == "reduce")
        return _watched(result)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        arguments, log = views(arguments), watching.get()
        if function is np.copyto and len(arguments) == 2 and not options.keys() - {"casting"}:
            np.copyto(*_plain(arguments), **options)
            return log.note(map(log.runs, _among(arguments[1])), log.runs(arguments[0]))
        if function is np.where and len(arguments) == 3 and isinstance(arguments[0], Watched):
            result = np.where(*_plain(arguments))  # which elements it takes depends on the values
            log.note(map(log.runs, _among(arguments)), log.runs(result))
            return _watched(result)
        if function in _MOVING and "out" not in options:
            return _moved(function, arguments, options, _MOVING[function])
        before, result = len(log), super().__array_function__(function, (Watched,), arguments, options)
        sources = list(_among(arguments))
        is_value = isinstance(result, np.ndarray | np.generic)  # and not, say, a shape
        if is_value and len(log) == before and all(_owner(np.asarray(result)) is not _owner(one) for one in sources):
            return _mixed(sources, result)
        return _watched(result)

    def __getitem__(self, where: Any) -> Any:
        log, part = watching.get(), _plain(self)[where := _plain(where)]
        if not isinstance(part, np.ndarray):
            log.note([self._runs(where)])
        elif _owner(part) is not _owner(self):
            log.note([self._runs(where)], log.runs(part))
        return _watched(part)

    def __setitem__(self, where: Any, value: Any) -> None:
        log, value = watching.get(), views(value)
        _plain(self)[where := _plain(where)] = _plain(value)
        log.note(map(log.runs, _among(value)), self._runs(where))

    def _runs(self, where: Any) -> Runs:
        parts = where if isinstance(where, tuple) else (where,)
        part = _plain(self)[parts if any(one is ... for one in parts) else (*parts, ...)]  # a view, even of one element
        is_view = _owner(part) is _owner(self)
        return watching.get().runs(part) if is_view else watching.get().runs(self, _addresses(self)[where])

    def astype(self, *arguments: Any, **options: Any) -> Any:
        log, result = watching.get(), _plain(self).astype(*arguments, **options)
        log.note([log.runs(self)], log.runs(result))
        return _watched(result)

    def copy(self, order: Any = "C") -> Any:
        return self.astype(self.dtype, order)

    def flatten(self, order: Any = "C") -> Any:
        return self.copy().ravel(order)

    def fill(self, value: Any) -> None:
        self[...] = value

    def item(self, *where: Any) -> Any:
        return (self[where] if len(where) > 1 else self.ravel()[where[0] if where else 0]).item()
