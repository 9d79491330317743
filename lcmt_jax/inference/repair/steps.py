"""Puts the terms that a draft has missed into the translation, in their place and form.

    source      All customers are listed.        customer → Debitor
    draft       Alle Kunden sind aufgeführt.
    rewritten   All Debitoren are listed.        translated again, as most models copy the word
    edited      Alle │ Debitoren │ sind ...      the term's forms where the attention shows `Kunden`

Whatever is still unmet after that is left to the search with dynamic beam allocation.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

from data_pipeline.morphology.words import with_capital
from data_pipeline.terminology.anchors import anchor_terms
from data_pipeline.terminology.patterns import Constraints, locate, without_guesses
from data_pipeline.terminology.terms import Request
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.drafting import Draft
from lcmt_jax.inference.engine.alignment import Alignment
from lcmt_jax.inference.engine.searcher import Candidate, Query
from lcmt_jax.inference.repair.editing import Editor
from lcmt_jax.inference.repair.placement import source_span
from lcmt_jax.inference.repair.ranking import merit
from lcmt_jax.inference.repair.rewriting import rewritings
from lcmt_jax.inference.translation import Translation

MOST_ROUNDS = 4
"""Of editing. Terms whose edits overlap take turns."""
DRAFT_BONUS = 0.03
"""Merit is blind to a term's article. The draft's was declined by rule, so it wins a near tie."""


class RepairState:
    """A sentence under repair: its terms, its best translation so far, and the other candidates."""

    def __init__(self, context: Context, draft: Draft) -> None:
        self._context, self.request = context, draft.guaranteed
        self.constraints = context.phrases.constraints(self.request, inflected=True)
        self.query = draft.query
        """What the model reads: the source, or its rewriting once the model has copied from it."""
        self.best, *self.others = draft.repair_from
        self._unmet: dict[str, int] = {}

    def unmet(self, text: str) -> int:
        """How many terms the text lacks, and how many bans it breaks."""
        if text not in self._unmet:
            checked = Translation.checked(self.request, self.constraints, text, 0)
            self._unmet[text] = len(checked.unmet)
        return self._unmet[text]

    @functools.cached_property
    def editor(self) -> Editor:
        return self.editor_for(self.request)

    def editor_for(self, request: Request) -> Editor:
        """`request` has this sentence's terms, of which some may have gained a source."""
        lemmatizer = self._context.model.source_lemmatizer
        anchors = anchor_terms(request.terms, request.source, lemmatizer)
        return Editor(request, self.constraints.required, anchors, self._context.phrases)

    def missing(self) -> list[int]:
        """The indices of the terms that the best candidate lacks and that have a place."""
        found = locate(self.constraints.required, self.best.text)
        return [i for i, own in enumerate(found) if not own and self.editor.anchors[i].span]

    @property
    def can_capitalise(self) -> bool:
        return all(term.inflect for term in self.editor.request.terms)

    def rivals(self) -> list[Candidate]:
        """The other candidates with the fewest unmet terms, if that is fewer than the best has."""
        whole = {own.text: own for own in self.others if own.text and not own.is_cut}
        if self.best.text[:1].isupper():  # A copied term may open a sentence in lower case.
            capitals = [own._replace(text=with_capital(text)) for text, own in whole.items()]
            whole = {own.text: own for own in capitals} if self.can_capitalise else whole
        fewest = min([self.unmet(self.best.text) - 1, *map(self.unmet, whole)])
        return [own for own in whole.values() if self.unmet(own.text) == fewest]


class _Version(NamedTuple):
    """A candidate of a sentence, as the model sees it given the original source."""

    sentence: RepairState
    candidate: Candidate
    alignment: Alignment
    merit: float
    is_draft: bool = False
    """It is the draft, or was edited from it."""

    @property
    def misplaced(self) -> int:
        return self.sentence.editor.misplaced(self.candidate.text, self.alignment)


class Repair:
    """The steps of the repair. Each works on many sentences at once, to fill the model's batches."""

    def __init__(self, context: Context) -> None:
        self.decoder, self.phrases, self.settings = (
            context.decoder,
            context.phrases,
            context.settings,
        )
        self.source_lemmatizer = context.model.source_lemmatizer
        self.reads_terms = context.reads_terms

    def run(self, sentences: Sequence[RepairState]) -> None:
        """Updates each sentence's `best` translation, and the `query` that leads the model to it."""
        self._anchor(sentences)
        if not self.reads_terms:
            self._rewrite(sentences)
        self._edit(sentences)
        if self.reads_terms:
            self._move_misplaced(sentences)
        # Bans, and terms whose source is unknown, are left to the constrained search. That search
        # may lose the other terms again, so they are edited in once more.
        self._edit(self._enforce(sentences, with_anchored=False))
        self._enforce(sentences, with_anchored=True)

    def constrained_query(self, query: Query, constraints: Constraints, draft: str) -> Query:
        """A model that does not read terms would take any cheap form, so it gets no guessed ones."""
        constraints = constraints if self.reads_terms else without_guesses(constraints, draft)
        return query._replace(constraints=constraints, draft=draft)

    def _anchor(self, sentences: Sequence[RepairState]) -> None:
        """Asks the model for the source of a missed term whose own is not given or not found.

        If the draft has the term too few times, the attention there shows it. Otherwise the term
        is read as the whole translation, and may attend to the word that it translates.
        """
        jobs = []
        for sentence in sentences:
            editor, draft = sentence.editor, sentence.best.text
            found = locate(editor.required, draft)
            for required in dict.fromkeys(editor.required):
                alike = [i for i, other in enumerate(editor.required) if other == required]
                spans = [own.span for i in alike if (own := found[i])]
                if len(spans) == len(alike) or any(editor.anchors[i].span for i in alike):
                    continue
                if spans:
                    jobs.append((sentence, alike, draft, spans[0]))
                elif self.decoder.aligns_by_word:
                    target = editor.request.terms[alike[0]].targets[0]
                    jobs.append((sentence, alike, target, (0, len(target))))
        pairs = [(sentence.editor.request.source, text) for sentence, _, text, _ in jobs]
        for (sentence, alike, _, span), scored in zip(
            jobs, self.decoder.rescore(pairs), strict=True
        ):
            request = sentence.editor.request
            taken = [anchor.span for anchor in sentence.editor.anchors if anchor.span]
            if place := source_span(scored.alignment, span, taken, len(alike)):
                source = request.source[slice(*place)]
                terms = tuple(
                    dataclasses.replace(term, source=source) if index in alike else term
                    for index, term in enumerate(request.terms)
                )
                sentence.editor = sentence.editor_for(dataclasses.replace(request, terms=terms))

    def _move_misplaced(self, sentences: Sequence[RepairState]) -> None:
        """A model that reads terms may write one over the wrong word: `Brašna nese tašku` for
        "A girl carries a bag". Its translation without terms is edited instead."""
        anchored = [own for own in sentences if own.best.text and own.editor.can_misplace]
        before = [own for own in self._versions([(s, s.best) for s in anchored]) if own.misplaced]
        queries = [own.sentence.query._replace(input_terms=()) for own in before]
        drafts = self.decoder.search(queries, self.settings, 1)
        pairs = [(own.sentence, draft) for own, [draft] in zip(before, drafts, strict=True)]
        misplaced = {id(own.sentence): own.misplaced for own in before}
        for own in self._edited(self._versions([pair for pair in pairs if pair[1].text])):
            sentence = own.sentence
            is_sound = sentence.unmet(own.candidate.text) <= sentence.unmet(sentence.best.text)
            if is_sound and own.misplaced < misplaced[id(sentence)]:
                sentence.best = own.candidate

    def _rewrite(self, sentences: Sequence[RepairState]) -> None:
        """Translates each source again, with its missed terms in place of their source words."""
        jobs = []
        for sentence in sentences:
            editor = sentence.editor
            missing = [editor.required[index] for index in sentence.missing()]
            # Of a term that is wanted twice, nobody knows yet which one the draft has.
            listed = zip(editor.request.terms, editor.anchors, editor.required, strict=True)
            terms = [(term, anchor) for term, anchor, own in listed if own in missing]
            sources = rewritings(
                editor.request.source, terms, self.phrases.grammar, self.source_lemmatizer
            )
            jobs += [(sentence, sentence.query._replace(source=source)) for source in sources]
        queries, spare = [query for _, query in jobs], self.settings.beam - 1
        found = self.decoder.search(queries, self.settings, 1, spare=spare)
        for (sentence, query), candidates in zip(jobs, found, strict=True):
            sentence.others += candidates
            has_copied = sentence.unmet(candidates[0].text) < sentence.unmet(sentence.best.text)
            # Reading the original, a model would choose the article of the word that was replaced.
            if (
                has_copied or self.decoder.aligns_by_word
            ) and sentence.query.source == sentence.editor.request.source:
                sentence.query = query

    def _edit(self, sentences: Sequence[RepairState]) -> None:
        """Edits the best candidate and the likeliest of its rivals, and keeps the better result."""
        sentences = [own for own in sentences if own.missing() and own.best.text]
        rivals = self._versions([(own, other) for own in sentences for other in own.rivals()])
        likeliest = {id(own.sentence): own for own in sorted(rivals, key=lambda own: own.merit)}
        drafts = self._versions([(own, own.best) for own in sentences])
        starts = [*(own._replace(is_draft=True) for own in drafts), *likeliest.values()]

        def rank(own: _Version) -> tuple[int, int, float]:
            return (
                -own.sentence.unmet(own.candidate.text),
                -own.misplaced,
                own.merit + DRAFT_BONUS * own.is_draft,
            )

        for own in sorted(self._edited(starts), key=rank):
            own.sentence.best, own.sentence.others = own.candidate, []

    def _edited(self, active: list[_Version]) -> list[_Version]:
        """Each version with its terms in their places and forms, in any order."""
        finished = []
        for _ in range(MOST_ROUNDS):
            jobs = []
            for own in active:
                editor, text = own.sentence.editor, own.candidate.text
                if slots := editor.lattice(text, own.alignment):
                    jobs.append((own, slots))
                else:
                    finished.append(own)
            queries = [own.sentence.query for own, _ in jobs]
            texts = self.decoder.choose(queries, [slots for _, slots in jobs], self.settings)
            changed = []
            for (own, _), text in zip(jobs, texts, strict=True):
                if text == own.candidate.text:
                    finished.append(own)
                else:
                    changed.append(own._replace(candidate=own.candidate._replace(text=text)))
            versions = self._versions([(own.sentence, own.candidate) for own in changed])
            active = [
                new._replace(is_draft=old.is_draft)
                for old, new in zip(changed, versions, strict=True)
            ]
        return finished + active

    def _versions(self, pairs: Sequence[tuple[RepairState, Candidate]]) -> list[_Version]:
        texts = [(sentence.editor.request.source, own.text) for sentence, own in pairs]
        distinct = list(dict.fromkeys(texts))
        scored = dict(zip(distinct, self.decoder.rescore(distinct), strict=True))
        versions = []
        for (sentence, candidate), (source, text) in zip(pairs, texts, strict=True):
            own = scored[source, text]
            terms = sentence.editor.dictated(text)
            score = sum(own.log_probs) / len(own.log_probs) ** self.settings.length_penalty
            worth = merit(own, terms, self.source_lemmatizer, self.phrases.lemmatizer)
            versions.append(
                _Version(sentence, candidate._replace(score=score), own.alignment, worth)
            )
        return versions

    def _enforce(
        self, sentences: Sequence[RepairState], *, with_anchored: bool
    ) -> list[RepairState]:
        """Searches again for the sentences at fault, with their bans and terms enforced."""
        jobs = []
        for sentence in sentences:
            constraints, draft = sentence.constraints, sentence.best.text
            pairs = zip(constraints.required, sentence.editor.anchors, strict=True)
            required = tuple(own for own, anchor in pairs if with_anchored or not anchor.span)
            constraints = constraints._replace(required=required)
            query = self.constrained_query(sentence.query, constraints, draft)
            is_new = not with_anchored or any(anchor.span for anchor in sentence.editor.anchors)
            if sentence.unmet(draft) and any(query.constraints) and is_new:
                jobs.append((sentence, query))
        found = self.decoder.enforce([query for _, query in jobs], self.settings, 1)
        for (sentence, _), [best] in zip(jobs, found, strict=True):
            is_no_worse = sentence.unmet(best.text) <= sentence.unmet(sentence.best.text)
            if is_no_worse or not with_anchored:
                sentence.best, sentence.others = best, []
        return [sentence for sentence, _ in jobs]
