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
