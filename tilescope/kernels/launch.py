"""What a kernel written in Python is given."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tilescope.base.arithmetic import BLOCK_BYTES
from tilescope.base.dtypes import ITEMSIZE, numpy_dtype
from tilescope.model.job import Job


class TilingData(Mapping[str, Any]):
    """The tiling data, which notes the fields that the kernel reads."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._fields = fields
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)


@dataclass(frozen=True)
class Launch:
    """All that a kernel may know. The shapes are not in it, which is why an edited plan behaves as it really would."""

    key: int
    dtype: str
    block_dim: int
    tiling: TilingData
    attrs: Mapping[str, Any]  # only those declared on_device
    dtypes: Mapping[str, str] = field(default_factory=dict)  # of each tensor that is present

    @classmethod
    def of(cls, job: Job) -> Launch:
        case = job.case
        attrs = {attr.name: case.attrs[attr.name] for attr in case.operator.attrs if attr.on_device}
        dtypes = {name: tensor.dtype for name, tensor in job.tensors.items()}
        return cls(job.key, case.dtype, job.block_dim, TilingData(job.tiling), attrs, dtypes)

    @property
    def numpy_dtype(self) -> np.dtype[Any]:
        return numpy_dtype(self.dtype)

    @property
    def itemsize(self) -> int:
        return ITEMSIZE[self.dtype]

    @property
    def block_elements(self) -> int:
        return BLOCK_BYTES // self.itemsize
