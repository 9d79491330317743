"""Finds the boundaries of a German clause, and the positions of a verb and its particle."""

from collections.abc import Iterator, Sequence

from data_pipeline.morphology.german.lexicon import TABLES, lexicon
from data_pipeline.morphology.german.noun_phrases import determiner_of
from data_pipeline.morphology.german.words import Verb, attributive_stem, verb_of
from data_pipeline.morphology.words import Span, Word

_CLAUSE_MARKS = ",;:.!?()–—"


def _ends_clause(words: Sequence[Word], index: int) -> bool:
    """Whether the word is the last of its clause, as a separated particle must be."""
    following = words[index + 1 : index + 3]
    if not following or following[0].text in TABLES["conjunctions"]:
        return True
    is_abbreviated = len(words[index].text) == 1 or (following[1:] and not following[1].spaced)
    return following[0].text in _CLAUSE_MARKS and not (following[0].text == "." and is_abbreviated)


def particle_after(words: Sequence[Word], verb: int, particles: Sequence[str]) -> int | None:
    """The index of the particle that closes the clause of a finite verb."""
    for index in range(verb + 1, len(words)):
        if words[index].text in particles and words[index].spaced and _ends_clause(words, index):
            return index
        if words[index].text in ";!?" or (
            words[index].text == "Sie"
            and index > verb + 1
            and words[index - 1].text.islower()
            and words[index - 2].text in (",", "und", "oder")
            and verb_of(words[index - 1].text)
        ):
            break  # A new clause has begun, so any later particle belongs to another verb.
    return None


def separated(verb: Verb, words: Sequence[Word]) -> Iterator[Span]:
    """The spans of the verb where it is split from its particle: `wählen` in `wählen Sie aus`."""
    for index, word in enumerate(words):
        is_form = word.text in verb.separated or (
            word.text.lower() in verb.separated and (not index or words[index - 1].text in ".:!?")
        )
        if is_form and particle_after(words, index, [verb.particle]) is not None:
            yield word.start, word.end


def verb_of_particle(words: Sequence[Word], index: int) -> int | None:
    """If the word is a separated particle, the index of its verb."""
    if words[index].text not in TABLES["particles"] or not _ends_clause(words, index):
        return None
    verbs = ((i, verb_of(words[i].text.lower())) for i in range(index - 1, -1, -1))
    whole = (
        i for i, verb in verbs if verb and lexicon().is_verb(words[index].text + verb.infinitive)
    )
    return next((i for i in whole if words[i].text.islower() or not i), None)


def stands_early(words: Sequence[Word], index: int) -> bool:
    """Whether the verb at `index` is finite and first or second in its clause.

    In that position, a separable verb is split from its particle.
    """
    text, following = words[index].text, [word.text for word in words[index + 1 : index + 2]]
    if following == ["Sie"]:
        return True
    if _ends_clause(words, index) or (index and words[index - 1].text == "zu"):
        return False
    if index and determiner_of(words[index - 1].text) and following[0].istitle():
        return not attributive_stem(text)  # In "das ersetzte Ventil", it is an adjective.
    if text[0].isupper():  # A noun in "Erstellen von Listen", a verb in "Erstellt eine Liste".
        return not index and text.endswith("t")
    is_last_verb = lexicon().lemma(following[0]) in TABLES["auxiliaries"] or following == ["zu"]
    return not is_last_verb and not text.startswith("ge")


def clause_start(words: Sequence[Word], verb: int) -> int:
    return next((i + 1 for i in range(verb - 1, -1, -1) if words[i].text in _CLAUSE_MARKS), 0)


def clause_end(words: Sequence[Word], verb: int) -> int:
    """The index of the last word of a verb's clause."""
    for index in range(verb, len(words) - 1):
        following = words[index + 1].text
        # An "und" between two nouns does not end the clause.
        joins_verbs = words[index + 2 :] and verb_of(words[index + 2].text)
        if _ends_clause(words, index) and (following in _CLAUSE_MARKS or joins_verbs):
            return index
    return len(words) - 1
