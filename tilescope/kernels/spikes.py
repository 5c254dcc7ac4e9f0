"""Inputs in which a few elements stand out. One that a long sum or a maximum drops, or takes twice, shows only so."""

from collections.abc import Iterator, Mapping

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


def spiked_inputs(schedule: Schedule, name: str, upwards: bool, reduces: bool) -> Iterator[dict[str, Array]]:
    """With all the spikes in the input `name`. Where the highest hides the rest, each then comes alone."""
    case, spikes = schedule.case, _telling_elements(schedule, name)

    def values(at: Array) -> Array:
        return spiked(case.sizes[name], numpy_dtype(case.dtype_of(name)), at, upwards).reshape(case.inputs[name])

    inputs = Inputs(case, "positive", given={name: values(spikes)}).whole()
    yield inputs
    if reduces and _one_hides_another(case, inputs, name, np.unique(spikes), values(spikes[:0])):
        for spike in dict.fromkeys(spikes[::-1]):
            yield {**inputs, name: values(np.array([spike]))}


def _one_hides_another(case: Case, inputs: Mapping[str, Array], name: str, spikes: Array, level: Array) -> bool:
    """True if some result follows either half of the spikes, and yet only one half when it has both."""
    ground = level.flat[0]

    def defined(at: Array) -> Array:
        level.flat[spikes] = ground
        level.flat[at] = inputs[name].flat[at]
        outputs = expected_outputs(case, {**inputs, name: level}).values()
        return np.concatenate([one.astype(np.float64).ravel() for one in outputs if one.size < level.size])

    none, even, odd, both = map(defined, (spikes[:0], spikes[::2], spikes[1::2], spikes))
    return bool(((even != none) & (odd != none) & ((both == even) | (both == odd))).any())


def _telling_elements(schedule: Schedule, tensor: str) -> Array:
    """Both sides of the ends of a few loads and, last, elements that no load reaches."""
    events, size = schedule.evidence, schedule.tensors[tensor].size
    events = events.take((events.tensor == schedule.names.index(tensor)) & ~events.is_write)
    one_of_each_length = np.unique(events.elements, return_index=True)[1][:_SPIKED_LOADS]
    first_of_cores = np.unique(events.core, return_index=True)[1]
    loads = np.r_[one_of_each_length, first_of_cores[:2], first_of_cores[-1:]]
    unread = complement(union(np.clip(events.low, 0, size), np.clip(events.high, 0, size)), size)[:_SPIKED_LOADS]
    edges = [events.start[loads], events.stop[loads] - 1, events.stop[loads], np.array([0, size - 1]), unread[:, 0]]
    return np.asarray(np.clip(np.concatenate(edges), 0, size - 1), np.int64)
