"""Carries characters that a vocabulary lacks through a model, by way of its unknown piece.

    source    Muñoz saves 5 µm of changes.        read as   Mu?oz saves 5 ?m of changes.
    written   Mu?oz spart 5 ?m an ?nderungen.     restored  Muñoz spart 5 µm an Änderungen.

Each `?` stands for `UNKNOWN` here.
"""

import collections
import itertools
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

import regex

from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.morphology.words import is_punctuation

UNKNOWN = "\ua7fe"
"""Stands for the unknown piece. It is a letter, so it splits no word, but no language uses it."""
READ_AS = {"…": "...", "‐": "-", "‑": "-", "ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi", "ﬄ": "ffl"}
"""Typographic variants, which a model understands better in their plain spelling."""

_PATH = regex.compile(r"[\w.:%$~\\/-]*\\[\w.%$\\/-]*[\w\\%]")
_LETTERS_BEFORE, _LETTERS_AFTER = regex.compile(r"(?r)\w*\Z"), regex.compile(r"\w*")
_CONTEXT = 40
"""How many characters on each side of an unknown run are compared, to recognise it."""
_MOST_GUESSED = 2
"""The most unknown letters to guess in one word, as each multiplies the spellings to look up."""


class UnknownRun(NamedTuple):
    """A run of characters that the vocabulary lacks, with the text around it up to a space.

    If `ñ` is lacking, `Muñoz` has UnknownRun(text="ñ", before="Mu", after="oz").
    """

    text: str
    before: str
    after: str

    @property
    def is_in_word(self) -> bool:
        return self.text.isalpha() and bool(self.before[-1:].isalpha() or self.after[:1].isalpha())


def unknown_runs(text: str, vocabulary: Vocabulary) -> Iterator[UnknownRun]:
    for chunk in text.split():
        groups = itertools.groupby(chunk, vocabulary.can_read)
        runs = [(readable, "".join(run)) for readable, run in groups]
        read = [run if readable else UNKNOWN for readable, run in runs]
        for index, (readable, run) in enumerate(runs):
            if not readable:
                before, after = "".join(read[:index]), "".join(read[index + 1 :])
                yield UnknownRun(run, before[-_CONTEXT:], after[:_CONTEXT])


def unreadable_parts(text: str, vocabulary: Vocabulary) -> list[str]:
    """The names, paths and symbols of a source that must be copied but the model cannot read.

    A lower-case word with accents, such as `naïve`, is not listed, as it may be translated.
    """
    if all(map(vocabulary.can_read, set(text) - {" "})):
        return []
    parts = []
    for match in regex.finditer(rf"{_PATH.pattern}|(?:\p{{L}}\p{{M}}*|\d)+|\X", text):
        part = match[0]
        plain = regex.sub(r"\p{M}", "", unicodedata.normalize("NFD", part))
        is_word = plain.isascii() and plain.isalpha() and plain.islower()
        # Quotation marks follow the target language's habits.
        is_quote = regex.fullmatch(r"\p{Quotation_Mark}", part)
        if not (part.isspace() or is_word or is_quote or all(map(vocabulary.can_read, part))):
            parts.append(part)
    return parts


def restore(
    text: str,
    source: str,
    terms: Iterable[str],
    vocabulary: Vocabulary,
    guess: Callable[[Sequence[str]], str | None],
    letters: str,
) -> str:
    """`text` with each `UNKNOWN` replaced by the characters that it most likely stands for.

    The first choice is an unknown run of the source or the terms that has the same neighbours. The
    second is whichever of the language's `letters` makes a word that `guess` accepts. The third is
    the source's next unknown run that has not been used.
    """
    if "…" in source and "..." not in source:
        text = text.replace("...", "…")
    if UNKNOWN not in text:
        return text
    text = regex.sub(f"{UNKNOWN}+", UNKNOWN, text)
    known = list(unknown_runs(source, vocabulary))
    of_terms = [run for term in terms for run in unknown_runs(term, vocabulary)]
    known += [run for run in dict.fromkeys(of_terms) if run not in known]
    uses = collections.Counter[int]()
    lacking = [letter for letter in letters if not vocabulary.can_read(letter)]

    def replacement(before: str, after: str) -> str:
        before, after = before[-_CONTEXT:], after[:_CONTEXT]

        def rank(index: int) -> tuple[int, int]:
            return -_similarity(known[index], before, after), uses[index]

        best = min(range(len(known)), key=rank, default=None)
        is_in_word = before[-1:].isalpha() or after[:1].isalpha()
        if best is not None and _similarity(known[best], before, after) > 1:
            uses[best] += 1
            return known[best].text
        if is_in_word and (letter := _guessed(before, after, lacking, guess)):
            return letter
        for index, run in enumerate(known):
            if not uses[index] and not run.is_in_word:
                uses[index] += 1
                return run.text
        if "‘" in after or (not before and "‘" in text and "‚" not in source):
            return "‚"  # German and Czech open single quotes with it.
        return _likeliest(before, after, lacking) if is_in_word else ""

    def restored(chunk: str) -> str:
        parts = chunk.split(UNKNOWN)
        cuts = [(UNKNOWN.join(parts[:n]), UNKNOWN.join(parts[n:])) for n in range(1, len(parts))]
        return parts[0] + "".join(
            replacement(*cut) + part for cut, part in zip(cuts, parts[1:], strict=True)
        )

    return " ".join(filter(None, map(restored, text.split())))


def _similarity(run: UnknownRun, before: str, after: str) -> int:
    """How well the neighbours of a known run match these. Above 1, it counts as the same run."""
    left = len(commonprefix([run.before[::-1].lower(), before[::-1].lower()]))
    right = len(commonprefix([run.after.lower(), after.lower()]))
    letters = (_letters(run.before, run.after), _letters(before, after))
    is_whole = letters[0] == letters[1]
    if run.is_in_word and not is_whole and left + right < 4:
        return 0
    return left + right + 2 * is_whole


def _letters(before: str, after: str) -> tuple[str, str]:
    return _LETTERS_BEFORE.findall(before)[0], _LETTERS_AFTER.findall(after)[0]


def _guessed(
    before: str, after: str, letters: Sequence[str], guess: Callable[[Sequence[str]], str | None]
) -> str | None:
    """The letter that completes the word between `before` and `after`, if `guess` knows one."""
    start, end = _letters(before, after)
    parts = f"{start}{UNKNOWN}{end}".split(UNKNOWN)
    if len(parts) - 1 > _MOST_GUESSED:
        return None
    spellings = [
        "".join(itertools.chain(*zip(parts, (*choice, ""), strict=True)))
        for choice in itertools.product(_in_case(start, letters), repeat=len(parts) - 1)
    ]
    word = guess(spellings)
    return word[len(start)] if word else None


def _in_case(start: str, letters: Sequence[str]) -> list[str]:
    """The letters, with those first whose case suits the start of their word."""
    return sorted(letters, key=lambda letter: letter.isupper() == start[-1:].islower())


def _likeliest(before: str, after: str, letters: Sequence[str]) -> str:
    """The likeliest letter in a word that no lexicon has.

    An unknown piece just before a capitalised word is taken for a stray mark, and is dropped.
    """
    start, end = _letters(before, after)
    is_mark = not start and (end[:1].isupper() and not end.isupper())
    fitting = [letter for letter in _in_case(start, letters) if not is_punctuation(letter)]
    if is_mark or not fitting or (start[-1:].islower() and fitting[0].isupper()):
        return ""
    return fitting[0]
