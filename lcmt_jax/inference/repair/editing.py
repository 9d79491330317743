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
from lcmt_jax.inference.repair import placement
from lcmt_jax.inference.repair.placement import LEAST_SHARE, compound_span, replaced_span

STRAY_SHARE = 0.15
"""A term with less of its attention on its source words translates some other word."""
RIVAL_SHARE = 0.5
"""Other words with this much of their attention on a term's source words translate those words."""


@dataclasses.dataclass(frozen=True)
class Editor:
    """A planner of the edits that put one sentence's terms into a translation of it.

    Attributes:
        request: The source and its terms.
        required: For each term, the forms that count as an occurrence of it.
        anchors: For each term, where its source words are in the source.
        phrases: The target language's word forms and grammar.
    """

    request: Request
    required: Sequence[Requirement]
    anchors: Sequence[Anchor]
    phrases: Phrases

    def lattice(self, text: str, alignment: Alignment) -> list[tuple[str, ...]] | None:
        """A lattice of the text with each term put in, or None if there is nothing to change.

        Its slots offer the forms of each term and of the words that agree with it, for the model to
        choose from. If two edits overlap, the second is left for a later round.
        """
        found = self._matched(locate(self.required, text), alignment)
        taken = [match.span for match in found if match]
        plans = []
        for term, anchor, match in zip(self.request.terms, self.anchors, found, strict=True):
            if anchor.span and not match:
                plans.append(self._edits_to_add(text, alignment, term, anchor, taken))
        for term, anchor, match in zip(self.request.terms, self.anchors, found, strict=True):
            if anchor.span and match and not anchor.is_shared:
                plans.append(self._edits_to_inflect(text, alignment, term, anchor, match))

        for term, anchor in zip(self.request.terms, self.anchors, strict=True):
            plans += self._edits_for_repeats(text, alignment, term, anchor, taken)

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
        """How many terms stand for the wrong word, while other words translate their source."""
        found = self._matched(locate(self.required, text), alignment)
        taken = [match.span for match in found if match]
        count = 0
        for anchor, match in zip(self.anchors, found, strict=True):
            if not (match and anchor.span) or anchor.is_shared:
                continue
            sources = (anchor.span, *anchor.repeats)
            if all(alignment.share(match.span, source) < STRAY_SHARE for source in sources):
                leftover = replaced_span(alignment, anchor.span, taken, self.phrases.grammar)
                count += bool(leftover and alignment.share(leftover, anchor.span) >= RIVAL_SHARE)
        return count

    def dictated(self, text: str) -> list[Span]:
        """The spans of the terms, with the articles and adjectives that have to agree with them."""
        spans, found = [], locate(self.required, text)
        for term, anchor, match in zip(self.request.terms, self.anchors, found, strict=True):
            if not match:
                continue
            target = term.targets[match.alternative]
            start = self.phrases.grammar.phrase_start(text, match.span, target)
            # After a possessive, leave the article out of the span so that it is scored. Otherwise
            # "our" could become "the" at no cost.
            if start is not None:
                spans.append(match.span if anchor.has_possessive else (start, match.span[1]))
        return spans

    def _matched(
        self, found: Sequence[Occurrence | None], alignment: Alignment
    ) -> list[Occurrence | None]:
        """Where terms share a target, gives each occurrence to the term it aligns with best."""
        matched = list(found)
        for requirement in dict.fromkeys(self.required):
            same_target = [i for i, other in enumerate(self.required) if other == requirement]
            occurrences = [match for i in same_target if (match := found[i])]
            by_share = sorted(
                (-alignment.share(match.span, self.anchors[i].span or (0, 0)), i, number)
                for i in same_target
                for number, match in enumerate(occurrences)
            )
            chosen: dict[int, int] = {}
            for _, index, number in by_share:
                if index not in chosen and number not in chosen.values():
                    chosen[index] = number
            for index in same_target:
                matched[index] = occurrences[chosen[index]] if index in chosen else None
        return matched

    def _edits_to_add(
        self, text: str, alignment: Alignment, term: Term, anchor: Anchor, taken: list[Span]
    ) -> list[Edit]:
        """Edits that add a missing term. The span that it replaces is appended to `taken`."""
        assert anchor.span
        span = (
            None if anchor.is_shared else self._replaced_span(alignment, term, anchor.span, taken)
        )
        targets = [t for t in term.targets if not self.phrases.is_banned(t, self.request.avoid)]
        targets = targets or list(term.targets)
        if span is None:
            at = placement.insertion_point(alignment, anchor.span, taken)
            return self._edits_to_insert(text, at, term, anchor, targets)
        taken.append(span)
        site = self._site(text, alignment, span, term, anchor)
        plans = [self._edits_to_replace(text, site, term, target) for target in targets]
        # Offer only the alternatives that need the same edits to other words as the first one.
        alike = [plan[0] for plan in plans if plan[1:] == plans[0][1:]]
        return [either(alike, text), *plans[0][1:]]

    def _replaced_span(
        self, alignment: Alignment, term: Term, source: Span, taken: Sequence[Span]
    ) -> Span | None:
        return replaced_span(alignment, source, taken, self.phrases.grammar)

    def _edits_for_repeats(
        self, text: str, alignment: Alignment, term: Term, anchor: Anchor, taken: list[Span]
    ) -> Iterator[list[Edit]]:
        """Edits that use a term for every occurrence of its source, though it is listed once."""
        for source in (anchor.span, *anchor.repeats) if anchor.span and anchor.repeats else ():
            has_term = any(alignment.share(span, source) >= LEAST_SHARE for span in taken)
            if not has_term and self._replaced_span(alignment, term, source, taken):
                yield self._edits_to_add(text, alignment, term, anchor._replace(span=source), taken)

    def _edits_to_replace(self, text: str, site: Site, term: Term, target: str) -> list[Edit]:
        """Edits that write `target` over the site.

        The final check cannot split every compound, so options in which it would not find the term
        are dropped. If none is left, the term is joined to the rest of its word with a hyphen.
        """
        forms = self._forms(term, target)
        main, *others = self.phrases.grammar.replace(text, site, target, forms)
        pattern = self.phrases.pattern(target, term.inflect)
        added = (edit.options[0] for edit in others if not edit.options[1:])
        particles = "".join(option for option in added if option.startswith(" "))
        options = [
            option for option in main.options if any(find(pattern, split_words(option + particles)))
        ]
        if options:
            return [main._replace(options=tuple(options)), *others]
        start, end = site.span
        before, after = ("-" * text[at : at + 1].isalnum() for at in (start - 1, end))
        return [Edit(site.span, tuple(before + form + after for form in forms))]

    def _edits_to_insert(
        self, text: str, at: int, term: Term, anchor: Anchor, targets: Sequence[str]
    ) -> list[Edit]:
        assert anchor.span
        forms = [form for target in targets for form in self._forms(term, target)]
        # A symbol with no space before it in the source, such as ™, gets none here either.
        source = self.request.source
        is_attached = not forms[0][0].isalnum() and source[: anchor.span[0]][-1:].strip()
        spaced = (f"{form} " if not at else form if is_attached else f" {form}" for form in forms)
        return [Edit((at, at), distinct(spaced))]

    def _edits_to_inflect(
        self, text: str, alignment: Alignment, term: Term, anchor: Anchor, found: Occurrence
    ) -> list[Edit]:
        """Edits that correct the form of a term that is present, and of the words around it."""
        target = term.targets[found.alternative]
        site = self._site(text, alignment, found.span, term, anchor)
        return self.phrases.grammar.mend(text, site, target, self._forms(term, target))

    def _site(
        self, text: str, alignment: Alignment, span: Span, term: Term, anchor: Anchor
    ) -> Site:
        assert anchor.span
        # If the source term occurs several times, use the occurrence that aligns best with `span`.
        source = max((anchor.span, *anchor.repeats), key=lambda other: alignment.share(span, other))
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
        """The target's known forms. Guessed ones are left out: a model may prefer a non-word."""
        forms = self.phrases.spellings(target, term.inflect, sure=True)
        allowed = [form for form in forms if not self.phrases.is_banned(form, self.request.avoid)]
        return allowed or [target]

    def _cased(self, text: str, edits: Sequence[Edit]) -> list[Edit]:
        """Moves the sentence's opening capital to an edit at the start of the text."""
        if not text[:1].isupper():
            return list(edits)
        cased = []
        for edit in edits:
            if edit.span[0] == 0:
                options = (with_capital(option) for option in edit.options)
                edit = edit._replace(options=distinct(options))
            cased.append(edit)
        keeps_first_word = not any(edit.span[0] == 0 < edit.span[1] for edit in edits)
        if keeps_first_word and any(edit.span == (0, 0) for edit in edits):
            cased.append(Edit((0, 1), (text[0], text[0].lower())))
        return cased
