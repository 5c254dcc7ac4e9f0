"""Finds a tiling field that is too narrow for a tensor's size.

A plain assignment narrows silently, and no compiler flag of g++ reports it. But a field that holds a tensor's size
for a small case, and that size modulo its width for a large one, has wrapped.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from tilescope.base.errors import Rejected
from tilescope.cpp.build import text
from tilescope.cpp.opdef.host import Host
from tilescope.cpp.opdef.host_program import HostLine
from tilescope.model.case import Case, examples
from tilescope.model.job import Job

_BITS = 32


def wrapped_sizes(host: Host, job: Job) -> Iterator[HostLine]:
    large = {name: size for name, size in job.case.sizes.items() if size >= 2 ** (_BITS - 1)}
    if not large:
        return
    reply, data, layout = host.tiled(job.case)
    for item in layout.placed:
        value = item.view(data).tolist()
        if item.shape or item.dtype.kind not in "iu" or item.dtype.itemsize < 4 or value != job.tiling[item.name]:
            continue
        for name, size in large.items():
            if value != size and (value - size) % 2**_BITS == 0 and _holds_size(host, job.case, item.name, name):
                file, line = _assignment(host, job.case, item.name)
                if not any(fault.kind == "integer_overflow" and fault.line == line for fault in reply.faults):
                    is_narrow = size > np.iinfo(item.dtype).max
                    cause = f"does not fit {item.dtype.name}" if is_narrow else "passes through 32 bits on its way"
                    message = f"{name} has {size:,} elements, which {cause}, so {item.name} is {value:,}."
                    yield HostLine("integer_overflow", file, line, message)
                break


def _holds_size(host: Host, case: Case, field: str, tensor: str) -> bool:
    """Whether the field is the tensor's size in each of the operator's examples."""
    seen = []
    for example in examples(case.operator).values():
        with suppress(Rejected):
            _, data, layout = host.tiled(example)
            seen.append(layout.read(data).get(field) == example.sizes.get(tensor, -1))
    return bool(seen) and all(seen)


def _assignment(host: Host, case: Case, field: str) -> tuple[str, int]:
    name = re.escape(field.rpartition(".")[2])
    for file in host.build(case.chip.family).sources:
        code = text.code_of(file)
        if found := re.search(rf"(?:\.|->)\s*(?:{name}\s*=(?!=)|set_{name}\s*\()", code):
            return text.relative(host.folder.path, file), text.line_at(code, found.start())
    return "", 0
