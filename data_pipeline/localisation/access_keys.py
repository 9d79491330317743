"""Removes and restores the access key of a menu label: `E&xit`, `Save _As`, `~Open`."""

from typing import NamedTuple

import regex

from data_pipeline.localisation.markup import PLACEHOLDER

LONGEST_LABEL = 80
# The & of R&D is no access key.
_MARK = regex.compile(r"(?!(?<=\p{Lu})&\p{Lu})[&~](?=\p{L})|(?<=^|[\s\p{L}])_(?=\p{L})")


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


def take_access_key(text: str, language: str = "en") -> tuple[str, AccessKey | None]:
    """The text without its access key, and the key: `E&xit` gives `Exit` and (`&`, `x`)."""
    is_sentence = text.rstrip().endswith(".") and not text.rstrip().endswith("...")
    if len(text) > LONGEST_LABEL or is_sentence or not _MARK.search(text):
        return text, None
    visible = _outside_code(text)
    marks = list(_MARK.finditer(visible))
    if len(marks) != 1 or visible.count(marks[0][0]) > 1:
        return text, None
    start, end = marks[0].span()
    if text[start] == "_" and _is_snake_case(text[:start], text[end:], language):
        return text, None
    return text[:start] + text[end:], AccessKey(text[start], text[end])


def without_mark(text: str, key: AccessKey) -> str:
    """The translation of a label without its access key, given the key of the source."""
    visible = _outside_code(text)
    if visible.count(key.mark) != 1 or not _MARK.search(visible):
        return text
    return text[: visible.index(key.mark)] + text[visible.index(key.mark) + 1 :]


def _is_snake_case(before: str, after: str, language: str) -> bool:
    """Whether an underscore joins two words, as in `file_name`, or marks a key, as in `Cu_t`."""
    left, right = regex.findall(r"(?r)\w*\Z", before)[0], regex.findall(r"\w*", after)[0]
    if not left:
        return False
    from data_pipeline.morphology.lemmatizers import any_lemmatizer

    knows = any_lemmatizer(language).knows
    if not knows(left + right):
        return True
    # `Pass_word` and `file_name` are both two words, but an identifier is in one letter case.
    is_two_words = all(len(part) > 1 and knows(part) for part in (left, right))
    return is_two_words and not (left + right).istitle()


def _outside_code(text: str) -> str:
    """The text with its placeholders replaced by spaces, so that offsets stay the same."""
    return PLACEHOLDER.sub(lambda match: " " * len(match[0]), text)
