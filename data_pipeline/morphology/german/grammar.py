"""Fits a term into a German sentence: its case, its compound, its article and its particle."""

from collections.abc import Iterator, Sequence

from data_pipeline.morphology.edits import Edit, Site, distinct
from data_pipeline.morphology.german import clauses, compounds, verb_edits
from data_pipeline.morphology.german.lexicon import lexicon, upper_first
from data_pipeline.morphology.german.noun_edits import NounTerm, noun_edits, whole_word
from data_pipeline.morphology.german.noun_phrases import is_function_word, opening_of
from data_pipeline.morphology.german.nouns import noun_of
from data_pipeline.morphology.german.words import attributive_stem, head_of, phrase_forms, verb_of
from data_pipeline.morphology.grammar import Finder, Grammar
from data_pipeline.morphology.words import Span, Word, split_words


class German(Grammar):
    """The grammar of German, which offers only phrases whose words agree.

    Where the lexicon does not settle a noun's gender, each possible gender is offered and a model
    chooses.
    """

    capitalises_nouns = True

    def phrase_forms(self, words: Sequence[Word]) -> list[tuple[str, ...]]:
        forms, head = phrase_forms(words), head_of(words)
        forms[head] = distinct([*forms[head], *self._inflector.dictionary_forms(words[head].text)])
        return forms

    def banned_forms(self, words: Sequence[Word]) -> list[tuple[str, ...]]:
        return self.phrase_forms(words)

    def lemmas(self, words: Sequence[Word]) -> list[str]:
        lemmas, head = super().lemmas(words), head_of(words)
        if words[head].text.istitle() and not noun_of(words[head].text).singular:
            lemmas[head] = words[head].text
        return lemmas

    @property
    def signature(self) -> str:
        return "in any inflected form, also inside compounds and as separated verbs"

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
        """Leaves out capitalised verb forms that are nouns: `Pflege` is not a form of `pflegen`."""
        verb = verb_of(typed) if typed.islower() else None
        nouns = {upper_first(form) for form in forms if verb and form != verb.infinitive}
        capitals = super().capitals(forms, typed) | {form.upper() for form in forms}
        return capitals - {noun for noun in nouns - {upper_first(typed)} if lexicon().is_noun(noun)}

    def is_function_word(self, word: str) -> bool:
        return is_function_word(word.lower())

    def joins_compounds(self, word: str) -> bool:
        lower, words = word.lower(), lexicon()
        if not word.isalpha() or word == lower or len(word) < 2 or is_function_word(lower):
            return False
        is_infinitive = words.is_verb(lower) and words.lemma(word) in (word, lower, None)
        is_noun = compounds.is_plain_noun(word) and not attributive_stem(lower)
        is_acronym = word.isupper() and not words.lemma(lower)
        return is_acronym or (is_noun and not is_infinitive)

    def plural(self, phrase: str) -> str:
        if not _is_noun(phrase):
            return phrase
        term = NounTerm(phrase, inflects=True)
        adjectives = [stem + "e" for stem in term.stems.values()]
        return term.spelled(term.noun.plurals[0], adjectives) if term.noun.plurals else phrase

    def replace(self, text: str, site: Site, phrase: str, forms: Sequence[str]) -> list[Edit]:
        old, inflects = text[slice(*site.span)], not site.is_fixed
        whole = whole_word(text, site.span)
        verb = verb_of(phrase.lower()) if inflects and phrase.lower() in forms else None
        replaces_noun = text[whole[0] : whole[0] + 1].isupper() and not _is_verb(text, whole)
        if verb and phrase.lower() == verb.infinitive and old:
            if replaces_noun and whole != site.span:  # Rechnungsbuchung → Rechnung buchen.
                others = (text[whole[0] : site.span[0]], text[site.span[1] : whole[1]])
                nouns = " ".join(compounds.unlinked(part.strip("-")) for part in others if part)
                return [Edit(whole, (f"{nouns} {verb.infinitive}",))]
            if not replaces_noun:
                return verb_edits.replace(text, whole, verb)
            phrase = upper_first(verb.infinitive)  # As a noun: zur Erstellung → zum Anlegen.
        if _is_noun(phrase) or (replaces_noun and whole != site.span and not inflects):
            return noun_edits(text, site, NounTerm(phrase, inflects=inflects), is_present=False)
        rest = text[site.span[1] : whole[1]].lstrip("-")
        if rest and whole[0] == site.span[0]:  # An adjective replaces a compound's first part.
            options = [f"{form} {upper_first(rest)}" for form in forms]
            return [Edit(whole, distinct(options))]
        return [Edit(whole, distinct(_agreeing(forms, old)))]

    def can_replace(self, text: str, span: Span, phrase: str) -> bool:
        """A noun can replace an infinitive, but no article, finite verb or declined adjective."""
        whole = whole_word(text, span)
        word = text[slice(*whole)]
        if not _is_noun(phrase) or whole != span or not word.isalpha():
            return True
        is_finite = _is_verb(text, whole) and word.endswith("t") and not lexicon().is_noun(word)
        is_finite = is_finite or (word.islower() and word.endswith("t") and bool(verb_of(word)))
        is_attribute = word.islower() and attributive_stem(word)
        return not (is_finite or is_attribute or (word.islower() and is_function_word(word)))

    def mend(self, text: str, site: Site, phrase: str, forms: Sequence[str]) -> list[Edit]:
        written, is_whole = text[slice(*site.span)], whole_word(text, site.span) == site.span
        if site.is_fixed or written.isupper():
            return []
        if _is_noun(phrase) and not (written.islower() and is_whole):
            return noun_edits(text, site, NounTerm(phrase, inflects=True), is_present=True)
        if not is_whole or " " in phrase:
            return []
        verb = verb_of(phrase.lower())
        if not verb or phrase.lower() != verb.infinitive:
            return _declined_adjective(text, site.span, forms)
        # A verb that names a button keeps its capital: "Choose Accept" is "Wählen Sie Annehmen".
        names_button = site.is_label and text[: site.span[0]].endswith((" Sie ", " auf "))
        if names_button and written.islower():
            return [Edit(site.span, (upper_first(written),))]
        return verb_edits.mend(text, site.span, verb)

    def phrase_start(self, text: str, span: Span, phrase: str) -> int | None:
        if not _is_noun(phrase):
            return None
        start = whole_word(text, span)[0]
        return opening_of(split_words(text), start).start if start == span[0] else span[0]


def _is_noun(phrase: str) -> bool:
    words = split_words(phrase)
    return words[head_of(words)].text[0].isupper()


def _is_verb(text: str, span: Span) -> bool:
    """Whether a capitalised word is a verb: an infinitive, or a -t form that opens the text."""
    word = text[slice(*span)]
    verb = verb_of(word.lower())
    is_first = not any(map(str.isalnum, text[: span[0]]))
    return bool(verb and (word.lower() == verb.infinitive or (is_first and word.endswith("t"))))


def _agreeing(forms: Sequence[str], old: str) -> Sequence[str]:
    """The adjective's forms that have the same ending and degree as `old`, which it replaces."""
    stem = attributive_stem(old) or old
    ending, stems = old[len(stem) :], {form: attributive_stem(form) or "" for form in forms}
    alike = [form for form in forms if ending and form == stems[form] + ending]
    superlatives = [form for form in alike if stems[form].endswith("st")]
    is_superlative = stem.endswith("st") and not (lexicon().lemma(old) or "st").endswith("st")
    return (superlatives if is_superlative else []) or alike or forms


def _declined_adjective(text: str, span: Span, forms: Sequence[str]) -> list[Edit]:
    """Adds the ending to an adjective that a model copied bare: `mit einem keimfrei Injektor`."""
    words, written = split_words(text), text[slice(*span)]
    following = next((word.text for word in words if word.start > span[1]), "")
    opening = opening_of(words, span[0])
    endings = [form for form in forms if attributive_stem(form) and len(form) <= len(written) + 2]
    is_attribute = opening.determiner and not opening.is_doubtful and following.istitle()
    if is_attribute and endings and not attributive_stem(written):
        return [Edit(span, distinct(endings))]
    return []
