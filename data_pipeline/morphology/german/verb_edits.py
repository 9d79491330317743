"""Edits that give a German verb term its tense, and put its particle in its place."""

from collections.abc import Sequence

from data_pipeline.morphology.edits import Edit, distinct
from data_pipeline.morphology.german import clauses
from data_pipeline.morphology.german.lexicon import TABLES, lexicon, upper_first
from data_pipeline.morphology.german.words import ENDINGS, Verb, verb_of
from data_pipeline.morphology.words import Span, Word, split_words

_PARTICIPLE_AUXILIARIES = ("sein", "haben", "werden")


def replace(text: str, span: Span, verb: Verb) -> list[Edit]:
    """The term takes the form that the verb at `span` has."""
    words = split_words(text)
    index = next(i for i, word in enumerate(words) if word.end > span[0])
    if (own := clauses.verb_of_particle(words, index)) is not None:
        index, span = own, (words[own].start, words[own].end)
    written = words[index].text.lower()
    old = verb_of(written)
    if old and clauses.stands_early(words, index):
        particle = clauses.particle_after(words, index, TABLES["particles"])
        return _early(words, index, span, verb, _finite_like(verb, written, old), particle)
    if _has_zu(words, index) or (old and old.particle and written.startswith(f"{old.particle}zu")):
        return [_with_zu(words, index, span, verb)]
    forms: Sequence[str] = verb.forms
    if old and (endings := [e for e in ("", *ENDINGS) if written == old.participle + e]):
        is_ambiguous = written == old.infinitive and not _wants_participle(words, index)
        forms = [verb.infinitive if is_ambiguous else verb.participle + endings[0]]
        if endings[0] and words[index + 1 : index + 2] and not words[index + 1].text.istitle():
            forms = [*forms, *(verb.particle + own for own in _finite_like(verb, written, old))]
    elif old and not written.startswith(old.infinitive + "d"):
        finite = _finite_like(verb, written.removeprefix(old.particle), old)
        forms = [verb.particle + own for own in finite]
    return [Edit(span, _cased(forms, words[index]))]


def mend(text: str, span: Span, verb: Verb) -> list[Edit]:
    """A model may copy the infinitive from its source, wherever the verb stands."""
    words = split_words(text)
    index = next(i for i, word in enumerate(words) if word.end > span[0])
    written = words[index].text.lower()
    is_noun = index > 0 and words[index].text[0].isupper()
    if written != verb.infinitive or is_noun:
        return []
    if _has_zu(words, index):
        return [_with_zu(words, index, span, verb)] if verb.particle else []
    if clauses.stands_early(words, index):
        if [word.text for word in words[index + 1 : index + 2]] == ["Sie"]:
            return _early(words, index, span, verb, [_base(verb)], None) if verb.particle else []
        # In "auf Liste anlegen klicken" it ends a label, which follows a noun with no article.
        has_subject = any(word.text.lower() in TABLES["subjects"] for word in words[:index][-3:])
        if has_subject and not words[index + 1].text.istitle():
            return _early(words, index, span, verb, _finite(verb), None)
        return []
    if _wants_participle(words, index) and verb.participle != written:
        return [Edit(span, (verb.participle,))]
    return []


def _base(verb: Verb) -> str:
    return verb.infinitive.removeprefix(verb.particle)


def _finite(verb: Verb) -> list[str]:
    """Without the particle. A model chooses among them."""
    declined = tuple(verb.participle + ending for ending in ("em", "er", "es"))
    forms = (own for own in verb.separated or verb.forms if own not in declined)
    is_marked = verb.participle.startswith("ge") and not verb.infinitive.startswith("ge")
    others = (f"{_base(verb)}d", *[verb.participle] * (is_marked or verb.participle.endswith("n")))
    return [own for own in forms if own == _base(verb) or not own.startswith(others)]


def _finite_like(verb: Verb, written: str, old: Verb) -> list[str]:
    """The finite forms with the number and tense of `written`, a form of `old`."""

    def features(form: str, base: str) -> tuple[bool, bool]:
        is_present = form == base or form.endswith("t") or form == base.removesuffix("n")
        return form.endswith("n"), is_present

    wanted = features(written, _base(old))
    alike = [own for own in _finite(verb) if features(own, _base(verb)) == wanted]
    # The bare stem is an imperative.
    return [own for own in alike if own != _base(verb).removesuffix("en")] or [_base(verb)]


def _early(
    words: Sequence[Word],
    index: int,
    span: Span,
    verb: Verb,
    forms: Sequence[str],
    particle: int | None,
) -> list[Edit]:
    """`particle` is the index of the old verb's, if it has one."""
    end = words[clauses.clause_end(words, index)].end
    place = (end, end) if particle is None else (words[particle - 1].end, words[particle].end)
    edits = [Edit(span, _cased(forms, words[index]))]
    if verb.particle or particle is not None:
        edits.append(Edit(place, (f" {verb.particle}".rstrip(),)))
    return edits


def _has_zu(words: Sequence[Word], index: int) -> bool:
    return index > 0 and words[index - 1].text == "zu"


def _with_zu(words: Sequence[Word], index: int, span: Span, verb: Verb) -> Edit:
    form = f"{verb.particle}zu{_base(verb)}" if verb.particle else f"zu {_base(verb)}"
    return Edit((words[index - 1].start if _has_zu(words, index) else span[0], span[1]), (form,))


def _wants_participle(words: Sequence[Word], index: int) -> bool:
    """Whether the nearest auxiliary in its clause is one of the passive or the perfect."""
    before = reversed(words[clauses.clause_start(words, index) : index])
    lemmas = (lexicon().lemma(word.text) for word in (*words[index + 1 : index + 2], *before))
    return (
        next((own for own in lemmas if own in TABLES["auxiliaries"]), "") in _PARTICIPLE_AUXILIARIES
    )


def _cased(forms: Sequence[str], word: Word) -> tuple[str, ...]:
    return distinct(map(upper_first, forms) if word.text[0].isupper() else forms)
