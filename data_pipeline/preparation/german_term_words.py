"""Mining terms in German: parts of compounds, separable verbs, and agreement in gender."""

import functools
from collections.abc import Hashable, Sequence

from data_pipeline.morphology.german import clauses, compounds
from data_pipeline.morphology.german.lexicon import TABLES, lexicon, lower_first, upper_first
from data_pipeline.morphology.german.noun_phrases import determiner_of, is_function_word
from data_pipeline.morphology.german.nouns import CASES, PLURAL, is_loanword, noun_of
from data_pipeline.morphology.german.words import ENDINGS, adjective_stem, attributive_stem, verb_of
from data_pipeline.morphology.words import split_words
from data_pipeline.preparation.annotation import Sentence
from data_pipeline.preparation.term_words import Part, TermWords

_SAME_IN_MASCULINE_AND_NEUTER = ("dem", "des", "ein", "einem", "eines", "im", "am", "zum", "vom")
_AUXILIARIES = ("werden", "sein", "haben")
_MODALS = ("können", "müssen", "sollen", "dürfen", "mögen", "wollen", "lassen")
_RELATED_COMPOUNDS = 3

_openings = functools.lru_cache(2**14)(compounds.as_modifier)


class GermanTermWords(TermWords):
    """The rules for German. A noun is replaced only by one that its article and adjectives fit."""

    def parts(self, sentence: Sentence) -> list[Part]:
        parts = []
        for whole in super().parts(sentence):
            form = sentence[whole.word].form
            if is_function_word(form.lower()) or whole.lemma in _AUXILIARIES + _MODALS:
                continue
            is_imperative = [word.form for word in sentence[whole.word + 1 :][:1]] == ["Sie"]
            if (
                is_imperative
                and (verb := verb_of(form.lower()))
                and form.lower() == verb.infinitive
            ):
                whole = whole._replace(lemma=verb.infinitive)
            if whole.lemma.islower():
                parts.append(whole._replace(lemma=_with_particle(sentence, whole)))
            else:
                parts += [Part(whole.word, *part) for part in _noun_parts(form)]
        return parts

    def as_term(self, sentence: Sentence, part: Part, is_plural: bool) -> Part:
        """A plural that translates a singular is its own lemma: `Daten` is no form of `Datum`."""
        form = upper_first(sentence[part.word].form[part.start :])
        if is_plural or part.lemma.islower() or part.end < len(sentence[part.word].form):
            return part
        noun = noun_of(part.lemma)
        is_own = form in noun.plurals and form not in (noun.oblique, *noun.genitives)
        return part._replace(lemma=form) if is_own else part

    def can_be(self, lemma: str, part_of_speech: str) -> bool:
        if lemma.islower() and part_of_speech != "noun":
            return bool((verb_of if part_of_speech == "verb" else adjective_stem)(lemma))
        return part_of_speech == "noun" and lemma.istitle()

    def kind(self, lemma: str) -> Hashable:
        return lemma.istitle() and noun_of(lemma).genders

    def related(self, lemma: str, source_lemma: str) -> Sequence[str]:
        """The English word as a loanword, as in `Space`, and compounds: `Terminplan` for `Plan`."""
        if not lemma.istitle():
            return ()
        loanwords = [source_lemma.capitalize()] * is_loanword(source_lemma)
        return [*loanwords * _RELATED_COMPOUNDS, *_compounds_of(lemma)]

    def replaced(self, sentence: Sentence, part: Part, lemma: str, is_plural: bool) -> str | None:
        word = sentence[part.word].form
        if part.lemma.istitle() and not _is_count_noun(lemma):
            return None
        if part.lemma.islower():
            form = _verb_or_adjective(sentence, part, lemma)
            return form and (form if word.islower() else upper_first(form))
        start, end = word[: part.start], word[part.end :]
        if end:
            hyphen = is_loanword(lemma) or not compounds.is_plain_noun(upper_first(end))
            return f"{lemma}-{upper_first(end)}" if hyphen else _openings(lemma)[0] + end
        if [following.form for following in sentence[part.word + 1 : part.word + 2]] == ["-"]:
            form = _openings(lemma)[0]
        else:
            form = _noun(sentence, part, lemma, is_plural)
        if form and start and not lexicon().is_noun(lemma):
            start += "-"
        return form and compounds.joined(start, form)


@functools.lru_cache(2**14)
def _is_count_noun(lemma: str) -> bool:
    """False for what only looks like a noun's lemma: a plural, an infinitive or an adjective."""
    noun, lower = noun_of(lemma), lemma.lower()
    is_other = lexicon().is_verb(lower) or adjective_stem(lower) or lexicon().is_verb(lower + "en")
    is_guess = noun.genders == "mfn" and not is_loanword(lemma)
    is_plural = lexicon().lemma(lemma) not in (lemma, None) and not is_loanword(lemma)
    is_doubtful = is_other and not is_loanword(lemma) and noun.plurals in ((), (lemma,))
    return bool(noun.singular) and not (is_guess or is_plural or is_doubtful)


@functools.lru_cache(2**14)
def _compounds_of(noun: str) -> list[str]:
    return lexicon().compounds_ending_in(noun)[:_RELATED_COMPOUNDS]


@functools.lru_cache(2**16)
def _noun_parts(word: str) -> list[tuple[str, int, int]]:
    """The lemma and the letters of the whole noun, and of each modifier and head in it."""
    words, parts = lexicon(), []
    whole = words.lemma(word)
    for cut in words.parts(word):
        head = upper_first(word[cut:])
        head = words.lemma(head) or head
        parts += [(compounds.unlinked(word[:cut]), 0, cut), (head, cut, len(word))]
        whole = whole or word[:cut] + lower_first(head)
    return [(upper_first(whole or word), 0, len(word)), *parts]


def _with_particle(sentence: Sentence, verb: Part) -> str:
    """The lemma of a verb together with its separated particle: `auswählen` in `wählen Sie aus`."""
    forms = [word.form for word in sentence]
    later = [form for form in forms[verb.word :] if form in TABLES["particles"]]
    if particles := [particle for particle in later if lexicon().is_verb(particle + verb.lemma)]:
        words = split_words(" ".join(forms))
        if (index := clauses.particle_after(words, verb.word, particles)) is not None:
            return words[index].text + verb.lemma
    return verb.lemma


def _noun(sentence: Sentence, part: Part, lemma: str, is_plural: bool) -> str | None:
    old, new = noun_of(part.lemma), noun_of(lemma)
    form, genders = upper_first(sentence[part.word].form[part.start :]), PLURAL
    if not (old.singular or is_plural):  # Its number is in doubt, as with Spalte.
        return None
    if form not in (old.singular, *old.genitives) or (is_plural and form in old.plurals):
        cases = [case for case in CASES if form in old.declined(PLURAL, case)]
    else:
        genders = _fitting_genders(sentence, part.word, old.genders, new.genders)
        cases = ["a"] if form == old.singular else ["g"]
        if not genders or (cases == ["g"] and genders == "f") or new.oblique:
            return None
    # The old form may stand for several cases. Then the new one must do so too.
    forms = {new.declined(genders[0], case)[:1] for case in cases}
    return next(iter(forms.pop()), None) if len(forms) == 1 else None


def _fitting_genders(sentence: Sentence, index: int, old: str, new: str) -> str:
    """The new noun's genders, if they agree with the word before the old one; otherwise none."""
    while index > 1 and sentence[index - 1].form == "-":
        index -= 2
    before = sentence[index - 1].form.lower() if index else ""
    if not (determiner_of(before) or before in TABLES["contractions"] or attributive_stem(before)):
        return new
    if before in _SAME_IN_MASCULINE_AND_NEUTER:
        return new.replace("f", "")
    # A loanword of unknown gender may take any.
    return old if len(old) == 1 and new in (old, "mfn") else ""


def _verb_or_adjective(sentence: Sentence, part: Part, lemma: str) -> str | None:
    form = sentence[part.word].form.lower()
    old, new = verb_of(part.lemma), verb_of(lemma)
    if not (old or new):
        ending = form.removeprefix(part.lemma)
        return (
            lemma + ending if ending in ("", *ENDINGS) and adjective_stem(lemma) == lemma else None
        )
    if not (old and new) or form not in old.forms:
        return None
    following = sentence[part.word + 1 : part.word + 2]
    is_last = all(not word.form.isalnum() or word.lemma in _AUXILIARIES for word in following)
    ending = form.removeprefix(old.participle)
    has_auxiliary = any(word.lemma in _AUXILIARIES for word in sentence)
    if form != old.infinitive and (ending in ENDINGS or (not ending and is_last and has_auxiliary)):
        return new.participle + ending
    # Elsewhere a separable verb would have to be split, which takes more than one word.
    if new.particle and (not is_last or sentence[part.word - 1].form == "zu"):
        return None
    if form == old.infinitive:
        return new.infinitive
    stem = new.infinitive.removesuffix("n").removesuffix("e")
    weak = [stem + end for end in ("t", "et") if f"{stem}{end}e" in new.forms]
    return weak[0] if weak and form.endswith("t") else None
