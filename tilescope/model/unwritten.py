"""What memory holds before a kernel writes it."""

from typing import Literal, NamedTuple

from tilescope.model.tensors import WORKSPACE

Junk = Literal["poison", "zero", "highest", "lowest"]


class Region(NamedTuple):
    """A buffer, a tensor, or the memory outside a tensor."""

    kind: Literal["buffer", "tensor", "outside"]
    name: str

    def __str__(self) -> str:
        tensor = "the workspace" if self.name == WORKSPACE else self.name
        if self.kind == "tensor":
            return tensor if self.name == WORKSPACE else f"the output {tensor}"
        return f"the buffer {self.name}" if self.kind == "buffer" else f"the memory outside {tensor}"


class Unwritten(NamedTuple):
    """`junk` everywhere, but poison in one region."""

    junk: Junk = "poison"
    poisoned: Region | None = None

    def junk_in(self, region: Region) -> Junk:
        return "poison" if region == self.poisoned else self.junk


POISON = Unwritten()
