"""Errors whose message is meant for the user. None of them quotes the user's text."""


class InputError(ValueError):
    """A text or request is refused. `status` is the HTTP status to answer with."""

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.code = code
        self.status = status


class SetupError(RuntimeError):
    """The machine, the model bundle or the training data is at fault."""
