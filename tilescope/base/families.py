"""What the chips of one family share: kinds of core, with their memories and pipes, and their names in CANN."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from tilescope.base.arithmetic import Array


class Pipe(IntEnum):
    """The runtime's `Pipe` has the same order."""

    S = 0
    V = 1
    MTE2 = 2
    MTE3 = 3
    M = 4
    MTE1 = 5
    FIX = 6


class Memory(IntEnum):
    """On the chip. The runtime's `Memory` has the same order."""

    UB = 0
    L1 = 1
    L0A = 2
    L0B = 3
    L0C = 4
    BIAS = 5
    FIXPIPE = 6

    @property
    def label(self) -> str:
        return {Memory.BIAS: "the bias table", Memory.FIXPIPE: "the Fixpipe buffer"}.get(self, self.name)


class Mix(NamedTuple):
    """The cores of one block. A launch numbers its cores block by block, with a block's Cube core first."""

    cube: int = 0
    vector: int = 1

    @property
    def cores(self) -> int:
        return self.cube + self.vector

    @property
    def threads(self) -> int:
        """Each core is one, and so is a Cube core's work for each of its vector cores, as either may ask first."""
        return self.cores + self.cube * self.vector

    def is_cube(self, core: int | Array) -> Any:
        return core % self.cores < self.cube

    def index_in_kind(self, core: int) -> int:
        """As GetBlockIdx gives it."""
        block, position = divmod(core, self.cores)
        return block if position < self.cube else block * self.vector + position - self.cube

    def blocks_at_once(self, family: "Family", vector_cores: int) -> int:
        return max(1, vector_cores // family.vector.per_ai_core) if self.cube else vector_cores


VECTOR_ONLY, CUBE_ONLY, MIXED = Mix(0, 1), Mix(1, 0), Mix(1, 2)


class CoreKind(NamedTuple):
    name: str
    per_ai_core: int  # how many there are in each
    memories: Mapping[Memory, int]  # bytes, as the platform reports them
    pipes: tuple[Pipe, ...]
    macro: str  # that the vendor's compiler defines when it builds for this core


class Family(NamedTuple):
    name: str
    vector: CoreKind
    cube: CoreKind
    aicore: int  # __CCE_AICORE__
    npu_arch: int  # __NPU_ARCH__
    socs: Mapping[str, str]  # as AddConfig names the family, and the preset that then stands for it
    source_folder: str  # of an operator's code for these chips alone
    system_workspace: int  # bytes at the start of the workspace that the framework keeps for itself
    held_back: int = 0  # bytes of UB and of L1 that the chip has and the platform does not report
    runs_cube: bool = False  # Tilescope has its Cube calls

    @property
    def whole_cube_memories(self) -> dict[Memory, int]:
        """What a kernel may use, which of L1 is more than the platform reports."""
        return {memory: size + self.held_back * (memory == Memory.L1) for memory, size in self.cube.memories.items()}


def _vector(per_ai_core: int, ub_bytes: int, macro: str) -> CoreKind:
    return CoreKind("vector", per_ai_core, {Memory.UB: ub_bytes}, (Pipe.S, Pipe.V, Pipe.MTE2, Pipe.MTE3), macro)


def _cube(l1_bytes: int, l0c_kib: int, bias_kib: int, macro: str) -> CoreKind:
    kib = {Memory.L0A: 64, Memory.L0B: 64, Memory.L0C: l0c_kib, Memory.BIAS: bias_kib}
    kib[Memory.FIXPIPE] = 2 if bias_kib == 1 else bias_kib
    memories = {Memory.L1: l1_bytes} | {memory: 1024 * size for memory, size in kib.items() if size}
    return CoreKind("Cube", 1, memories, (Pipe.S, Pipe.MTE2, Pipe.MTE3, Pipe.M, Pipe.MTE1, Pipe.FIX), macro)


_MIB = 2**20
# fmt: off
_A2 = Family("A2", _vector(2, 196352, "__DAV_C220_VEC__"), _cube(524032, 128, 1, "__DAV_C220_CUBE__"),
             220, 2201, {"ascend910b": "910B2"}, "arch22", 16 * _MIB, held_back=256, runs_cube=True)
_FAMILIES = (
    _A2,
    _A2._replace(name="A3", socs={"ascend910_93": "910_9391"}),
    Family("950", _vector(2, 253952, "__DAV_C310__"), _cube(524288, 256, 4, "__DAV_C310_CUBE__"),
           310, 3510, dict.fromkeys(("ascend950", "ascend910_95"), "950PR_9589"), "arch35", 16 * _MIB),
    Family("310P", _vector(1, 262144, "__DAV_M200__"), _cube(_MIB, 256, 0, "__DAV_M200__"),
           200, 2002, {"ascend310p": "310P3"}, "arch20", 2 * _MIB),
    Family("310B", _vector(1, 253952, "__DAV_M300__"), _cube(_MIB, 128, 1, "__DAV_M300__"),
           300, 3002, {"ascend310b": "310B1"}, "arch22", 2 * _MIB),
)
# fmt: on
FAMILIES = {family.name: family for family in _FAMILIES}
CHIP_OF_SOC = {soc: chip for family in _FAMILIES for soc, chip in family.socs.items()}
