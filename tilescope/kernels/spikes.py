"""Inputs in which a few elements stand out. One that a long sum or a maximum drops, or takes twice, shows only so."""

from collections.abc import Iterator

import numpy as np

from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import numpy_dtype
from tilescope.model.case import Case
from tilescope.schedule.intervals import complement, union
from tilescope.schedule.protocol import Schedule
from tilescope.values.definition import expected_outputs
from tilescope.values.inputs import Inputs
from tilescope.values.probes import spiked

_SPIKED_LOADS = 3
_SMALL = 2**-7  # a level of 0 would stay 0, whatever a norm divides it by


class Spikes:
    """In the input `name`, pointing up or down."""

    def __init__(self, schedule: Schedule, name: str, upwards: bool) -> None:
        self._case, self._name, self._upwards = schedule.case, name, upwards
        self._at = _telling_elements(schedule, name)
        self._level = 0 if reduces(self._case, name) else _SMALL
        self._inputs = Inputs(self._case, "positive", given={name: self._values(self._at)}).whole()

    def spread(self) -> bool:
        """True if they change more results than their own, as they do through a softmax's sum."""
        pairs = zip(self._defined(self._at[:0]), self._defined(self._at), strict=True)
        return any(np.count_nonzero(none != every) > len(self._at) for none, every in pairs)

    def together(self) -> dict[str, Array]:
        return self._inputs

    def hidden(self) -> Iterator[dict[str, Array]]:
        """Each alone, if some result follows either half of them and yet only one half when it has both."""
        at = np.unique(self._at)
        results = zip(*map(self._defined, (at[:0], at[::2], at[1::2], at)), strict=True)
        hides = ((even != none) & (odd != none) & ((both == even) | (both == odd)) for none, even, odd, both in results)
        if any(map(np.any, hides)):
            for spike in dict.fromkeys(self._at[::-1]):
                yield {**self._inputs, self._name: self._values(np.array([spike]))}

    def _values(self, at: Array) -> Array:
        case, name = self._case, self._name
        values = spiked(case.sizes[name], numpy_dtype(case.dtype_of(name)), at, self._upwards, self._level)
        return values.reshape(case.inputs[name])

    def _defined(self, at: Array) -> list[Array]:
        """With only these spikes, at the heights that they have among all."""
        values = self._values(at)
        values.flat[at] = self._inputs[self._name].flat[at]
        return list(expected_outputs(self._case, {**self._inputs, self._name: values}).values())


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
