"""Edits that conjugate a German verb term and put its particle in the right position."""

from collections.abc import Sequence

from data_pipeline.morphology.edits import Edit, distinct
from data_pipeline.morphology.german import clauses
from data_pipeline.morphology.german.lexicon import TABLES, lexicon, upper_first
from data_pipeline.morphology.german.words import ENDINGS, Verb, verb_of
from data_pipeline.morphology.words import Span, Word, split_words

_PARTICIPLE_AUXILIARIES = ("sein", "haben", "werden")


def replace(text: str, span: Span, verb: Verb) -> list[Edit]:
    """Edits that replace the verb at `span` with `verb`, in the same grammatical form."""
    words = split_words(text)
    index = next(i for i, word in enumerate(words) if word.end > span[0])
    if (verb_index := clauses.verb_of_particle(words, index)) is not None:
        index, span = verb_index, (words[verb_index].start, words[verb_index].end)
    written = words[index].text.lower()
    old = verb_of(written)
    if old and clauses.stands_early(words, index):
        particle = clauses.particle_after(words, index, TABLES["particles"])
        return _split_verb(words, index, span, verb, _finite_like(verb, written, old), particle)
    if _has_zu(words, index) or (old and old.particle and written.startswith(f"{old.particle}zu")):
        return [_with_zu(words, index, span, verb)]
    forms: Sequence[str] = verb.forms
    if old and (endings := [e for e in ("", *ENDINGS) if written == old.participle + e]):
        is_ambiguous = written == old.infinitive and not _wants_participle(words, index)
        forms = [verb.infinitive if is_ambiguous else verb.participle + endings[0]]
        if endings[0] and words[index + 1 : index + 2] and not words[index + 1].text.istitle():
            forms = [*forms, *(verb.particle + form for form in _finite_like(verb, written, old))]
    elif old and not written.startswith(old.infinitive + "d"):
        finite = _finite_like(verb, written.removeprefix(old.particle), old)
        forms = [verb.particle + form for form in finite]
    return [Edit(span, _cased(forms, words[index]))]


def mend(text: str, span: Span, verb: Verb) -> list[Edit]:
    """Edits that conjugate the verb at `span`, if a model copied it as a bare infinitive."""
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
            return (
                _split_verb(words, index, span, verb, [_base(verb)], None) if verb.particle else []
            )
        # Require a subject: in "auf Liste anlegen klicken", the infinitive is part of a label.
        has_subject = any(word.text.lower() in TABLES["subjects"] for word in words[:index][-3:])
        if has_subject and not words[index + 1].text.istitle():
            return _split_verb(words, index, span, verb, _finite(verb), None)
        return []
    if _wants_participle(words, index) and verb.participle != written:
        return [Edit(span, (verb.participle,))]
    return []


def _base(verb: Verb) -> str:
    return verb.infinitive.removeprefix(verb.particle)


def _finite(verb: Verb) -> list[str]:
    """The verb's finite forms, without its particle."""
    declined = tuple(verb.participle + ending for ending in ("em", "er", "es"))
    forms = (form for form in verb.separated or verb.forms if form not in declined)
    is_marked = verb.participle.startswith("ge") and not verb.infinitive.startswith("ge")
    others = (f"{_base(verb)}d", *[verb.participle] * (is_marked or verb.participle.endswith("n")))
    return [form for form in forms if form == _base(verb) or not form.startswith(others)]


def _finite_like(verb: Verb, written: str, old: Verb) -> list[str]:
    """The finite forms with the number and tense of `written`, a form of `old`."""

    def features(form: str, base: str) -> tuple[bool, bool]:
        is_present = form == base or form.endswith("t") or form == base.removesuffix("n")
        return form.endswith("n"), is_present

    wanted = features(written, _base(old))
    alike = [form for form in _finite(verb) if features(form, _base(verb)) == wanted]
    # The bare stem is an imperative.
    return [form for form in alike if form != _base(verb).removesuffix("en")] or [_base(verb)]


def _split_verb(
    words: Sequence[Word],
    index: int,
    span: Span,
    verb: Verb,
    forms: Sequence[str],
    particle: int | None,
) -> list[Edit]:
    """Edits for a verb early in its clause: one for the verb, one for the particle at the end.

    `particle` is the index of the old verb's particle, if it has one.
    """
    end = words[clauses.clause_end(words, index)].end
    slot = (end, end) if particle is None else (words[particle - 1].end, words[particle].end)
    edits = [Edit(span, _cased(forms, words[index]))]
    if verb.particle or particle is not None:
        edits.append(Edit(slot, (f" {verb.particle}".rstrip(),)))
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
    auxiliary = next((lemma for lemma in lemmas if lemma in TABLES["auxiliaries"]), "")
    return auxiliary in _PARTICIPLE_AUXILIARIES


def _cased(forms: Sequence[str], word: Word) -> tuple[str, ...]:
    return distinct(map(upper_first, forms) if word.text[0].isupper() else forms)
