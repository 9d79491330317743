"""Finds a term inside German compounds, and builds compounds with it."""

import itertools
import re
from collections.abc import Iterator, Sequence

import regex

from data_pipeline.morphology.german.lexicon import (
    LINKS,
    SHORTEST_PART,
    TABLES,
    lexicon,
    lower_first,
    upper_first,
)
from data_pipeline.morphology.german.nouns import is_loanword, noun_of
from data_pipeline.morphology.words import Span, Word, capitalized

HYPHENS = ("-", "‐", "‑")
_USUAL_SHARE = 0.3
_COMMON = 10
"""A loanword that begins this many of the lexicon's compounds may be joined without a hyphen."""
_CODE_PART = regex.compile(r"\p{Lu}?\p{Ll}+")
"""One word inside an identifier such as PaymentGroup or project44."""


def is_plain_noun(word: str) -> bool:
    """Whether the word is a known noun or a compound, and so can be part of a closed compound."""
    words = lexicon()
    return (
        word.isalpha() and word.istitle() and (words.is_noun_form(word) or any(words.parts(word)))
    )


def as_modifier(noun: str) -> list[str]:
    """The noun's spellings as the first part of a closed compound: `Rechnungs` for `Rechnung`.

    They follow the lexicon's compounds that begin with the noun, or else the rules in
    `tables.toml`.
    """
    words = lexicon()
    for cut in (0, *words.parts(noun)):
        counts = words.modifier_forms(head := upper_first(noun[cut:]))
        usual = [form for form, n in counts.most_common(2) if n >= _USUAL_SHARE * counts.total()]
        if usual := [TABLES["first_parts"][head]] if head in TABLES["first_parts"] else usual:
            return [noun[:cut] + (lower_first(form) if cut else form) for form in usual]
    links = (link for link, ending in TABLES["links"].items() if re.search(ending, noun))
    return [noun + ("" if is_loanword(noun) else next(links, ""))]


def openings(word: str, following: str, *, is_linked: bool = False) -> list[str]:
    """The spellings of `word` as the first part of a compound: closed, or ending in a hyphen.

    German words are joined directly. A loanword takes a hyphen, but one that is common in compounds
    may be written either way. `is_linked` says that `word` already has its linking element.
    """
    # Zuordnung and Substitution are German words, which keep their -s even before a hyphen.
    takes_s = not is_linked and is_plain_noun(word) and re.search(TABLES["links"]["s"], word)
    is_loan = not (is_linked or takes_s) and is_loanword(word)
    hyphenated = [word.replace(" ", "-") + ("s-" if takes_s else "-")]
    if not (is_plain_noun(following) and (is_linked or is_plain_noun(word))):
        return hyphenated
    if is_loan and lexicon().modifier_forms(word).total() < _COMMON:
        return hyphenated
    closed = [word] if is_linked else [word + "s"] if takes_s else as_modifier(word)
    return closed + hyphenated * (is_loan or (is_loanword(following) and closed == [word]))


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
    listed = {form.lower() for form in forms}
    heads = listed | _unlisted_forms(term)
    spellings = sorted({*heads, *(form.lower() for form in modifiers)}, key=len, reverse=True)
    may_contain = re.compile("|".join(map(re.escape, spellings))).search
    for word, following in itertools.zip_longest(words, words[1:]):
        lower = word.text.lower()
        if lower in listed and word.text.startswith(term.upper()) and not word.text.isupper():
            yield word.start, word.end  # A command's help writes the plural of DATEI as DATEIen.
        if not may_contain(lower) or lower in listed or len(lower) != len(word.text):
            continue
        has_hyphen = following and following.text in HYPHENS and not following.spaced
        found = {
            part.start(): part.end()
            for part in _CODE_PART.finditer(word.text)
            if part[0].lower() in heads
        }
        for form in spellings:
            for match in re.finditer(re.escape(form), lower):
                start, end = lower[: match.start()], lower[match.end() :]
                opens = not start or lexis.is_modifier(start) or _is_loan(start, term, word.text)
                closes = _may_follow(end, bool(has_hyphen)) or _is_loan(end, term, word.text)
                # Dateiende is a compound, and Arbeitende a participle.
                closes |= end in ("ende", "endes") and not lexis.is_verb(f"{start}{form}en")
                if opens and (closes if end else form in heads or has_hyphen):
                    # Ordnernamen is not made of Ordnern and Amen.
                    is_rival = end and lower[found.get(match.start(), len(lower)) :]
                    if is_rival and form in map(str.lower, as_modifier(term)):
                        found[match.start()] = match.end()
                    found.setdefault(match.start(), match.end())
        # Only an adjective, such as speicherbezogen, is written in lower case.
        if word.text[0].isupper() or not lexis.is_verb(lexis.lemma(lower) or lower):
            yield from ((word.start + start, word.start + end) for start, end in found.items())


def _unlisted_forms(term: str) -> set[str]:
    """Forms that count if a text has them, although the lexicon lacks them: `Branches`."""
    if is_loanword(term) and not lexicon().is_verb(term.lower() + "n"):
        english = {term[:-1].lower() + "ies"} if re.search("[^aeou]y$", term) else set()
        return {term.lower() + ("es" if term.endswith(("ch", "sh", "x", "s")) else "s"), *english}
    return {term.lower() + "s"} if term.endswith("um") else set()


def _is_loan(part: str, term: str, word: str) -> bool:
    """Whether a part of a new compound is an English word, as in `Speicherpool`."""
    is_long = len(part) >= SHORTEST_PART and len(term) > SHORTEST_PART
    if not is_long or part in TABLES["suffixes"] + TABLES["prefixes"] + TABLES["particles"]:
        return False
    is_new = word.istitle() and not (lexicon().is_noun_form(word) or is_loanword(word))
    return is_new and is_loanword(part)


def _may_follow(end: str, has_hyphen: bool) -> bool:
    return lexicon().is_head(end) or (has_hyphen and lexicon().is_modifier(end))


def hyphenated(term: Sequence[Word], last: Sequence[str], words: Sequence[Word]) -> Iterator[Span]:
    """Finds a multi-word term that is written with hyphens, as in `Machine-Learning-Modell`.

    Its last word may also begin a longer word. `last` holds the forms of that last word.
    """
    *others, final = [word.text for word in term if word.text not in HYPHENS]
    wanted = [text for other in others for text in (other, "-")]
    texts = ["-" if word.text in HYPHENS else word.text for word in words]
    for start in range(len(words) - len(wanted)):
        end = start + len(wanted)
        is_whole = not any(word.spaced for word in words[start + 1 : end + 1])
        if is_whole and texts[start:end] in (wanted, [capitalized(wanted[0]), *wanted[1:]]):
            inside = within_words(final, noun_of(final).forms, words[end : end + 2])
            ends = [stop for first, stop in inside if first == words[end].start]
            if texts[end] in last or ends:
                yield words[start].start, ends[0] if ends else words[end].end
