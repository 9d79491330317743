"""The released way to choose an encoding."""

from collections.abc import Sequence

from data_pipeline.support.charsets import encoding_of


def choose_encoding(data: bytes, candidates: Sequence[str], place: object) -> str | None:
    """A candidate that can decode `data`, or None."""
    try:
        data.decode(encoding := encoding_of(data, candidates, place))
    except UnicodeError:
        return None
    return encoding
