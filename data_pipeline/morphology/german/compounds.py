"""Finds a term inside German compounds, and builds compounds with it."""

import re
from collections.abc import Iterator, Sequence

import regex

from data_pipeline.morphology.german.lexicon import LINKS, TABLES, lexicon, lower_first, upper_first
from data_pipeline.morphology.german.nouns import is_loanword, noun_of
from data_pipeline.morphology.words import Span, Word, capitalized

HYPHENS = ("-", "‐", "‑")
_USUAL_SHARE = 0.3
_AT_HOME = 10
"""A loanword that opens so many of the lexicon's compounds closes up as German words do."""
_CODE_PART = regex.compile(r"\p{Lu}?\p{Ll}+")
"""Of a name such as PaymentGroup or project44."""


def is_plain_noun(word: str) -> bool:
    """Whether it could be part of a closed compound: no code or name that the lexicon lacks."""
    words = lexicon()
    return (
        word.isalpha() and word.istitle() and (words.is_noun_form(word) or any(words.parts(word)))
    )


def as_modifier(noun: str) -> list[str]:
    """How the noun opens a closed compound, by the habit of the lexicon's own compounds."""
    words = lexicon()
    for cut in (0, *words.parts(noun)):
        counts = words.modifier_forms(upper_first(noun[cut:]))
        usual = [own for own, n in counts.most_common(2) if n >= _USUAL_SHARE * counts.total()]
        if usual:
            return [noun[:cut] + (lower_first(own) if cut else own) for own in usual]
    links = (link for link, ending in TABLES["links"].items() if re.search(ending, noun))
    return [noun + ("" if is_loanword(noun) else next(links, ""))]


def openings(word: str, following: str, *, is_linked: bool = False) -> list[str]:
    """The ways for `word` to open a compound: closed, or ending in a hyphen.

    German words close up. A loanword takes a hyphen, or may go either way once it is at home.
    """
    hyphenated = [word.replace(" ", "-") + "-"]
    if not (is_plain_noun(following) and (is_linked or is_plain_noun(word))):
        return hyphenated
    if not is_linked and is_loanword(word) and lexicon().modifier_forms(word).total() < _AT_HOME:
        return hyphenated
    closed = [word] if is_linked else as_modifier(word)
    return closed + hyphenated * (is_loanword(word) or is_loanword(following))


def unlinked(part: str) -> str:
    """A part of a compound as a word of its own: `Rechnung` for `Rechnungs`."""
    word = upper_first(part)
    return next(filter(lexicon().is_noun_form, (word.removesuffix("s"), word, word + "e")), word)


def joined(start: str, word: str) -> str:
    return start + (lower_first(word) if start[-1:].isalpha() else word)


def within_words(term: str, forms: Sequence[str], words: Sequence[Word]) -> Iterator[Span]:
    """Where a noun is a part of a compound: `Speicherressourcen`, `Änderungs- und Freigabeliste`.

    The rest of the word must be made of words too, so `Rat` is not in `Ratte`.
    """
    lexis = lexicon()
    modifiers = {*forms, *(term + link for link in LINKS if link in ("s", "n"))}
    modifiers |= {term[:-1]} & set(lexis.modifier_forms(term) if term.endswith("e") else ())
    heads = {form.lower() for form in forms}
    spellings = sorted({own.lower() for own in modifiers}, key=len, reverse=True)
    for word, following in zip(words, [*words[1:], None], strict=True):
        lower = word.text.lower()
        if lower in heads or len(lower) != len(word.text):
            continue
        goes_on = following and following.text in HYPHENS and not following.spaced
        found = {
            own.start(): own.end()
            for own in _CODE_PART.finditer(word.text)
            if own[0].lower() in heads
        }
        for own in spellings:
            for match in re.finditer(re.escape(own), lower):
                start, end = lower[: match.start()], lower[match.end() :]
                if (not start or lexis.is_modifier(start)) and (
                    _may_follow(end, bool(goes_on)) if end else own in heads or goes_on
                ):
                    found.setdefault(match.start(), match.end())
        # Only an adjective, such as speicherbezogen, is written in lower case.
        if word.text[0].isupper() or not lexis.is_verb(lexis.lemma(lower) or lower):
            yield from ((word.start + start, word.start + end) for start, end in found.items())


def _may_follow(end: str, goes_on: bool) -> bool:
    return lexicon().is_head(end) or (goes_on and lexicon().is_modifier(end))


def hyphenated(term: Sequence[Word], last: Sequence[str], words: Sequence[Word]) -> Iterator[Span]:
    """Where a term of several words has hyphens for its spaces, as in `Machine-Learning-Modell`,
    or goes on into a longer word. `last` holds the forms of its last word."""
    *others, final = [word.text for word in term if word.text not in HYPHENS]
    wanted = [text for own in others for text in (own, "-")]
    texts = ["-" if word.text in HYPHENS else word.text for word in words]
    for start in range(len(words) - len(wanted)):
        end = start + len(wanted)
        is_whole = not any(word.spaced for word in words[start + 1 : end + 1])
        if is_whole and texts[start:end] in (wanted, [capitalized(wanted[0]), *wanted[1:]]):
            inside = within_words(final, noun_of(final).forms, words[end : end + 2])
            ends = [stop for first, stop in inside if first == words[end].start]
            if texts[end] in last or ends:
                yield words[start].start, ends[0] if ends else words[end].end
