"""Removes and restores the access key of a menu label: `E&xit`, `Save _As`, `~Open`."""

from typing import NamedTuple

import regex

from data_pipeline.localisation.markup import PLACEHOLDER, blanked, kept_elements

LONGEST_LABEL = 80
# The & of R&D is no access key.
_MARK = regex.compile(r"(?!(?<=\p{Lu})&\p{Lu})[&~](?=\p{L})|(?<=^|[\s\p{L}])_(?=\p{L})")
_SET_PHRASES = {"copypaste", "cutpaste", "dragdrop"}
"""A lexicon may list these as words, but a label has them only with an "and"."""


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
    if text[start] == "&" and _joins_words(text[:start], text[end:], language):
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
    left, right = _halves(before, after)
    # `Pass_word` and `file_name` are both two words, but an identifier is in one letter case.
    return bool(left) and (
        not _are_words([left + right], language)
        or (_are_words([left, right], language) and not (left + right).istitle())
    )


def _joins_words(before: str, after: str, language: str) -> bool:
    """Whether an ampersand means "and", as in `Drag&drop`, or marks a key, as in `Book&marks`."""
    left, right = _halves(before, after)
    if (whole := (left + right).lower()) in _SET_PHRASES:
        return True
    is_word = any(_are_words([word], language) for word in (whole, whole.removesuffix("s")))
    return min(len(left), len(right)) > 2 and not is_word and _are_words([left, right], language)


def _halves(before: str, after: str) -> tuple[str, str]:
    return regex.findall(r"(?r)\w*\Z", before)[0], regex.findall(r"\w*", after)[0]


def _are_words(words: list[str], language: str) -> bool:
    from data_pipeline.morphology.lemmatizers import any_lemmatizer

    return all(len(word) > 1 and any_lemmatizer(language).knows(word) for word in words)


def _outside_code(text: str) -> str:
    """The text with its placeholders replaced by spaces, so that offsets stay the same."""
    return PLACEHOLDER.sub(lambda match: " " * len(match[0]), blanked(text, kept_elements(text)))
