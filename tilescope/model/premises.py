"""What a verdict rests on, and what it leaves open, as data. No code reads a message to learn either."""

from enum import Enum, auto
from typing import NamedTuple, Self


class Origin(Enum):
    STATED = "stated"  # by the user
    DERIVED = "derived"  # from their code or their tests
    ASSUMED = "assumed"  # by Tilescope


class Subject(Enum):
    CASE = "case"
    OUTPUT_SHAPE = "output shape"
    OUTPUT_CONTENTS = "output contents"  # at the launch
    INPUT_VALUES = "input values"
    WRAPPER = "wrapper"
    STAND_IN = "stand-in"


class Answer(NamedTuple):
    """One way to state the truth: a part of the case, such as `outputs`, or else `data`, which is a file."""

    part: str
    name: str
    value: str  # the likeliest, as it is typed; empty if there is none

    @property
    def flag(self) -> str:
        option = {"inputs": "shape", "outputs": "shape", "attrs": "attr"}.get(self.part, self.part)
        blank = {"data": "FILE", "attr": "VALUE"}.get(option, option.upper())
        return f"--{option} {self.name}={self.value or blank}"


class Premise(NamedTuple):
    subject: Subject
    origin: Origin
    names: tuple[str, ...] = ()  # of the tensors or attributes concerned
    question: str = ""  # how to state the truth. It ends a doubt's message, or else an error's advice
    answers: tuple[Answer, ...] = ()


class Cause(Enum):
    """Why a fault could not be ruled out."""

    NO_DEFINITION = auto()
    HUGE = auto()  # past the size up to which values are simulated
    TRACED_IN_PART = auto()  # likewise, but a few tiles of a loop nest were followed
    SAMPLED = auto()  # only some tiles or blocks of a huge case were looked at
    COMPUTED_SHAPE = auto()  # the kernel decides how much of its output there is
    ASSUMED_PLAN = auto()  # a matmul was right under each plan tried, but CANN's own is not known
    STOPPED = auto()  # by a fault, which is a finding itself
    LIMIT = auto()  # a limit of Tilescope's cut the run or a check short
    LACKING = auto()  # Tilescope cannot check something that the kernel uses
    INCONCLUSIVE = auto()  # the check ran, and could not tell

    @property
    def is_usual(self) -> bool:
        """Whether what was asked still counts as checked."""
        return self not in (Cause.LIMIT, Cause.LACKING, Cause.INCONCLUSIVE)


class Reason(str):
    """A sentence for the user, with its cause for code."""

    cause: Cause

    def __new__(cls, cause: Cause, sentence: str) -> Self:
        reason = super().__new__(cls, sentence)
        reason.cause = cause
        return reason

    def __getnewargs__(self) -> tuple[Cause, str]:  # type: ignore[override]
        return self.cause, str(self)
