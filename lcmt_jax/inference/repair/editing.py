"""Plans the edits that put a sentence's terms into one of its translations."""

import dataclasses
from collections.abc import Iterator, Sequence

from data_pipeline.morphology.edits import Edit, Site, distinct, either, slots_of
from data_pipeline.morphology.words import Span, overlaps, split_words, with_capital
from data_pipeline.terminology.anchors import Anchor
from data_pipeline.terminology.patterns import Occurrence, Requirement, find, locate
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.inference.engine.alignment import Alignment
from lcmt_jax.inference.repair.placement import (
    LEAST_SHARE,
    compound_span,
    insertion_point,
    replaced_span,
)

STRAY_SHARE = 0.15
"""A term with less of its attention on its own source stands for some other word."""


@dataclasses.dataclass(frozen=True)
class Editor:
    """Knows one sentence's terms, and where their sources stand."""

    request: Request
    required: Sequence[Requirement]
    anchors: Sequence[Anchor]
    phrases: Phrases

    def lattice(self, text: str, alignment: Alignment) -> list[tuple[str, ...]] | None:
        """The text with every term in its place and form; None if there is nothing to change.

        Of two edits that overlap, the second has to wait for another round.
        """
        found = self._matched(locate(self.required, text), alignment)
        taken = [own.span for own in found if own]
        plans = []
        for term, anchor, own in zip(self.request.terms, self.anchors, found, strict=True):
            if anchor.span and not own:
                plans.append(self._placed(text, alignment, term, anchor, taken))
        for term, anchor, own in zip(self.request.terms, self.anchors, found, strict=True):
            if anchor.span and own and not anchor.is_shared:
                plans.append(self._mended(text, alignment, term, anchor, own))

        for term, anchor in zip(self.request.terms, self.anchors, strict=True):
            plans += self._repeated(text, alignment, term, anchor, taken)

        edits: list[Edit] = []
        for main, *_ in filter(None, plans):
            if not any(map(main.overlaps, edits)) and main.span not in [e.span for e in edits]:
                edits.append(main)
        accepted = [plan for plan in plans if plan and plan[0] in edits]
        for _, *others in accepted:
            edits += [
                edit
                for edit in others
                if not any(map(edit.overlaps, edits)) and not overlaps(edit.span, taken)
            ]
        return slots_of(text, self._cased(text, edits)) if edits else None

    @property
    def can_misplace(self) -> bool:
        pairs = zip(self.request.terms, self.anchors, strict=True)
        return any(anchor.span and term.source not in term.targets for term, anchor in pairs)

    def misplaced(self, text: str, alignment: Alignment) -> int:
        """How many terms stand for other words, while their own source is translated otherwise."""
        found = self._matched(locate(self.required, text), alignment)
        taken = [own.span for own in found if own]
        count = 0
        for anchor, own in zip(self.anchors, found, strict=True):
            if not (own and anchor.span) or anchor.is_shared:
                continue
            sources = (anchor.span, *anchor.repeats)
            if all(alignment.share(own.span, source) < STRAY_SHARE for source in sources):
                leftover = replaced_span(alignment, anchor.span, taken, self.phrases.grammar)
                count += bool(leftover and alignment.share(leftover, anchor.span) >= 0.5)
        return count

    def dictated(self, text: str) -> list[Span]:
        """The terms, with the articles and adjectives whose form the terms decide."""
        spans, found = [], locate(self.required, text)
        for term, anchor, own in zip(self.request.terms, self.anchors, found, strict=True):
            if not own:
                continue
            start = self.phrases.grammar.phrase_start(text, own.span, term.targets[own.alternative])
            # The model has to judge the article there, or "our" could become "the" unnoticed.
            if start is not None:
                spans.append(own.span if anchor.has_possessive else (start, own.span[1]))
        return spans

    def _matched(
        self, found: Sequence[Occurrence | None], alignment: Alignment
    ) -> list[Occurrence | None]:
        """Of several terms with one target, each occurrence goes to the one that it translates."""
        matched = list(found)
        for requirement in dict.fromkeys(self.required):
            own = [i for i, other in enumerate(self.required) if other == requirement]
            places = [place for i in own if (place := found[i])]
            fits = sorted(
                (-alignment.share(place.span, self.anchors[i].span or (0, 0)), i, number)
                for i in own
                for number, place in enumerate(places)
            )
            chosen: dict[int, int] = {}
            for _, index, number in fits:
                if index not in chosen and number not in chosen.values():
                    chosen[index] = number
            for index in own:
                matched[index] = places[chosen[index]] if index in chosen else None
        return matched

    def _placed(
        self, text: str, alignment: Alignment, term: Term, anchor: Anchor, taken: list[Span]
    ) -> list[Edit]:
        """`taken` gains the words that the term replaces."""
        assert anchor.span
        grammar = self.phrases.grammar
        span = None if anchor.is_shared else replaced_span(alignment, anchor.span, taken, grammar)
        targets = [t for t in term.targets if not self.phrases.is_banned(t, self.request.avoid)]
        targets = targets or list(term.targets)
        if span is None:
            return self._inserted(
                text, insertion_point(alignment, anchor.span, taken), term, anchor, targets
            )
        taken.append(span)
        site = self._site(text, alignment, span, term, anchor)
        plans = [self._replaced(text, site, term, target) for target in targets]
        # Where the alternatives need different changes elsewhere, only those like the first can go.
        alike = [plan[0] for plan in plans if plan[1:] == plans[0][1:]]
        return [either(alike, text), *plans[0][1:]]

    def _repeated(
        self, text: str, alignment: Alignment, term: Term, anchor: Anchor, taken: list[Span]
    ) -> Iterator[list[Edit]]:
        """A term that is listed once translates its source word wherever that recurs."""
        for source in (anchor.span, *anchor.repeats) if anchor.span and anchor.repeats else ():
            is_served = any(alignment.share(own, source) >= LEAST_SHARE for own in taken)
            if not is_served and replaced_span(alignment, source, taken, self.phrases.grammar):
                yield self._placed(text, alignment, term, anchor._replace(span=source), taken)

    def _replaced(self, text: str, site: Site, term: Term, target: str) -> list[Edit]:
        """Only options that meet the term stay, as a check cannot divide every compound."""
        forms = self._forms(term, target)
        main, *others = self.phrases.grammar.replace(text, site, target, forms)
        pattern = self.phrases.pattern(target, term.inflect)
        particles = "".join(edit.options[0] for edit in others if not edit.options[1:])
        options = [own for own in main.options if any(find(pattern, split_words(own + particles)))]
        if options:
            return [main._replace(options=tuple(options)), *others]
        start, end = site.span
        before, after = ("-" * text[at : at + 1].isalnum() for at in (start - 1, end))
        return [Edit(site.span, tuple(before + form + after for form in forms))]

    def _inserted(
        self, text: str, at: int, term: Term, anchor: Anchor, targets: Sequence[str]
    ) -> list[Edit]:
        assert anchor.span
        forms = [form for target in targets for form in self._forms(term, target)]
        # A symbol that clings to its neighbour in the source, as ™ does, clings here too.
        source = self.request.source
        clings = not forms[0][0].isalnum() and source[: anchor.span[0]][-1:].strip()
        spaced = (f"{form} " if not at else form if clings else f" {form}" for form in forms)
        return [Edit((at, at), distinct(spaced))]

    def _mended(
        self, text: str, alignment: Alignment, term: Term, anchor: Anchor, found: Occurrence
    ) -> list[Edit]:
        target = term.targets[found.alternative]
        site = self._site(text, alignment, found.span, term, anchor)
        return self.phrases.grammar.mend(text, site, target, self._forms(term, target))

    def _site(
        self, text: str, alignment: Alignment, span: Span, term: Term, anchor: Anchor
    ) -> Site:
        assert anchor.span
        # The same word may stand for another occurrence of the source.
        source = max((anchor.span, *anchor.repeats), key=lambda own: alignment.share(span, own))
        grammar = self.phrases.grammar
        compound = compound_span(alignment, span, source, grammar) if term.inflect else span
        is_plural = anchor.is_plural and alignment.share(span, source) >= STRAY_SHARE
        is_label = source[0] > 0 and self.request.source[source[0]].isupper()
        return Site(
            span,
            is_plural,
            compound,
            not term.inflect,
            anchor.is_uncountable,
            anchor.is_singular,
            is_label,
        )

    def _forms(self, term: Term, target: str) -> list[str]:
        """A model takes whichever form is cheapest, real or not, so it is offered no guesses."""
        forms = self.phrases.spellings(target, term.inflect, sure=True)
        return [form for form in forms if not self.phrases.is_banned(form, self.request.avoid)] or [
            target
        ]

    def _cased(self, text: str, edits: Sequence[Edit]) -> list[Edit]:
        """An edit that opens the sentence takes over its capital."""
        if not text[:1].isupper():
            return list(edits)
        cased = []
        for edit in edits:
            if edit.span[0] == 0:
                options = (with_capital(option) for option in edit.options)
                edit = edit._replace(options=distinct(options))
            cased.append(edit)
        is_free = not any(edit.span[0] == 0 < edit.span[1] for edit in edits)
        if is_free and any(edit.span == (0, 0) for edit in edits):
            cased.append(Edit((0, 1), (text[0], text[0].lower())))
        return cased
