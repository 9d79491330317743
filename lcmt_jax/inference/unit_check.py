"""Gives an existing translation the check that the model's gets, with no model.

`text_check.py` is the check. This finds the terms, and lines up the two texts' plural forms.
"""

import dataclasses
import functools
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from data_pipeline.localisation.access_keys import take_access_key, without_mark
from data_pipeline.localisation.degeneration import EMPTY
from data_pipeline.localisation.file_formats.units import Document, EmptyTarget
from data_pipeline.localisation.icu import Branch, MessageError, expand
from data_pipeline.localisation.icu_spans import Selectors, nearest_selectors
from data_pipeline.localisation.liberties import implied_flags, without_liberties
from data_pipeline.localisation.markup import (
    BRANCHING_MESSAGE,
    blanked,
    placeholders_in,
    protected_spans,
)
from data_pipeline.localisation.memory import without_tags
from data_pipeline.localisation.protection import protect
from data_pipeline.localisation.tags.lifting import lift_tags
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.anchors import anchor_terms, containers_of
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import MAX_TERMS, Request
from lcmt_jax.inference.text_check import check_text
from lcmt_jax.inference.translation import PlacedTerm, Translation

MAX_CHARACTERS = 100_000
_SURROGATE = re.compile("[\ud800-\udfff]")


class CheckedText(NamedTuple):
    """An existing translation after its check.

    Attributes:
        request: Its source, with the terms and bans that it was checked for.
        result: Where those terms are in it, and what is unmet.
    """

    request: Request
    result: Translation


class UnitChecker:
    """Checks translations that are there already, for `lcmt check` and before any is reused."""

    def __init__(self, source: Lemmatizer, phrases: Phrases, matcher: Matcher | None) -> None:
        self._source, self._phrases, self._matcher = source, phrases, matcher
        self._pair = (source.language, phrases.lemmatizer.language)

    def check(self, request: Request, text: str, counts: Sequence[str] = ()) -> CheckedText:
        """Checks one text. As a plural form, it may show any of the placeholders `counts`."""
        try:
            if max(len(request.source), len(text)) > MAX_CHARACTERS:
                raise InputError(f"is over {MAX_CHARACTERS:,} characters long")
            if _SURROGATE.search(request.source + text):
                raise InputError("has a lone surrogate, which is not a character")
            if BRANCHING_MESSAGE.search(request.source):
                return self._branches(request, text)
            return self._plain(request, text, counts)
        except (InputError, MessageError) as error:
            reason = str(error).removeprefix(f"{request.place}: ")
            what = "the ICU message is" if isinstance(error, MessageError) else "not checked:"
            failed = Translation(request.source, text, [], [f"{what} {reason}"], 0.0)
            return CheckedText(Request(request.source, place=request.place), failed)

    def check_target(
        self,
        document: Document,
        empty: EmptyTarget,
        texts: Sequence[str],
        given: Request | None = None,
        annotations: Collection[str] = (),
    ) -> list[CheckedText]:
        """Checks the translation of each of a target's sources.

        `given` and `annotations` are the `request` and the `annotations` of a `FilledTarget`.
        """
        flags, checked = empty.unit.format_flags if empty.unit else (), []
        counts = [code for form in empty.counts for code, _ in form]
        for index, (source, text) in enumerate(zip(empty.sources, texts, strict=True)):
            source, bare, key = (
                without_tags(source, annotations),
                without_tags(text, annotations),
                None,
            )
            if document.has_access_keys:
                source, key = take_access_key(source, self._pair[0])
            own = empty.counts[index] if empty.counts else ()
            request = given or Request(source, place=empty.place, format_flags=flags, counts=own)
            request, result = self.check(request, without_mark(bare, key) if key else bare, counts)
            checked.append(CheckedText(request, _moved_to(result, text, annotations)))
        return checked

    def accepts(self, document: Document, empty: EmptyTarget, texts: Sequence[str]) -> bool:
        return not any(result.unmet for _, result in self.check_target(document, empty, texts))

    def _plain(self, request: Request, text: str, counts: Sequence[str]) -> CheckedText:
        source, shown = request.source, text
        # "One file" may become "1 Datei", and "%d file" may become "Eine Datei".
        for code, number in request.counts:
            if number <= 1 and len(placeholders_in(text)) < len(placeholders_in(source)):
                source = source if code in text else source.replace(code, " ")
        for code in counts:
            shown = shown if code in source else shown.replace(code, " " * len(code))
        flags = implied_flags(text, request.format_flags)
        plain = dataclasses.replace(request, source=source, counts=(), format_flags=flags)
        matched = self._with_glossary(plain, text)
        containers = containers_of(matched.terms, matched.source, self._source)
        matched = dataclasses.replace(matched, source=source)
        result = check_text(self._phrases, matched, shown, self._pair[0], containers)
        unmet = result.unmet and without_liberties(result.unmet, matched, text)
        unmet += [EMPTY] * bool(request.source.strip() and not text.strip())
        return CheckedText(
            dataclasses.replace(matched, source=request.source),
            dataclasses.replace(result, source=request.source, text=text, unmet=unmet),
        )

    def _with_glossary(self, request: Request, text: str) -> Request:
        """The request with its terms, and with those bans without a source that `text` breaks."""
        if not (matcher := self._matcher):
            return request
        plain = lift_tags(request.source, self._pair[0], request.targets).plain
        spans = protected_spans(plain, request.format_flags)
        if matcher.may_match(plain) or (spans and matcher.may_match(blanked(plain, spans))):
            request = protect(request, matcher, self._pair[0])[0]
        if not matcher.global_bans.all:
            return request
        broken = matcher.global_bans.broken_by(lift_tags(text, self._pair[1]).plain)
        avoid = (*matcher.enforceable(request, broken), *request.avoid)
        return dataclasses.replace(request, avoid=avoid[:MAX_TERMS])

    def _branches(self, request: Request, text: str) -> CheckedText:
        """Checks each branch of an ICU message against the source's that is most like it."""
        sources = dict(_by_selectors(expand(request.source, self._pair)))
        counts = [_plainly(code) for branch in sources.values() for code, _ in branch.counts]
        checked = []
        for path, branch in _by_selectors(expand(text, (self._pair[1],) * 2)):
            nearest = nearest_selectors(sources, path)
            source = _plainly(sources[nearest].text)
            # A branch that only the translation has, such as `=0`, need not show the count.
            own = tuple((_plainly(c), n * (nearest == path)) for c, n in sources[nearest].counts)
            anchors = anchor_terms(request.terms, clean(source), self._source)
            pairs = zip(request.terms, anchors, strict=True)
            terms = tuple(dict.fromkeys(t for t, anchor in pairs if anchor.span or not t.source))
            part = dataclasses.replace(request, source=source, terms=terms, counts=own)
            checked.append(self._plain(part, _plainly(branch.text), counts))
        results = [result for _, result in checked]
        forms = [(term, text.find(term.form)) for result in results for term in result.terms]
        placed = [
            PlacedTerm(t.target, t.form, (at, at + len(t.form))) for t, at in forms if at >= 0
        ]
        unmet = list(dict.fromkeys(item.replace("{#}", "#") for r in results for item in r.unmet))
        terms = tuple(dict.fromkeys(term for part, _ in checked for term in part.terms))
        return CheckedText(
            dataclasses.replace(request, terms=terms[:MAX_TERMS]),
            Translation(request.source, text, list(dict.fromkeys(placed)), unmet, 0.0),
        )


def _by_selectors(parts: Sequence[str | Branch]) -> Iterator[tuple[Selectors, Branch]]:
    names: list[str] = []
    for part in parts:
        if isinstance(part, Branch):
            yield frozenset(zip(names[::2], names[1::2], strict=True)), part
        elif part == "}":
            names.pop()
        else:
            names.append(part.strip(" {").partition(",")[0])


def _plainly(text: str) -> str:
    """Without the offsets that name a branch's placeholders, as they differ between messages."""
    return re.sub(r"\{([#@'])\d+\}", r"{\1}", text)


def _moved_to(result: Translation, text: str, annotations: Collection[str]) -> Translation:
    """The result with its spans in `text`, which also has annotations or an access key's mark."""
    if text == result.text:
        return result
    blanked = functools.reduce(lambda t, tag: t.replace(tag, "\0" * len(tag)), annotations, text)
    letters = enumerate(blanked)
    offsets = [next(i for i, letter in letters if letter == wanted) for wanted in result.text]
    spans = [(offsets[a], offsets[b - 1] + 1) for a, b in (term.span for term in result.terms)]
    pairs = zip(result.terms, spans, strict=True)
    terms = [PlacedTerm(term.target, text[slice(*span)], span) for term, span in pairs]
    return dataclasses.replace(result, text=text, terms=terms)
