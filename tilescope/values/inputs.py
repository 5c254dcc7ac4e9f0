"""Input values: made from a seed, or taken from the user.

A made value depends only on its index, so stepping can make just the part of a huge tensor that a tile touches.
"""

import io
import math
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from tilescope.base import limits, parse, progress, words
from tilescope.base.arithmetic import Array, unravel
from tilescope.base.blame import blaming
from tilescope.base.dtypes import float_edges, is_bfloat16, is_float, numpy_dtype, poison
from tilescope.base.errors import BadInput
from tilescope.base.pytorch import unwrapped
from tilescope.model.case import Case
from tilescope.model.tensors import Tensor
from tilescope.values.probes import FIRST_PROBE, PROBES, probe_values
from tilescope.values.waves import waves

Tensors = Mapping[str, Array]
KINDS = ("random", "ramp", "special", "pattern", "waves")
OWN = "own"  # the kind that a program's launch has by default
_AT_ONCE = 2**15
_LEAST_AHEAD = 2**21
_PERIOD = 2**20 - 3  # a prime


@dataclass(frozen=True, eq=False)
class Inputs:
    """A case's input tensors: those `given`, and the rest made in one of the KINDS or PROBES."""

    case: Case
    kind: str = "random"
    seed: int = 0
    given: Mapping[str, Array] = field(default_factory=dict)

    def at(self, name: str, elements: Array) -> Array:
        """The values of some flat elements, which lie inside the tensor."""
        if name in self.given:
            return np.asarray(self.given[name].reshape(-1)[elements])
        if (own := self._own(name)) is not None:
            return np.asarray(own[elements])
        dtype = numpy_dtype(self.case.dtype_of(name))
        if name in self.case.values:
            return np.asarray(read_tensor(name, list(self.case.values[name]), self.case).reshape(-1)[elements])
        salt = self._salt(name)
        if (within := range_of(self.case, name)) is not None:
            return _within(elements, _hashed(elements, salt), within).astype(dtype)
        if self.kind == "pattern":
            return _fitted(_pattern(self.case, name, elements) * (1 if is_float(dtype) else 100), dtype)
        if self.kind == "waves":
            return _fitted(waves(self.case, name, elements, dtype), dtype)
        if self.kind == "ramp":
            return _ramp(elements, math.prod(self.case.inputs[name]), dtype)
        if self.kind == "special":
            # Each input steps through the list at its own pace, so that every pair of values meets.
            values, pace = _special(dtype), list(self.case.inputs).index(name)
            return np.asarray(values[(elements + pace * (elements // len(values) + 1)) % len(values)])
        if self.kind in PROBES:
            stretch, within_it = np.divmod(elements, _AT_ONCE)
            bits = np.multiply(_words(_hashed(within_it, salt), dtype), _factors(stretch, salt, dtype))
            return probe_values(self.kind, bits, dtype)
        bits = _hashed(elements, salt)
        if self.kind == "edges":
            return np.asarray(_special(dtype)[(bits >> 8) % len(_special(dtype))])
        return _random(bits, dtype)

    def whole(self, repeating: bool = False) -> dict[str, Array]:
        """`repeating` values are much quicker to make, and serve where places are checked by other means."""
        return {
            name: self.given[name] if name in self.given else self._made(name, repeating) for name in self.case.inputs
        }

    def _salt(self, name: str) -> int:
        return zlib.crc32(f"{name} {self.seed}".encode())

    def _own(self, name: str) -> Array | None:
        """What a program has put there. Its integers are never replaced, since they may be indices."""
        own = (self.case.operator.own_inputs or {}).get(name)
        is_kept = own is not None and name not in self.case.values and (self.kind == OWN or not is_float(own.dtype))
        return own if is_kept else None

    def _made(self, name: str, repeating: bool) -> Array:
        if (own := self._own(name)) is not None:
            return own.reshape(self.case.inputs[name])
        shape, dtype = self.case.inputs[name], numpy_dtype(self.case.dtype_of(name))
        flat = np.empty(math.prod(shape), dtype)
        drawn = flat[:_PERIOD] if repeating else flat
        is_probe = self.kind in PROBES and name not in self.case.values and range_of(self.case, name) is None
        for number, start in enumerate(range(0, drawn.size, _AT_ONCE)):
            progress.report("Making inputs", start / drawn.size)
            part = drawn[start : start + _AT_ONCE]
            if not is_probe:
                part[:] = self.at(name, np.arange(start, start + part.size))
            else:
                is_kept = start < (_PERIOD if self.kind == FIRST_PROBE else 2 * _AT_ONCE)
                part[:] = (_kept_stretch if is_kept else _stretch)(self.kind, self._salt(name), dtype, number)[
                    : part.size
                ]
        for start in range(drawn.size, flat.size, _PERIOD):
            flat[start : start + _PERIOD] = drawn[: flat.size - start]
        return flat.reshape(shape)


def made_in_turn(several: Sequence[Inputs]) -> Iterator[Callable[[], Tensors]]:
    """The `whole` of each. While a large one is in use, another core makes the next."""
    if not several or not _LEAST_AHEAD <= sum(several[0].case.sizes.values()) <= limits.MIDDLING_ELEMENTS:
        yield from (one.whole for one in several)
        return
    with ThreadPoolExecutor(1) as pool:
        ready = pool.submit(several[0].whole)
        for following in several[1:]:
            now, ready = ready, pool.submit(following.whole)
            yield now.result
        yield ready.result


def free_inputs(case: Case) -> list[str]:
    """Those for which nothing states values or a range."""
    names = (item.name for item in case.operator.inputs if not item.within)
    if case.operator.is_program:
        names = (name for name in case.inputs if is_float(numpy_dtype(case.dtype_of(name))))
    return [name for name in names if name in case.inputs and name not in case.values]


def free_floats(case: Case) -> list[str]:
    return [name for name in free_inputs(case) if is_float(numpy_dtype(case.dtype_of(name)))]


def past_size(tensors: Mapping[str, Tensor], elements: int) -> str | None:
    """Why these tensors are not made, if one has more than that many elements."""
    name, size = max(((name, tensor.size) for name, tensor in tensors.items()), key=lambda item: item[1])
    if size > elements:
        return f"{name} has {size:,} elements, and values are simulated for up to {elements:,} in each tensor."
    return None


def before_launch(case: Case, output: str, inputs: Mapping[str, Array]) -> Array:
    """An output as the kernel finds it: an input's values, the framework's initial value, or poison."""
    if output in inputs:
        return inputs[output].copy()
    dtype = numpy_dtype(case.dtype_of(output))
    if isinstance(initial := case.initial_of(output), str):
        return inputs[initial].astype(dtype).reshape(case.output_shapes[output])
    return np.full(case.output_shapes[output], poison(dtype) if initial is None else initial, dtype)


def range_of(case: Case, name: str) -> range | tuple[float, float] | None:
    within = next(item.within for item in case.operator.inputs if item.name == name)
    if within is None:
        return None
    with blaming(within):
        if isinstance(values := within(case), range):
            return values or range(1)
        low, high = values
        return float(low), float(high)


def _within(elements: Array, bits: Array, within: range | tuple[float, float]) -> Array:
    """Any value between two bounds, or of a range: then its two ends first, since there an index goes wrong."""
    if not isinstance(within, range):
        return np.asarray(within[0] + (within[1] - within[0]) * (0.5 + (bits >> 40) * 2.0**-24))
    nth = np.where(elements < 2, (1 - elements) * (len(within) - 1), (bits >> 8) % len(within))
    return np.asarray(within.start + nth * within.step)


def default_kind(case: Case) -> str:
    return OWN if case.operator.is_program else "pattern" if case.operator.picture_axes else "random"


def illustrative_kind(case: Case) -> str:
    """The values on which a picture best shows what the operator does."""
    return OWN if case.operator.is_program else "pattern" if case.operator.picture_axes else "waves"


def _hashed(elements: Array, salt: int) -> Array:
    bits = (elements.astype(np.uint64) + np.uint64(salt << 31)) * np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(31)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    return np.asarray(bits.view(np.int64))


def _words(bits: Array, dtype: np.dtype[Any]) -> Array:
    """A float needs only the upper half, on which NumPy is much quicker."""
    return np.asarray(bits >> 32, np.int32) if is_float(dtype) else bits


def _stretch(kind: str, salt: int, dtype: np.dtype[Any], number: int) -> Array:
    """Of a probe, as `at` gives it. Stretches share one hash, which a factor for each stirs anew."""
    words, factors = _words_and_factors(salt, dtype)
    factor = factors[number] if number < len(factors) else _factors(np.array([number]), salt, dtype)
    return probe_values(kind, words * factor, dtype)


_kept_stretch = lru_cache(maxsize=192)(_stretch)  # a search asks for the same few with each case


@lru_cache(maxsize=64)
def _words_and_factors(salt: int, dtype: np.dtype[Any]) -> tuple[Array, Array]:
    stretches = np.arange(limits.SIMULATED_ELEMENTS // _AT_ONCE)
    return _words(_hashed(np.arange(_AT_ONCE), salt), dtype), _factors(stretches, salt, dtype)


def _factors(stretches: Array, salt: int, dtype: np.dtype[Any]) -> Array:
    """Odd, so that a product is as random as the word. That of the first stretch is 1."""
    return np.where(stretches == 0, 1, _words(_hashed(stretches + _AT_ONCE, salt), dtype) | 1)


def _fitted(values: Array, dtype: np.dtype[Any]) -> Array:
    return values.astype(dtype) if is_float(dtype) else values.astype(np.int64).astype(dtype)


def _random(bits: Array, dtype: np.dtype[Any]) -> Array:
    if is_float(dtype):
        return np.asarray((bits >> 40).astype(np.float32) * np.float32(2**-21), dtype)  # from -4 to 4
    return bits < 0 if dtype.kind == "b" else (bits >> 50).astype(dtype)


def _ramp(elements: Array, size: int, dtype: np.dtype[Any]) -> Array:
    """Steps of 1 through zero, starting again before the dtype runs out of whole numbers."""
    period = {"float16": 4096, "bfloat16": 512, "bool": 2}.get(dtype.name, min(2**24, 256**dtype.itemsize))
    return _fitted(elements % period - (0 if dtype.kind in "ub" else min(size, period) // 2), dtype)


def _special(dtype: np.dtype[Any]) -> Array:
    if dtype.kind == "b":
        return np.array([False, True])
    if not is_float(dtype):
        bounds = np.iinfo(dtype)
        ends = np.array([bounds.min, bounds.min + 1, bounds.max - 1, bounds.max], dtype)
        return np.concatenate([np.array([0, 1, -1, 5, 15, -25]).astype(dtype), ends])
    least, most = float_edges(dtype)
    return np.array([0.0, -0.0, 1, -1, 0.5, 1.5, -2.5, np.inf, -np.inf, np.nan, most, -most, least]).astype(dtype)


def _pattern(case: Case, name: str, elements: Array) -> Array:
    """A letter F on a sloping chequerboard: a pixel that is moved, mirrored or missing shows at a glance."""
    shape = (1, 1, *case.inputs[name])
    picture = case.operator.picture_axes(case) if case.operator.picture_axes else None
    down, across = (axis + 2 for axis in picture) if picture else (-2, -1)
    indices = unravel(elements, shape)
    row, column = indices[down], indices[across]
    v, u = (row + 0.5) / shape[down], (column + 0.5) / shape[across]
    bars = (u < 0.4) | (v < 0.3) | ((abs(v - 0.52) < 0.08) & (u < 0.65))
    letter = bars & (abs(u - 0.5) < 0.3) & (abs(v - 0.5) < 0.38)
    plane = sum(indices) - row - column
    return np.asarray(0.3 * u + 0.15 * v + 0.05 * ((row + column) % 2) + 0.5 * letter + 0.02 * (plane % 8))


def read_data(case: Case, data: object) -> dict[str, Array]:
    """A user's arrays or flat lists, in the case's dtype and shapes."""
    if not isinstance(data, Mapping):
        raise BadInput("data maps the names of inputs to their values.", "data")
    if unknown := [name for name in data if name not in case.inputs]:
        has = words.listed(case.inputs)
        raise BadInput(
            f"data has {words.quoted(unknown[0])}, but the inputs of {case.operator.label} are {has}.", "data"
        )
    return {name: read_tensor(name, values, case) for name, values in data.items()}


def read_tensor(name: str, values: Any, case: Case) -> Array:
    shape, dtype = case.shape_of(name), numpy_dtype(case.dtype_of(name))
    values = unwrapped(name, values, "data")
    try:
        array = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
        if array.dtype == object:
            numbers = [parse.number(item) for item in array.ravel()]
            whole = not is_float(dtype) and all(isinstance(item, int) for item in numbers)
            array = np.array(numbers, (np.uint64 if dtype == np.uint64 else np.int64) if whole else np.float64).reshape(
                array.shape
            )
    except (ValueError, OverflowError, TypeError) as error:
        raise BadInput(f"The data for {name} is not an array of numbers. {error}", "data") from None
    if array.dtype.kind not in "biuf" and not is_bfloat16(array.dtype):
        raise BadInput(f"The data for {name} holds {array.dtype.name}, not real numbers.", "data")
    if array.shape != shape and (array.ndim > 1 or array.size != math.prod(shape)):
        raise BadInput(
            f"The data for {name} has the shape {words.shape(array.shape)}, not {words.shape(shape)}.", "data"
        )
    with np.errstate(all="ignore"):
        converted = array.astype(dtype, copy=False)
        if not is_float(dtype) and converted is not array and np.any(converted != array):
            raise BadInput(f"The data for {name} has values that {case.dtype_of(name)} cannot hold.", "data")
        if converted is not array and (overflowing := np.count_nonzero(np.isfinite(array) & ~np.isfinite(converted))):
            raise BadInput(
                f"{overflowing:,} of its {words.count(array.size, 'value')} would overflow {case.dtype_of(name)} "
                f"and become infinite. Scale {name} down, or give the case a wider dtype.",
                "data",
            )
    return converted.reshape(shape)


def from_npy(content: bytes) -> Array:
    if len(content) > limits.UPLOAD_BYTES:
        raise BadInput(f"The file is larger than the limit of {words.size(limits.UPLOAD_BYTES)}.", "data")
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception:  # a damaged header can fail in any of NumPy's parsers
        raise BadInput("This is not a whole .npy file of numbers. Save one array with numpy.save.", "data") from None
    # NumPy saves bfloat16 as two opaque bytes.
    return array.view(numpy_dtype("bfloat16")) if array.dtype == np.dtype("V2") else array


def to_npy(array: Array) -> bytes:
    """bfloat16, which .npy has no name for, is saved as float32 with the same values."""
    file = io.BytesIO()
    np.save(file, array.astype(np.float32) if is_bfloat16(array.dtype) else array, allow_pickle=False)
    return file.getvalue()
