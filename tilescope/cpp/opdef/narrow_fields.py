"""Finds a tiling field, or a workspace size, that has wrapped round at 32 bits.

A plain assignment narrows silently, as does unsigned arithmetic, and no compiler flag of g++ reports either. But
smaller cases show what a number should be: a tensor's size, or a point on a straight line.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, takewhile
from typing import NamedTuple

import numpy as np

from tilescope.base import limits
from tilescope.base.errors import Rejected
from tilescope.cpp.build import text
from tilescope.cpp.opdef.host import Host
from tilescope.cpp.opdef.host_program import HostLine
from tilescope.model.case import Case, examples
from tilescope.model.job import Job

_BITS = 32
_WORKSPACE = "the workspace's size"
_SHRINKING = [2 * 4**step for step in range(8)]  # of an axis, for smaller cases
_ROUNDING = 2**20  # how far off its line a number may lie; chance puts one so near once in 2,048, and it must be twice
_MOST_LENGTHS = 4


class _Probe(NamedTuple):
    """The tiling of the case with one length changed."""

    length: int
    key: int
    numbers: dict[str, int]


def wrapped_numbers(host: Host, job: Job) -> list[HostLine]:
    found = dict(_wrapped_sizes(host, job))
    if max(job.case.sizes.values(), default=0) > limits.SIMULATED_ELEMENTS:
        lengths = {length for shape in job.case.inputs.values() for length in shape}
        for length in sorted(lengths, reverse=True)[:_MOST_LENGTHS]:
            found = dict(_wrapped_growth(host, job, length)) | found
    if not found:
        return []
    told = {(fault.file, fault.line) for fault in host.tiled(job.case).reply.faults if fault.kind == "integer_overflow"}
    places = {name: _assignment(host, job.case, name) for name in found}
    return [HostLine("integer_overflow", *places[name], found[name]) for name in found if places[name] not in told]


def _wrapped_sizes(host: Host, job: Job) -> Iterator[tuple[str, str]]:
    large = {name: size for name, size in job.case.sizes.items() if size >= 2 ** (_BITS - 1)}
    if not large:
        return
    _, data, layout = host.tiled(job.case)
    for item in layout.placed:
        value = item.view(data).tolist()
        if item.shape or item.dtype.kind not in "iu" or item.dtype.itemsize < 4 or value != job.tiling[item.name]:
            continue
        for name, size in large.items():
            if value != size and (value - size) % 2**_BITS == 0 and _holds_size(host, job.case, item.name, name):
                is_narrow = size > np.iinfo(item.dtype).max
                cause = f"does not fit {item.dtype.name}" if is_narrow else "passes through 32 bits on its way"
                yield item.name, f"{name} has {size:,} elements, which {cause}, so {item.name} is {value:,}."
                break


def _holds_size(host: Host, case: Case, field: str, tensor: str) -> bool:
    """Whether the field is the tensor's size in each of the operator's examples."""
    seen = []
    for example in examples(case.operator).values():
        with suppress(Rejected):
            _, data, layout = host.tiled(example)
            seen.append(layout.read(data).get(field) == example.sizes.get(tensor, -1))
    return bool(seen) and all(seen)


def _wrapped_growth(host: Host, job: Job, length: int) -> Iterator[tuple[str, str]]:
    """Numbers that grow evenly with an axis, but fall short by a multiple of 2^32, here and in a case nearby."""
    own, nearby = (_probe(host, job.case, length, new) for new in (length, length + length // 7 + 1))
    if own is None or nearby is None or nearby.key != own.key:
        return
    probes = (_probe(host, job.case, length, length // factor) for factor in _SHRINKING if factor <= length)
    smaller = list(takewhile(lambda probe: probe.key == own.key, filter(None, probes)))
    for name, value in own.numbers.items():
        for line in combinations(smaller, 2) if job.tiling.get(name, value) == value else ():
            turns = _turns_lost(name, line, own)
            # A count may be meant to fill two fields, of which the other then holds the turns.
            is_carried = any(held == turns and not line[1].numbers.get(other) for other, held in own.numbers.items())
            if turns and _turns_lost(name, line, nearby) and not is_carried:
                grows = f"It grows with the axis of {length:,}, which should make it {value + (turns << _BITS):,}"
                yield name, f"32 bits are too few for {name}. {grows}, but it is {value:,}."
                break


def _turns_lost(name: str, line: tuple[_Probe, _Probe], at: _Probe) -> int:
    """By how many times 2^32 the number lies below a rising line. 0 if by no such amount."""
    high, low = line
    if any(name not in probe.numbers for probe in (*line, at)) or high.numbers[name] <= low.numbers[name]:
        return 0
    rise = (high.numbers[name] - low.numbers[name]) * (at.length - high.length) // (high.length - low.length)
    turns, rest = divmod(high.numbers[name] + rise - at.numbers[name] + _ROUNDING, 2**_BITS)
    return turns if turns > 0 and rest <= 2 * _ROUNDING else 0


def _probe(host: Host, case: Case, old: int, new: int) -> _Probe | None:
    inputs, outputs = (
        {name: [new if length == old else length for length in shape] for name, shape in shapes.items()}
        for shapes in (case.inputs, case.outputs)
    )
    try:
        reply, data, layout = host.tiled(case.replace(inputs=inputs, outputs=outputs))
    except Rejected:
        return None
    numbers = {name: value for name, value in layout.read(data).items() if isinstance(value, int)}
    return _Probe(new, reply.answer["key"], numbers | {_WORKSPACE: reply.answer["workspace"]})


def _assignment(host: Host, case: Case, field: str) -> tuple[str, int]:
    name = re.escape(field.rpartition(".")[2])
    setting = (
        r"\bGetWorkspaceSizes\s*\(" if field == _WORKSPACE else rf"(?:\.|->)\s*(?:{name}\s*=(?!=)|set_{name}\s*\()"
    )
    build = host.build(case.chip.family)
    in_use, _ = build.program.place(host.tiled(case).reply.answer["blocks_place"])  # of several tilings
    for file in sorted(build.sources, key=lambda file: text.relative(host.folder.path, file) != in_use):
        code = text.code_of(file)
        if found := re.search(setting, code):
            return text.relative(host.folder.path, file), text.line_at(code, found.start())
    return "", 0
