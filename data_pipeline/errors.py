"""The error that a user can fix."""


class InputError(ValueError):
    """A mistake in a file, flag or setting. The message is one line: where, what and the remedy."""

    def at(self, place: object) -> "InputError":
        return InputError(f"{place}: {self}")
