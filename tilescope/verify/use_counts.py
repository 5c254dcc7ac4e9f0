"""How often each input element is used: the paths from it to an output, counted backwards over a run's accesses.

A call is taken to map each source onto its result in proportion, which is exact for copies, casts, element-wise calls
and reductions of rows. The counts only aim probes, so no finding rests on them.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from tilescope.base.arithmetic import Array, ceil_div, expand_counts
from tilescope.model.tensors import Tensor
from tilescope.schedule.accesses import ALL_TAKEN, GM, ends
from tilescope.schedule.events import Site

_DEAD = np.float32(2**-10)  # a read whose result seems unused still counts a little, in case that use went unseen
_SCALAR_BYTES, _WIDEST_CAST, _FARTHEST = 8, 4, 2**30
_REORDERING = ("Transpose", "TransDataTo5HD", "Sort", "Sort32", "MrgSort", "TopK", "Interleave", "DeInterleave")


def reorders(sites: Iterable[Site]) -> bool:
    """Past such a call the counts still show that some element is used less, but not which."""
    return any(site.operation in _REORDERING for site in sites)


def read_into_scalars(accesses: Array) -> Array:
    """Flags for the reads of calls that write nothing, so that nothing shows where their values go."""
    return ~np.isin(accesses["op"], accesses["op"][accesses["writes"] == 1])


def goes_unseen(accesses: Array, counts: Array) -> bool:
    """Whether an input's elements pass through scalars one by one, or leave the arrays that are watched."""
    scalars = accesses[read_into_scalars(accesses) & (accesses["operand"] != ALL_TAKEN)]
    return bool((scalars["bursts"] * scalars["length"]).sum() >= len(counts) or counts.max() < _DEAD * _WIDEST_CAST)


def use_counts(accesses: Array, tensors: Sequence[Tensor]) -> dict[str, Array]:
    """For each element of each tensor."""
    rows = accesses[(accesses["offset"] >= 0) & (ends(accesses) <= _FARTHEST) & (accesses["length"] > 0)]
    # Every object gets a stretch of one array, the tensors first, with a cell for each element.
    on_chip, objects = rows["memory"] != GM, rows["object"].copy()
    keys = (rows["core"] << 48) + (rows["memory"] << 40) + objects
    objects[on_chip] = len(tensors) + np.unique(keys[on_chip], return_inverse=True)[1]
    finest = np.gcd.reduce([4, *(np.gcd.reduce(rows[name][on_chip]) for name in ("offset", "length", "stride"))])
    finest = min(finest, *(tensor.itemsize for tensor in tensors))
    units = np.r_[[tensor.itemsize for tensor in tensors], np.full(objects.max(initial=0) + 1, finest)]
    sizes, unit = np.r_[[tensor.size for tensor in tensors], np.zeros_like(units)], units[objects]
    np.maximum.at(sizes, objects, ceil_div(ends(rows), unit) + 1)
    bases = np.cumsum(sizes) - sizes
    counts = np.zeros(sizes.sum(), np.float32)
    found = {tensor.name: counts[base : base + tensor.size] for tensor, base in zip(tensors, bases, strict=False)}
    for name in (tensor.name for tensor in tensors if tensor.role in ("output", "updated")):
        found[name][:] = 1
    starts, lengths = bases[objects] + rows["offset"] // unit, ceil_div(rows["length"], unit)
    table = [rows["op"], rows["writes"], rows["operand"], starts, rows["bursts"], lengths, rows["stride"] // unit]
    _carry_back(counts, np.column_stack(table)[::-1].tolist(), _SCALAR_BYTES // finest)
    return found


def _carry_back(counts: Array, rows: list[list[int]], scalar_cells: int) -> None:
    """A read into a scalar is put down to the next scalar that is written, since nothing shows where it goes."""
    scalar = np.float32(1)
    for _, of_op in groupby(rows, itemgetter(0)):
        operands = [(key[0], _cells(list(some)[::-1])) for key, some in groupby(of_op, itemgetter(1, 2))]
        reads, written = ([cells for writes, cells in operands if writes == side] for side in (0, 1))
        results = [np.maximum(counts[cells], _DEAD) for cells in written]
        if not reads and len(results[0]) <= scalar_cells:
            scalar = min(results[0].max(), np.float32(1))
        for cells in written:
            counts[cells] = 0
        for cells in reads:
            length = cells.stop - cells.start if isinstance(cells, slice) else len(cells)
            uses = sum(_stretched(result, length) for result in results) if results else scalar
            if isinstance(cells, slice):
                counts[cells] += uses
            else:
                np.add.at(counts, cells, uses)


def _cells(rows: list[list[int]]) -> slice | Array:
    """Of one operand."""
    *_, start, bursts, length, stride = rows[0]
    if len(rows) == 1 and (bursts == 1 or stride == length):
        return slice(start, start + bursts * length)
    starts, counts, lengths, strides = np.array(rows).T[-4:]
    row, nth = expand_counts(counts * lengths)
    return np.asarray(starts[row] + nth // lengths[row] * strides[row] + nth % lengths[row])


def _stretched(uses: Array, length: int) -> Array:
    """A reduction passes on only whether it is used: a running maximum is used more often the earlier it is."""
    if len(uses) == length:
        return uses
    uses = np.minimum(uses, 1) if length > _WIDEST_CAST * len(uses) else uses
    if len(uses) == 1 or (uses == uses[0]).all():
        return uses[:1]
    return np.maximum.reduceat(uses, np.arange(length) * len(uses) // length)


def unevenly_used(counts: Array) -> Iterator[tuple[Array, str]]:
    """Flags for the elements that are used least, and for those with the rarest other count."""
    starts = np.flatnonzero(np.r_[True, counts[1:] != counts[:-1]])
    values, which = np.unique(counts[starts], return_inverse=True)
    if len(values) > 1:
        elements = np.bincount(which, np.diff(starts, append=len(counts)))
        for chosen in dict.fromkeys([int(elements.argmin()), 0]):
            yield counts == values[chosen], "least" if chosen == 0 else "unlike the rest"
