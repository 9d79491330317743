"""Puts missing terms into translations that exist already, with the repair step of `hybrid`.

The model reads a plain view of the translation, and only the words that it changes are written
back. The result is checked again, and kept only if it has fewer faults and no new one.
"""

import collections
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

from data_pipeline.localisation.access_keys import AccessKey, without_mark
from data_pipeline.localisation.differences import edited
from data_pipeline.localisation.view_pairs import ViewPair, view_pairs
from data_pipeline.morphology.words import Span
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.anchors import anchor_terms
from data_pipeline.terminology.sentence_pairs import sentence_pairs
from data_pipeline.terminology.splitting import share_terms
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.repair.post_edit_states import (
    Known,
    other_translations,
    post_edit_all,
    post_edit_state,
)
from lcmt_jax.inference.repair.steps import RepairState
from lcmt_jax.inference.translation import RepairedTranslation, Translation
from lcmt_jax.inference.unit_check import CheckedText, UnitChecker

NO_PLACE = "no words were found that translate it"
TOO_LONG = "its sentence is too long for the model"
WOULD_BREAK = "the change would break something else"


class ExistingText(NamedTuple):
    """A translation to repair.

    Attributes:
        checked: Its source, its terms, and what it lacks.
        check: Gives a changed text the same check.
        key: The access key of its source, if that has one.
    """

    checked: CheckedText
    check: Callable[[str], CheckedText]
    key: AccessKey | None = None

    def after(self, result: Translation, reason: str) -> RepairedTranslation:
        """The result as a repair of this text. `reason` is kept if a term is still missing."""
        fields = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
        reason *= bool(_missing(self.checked._replace(result=result)))
        return RepairedTranslation(**fields, original=self.checked.result.text, reason=reason)

    def marks(self, text: str) -> list[Span]:
        """The span of the access key's mark, if the text has it."""
        bare = without_mark(text, self.key) if self.key else text
        at = len(commonprefix([text, bare]))
        return [(at, at + 1)] * (bare != text)

    def with_own_key(self, text: str) -> str:
        """A changed text, with the mark on the letter that the translator chose if it has that."""
        old = self.checked.result.text
        for (_, was), (start, end) in zip(self.marks(old), self.marks(text), strict=False):
            if text[end].lower() != old[was].lower():
                key, bare = AccessKey(text[start], old[was]), text[:start] + text[end:]
                return key.put_into(bare) if key.letter.lower() in bare.lower() else text
        return text


class _Part(NamedTuple):
    """A text, or a branch of an ICU message, with each sentence as it is or under repair."""

    views: ViewPair
    sentences: list[str | RepairState]
    is_too_long: bool

    @property
    def text(self) -> str:
        return " ".join(s if isinstance(s, str) else s.best.text for s in self.sentences)


def repair_texts(
    context: Context, checker: UnitChecker, requests: Sequence[Request], texts: Sequence[str]
) -> list[RepairedTranslation]:
    """Checks and repairs a translation of each request."""
    is_list = not isinstance(texts, str) and all(isinstance(text, str) for text in texts)
    if not is_list or len(texts) != len(requests):
        raise InputError(f"give a list of {len(requests)} translations, a text for each sentence")

    def existing(request: Request, text: str) -> ExistingText:
        check = functools.partial(checker.check, request)
        return ExistingText(check(text), check)

    return post_edit(context, list(map(existing, requests, texts)))


def post_edit(context: Context, texts: Sequence[ExistingText]) -> list[RepairedTranslation]:
    """Each text with its missing terms put in. One that lacks no term never reaches the model."""
    known = other_translations(
        context, {term for text in texts for term in _missing_terms(text.checked)}
    )
    parts = [list(_parts(context, text, known)) for text in texts]
    sentences = (sentence for own in parts for part in own for sentence in part.sentences)
    states = [sentence for sentence in sentences if isinstance(sentence, RepairState)]
    post_edit_all(context, states)
    return list(map(_result, texts, parts))


def _missing(checked: CheckedText) -> set[str]:
    return {term.label for term in _missing_terms(checked)}


def _missing_terms(checked: CheckedText) -> list[Term]:
    return [term for term in checked.request.terms if term.label in checked.result.unmet]


def _parts(context: Context, existing: ExistingText, known: Known) -> Iterator[_Part]:
    (request, result), model = existing.checked, context.model
    if not (missing := _missing(existing.checked)):
        return
    lemmatizer = model.source_lemmatizer
    pair = (lemmatizer.language, model.target_lemmatizer.language)
    for views in view_pairs(request, result.text, pair, existing.marks(result.text)):
        source, text = views.source.plain, views.target.plain
        if not (source and text):
            continue
        anchors = anchor_terms(request.terms, source, lemmatizer)
        terms = [
            term
            for term, anchor in zip(request.terms, anchors, strict=True)
            if anchor.container is None
            and not (views.is_branch and term.source and (anchor.is_shared or not anchor.span))
        ]
        pairs = sentence_pairs(source, text, pair)
        sources, drafts = ([side[index] for side in pairs] for index in (0, 1))
        shares = share_terms(terms, source, sources, drafts.copy, lemmatizer)
        sentences, is_too_long = list[str | RepairState](), False
        for own, draft, share in zip(sources, drafts, shares, strict=True):
            part = Request(own, tuple(share), request.avoid, request.place, views.stand_ins)
            is_wanted = any(term.label in missing for term in share)
            fits = _fits(context, own, draft) if is_wanted else True
            sentences.append(
                post_edit_state(context, part, draft, missing, known)
                if is_wanted and fits
                else draft
            )
            is_too_long |= not fits
        yield _Part(views, sentences, is_too_long)


def _fits(context: Context, source: str, text: str) -> bool:
    model = context.model
    lengths = [len(model.vocabulary.encode(side)) for side in (source, text)]
    return lengths[0] <= model.max_length and lengths[1] <= 2 * model.max_length


def _result(existing: ExistingText, parts: Sequence[_Part]) -> RepairedTranslation:
    old = result = existing.checked.result
    reason = TOO_LONG if any(part.is_too_long for part in parts) else NO_PLACE
    edits = [part.views.target.edits(part.text) for part in parts]
    if (text := edited(old.text, [edit for own in edits for edit in own or ()])) != old.text:
        new = existing.check(existing.with_own_key(text)).result
        if collections.Counter(new.unmet) < collections.Counter(old.unmet):
            result = new
        else:
            reason = WOULD_BREAK
    return existing.after(result, WOULD_BREAK if None in edits else reason)
