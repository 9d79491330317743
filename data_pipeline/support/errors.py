"""The exceptions that end a command with a message and no traceback."""

import errno

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class InputError(ValueError):
    """A mistake in a file, flag or setting. The message is one line: where, what and the remedy."""

    def at(self, place: object) -> "InputError":
        """The same error with a location, such as `terms.tsv:3`, before its message."""
        return InputError(f"{place}: {self}")


class Stopped(Exception):
    """An early stop on a signal such as SIGTERM, raised after all work has been saved."""

    def __init__(self, message: str, signal: int) -> None:
        super().__init__(message)
        self.signal = signal
