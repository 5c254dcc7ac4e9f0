"""One launch, as the host hands it to a kernel of any kind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tilescope.base.arithmetic import Array
from tilescope.base.dtypes import ITEMSIZE
from tilescope.base.lazy import lazy
from tilescope.model.case import Case
from tilescope.model.tensors import WORKSPACE, Tensor
from tilescope.model.unwritten import POISON, Unwritten


@dataclass(frozen=True, eq=False)
class Job:
    case: Case
    key: int
    block_dim: int
    tiling: Mapping[str, Any]
    workspace_bytes: int = 0
    data: Mapping[str, Array] = field(default_factory=dict)  # the user's own inputs, which a recording may depend on
    unwritten: Unwritten = POISON

    @lazy
    def tensors(self) -> dict[str, Tensor]:
        """The case's tensors, and then the workspace if the operator declares one."""
        if (workspace := self.case.operator.workspace) is None:
            return self.case.tensors
        dtype = workspace.dtype or self.case.dtype
        size = max(0, self.workspace_bytes - workspace.reserved_bytes) // ITEMSIZE[dtype]
        return self.case.tensors | {WORKSPACE: Tensor(WORKSPACE, "workspace", (size,), dtype)}
