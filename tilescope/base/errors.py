"""The ways in which Tilescope says no. Each message is a sentence for the user."""


class Rejected(ValueError):
    """A case, or an edit of its plan, that cannot be tiled or run. `field` names the input at fault, if one is."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class BadInput(Rejected):
    """Text or data that could not be understood at all."""


class TooLarge(Rejected):
    """The plan stands, but what was asked of it is past a stated limit."""


class OperatorError(Rejected):
    """A mistake in an operator's own code. The message gives the file and line."""


class Lacking(OperatorError):
    """The operator may well be right: it uses something that Tilescope does not have."""


class HostDied(Rejected):
    """A tiling or a shape inference in C++ that crashes or does not end."""

    def __init__(self, message: str, fault: str = "crash", source: str | None = None) -> None:
        super().__init__(message)
        self.fault, self.source = fault, source
