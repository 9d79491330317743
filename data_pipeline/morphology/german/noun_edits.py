"""Edits that give a German noun term its compound, its case and number, and its article."""

import re
from collections.abc import Sequence

import regex

from data_pipeline.morphology.edits import Edit, Site, combinations, distinct
from data_pipeline.morphology.german import agreement, compounds, noun_phrases
from data_pipeline.morphology.german.lexicon import lower_first, upper_first
from data_pipeline.morphology.german.noun_phrases import GENDERS, Cell, Opening, cells_of
from data_pipeline.morphology.german.nouns import CASES, PLURAL, Noun, is_loanword, noun_of
from data_pipeline.morphology.german.words import adjectival_stem, adjectives_before, head_of
from data_pipeline.morphology.words import Span, respell, split_words

_WORD_BEFORE = regex.compile(r"""(?r)((\w+|[„»"]\w+[“«"])-)*\w*\Z""")
_WORD_AFTER = regex.compile(r"\w*(-\w+)*(-(?=,? ))?")


class NounTerm:
    """A term whose head is a noun, parsed into that noun, its adjectives and any fixed words."""

    def __init__(self, phrase: str, *, inflects: bool) -> None:
        self.phrase, self._words = phrase, split_words(phrase)
        self._head = head_of(self._words)
        head = self._words[self._head].text
        self.stems = adjectives_before(self._words, self._head) if inflects else {}
        if inflects and (stem := adjectival_stem(head)):
            self.stems[self._head] = stem
            self.noun = Noun(stem, "m" if head.endswith("r") else "mf", plurals=(stem,))
        elif inflects and head.isalpha() and head.istitle():
            self.noun = noun_of(head)
        else:
            known = noun_of(head) if head.istitle() else Noun(head, "mfn", plurals=(head,))
            self.noun = Noun(head, known.genders, plurals=(head,) * (head in known.plurals))

    def forms(self, cell: Cell, *, any_plural: bool) -> tuple[str, ...]:
        """Of `Attribute` and `Attributen`, both pass as the plural, but the first is written."""
        noun = self.noun
        is_guess = {*noun.plurals} == {noun.singular + "e", noun.singular + "en"} and not any_plural
        return (noun._replace(plurals=noun.plurals[:1]) if is_guess else noun).declined(*cell)

    def spelled(self, form: str, adjectives: Sequence[str]) -> str:
        changed = {self._head: form} | dict(zip(self.stems, adjectives, strict=True))
        return respell(self._words, [changed.get(i, w.text) for i, w in enumerate(self._words)])


def whole_word(text: str, span: Span) -> Span:
    """The span widened to the whole word around it, including parts joined by hyphens."""
    if span[0] == span[1]:
        return span
    before, after = _WORD_BEFORE.search(text, 0, span[0]), _WORD_AFTER.match(text, span[1])
    return before.start(), after.end()


def noun_edits(text: str, site: Site, term: NounTerm, *, is_present: bool) -> list[Edit]:
    """Edits that put the term at the site or, if it `is_present` already, correct its form."""
    whole = whole_word(text, site.compound or site.span)
    left, right = text[whole[0] : site.span[0]], text[site.span[1] : whole[1]]
    written = text[slice(*site.span)]
    if term.stems and (left or right):
        if is_present:
            return []
        # A term with an adjective cannot be part of a compound.
        whole = site.span if " " in left + right else whole_word(text, site.span)
        left = right = ""
    starts = _starts(left, term.phrase, is_present)
    if site.is_post_edit and " " not in left:
        starts = [left] if left in starts or left.endswith("-") else starts
    if not right:
        return _declined(text, site, whole, term, starts, is_present)

    # The term opens the compound, and some other noun is its head.
    head = right.lstrip(" -")
    if is_present and (right[0].isalpha() or not head or not head[0].isupper()):
        modifiers = [upper_first(written) + right[: len(right) - len(head)]]
    elif right[0] == "-" and head[:1].islower():  # Cloud-spezifisch.
        modifiers = [term.phrase.replace(" ", "-") + "-"]
    elif not head:  # Änderungs- und Freigabeliste.
        modifiers = [compounds.as_modifier(term.phrase)[0] + "-"]
    else:
        modifiers = compounds.openings(term.phrase, upper_first(re.split("[ -]", head)[0]))
        closed = [modifier for modifier in modifiers if modifier[-1] != "-"]
        # A hyphen after a loanword was the loanword's. Any other is the translator's choice.
        if site.is_post_edit and closed and right[0] == "-" and not is_loanword(written):
            modifiers = [f"{modifier}-" for modifier in closed]
        elif site.is_post_edit and right[0].isalpha():
            is_native = compounds.is_plain_noun(term.phrase) and not is_loanword(term.phrase)
            modifiers = closed or (compounds.as_modifier(term.phrase) if is_native else modifiers)
    is_adjective = not text[whole[0]].isupper() and head[:1].islower()
    head = head.replace(" ", "-")
    starts = [compounds.joined(start, middle) for start in starts for middle in modifiers]
    if right[0] == " ":  # The article may have been chosen for the term, and not for the head.
        other = NounTerm(head, inflects=False)
        return _declined(text, site._replace(is_plural=False), whole, other, starts, True)
    if right[0].isalpha() and not is_adjective:
        head = upper_first(head)
    words = distinct(compounds.joined(start, head) for start in starts)
    words = tuple(w.lower() if is_adjective and w.isalpha() else w for w in words)
    return [] if is_present and text[slice(*whole)] in words else [Edit(whole, words)]


def _starts(left: str, phrase: str, is_present: bool) -> list[str]:
    """The spellings of the part of a compound that comes before the term."""
    if not left or (is_present and left[-1].isalpha()):
        return [left]
    *others, last = re.split("[ -]", left.rstrip(" -"))
    modifiers = compounds.openings(last, phrase, is_linked=left[-1].isalpha())
    return list(combinations([*([f"{word}-"] for word in others), modifiers]))


def _declined(
    text: str, site: Site, whole: Span, term: NounTerm, starts: Sequence[str], is_present: bool
) -> list[Edit]:
    """Edits for a noun phrase whose head is the term, after any of the `starts` of a compound."""
    words = split_words(text)
    opening = noun_phrases.opening_of(words, whole[0])
    opening = opening if is_present else noun_phrases.contractible(words, opening)
    span = (opening.start, whole[1])

    def phrases(cells: Sequence[Cell], prefix: Opening = opening) -> list[str]:
        return [
            before + compounds.joined(start, term.spelled(form, adjectives))
            for cell in cells
            for form in term.forms(cell, any_plural=is_present)
            for before, adjectives in prefix.declined(cell, list(term.stems.values()))
            for start in starts
        ]

    is_plural = bool(site.is_plural and term.noun.plurals) or not term.noun.genders
    genders = PLURAL if is_plural else "mfn" if site.is_singular or not is_present else "mfnp"
    # Assume that a sentence opens with a nominative or accusative, not a dative like "Der Ärztin".
    opens = opening.determiner and not opening.contracted and not opening.start
    cells = [(gender, case) for gender in genders for case in ("na" if opens else opening.cases)]
    current = text[slice(*span)]
    bare = opening._replace(determiner=None, contracted="")
    as_pronoun = []
    if opening.is_doubtful and opening.determiner:
        pronoun = current.partition(" ")[0]
        as_pronoun = [f"{pronoun} {phrase}" for phrase in phrases(cells, bare)]
    partitive = list(agreement.partitive(words, opening, term.noun))
    fold = str.lower if site.is_label else lower_first
    if is_present and fold(current) in map(fold, phrases(cells) + as_pronoun):
        return partitive

    # The new phrase keeps the case of the old one, as far as its forms show that.
    old = upper_first(re.split("[ -]", text[slice(*whole)])[-1])
    readings = list(opening.determiner.cells if opening.determiner else ())
    if not is_present:
        readings = agreement.readings(opening, text[opening.start : whole[0]], old)
    if site.is_post_edit and opening.start == whole[0]:  # A bare noun is seldom a genitive.
        readings = [cell for cell in readings if cell[1] != "g"]
    # In "zu viele Fehler", zu is no preposition.
    is_governed = not (opening.attributes and text[: opening.start].lower().split()[-1:] == ["zu"])
    allowed = opening.cases if is_governed or opening.determiner else CASES
    readings = [cell for cell in readings if cell[1] in allowed] or readings
    numbers = {gender == PLURAL for gender, _ in readings}
    keeps_number = site.is_post_edit and len(numbers) == 1
    if keeps_number and term.noun.genders and term.noun.plurals:
        is_plural = numbers.pop()
        genders = PLURAL if is_plural else "mfn"
    # "Den Namen" is accusative singular or dative plural. The number of the source decides.
    readings = [cell for cell in readings if (cell[0] == PLURAL) == site.is_plural] or readings
    cases = {case for _, case in readings} & set(allowed)
    cases = (cases & set("na") if opens else set()) or cases or set(allowed)
    if site.is_post_edit and cases == set("na") and allowed == CASES and not is_plural:
        cases = set(agreement.subject_or_object(words, span))
    elif site.is_post_edit and cases == set("dg") and agreement.is_genitive(words, span[0]):
        cases = {"g"}
    if not opening.determiner and not opening.attributes and opening.cases == CASES:
        cases = cases - {"g"} or {"n"}
    if is_present and not (is_plural or site.is_singular) and (found := cells_of(term.noun, old)):
        genders = "".join({gender for gender, _ in found})
    elif site.is_uncountable and not (is_plural or keeps_number):
        genders += PLURAL
    cells = [(gender, case) for gender in sorted(genders) for case in sorted(cases)]
    if site.is_post_edit and agreement.is_article(opening, old):
        as_pronoun = []
    options = distinct(phrases(cells) + as_pronoun) or (term.phrase,)
    was = "".join(gender for gender, _ in readings) if readings and not is_present else GENDERS
    now = "".join(gender for gender in genders if term.noun.declined(gender, "n"))
    return [Edit(span, options), *partitive, *agreement.dependants(words, whole[1], was, now)]
