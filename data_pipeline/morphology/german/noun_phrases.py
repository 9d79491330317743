"""Reads the article and adjectives before a German noun, and declines them with another noun."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from data_pipeline.morphology.german.lexicon import TABLES, lexicon, upper_first
from data_pipeline.morphology.german.nouns import CASES, PLURAL, Noun
from data_pipeline.morphology.german.words import attributive_stem
from data_pipeline.morphology.words import Word, is_punctuation

GENDERS = "mfn" + PLURAL
_PREPOSITIONS = {word: cases for cases, row in TABLES["prepositions"].items() for word in row}
_CONTRACTED = {both: word for word, both in TABLES["contractions"].items()}

Cell = tuple[str, str]
"""A cell of a declension table: a gender (or the plural) and a case, such as `("f", "d")`."""


def _ending(kind: str, cell: Cell) -> str:
    return TABLES["endings"][kind][cell[0]][CASES.index(cell[1])]


class Determiner(NamedTuple):
    """An article or similar word, with the cells of its declension that fit the written form."""

    kind: str
    stem: str
    cells: tuple[Cell, ...]

    def declined(self, cell: Cell) -> str:
        """Its form in the cell. In the plural, `ein` is dropped and `jeder` becomes `alle`."""
        stem = self.stem
        if cell[0] == PLURAL and stem.lower() in ("ein", "jed"):
            return "" if stem.lower() == "ein" else "all" + _ending(self.kind, cell)
        return stem + _ending(self.kind, cell)


@functools.cache
def determiner_of(word: str) -> Determiner | None:
    cells = [(gender, case) for gender in GENDERS for case in CASES]
    for kind, stems in TABLES["determiners"].items():
        for stem in stems:
            fitting = [cell for cell in cells if word.lower() == stem + _ending(kind, cell)]
            if fitting := [cell for cell in fitting if stem != "ein" or cell[0] != PLURAL]:
                return Determiner(kind, word[: len(stem)], tuple(fitting))
    return None


class Opening(NamedTuple):
    """The words before the noun in a noun phrase: `dem neuen` in `mit dem neuen Ventil`."""

    start: int
    """Its offset in the text. A preposition is included only if it is contracted, as in `zum`."""
    contracted: str = ""
    determiner: Determiner | None = None
    attributes: tuple[tuple[str, bool], ...] = ()
    """Each word between the determiner and the noun, and whether it is a stem that declines."""
    cases: str = CASES
    """The cases that the preposition before it allows."""
    is_doubtful: bool = False
    """Its determiner may be a relative pronoun, or may stand further back."""

    def declined(self, cell: Cell, stems: Sequence[str] = ()) -> Iterator[tuple[str, list[str]]]:
        """Yields its text declined for the cell, and the adjective `stems` declined likewise."""
        article = self.determiner.declined(cell) if self.determiner else ""
        is_bare = not article or (self.determiner and article == self.determiner.stem)
        kinds = ["strong" if is_bare else "weak"]
        if self.is_doubtful and not self.determiner:
            kinds.append("weak")
        if self.contracted:
            both = f"{self.contracted.lower()} {article}".strip()
            article = _CONTRACTED.get(both, both)
            article = upper_first(article) if self.contracted[0].isupper() else article
        for kind in kinds:
            ending = _ending(kind, cell)
            words = [article, *(text + ending * declines for text, declines in self.attributes)]
            yield "".join(f"{word} " for word in words if word), [stem + ending for stem in stems]


def opening_of(words: Sequence[Word], start: int) -> Opening:
    """Parses the words before the noun, or the noun term, that begins at offset `start`."""
    before = [word for word in words if word.end < start]
    if any(word.end == start for word in words):  # No space before it, as after a quotation mark.
        return Opening(start)
    attributes: list[tuple[str, bool]] = []
    first = len(before)
    # In "in Fakten- und Verbrauchsmodellen", "Fakten- und" does not decline.
    if first > 2 and before[-2].text == "-" and before[-1].text in TABLES["conjunctions"]:
        attributes, first = [(f"{before[-3].text}- {before[-1].text}", False)], first - 3
    while first and (attribute := _attribute(before, first - 1, bool(attributes))):
        attributes.insert(0, attribute)
        first -= 1
    # The preceding words, nearest first, padded with empty strings at the start of the text.
    previous = [*(word.text for word in reversed(before[:first])), "", "", ""]
    if both := TABLES["contractions"].get(previous[0].lower()):
        preposition, article = both.split()
        written = upper_first(preposition) if previous[0][0].isupper() else preposition
        cases = "a" if article == "das" else "d"
        determiner = determiner_of(article)
        return Opening(before[first - 1].start, written, determiner, tuple(attributes), cases)
    if determiner := determiner_of(previous[0]):
        cases = _PREPOSITIONS.get(previous[1].lower(), CASES)
        follows_comma = previous[1 if cases == CASES else 2] == ","
        is_doubtful = follows_comma and determiner.kind == "der"
        start = before[first - 1].start
        return Opening(start, "", determiner, tuple(attributes), cases, is_doubtful)
    cases = _PREPOSITIONS.get(previous[0].lower(), CASES)
    while attributes and not attributes[0][1] and " " not in attributes[0][0]:
        attributes, first, cases = attributes[1:], first + 1, CASES
    clause = previous[: next(i for i, text in enumerate(previous) if text in ",.:;(")]
    is_doubtful = any(determiner_of(text) or text in TABLES["contractions"] for text in clause)
    start = before[first].start if attributes else start
    return Opening(start, "", None, tuple(attributes), cases, is_doubtful)


def contractible(words: Sequence[Word], opening: Opening) -> Opening:
    """The opening with its preposition, if a new article may contract: `in der` becomes `im`."""
    before = [word for word in words if word.end < opening.start][-1:]
    article = opening.determiner
    if (
        not before
        or not article
        or article.kind != "der"
        or opening.contracted
        or opening.is_doubtful
    ):
        return opening
    preposition = before[0].text.lower()
    written = f"{preposition} {article.declined(article.cells[0])}"
    if written in _CONTRACTED or f"{preposition} dem" not in _CONTRACTED:
        return opening
    return opening._replace(start=before[0].start, contracted=before[0].text)


def is_function_word(word: str) -> bool:
    classes = ("contractions", "adverbs", "conjunctions", "particles")
    is_listed = word in _PREPOSITIONS or any(word in TABLES[name] for name in classes)
    return (is_listed and word != "teil") or bool(determiner_of(word))


def _attribute(words: Sequence[Word], index: int, has_adjective: bool) -> tuple[str, bool] | None:
    word = words[index]
    lower = word.text.lower()
    if word.text.isdigit() or lower in TABLES["numerals"]:
        return (word.text, False) if word.spaced else None
    if (
        has_adjective
        and word.text in ("zu", "nicht")
        and index
        and determiner_of(words[index - 1].text)
    ):
        return word.text, False  # Die zu löschende Datei.
    if not word.spaced or is_function_word(lower):
        return None
    opens = not index or is_punctuation(words[index - 1].text)
    if (lower == word.text or opens) and (stem := attributive_stem(word.text)):
        return stem, True
    is_adverb = lower == word.text and has_adjective and lexicon().is_adjective(lower)
    return (word.text, False) if is_adverb else None


def cells_of(noun: Noun, form: str) -> list[Cell]:
    """The cells of the noun's declension that have this form."""
    return [(g, case) for g in GENDERS for case in CASES if form in noun.declined(g, case)]
