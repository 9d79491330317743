"""Removes and restores the access key of a menu label: `E&xit`, `Save _As`, `~Open`."""

from typing import NamedTuple

import regex

from data_pipeline.localisation.markup import PLACEHOLDER

LONGEST_LABEL = 80
# Not access keys: the & of R&D, and an underscore inside a word, as in snake_case.
_MARK = regex.compile(r"(?!(?<=\p{Lu})&\p{Lu})[&~](?=\p{L})|(?<!\S)_(?=\p{L})")


class AccessKey(NamedTuple):
    """A keyboard shortcut in a label: `E&xit` has the mark `&` and the letter `x`."""

    mark: str
    letter: str

    def put_into(self, text: str) -> str:
        """Inserts the mark before the same letter in `text`, or else before its first letter."""
        visible = _outside_code(text)
        letters = [index for index, letter in enumerate(visible) if letter.isalpha()]
        at = min(letters, key=lambda i: (text[i].lower() != self.letter.lower(), i), default=None)
        return text if at is None else text[:at] + self.mark + text[at:]


def take_access_key(text: str) -> tuple[str, AccessKey | None]:
    """The text without its access key, and the key: `E&xit` gives `Exit` and (`&`, `x`)."""
    is_sentence = text.rstrip().endswith(".") and not text.rstrip().endswith("...")
    if len(text) > LONGEST_LABEL or is_sentence or not _MARK.search(text):
        return text, None
    visible = _outside_code(text)
    marks = list(_MARK.finditer(visible))
    if len(marks) != 1 or visible.count(marks[0][0]) > 1:
        return text, None
    start, end = marks[0].span()
    return text[:start] + text[end:], AccessKey(text[start], text[end])


def _outside_code(text: str) -> str:
    """The text with its placeholders replaced by spaces, so that offsets stay the same."""
    return PLACEHOLDER.sub(lambda match: " " * len(match[0]), text)
