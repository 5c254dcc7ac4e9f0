"""Inputs in which a few elements stand out. One that a long sum or a maximum drops, or takes twice, shows only so."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import numpy_dtype
from tilescope.model.case import Case
from tilescope.schedule.intervals import complement, union
from tilescope.schedule.protocol import Schedule
from tilescope.values.inputs import Inputs
from tilescope.values.probes import spiked
from tilescope.verify.definition import expected_outputs

_SPIKED_LOADS = 3
_SAMPLED = 2**16
_SMALL = 2**-7  # a level of 0 would stay 0, whatever a norm divides it by


class _Changed(NamedTuple):
    """Elements of one output that the spikes change, or a sample of them."""

    at: Array
    without: Array
    with_all: Array


class Spikes:
    """In the input `name`, pointing up or down."""

    def __init__(self, schedule: Schedule, name: str, upwards: bool) -> None:
        self._case, self._name, self._upwards = schedule.case, name, upwards
        self._at = _telling_elements(schedule, name)
        self._level = 0 if reduces(self._case, name) else _SMALL
        values = self._values(self._at)
        self._heights = dict(zip(self._at, values.flat[self._at], strict=True))
        self._others = Inputs(self._case, "positive", given={name: values}).whole()
        del self._others[name], values  # a tensor may take 256 MB, and a definition several times that
        self._changed = list(map(_changed, self._defined(self._at[:0]), self._defined(self._at)))

    def spread(self) -> bool:
        """True if they change more results than their own, as they do through a softmax's sum."""
        return any(len(changed.at) > len(self._at) for changed in self._changed)

    def together(self) -> dict[str, Array]:
        return {**self._others, self._name: self._values(self._at)}

    def hidden(self) -> Iterator[dict[str, Array]]:
        """Each alone, if some result follows either half of them and yet only one half when it has both."""
        at = np.unique(self._at)
        evens, odds = self._where_changed(at[::2]), self._where_changed(at[1::2])
        for (_, none, both), even, odd in zip(self._changed, evens, odds, strict=True):
            if ((even != none) & (odd != none) & ((both == even) | (both == odd))).any():
                for spike in dict.fromkeys(self._at[::-1]):
                    yield {**self._others, self._name: self._values(np.array([spike]))}
                return

    def _values(self, at: Array) -> Array:
        case, name = self._case, self._name
        values = spiked(case.sizes[name], numpy_dtype(case.dtype_of(name)), at, self._upwards, self._level)
        return values.reshape(case.inputs[name])

    def _defined(self, at: Array) -> list[Array]:
        """With only these spikes, at the heights that they have among all."""
        values = self._values(at)
        values.flat[at] = [self._heights[spike] for spike in at]
        outputs = expected_outputs(self._case, {**self._others, self._name: values})
        return [output.ravel() for output in outputs.values()]

    def _where_changed(self, at: Array) -> list[Array]:
        return [output[changed.at] for output, changed in zip(self._defined(at), self._changed, strict=True)]


def _changed(without: Array, with_all: Array) -> _Changed:
    differs = (without != with_all) & ~(np.isnan(without) & np.isnan(with_all))
    step = max(1, int(np.count_nonzero(differs)) // _SAMPLED)
    at = np.flatnonzero(differs[::step]) * step
    return _Changed(at, without[at], with_all[at])


def reduces(case: Case, name: str) -> bool:
    return case.sizes[name] > min(case.sizes[output] for output in case.output_shapes)


def _telling_elements(schedule: Schedule, tensor: str) -> Array:
    """Both sides of the ends of a few loads and of a row and, last, elements that no load reaches."""
    events, size = schedule.evidence, schedule.tensors[tensor].size
    events = events.take((events.tensor == schedule.names.index(tensor)) & ~events.is_write)
    one_of_each_length = np.unique(events.elements, return_index=True)[1][:_SPIKED_LOADS]
    first_of_cores = np.unique(events.core, return_index=True)[1]
    loads = np.r_[one_of_each_length, first_of_cores[:2], first_of_cores[-1:]]
    unread = complement(union(np.clip(events.low, 0, size), np.clip(events.high, 0, size)), size)[:_SPIKED_LOADS]
    row = schedule.tensors[tensor].shape[-1]
    edges = np.r_[events.start[loads], events.stop[loads] - 1, events.stop[loads], row - 1, row, 0, size - 1]
    return np.asarray(np.clip(np.r_[edges, unread[:, 0]], 0, size - 1), np.int64)
