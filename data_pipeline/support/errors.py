"""The ways that a command ends early without a traceback."""

import errno

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class InputError(ValueError):
    """A mistake in a file, flag or setting. The message is one line: where, what and the remedy."""

    def at(self, place: object) -> "InputError":
        return InputError(f"{place}: {self}")


class Stopped(Exception):
    """A signal ended the work early, and all of it is saved."""

    def __init__(self, message: str, signal: int) -> None:
        super().__init__(message)
        self.signal = signal
