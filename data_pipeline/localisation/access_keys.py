"""The mark before a menu item's underlined letter: `E&xit`, `Save _As`, `~Open`."""

from typing import NamedTuple

import regex

from data_pipeline.localisation.markup import PLACEHOLDER

LONGEST_LABEL = 80
# R&D is a word, and an underscore inside a word or at both its ends is code or emphasis.
_MARK = regex.compile(r"(?!(?<=\p{Lu})&\p{Lu})[&~](?=\p{L})|(?<!\S)_(?=\p{L})")


class AccessKey(NamedTuple):
    mark: str
    letter: str

    def put_into(self, text: str) -> str:
        """Before the same letter, if the text has it, or else before its first."""
        visible = _outside_code(text)
        letters = [index for index, letter in enumerate(visible) if letter.isalpha()]
        at = min(letters, key=lambda i: (text[i].lower() != self.letter.lower(), i), default=None)
        return text if at is None else text[:at] + self.mark + text[at:]


def take_access_key(text: str) -> tuple[str, AccessKey | None]:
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
    return PLACEHOLDER.sub(lambda match: " " * len(match[0]), text)
