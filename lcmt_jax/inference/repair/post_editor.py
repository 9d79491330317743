"""Plans the edits that put terms into someone else's translation, and change nothing else."""

import dataclasses
import re
from collections.abc import Mapping, Sequence

from data_pipeline.morphology.edits import Edit, Site
from data_pipeline.morphology.words import Span, overlaps
from data_pipeline.terminology.anchors import Anchor
from data_pipeline.terminology.patterns import Occurrence, find
from data_pipeline.terminology.terms import Term
from lcmt_jax.inference.engine.alignment import Alignment
from lcmt_jax.inference.repair.editing import Editor
from lcmt_jax.inference.repair.old_term import old_term_span

_OPTION = re.compile(r"(?<![\w-])--?[a-z][\w-]*")


@dataclasses.dataclass(frozen=True)
class PostEditor(Editor):
    """An `Editor` that trusts the translation: it only replaces the words for a missing term.

    Attributes:
        missing: By label, the terms to put in, each with the words that may stand in its place:
            other translations of its source. All other terms stay as the translator wrote them.
        dependent: For a span of the source, the word that occlusion found to translate it.
    """

    missing: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    dependent: Mapping[Span, str] = dataclasses.field(default_factory=dict)

    def _replaced_span(
        self, alignment: Alignment, term: Term, source: Span, taken: Sequence[Span]
    ) -> Span | None:
        if term.label not in self.missing:
            return None
        codes = [(w.start, w.end) for w in alignment.words if w.text in self.request.stand_ins]
        taken = [*taken, *codes, *(option.span() for option in _OPTION.finditer(alignment.text))]
        others = (*self.missing[term.label], *self.request.avoid)
        patterns = (self.phrases.pattern(phrase, True) for phrase in others)
        known = {span for pattern in patterns for span in find(pattern, alignment.words)}
        free = sorted(span for span in known if not overlaps(span, taken))
        span = old_term_span(alignment, source, free, taken, self.phrases.grammar)
        words = (w[1:3] for w in alignment.words if w.text == self.dependent.get(source))
        span = next((word for word in words if not overlaps(word, taken)), span)
        fits = span and self.phrases.grammar.can_replace(alignment.text, span, term.targets[0])
        return span if fits else None

    def _site(
        self, text: str, alignment: Alignment, span: Span, term: Term, anchor: Anchor
    ) -> Site:
        site = super()._site(text, alignment, span, term, anchor)._replace(is_post_edit=True)
        # Words that the translator wrote apart stay apart, but for the two of `Run Status`.
        old, words = text[slice(*span)], text[slice(*(site.compound or span))].split(" ")
        may_join = (
            words[0] == old or old.islower() or not self.phrases.lemmatizer.knows(old.title())
        )
        is_pair = len(words) == 2 and old in words and all(map(str.isalpha, words))
        return site if is_pair and may_join else site._replace(compound=span)

    def _edits_to_replace(self, text: str, site: Site, term: Term, target: str) -> list[Edit]:
        main, *others = super()._edits_to_replace(text, site, term, target)
        old = text[slice(*site.span)]
        # A word in capitals stays so, unless it is an abbreviation such as ID.
        is_word = old[3:] and self.phrases.lemmatizer.knows(old.title())
        if term.inflect and old.isupper() and is_word and "-" not in text[slice(*main.span)]:
            parts = (option.rpartition(" ") for option in main.options)
            main = main._replace(options=tuple(a + space + b.upper() for a, space, b in parts))
        return [main, *others]

    def _edits_to_insert(
        self, text: str, at: int, term: Term, anchor: Anchor, targets: Sequence[str]
    ) -> list[Edit]:
        """A translator who left the word out has built the sentence without it."""
        return []

    def _edits_to_inflect(
        self, text: str, alignment: Alignment, term: Term, anchor: Anchor, found: Occurrence
    ) -> list[Edit]:
        return []
