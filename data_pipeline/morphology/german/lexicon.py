"""Looks up German words in simplemma's dictionary, and splits compounds into their parts."""

import bisect
import collections
import functools
import json
from collections.abc import Iterator

import simplemma

from data_pipeline.morphology.lexicon import sample
from data_pipeline.morphology.simplemma_tables import FORMAT, lemmas_by_form
from data_pipeline.support.cache import remembered
from data_pipeline.support.heap import without_cycle_collection
from data_pipeline.support.package_data import read_table

TABLES = read_table(__package__, "tables")
LINKS = ("", "s", "es", "n", "en", "e", "er", "ns")
SHORTEST_PART = 4
LONGEST_COMPOUND = 64
_LONG_NOUN = 6
_FEWEST_COMPOUNDS = 3
_SAMPLE = 40


def upper_first(word: str) -> str:
    return word[:1].upper() + word[1:]


def lower_first(word: str) -> str:
    return word[:1].lower() + word[1:]


class Lexicon:
    """The German dictionary, indexed by word class.

    Letter case matters: `Daten` is a noun, and `daten` a verb. In a compound such as
    `Rechnungsnummer`, the last part is called the head and the part before it the modifier.
    """

    @without_cycle_collection()
    def __init__(self) -> None:
        self._lemmas = lemmas_by_form("de")
        key = (FORMAT, simplemma.__version__, "de", "by word class")
        self._nouns, self._forms = json.loads(remembered("lexicons", key, self._inverted))
        self._by_ending = sorted(noun[::-1] for noun in self._nouns)
        self.is_modifier = functools.lru_cache(2**14)(self._is_modifier)
        self.is_head = functools.lru_cache(2**14)(self._is_head)
        self.modifier_forms = functools.lru_cache(2**12)(self._modifier_forms)

    def _inverted(self) -> bytes:
        nouns, forms = set(), collections.defaultdict(list)
        for form, listed in self._lemmas.items():
            lemma = _respelled(listed, form)
            if not lemma.islower():
                nouns.add(lemma)
            elif form.islower():
                forms[lemma].append(form)
        joined = {lemma: " ".join(words) for lemma, words in forms.items()}
        return json.dumps([sorted(nouns), joined], ensure_ascii=False).encode()

    def lemma(self, form: str) -> str | None:
        """The lemma of a form. The dictionary has only one, even if the form is ambiguous."""
        lemma = self._lemmas.get(form)
        return lemma and _respelled(lemma, form)

    def forms(self, lemma: str) -> list[str]:
        """The forms of a lemma that is not a noun. For nouns, see `nouns.noun_of`."""
        return self._forms.get(lemma, "").split()

    def is_noun(self, lemma: str) -> bool:
        index = bisect.bisect_left(self._nouns, lemma)
        return self._nouns[index : index + 1] == [lemma]

    def is_noun_form(self, word: str) -> bool:
        return self.is_noun(word) or self.is_noun(self.lemma(word) or "")

    def is_verb(self, lemma: str) -> bool:
        forms = self.forms(lemma)
        return lemma.endswith("n") and any(form.endswith("t") for form in forms)

    def is_adjective(self, lemma: str) -> bool:
        return sum(bool(self.lemma(lemma + ending)) for ending in ("em", "er", "es")) >= 2

    def compounds_ending_in(self, noun: str) -> list[str]:
        ending = lower_first(noun)
        found = (backwards[::-1] for backwards in sample(self._by_ending, ending[::-1], _SAMPLE))
        return [word for word in found if self.is_modifier(word.removesuffix(ending).lower())]

    def _modifier_forms(self, noun: str) -> collections.Counter[str]:
        """How often the noun opens a compound in each spelling: `Änderungs`, `Quell`."""
        spellings = [noun + link for link in LINKS] + [noun[:-1]] * noun.endswith("e")
        counts = collections.Counter[str]()
        for word in sample(self._nouns, min(spellings, key=len), 8 * _SAMPLE):
            tails = {form: word.removeprefix(form) for form in spellings if word.startswith(form)}
            counts.update([form for form, tail in tails.items() if self._is_head_noun(tail)][:1])
        return counts

    def parts(self, word: str) -> Iterator[int]:
        """Each index at which the word divides into a modifier and a head, from the left."""
        if len(word) <= LONGEST_COMPOUND:
            cuts = range(2, len(word) - 1)
            yield from (
                i for i in cuts if self.is_head(word[i:]) and self.is_modifier(word[:i].lower())
            )

    def _is_head(self, end: str) -> bool:
        """Whether `end` can be all that follows a modifier: a noun, or an adjective."""
        if end in TABLES["suffixes"] or not end.islower():
            return False
        lemma = self.lemma(end) or end
        is_adjective = len(lemma) >= SHORTEST_PART and self.is_adjective(lemma)
        is_participle = len(end) > 6 and self.is_verb(lemma)
        is_compound = any(cut >= SHORTEST_PART for cut in self.parts(end))
        return self._is_head_noun(end) or is_adjective or is_participle or is_compound

    def _is_head_noun(self, end: str) -> bool:
        noun = upper_first(end)
        if end in TABLES["suffixes"] or not self.is_noun_form(noun):
            return False
        lemmas = {noun, self.lemma(noun) or noun}
        return any(self.is_noun(lemma) and self._is_common(lemma) for lemma in lemmas)

    def _is_common(self, noun: str) -> bool:
        """Whether the noun is common enough to count as a part of a compound.

        The lexicon has so many rare short nouns and names that almost any word could be split into
        them. So a short noun counts only if the lexicon has compounds of it.
        """
        if len(noun) < SHORTEST_PART:
            return noun.lower() in TABLES["short_nouns"]
        if len(noun) >= _LONG_NOUN:
            return True
        backwards = noun.lower()[::-1]
        starts = (word[::-1][: -len(noun)] for word in sample(self._by_ending, backwards, _SAMPLE))
        ends = (word[len(noun) :].capitalize() for word in sample(self._nouns, noun, _SAMPLE))
        others = [word for word in (*starts, *ends) if len(word) >= _LONG_NOUN - 1]
        return sum(map(self.is_noun_form, others)) >= _FEWEST_COMPOUNDS

    def _is_modifier(self, start: str) -> bool:
        """Whether `start`, in lower case, is one modifier or several in a row."""
        if start in TABLES["modifiers"]:
            return True
        if start in TABLES["particles"] + TABLES["prefixes"] or len(start) > LONGEST_COMPOUND:
            return False
        # The linking element is an inflectional ending or an -s. A final -e may be dropped.
        stems = [start, start.removesuffix("s")] + [start + "e"] * (len(start) >= SHORTEST_PART)
        if any(map(self._is_head_noun, stems)) or (len(start) >= 3 and self.is_adjective(start)):
            return True
        if len(start) >= SHORTEST_PART and any(self.is_verb(start + e) for e in ("en", "n")):
            return True
        cuts = range(SHORTEST_PART, len(start) - 2)
        return any(self.is_modifier(start[:i]) and self._is_head_noun(start[i:]) for i in cuts) or (
            start.endswith("s") and self.is_modifier(start[:-1]) and start[-2] != "s"
        )


def _respelled(lemma: str, form: str) -> str:
    """The dictionary files a few words, such as Prozess, under their spelling from before 1996."""
    return lemma.replace("ß", "ss") if "ss" in form and "ß" not in form else lemma


@functools.cache
def lexicon() -> Lexicon:
    return Lexicon()
