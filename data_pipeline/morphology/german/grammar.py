"""Fits a term into a German sentence: its case, its compound, its article and its particle."""

import re
from collections.abc import Iterator, Sequence

import regex

from data_pipeline.morphology.edits import Edit, Site, combinations, distinct
from data_pipeline.morphology.german import clauses, compounds
from data_pipeline.morphology.german.lexicon import TABLES, lexicon, upper_first
from data_pipeline.morphology.german.noun_phrases import (
    GENDERS,
    Cell,
    Opening,
    cells_of,
    determiner_of,
    is_function_word,
    opening_of,
)
from data_pipeline.morphology.german.nouns import CASES, PLURAL, Noun, noun_of
from data_pipeline.morphology.german.words import (
    Verb,
    adjectives_before,
    attributive_stem,
    head_of,
    phrase_forms,
    verb_of,
)
from data_pipeline.morphology.grammar import Finder, Grammar
from data_pipeline.morphology.words import Span, Word, respell, split_words

_WORD_BEFORE = regex.compile(r"(?r)(\w+-)*\w*\Z")
_WORD_AFTER = regex.compile(r"\w*(-\w+)*(-(?=,? ))?")


class NounTerm:
    """A term whose head is a noun: the adjectives that decline with it, and the fixed words."""

    def __init__(self, phrase: str, *, inflects: bool) -> None:
        self.phrase, self._words = phrase, split_words(phrase)
        self._head = head_of(self._words)
        head = self._words[self._head].text
        self.stems = adjectives_before(self._words, self._head) if inflects else {}
        if inflects and head.isalpha() and head.istitle():
            self.noun = noun_of(head)
        else:
            known = noun_of(head) if head.istitle() else Noun(head, "mfn", plurals=(head,))
            self.noun = Noun(head, known.genders, plurals=(head,) * (head in known.plurals))

    def spelled(self, form: str, adjectives: Sequence[str]) -> str:
        changed = dict(zip(self.stems, adjectives, strict=True)) | {self._head: form}
        return respell(self._words, [changed.get(i, w.text) for i, w in enumerate(self._words)])


class German(Grammar):
    """Offers only phrases that agree. A model chooses where the lexicon leaves the gender open."""

    capitalises_nouns = True

    def phrase_forms(self, words: Sequence[Word]) -> list[tuple[str, ...]]:
        forms, head = phrase_forms(words), head_of(words)
        forms[head] = distinct([*forms[head], *self._inflector.dictionary_forms(words[head].text)])
        return forms

    def guesses(self, word: str, in_phrase: bool) -> frozenset[str]:
        return frozenset()

    def finder(self, phrase: str, *, in_compounds: bool) -> Finder | None:
        term = split_words(phrase)
        last = self.phrase_forms(term)[-1]
        verb = verb_of(phrase.lower()) if phrase.lower() in last and not term[1:] else None

        def find(words: Sequence[Word]) -> Iterator[Span]:
            if verb and verb.particle:
                yield from clauses.separated(verb, words)
            if in_compounds and term[-1].text.isalpha() and term[-1].text.istitle():
                if term[1:]:
                    yield from compounds.hyphenated(term, last, words)
                else:
                    yield from compounds.within_words(phrase, noun_of(phrase).forms, words)

        return find

    def parts(self, word: str) -> list[int]:
        words = lexicon()
        if not word.isalpha() or (words.is_noun_form(word) and not any(words.parts(word))):
            return []
        # A model makes compounds with words that no lexicon has, such as Ausgabepanel.
        cuts = range(5, len(word) - 3)
        known = (i for i in cuts if words.is_modifier(word[:i].lower()) and word[i] != "s")
        return list(words.parts(word)) or list(known)[-1:]

    def capitals(self, forms: Sequence[str], typed: str) -> set[str]:
        """`Pflege` is a noun, and no form of `pflegen`."""
        verb = verb_of(typed) if typed.islower() else None
        nouns = {upper_first(form) for form in forms if verb and form != verb.infinitive}
        capitals = super().capitals(forms, typed) | {form.upper() for form in forms}
        return capitals - set(filter(lexicon().is_noun, nouns - {upper_first(typed)}))

    def is_function_word(self, word: str) -> bool:
        return is_function_word(word.lower())

    def joins_compounds(self, word: str) -> bool:
        lower, words = word.lower(), lexicon()
        if not word.isalpha() or word == lower or len(word) < 2 or is_function_word(lower):
            return False
        is_infinitive = words.is_verb(lower) and words.lemma(word) in (word, lower, None)
        is_noun = compounds.is_plain_noun(word) and not attributive_stem(lower)
        return word.isupper() or (is_noun and not is_infinitive)

    def plural(self, phrase: str) -> str:
        if not _is_noun(phrase):
            return phrase
        term = NounTerm(phrase, inflects=True)
        adjectives = [stem + "e" for stem in term.stems.values()]
        return term.spelled(term.noun.plurals[0], adjectives) if term.noun.plurals else phrase

    def replace(self, text: str, site: Site, phrase: str, forms: Sequence[str]) -> list[Edit]:
        old, inflects = text[slice(*site.span)], not site.is_fixed
        whole = _whole_word(text, site.span)
        verb = verb_of(phrase.lower()) if inflects and phrase.lower() in forms else None
        replaces_noun = text[whole[0] : whole[0] + 1].isupper() and not _is_verb(text, whole)
        if verb and phrase.lower() == verb.infinitive and old:
            if replaces_noun and whole != site.span:  # Rechnungsbuchung, Rechnung buchen.
                others = (text[whole[0] : site.span[0]], text[site.span[1] : whole[1]])
                nouns = " ".join(compounds.unlinked(own.strip("-")) for own in others if own)
                return [Edit(whole, (f"{nouns} {verb.infinitive}",))]
            if not replaces_noun:
                return _verb_edits(text, whole, verb)
            phrase = upper_first(verb.infinitive)  # zur Erstellung, zum Anlegen.
        if _is_noun(phrase) or (replaces_noun and whole != site.span and not inflects):
            return _noun_edits(text, site, NounTerm(phrase, inflects=inflects), is_present=False)
        rest = text[site.span[1] : whole[1]].lstrip("-")
        if rest and whole[0] == site.span[0]:  # An adjective for a compound's first part.
            options = [f"{form} {upper_first(rest)}" for form in forms]
            return [Edit(whole, distinct(options))]
        ending = old[len(attributive_stem(old) or old) :]
        agreeing = [
            form for form in forms if ending and form == (attributive_stem(form) or "") + ending
        ]
        return [Edit(whole, distinct(agreeing or forms))]

    def mend(self, text: str, site: Site, phrase: str, forms: Sequence[str]) -> list[Edit]:
        written = text[slice(*site.span)]
        if not _is_noun(phrase) or site.is_fixed or written.isupper():
            return []
        if written.islower() and _whole_word(text, site.span) == site.span:
            return []  # A capitalised verb or adjective, used as one.
        return _noun_edits(text, site, NounTerm(phrase, inflects=True), is_present=True)


def _is_noun(phrase: str) -> bool:
    words = split_words(phrase)
    return words[head_of(words)].text[0].isupper()


def _is_verb(text: str, span: Span) -> bool:
    """Of a word with a capital: whether it has that only because it opens the sentence."""
    word = text[slice(*span)]
    verb = verb_of(word.lower())
    is_first = not any(map(str.isalnum, text[: span[0]]))
    return bool(verb and (word.lower() == verb.infinitive or (is_first and word.endswith("t"))))


def _whole_word(text: str, span: Span) -> Span:
    if span[0] == span[1]:
        return span
    before, after = _WORD_BEFORE.search(text, 0, span[0]), _WORD_AFTER.match(text, span[1])
    return before.start(), after.end()


def _noun_edits(text: str, site: Site, term: NounTerm, *, is_present: bool) -> list[Edit]:
    whole = _whole_word(text, site.compound or site.span)
    left, right = text[whole[0] : site.span[0]], text[site.span[1] : whole[1]]
    written = text[slice(*site.span)]
    if term.stems and (left or right):
        if is_present:
            return []
        # A term with an adjective cannot be part of a compound.
        whole, left, right = (
            site.span if " " in left + right else _whole_word(text, site.span),
            "",
            "",
        )
    starts = _starts(left, term.phrase, is_present)
    if not right:
        return _declined(text, site, whole, term, starts, is_present)

    # The term opens the compound, and some other noun is its head.
    head = right.lstrip(" -")
    if is_present and (right[0].isalpha() or not head or not head[0].isupper()):
        own = [upper_first(written) + right[: len(right) - len(head)]]
    elif right[0] == "-" and head[:1].islower():  # Cloud-spezifisch.
        own = [term.phrase.replace(" ", "-") + "-"]
    elif not head:  # Änderungs- und Freigabeliste.
        own = [compounds.as_modifier(term.phrase)[0] + "-"]
    else:
        own = compounds.openings(term.phrase, upper_first(re.split("[ -]", head)[0]))
    is_adjective = not text[whole[0]].isupper() and head[:1].islower()
    head = head.replace(" ", "-")
    starts = [compounds.joined(start, middle) for start in starts for middle in own]
    if right[0] == " ":  # The article may have been chosen for the term, and not for the head.
        other = NounTerm(head, inflects=False)
        return _declined(text, site._replace(is_plural=False), whole, other, starts, True)
    words = distinct(
        compounds.joined(
            start, upper_first(head) if right[0].isalpha() and not is_adjective else head
        )
        for start in starts
    )
    words = tuple(w.lower() if is_adjective and w.isalpha() else w for w in words)
    return [] if is_present and text[slice(*whole)] in words else [Edit(whole, words)]


def _starts(left: str, phrase: str, is_present: bool) -> list[str]:
    """The spellings of the part of a compound that comes before the term."""
    if not left or (is_present and left[-1].isalpha()):
        return [left]
    *others, last = re.split("[ -]", left.rstrip(" -"))
    own = compounds.openings(last, phrase, is_linked=left[-1].isalpha())
    return list(combinations([*([f"{word}-"] for word in others), own]))


def _declined(
    text: str, site: Site, whole: Span, term: NounTerm, starts: Sequence[str], is_present: bool
) -> list[Edit]:
    """Edits for a noun phrase whose head is the term, after any of the `starts` of a compound."""
    words = split_words(text)
    opening = opening_of(words, whole[0])
    span = (opening.start, whole[1])

    def phrases(cells: Sequence[Cell], own: Opening = opening) -> list[str]:
        return [
            before + compounds.joined(start, term.spelled(form, adjectives))
            for cell in cells
            for form in term.noun.declined(*cell)
            for before, adjectives in own.declined(cell, list(term.stems.values()))
            for start in starts
        ]

    is_plural = bool(site.is_plural and term.noun.plurals) or not term.noun.genders
    genders = PLURAL if is_plural else GENDERS if is_present else "mfn"
    cells = [(gender, case) for gender in genders for case in opening.cases]
    current = text[slice(*span)]
    bare = opening._replace(determiner=None, contracted="")
    if opening.is_doubtful and opening.determiner:
        pronoun = current.partition(" ")[0]
        as_pronoun = [f"{pronoun} {own}" for own in phrases(cells, bare)]
    else:
        as_pronoun = []
    partitive = list(_partitive(words, opening, term.noun))
    if is_present and current.lower() in map(str.lower, phrases(cells) + as_pronoun):
        return partitive

    # The new phrase keeps the case of the old one, as far as its forms show that.
    old = upper_first(re.split("[ -]", text[slice(*whole)])[-1])
    lemma = lexicon().lemma(old) or old
    old_cells = cells_of(noun_of(lemma), old) if lemma.istitle() and not is_present else []
    marked = opening.determiner.cells if opening.determiner else ()
    both = [cell for cell in old_cells if cell in marked]
    cases = {case for _, case in both or marked or old_cells} & set(opening.cases)
    cases = cases or set(opening.cases)
    if not opening.determiner and not opening.attributes and opening.cases == CASES:
        cases = cases - {"g"} or {"n"}
    if is_present and not is_plural and (readings := cells_of(term.noun, old)):
        genders = "".join({gender for gender, _ in readings})
    elif site.is_uncountable and not is_plural:
        genders += PLURAL
    cells = [(gender, case) for gender in sorted(genders) for case in sorted(cases)]
    options = distinct(phrases(cells) + as_pronoun) or (term.phrase,)
    return [Edit(span, options), *partitive, *_dependants(words, whole[1])]


def _partitive(words: Sequence[Word], opening: Opening, noun: Noun) -> Iterator[Edit]:
    """In `einen der folgenden Typen`, the first word has the gender of the noun."""
    for word in [own for own in words if own.end < opening.start][-1:]:
        one, article = determiner_of(word.text), opening.determiner
        if one and one.stem.lower() == "ein" and article and (PLURAL, "g") in article.cells:
            cases = {case for _, case in one.cells} | set("na" if word.text[3:] == "es" else "")
            cells = [(gender, case) for gender in noun.genders for case in sorted(cases)]
            forms = distinct(one._replace(kind="dieser").declined(cell) for cell in cells)
            if forms and word.text not in forms:
                yield Edit((word.start, word.end), forms)


def _dependants(words: Sequence[Word], end: int) -> Iterator[Edit]:
    """The relative pronoun and the verb that may have to follow a noun's gender and number."""
    after = [word for word in words if word.start >= end]
    if after and after[0].text == ",":
        for word in after[1:3]:
            if word.text in TABLES["relative_pronouns"]:
                yield Edit((word.start, word.end), tuple(TABLES["relative_pronouns"]))
                break
    for word in after[:1]:
        for pair in TABLES["finite_verbs"]:
            if word.text in pair:
                yield Edit((word.start, word.end), tuple(pair))


def _verb_edits(text: str, span: Span, verb: Verb) -> list[Edit]:
    words = split_words(text)
    index = next(i for i, word in enumerate(words) if word.end > span[0])
    if (own := clauses.verb_of_particle(words, index)) is not None:
        index, span = own, (words[own].start, words[own].end)
    written = words[index].text
    old = verb_of(written.lower())

    def cased(forms: Sequence[str]) -> tuple[str, ...]:
        return distinct(map(upper_first, forms) if written[0].isupper() else forms)

    if old and clauses.stands_early(words, index):
        finite = verb.separated or verb.forms
        base = verb.infinitive.removeprefix(verb.particle)
        forms = [base] if written.lower() == old.infinitive else finite
        particle = clauses.particle_after(words, index, TABLES["particles"])
        end = words[clauses.clause_end(words, index)].end
        place = (end, end) if particle is None else (words[particle - 1].end, words[particle].end)
        ending = Edit(place, (f" {verb.particle}" * bool(verb.particle),))
        return [Edit(span, cased(forms)), *[ending] * (particle is not None or bool(verb.particle))]

    has_zu = index and words[index - 1].text == "zu"
    if has_zu or (old and old.particle and written.startswith(f"{old.particle}zu")):
        base = verb.infinitive.removeprefix(verb.particle)
        form = f"{verb.particle}zu{base}" if verb.particle else f"zu {base}"
        return [Edit((words[index - 1].start if has_zu else span[0], span[1]), (form,))]
    if old and written.lower() == old.infinitive != old.participle:
        return [Edit(span, cased([verb.infinitive]))]
    return [Edit(span, cased(verb.forms))]
