"""The ways in which Tilescope says no. Each message is a sentence for the user."""

from typing import Self


class Rejected(ValueError):
    """A case, or an edit of its plan, that cannot be tiled or run.

    `field` names the input at fault, if one is. `brief` is one line of what may be a page of a compiler's output.
    """

    is_doubt = False  # it is a guess of Tilescope's that is refused, and the message asks for the truth

    def __init__(self, message: str, field: str | None = None, brief: str = "") -> None:
        super().__init__(message)
        self.field, self.brief = field, brief or message

    def copied(self, more: str = "") -> Self:
        """Without its frames, which may hold tensors, and with `more` after its message."""
        copy = type(self).__new__(type(self), f"{self}{more}")
        vars(copy).update(vars(self))
        return copy


class BadInput(Rejected):
    """Text or data that could not be understood at all."""


class Undefined(BadInput):
    """The definition fails on a case or on its values, which are therefore not legal."""


class NoCase(BadInput):
    """A search has found nothing to try, and so has checked nothing."""


class TooLarge(Rejected):
    """The plan stands, but what was asked of it is past a stated limit."""

    def __init__(self, message: str, limit: str = "size") -> None:
        super().__init__(message)
        self.limit = limit  # size, events, time or memory


class OperatorError(Rejected):
    """A mistake in an operator's own code. The message gives the file and line."""


class Lacking(OperatorError):
    """The operator may well be right: it uses something that Tilescope does not have."""

    def __init__(self, what: str, place: str = "", named: str = "", detail: str = "") -> None:
        """`place` is the line that uses it, and `named` the word there that shows so."""
        self.what, self.place, self.named, self.detail = what, place, named, detail
        brief = f"Tilescope lacks {what}{place and f', which {place} uses'}{named and f' ({named})'}."
        super().__init__(f"{brief} {detail}".strip(), brief=brief)


class HostDied(Rejected):
    """A tiling or a shape inference in C++ that crashes or does not end."""

    def __init__(self, message: str, fault: str = "crash", source: str | None = None) -> None:
        super().__init__(message)
        self.fault, self.source = fault, source
