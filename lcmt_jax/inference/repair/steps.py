"""Puts the terms that a draft has missed into the translation, in their place and form.

    source      All customers are listed.        customer → Debitor
    draft       Alle Kunden sind aufgeführt.
    rewritten   All Debitoren are listed.        translated again, as most models copy the word
    edited      Alle │ Debitoren │ sind ...      the term's forms where the attention shows `Kunden`

Whatever is still unmet after that is left to the search with dynamic beam allocation.
"""

import dataclasses
import functools
import heapq
from collections.abc import Sequence
from typing import NamedTuple

from data_pipeline.morphology.words import with_capital
from data_pipeline.terminology.anchors import Anchor, anchor_terms
from data_pipeline.terminology.patterns import Constraints, locate, without_guesses
from data_pipeline.terminology.terms import Request
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.drafting import Draft
from lcmt_jax.inference.engine.alignment import Alignment
from lcmt_jax.inference.engine.searcher import Candidate, Query
from lcmt_jax.inference.engine.text_model import Scored
from lcmt_jax.inference.repair.editing import Editor
from lcmt_jax.inference.repair.placement import source_span
from lcmt_jax.inference.repair.ranking import merit
from lcmt_jax.inference.repair.rewriting import rewritings
from lcmt_jax.inference.translation import Translation

MOST_ROUNDS = 4
"""The most rounds of editing. Edits that overlap are made in separate rounds."""
MOST_RIVALS = 2
"""Rescoring a candidate costs half a search, and those that the search ranks lower seldom win."""
DRAFT_BONUS = 0.03
"""Favours the edited draft in a near tie. Rules inflected its articles, which `merit` ignores."""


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
        required, anchors = self.constraints.required, self._anchors(self.request)
        return Editor(self.request, required, anchors, self._context.phrases)

    def editor_for(self, request: Request) -> Editor:
        """`request` has this sentence's terms, of which some may have gained a source."""
        return dataclasses.replace(self.editor, request=request, anchors=self._anchors(request))

    def _anchors(self, request: Request) -> list[Anchor]:
        return anchor_terms(request.terms, request.source, self._context.model.source_lemmatizer)

    def missing(self) -> list[int]:
        """The indices of the anchored terms that the best candidate lacks."""
        found = locate(self.constraints.required, self.best.text)
        return [i for i, match in enumerate(found) if not match and self.editor.anchors[i].span]

    @property
    def can_capitalise(self) -> bool:
        return all(term.inflect for term in self.editor.request.terms)

    def rivals(self) -> list[Candidate]:
        """The best other candidates with the fewest unmet terms, if the best has more unmet."""
        uncut = {other.text: other for other in self.others if other.text and not other.is_cut}
        if self.best.text[:1].isupper():  # A copied term may open a sentence in lower case.
            capitals = [other._replace(text=with_capital(text)) for text, other in uncut.items()]
            uncut = {other.text: other for other in capitals} if self.can_capitalise else uncut
        fewest = min([self.unmet(self.best.text) - 1, *map(self.unmet, uncut)])
        rivals = (other for other in uncut.values() if self.unmet(other.text) == fewest)
        return heapq.nlargest(MOST_RIVALS, rivals, key=lambda rival: rival.score)


class _Rescored(NamedTuple):
    """A candidate that has been scored and aligned against the original source.

    `is_draft` is set if it is the draft, or was edited from the draft.
    """

    sentence: RepairState
    candidate: Candidate
    alignment: Alignment
    merit: float
    is_draft: bool = False

    @property
    def misplaced(self) -> int:
        return self.sentence.editor.misplaced(self.candidate.text, self.alignment)


class Repair:
    """The steps of the repair. Each takes many sentences at once, to fill the model's batches."""

    def __init__(self, context: Context) -> None:
        self.text_model = context.text_model
        self.phrases = context.phrases
        self.settings = context.settings
        self.source_lemmatizer = context.model.source_lemmatizer
        self.reads_terms = context.reads_terms
        # An edit often gives a text that was already scored as another candidate.
        self._scored: dict[tuple[str, str], Scored] = {}

    def run(self, sentences: Sequence[RepairState]) -> None:
        """Repairs the sentences in place: it updates each one's `best` translation and `query`."""
        self._find_sources(sentences)
        if not self.reads_terms:
            self._rewrite(sentences)
        self._edit(sentences)
        if self.reads_terms:
            self._move_misplaced(sentences)
        # Bans, and terms whose source is unknown, are left to the constrained search. That search
        # may lose the other terms again, so they are edited in once more.
        self._edit(self._enforce(sentences, with_anchored=False))
        self._enforce(sentences, with_anchored=True)

    def post_edit(self, sentences: Sequence[RepairState]) -> None:
        """Like `run`, but it only edits each sentence's `best`, and never translates it anew."""
        self._find_sources(sentences)
        sentences = [sentence for sentence in sentences if sentence.missing()]
        for sentence in () if self.reads_terms else sentences:
            for source in self._rewritings(sentence)[:1]:
                sentence.query = sentence.query._replace(source=source)
        for scored in self._edited(self._rescore([(s, s.best) for s in sentences])):
            scored.sentence.best = scored.candidate

    def constrained_query(self, query: Query, constraints: Constraints, draft: str) -> Query:
        """The query with the constraints to enforce.

        A model that does not read terms would write whichever form is likeliest, even a non-word,
        so it is not offered guessed forms.
        """
        constraints = constraints if self.reads_terms else without_guesses(constraints, draft)
        return query._replace(constraints=constraints, draft=draft)

    def _find_sources(self, sentences: Sequence[RepairState]) -> None:
        """Finds the source word of each missed term whose source was not given or not found.

        If the draft has the term, but too few times, the attention of that occurrence is used.
        Otherwise the term alone is scored as the translation, and may attend to its source word.
        """
        jobs = []
        for sentence in sentences:
            editor, draft = sentence.editor, sentence.best.text
            found = locate(editor.required, draft)
            for required in dict.fromkeys(editor.required):
                indices = [i for i, other in enumerate(editor.required) if other == required]
                spans = [match.span for i in indices if (match := found[i])]
                if len(spans) == len(indices) or any(editor.anchors[i].span for i in indices):
                    continue
                if spans:
                    jobs.append((sentence, indices, draft, spans[0]))
                elif self.text_model.aligns_by_word:
                    target = editor.request.terms[indices[0]].targets[0]
                    jobs.append((sentence, indices, target, (0, len(target))))
        pairs = [(sentence.editor.request.source, text) for sentence, _, text, _ in jobs]
        rescored = self.text_model.rescore(pairs)
        for (sentence, indices, _, span), scored in zip(jobs, rescored, strict=True):
            request = sentence.editor.request
            taken = [anchor.span for anchor in sentence.editor.anchors if anchor.span]
            if source_word := source_span(scored.alignment, span, taken, len(indices)):
                source = request.source[slice(*source_word)]
                terms = tuple(
                    dataclasses.replace(term, source=source) if index in indices else term
                    for index, term in enumerate(request.terms)
                )
                sentence.editor = sentence.editor_for(dataclasses.replace(request, terms=terms))

    def _move_misplaced(self, sentences: Sequence[RepairState]) -> None:
        """Repairs sentences in which a model that reads terms wrote one for the wrong word.

        An example is `Brašna nese tašku` ("A bag carries a bag") for "A girl carries a bag". The
        sentence is translated again without terms, and that translation is edited instead.
        """
        anchored = [s for s in sentences if s.best.text and s.editor.can_misplace]
        before = [old for old in self._rescore([(s, s.best) for s in anchored]) if old.misplaced]
        queries = [scored.sentence.query._replace(input_terms=()) for scored in before]
        drafts = self.text_model.search(queries, self.settings, 1)
        pairs = [(scored.sentence, draft) for scored, [draft] in zip(before, drafts, strict=True)]
        misplaced = {id(scored.sentence): scored.misplaced for scored in before}
        for scored in self._edited(self._rescore([pair for pair in pairs if pair[1].text])):
            sentence = scored.sentence
            no_worse = sentence.unmet(scored.candidate.text) <= sentence.unmet(sentence.best.text)
            if no_worse and scored.misplaced < misplaced[id(sentence)]:
                sentence.best = scored.candidate

    def _rewrite(self, sentences: Sequence[RepairState]) -> None:
        """Translates each source again, with its missed terms in place of their source words."""
        jobs = [
            (sentence, sentence.query._replace(source=source))
            for sentence in sentences
            for source in self._rewritings(sentence)
        ]
        queries, spare = [query for _, query in jobs], self.settings.beam - 1
        found = self.text_model.search(queries, self.settings, 1, spare=spare)
        for (sentence, query), candidates in zip(jobs, found, strict=True):
            sentence.others += candidates
            has_copied = sentence.unmet(candidates[0].text) < sentence.unmet(sentence.best.text)
            # Use the rewritten source from now on. Given the original, the model would choose the
            # article of the word that was replaced.
            is_original = sentence.query.source == sentence.editor.request.source
            if (has_copied or self.text_model.aligns_by_word) and is_original:
                sentence.query = query

    def _rewritings(self, sentence: RepairState) -> list[str]:
        editor, grammar = sentence.editor, self.phrases.grammar
        missing = [editor.required[index] for index in sentence.missing()]
        # If a term is wanted twice, we can't tell which one the draft has, so write in both.
        listed = zip(editor.request.terms, editor.anchors, editor.required, strict=True)
        terms = [(term, anchor) for term, anchor, required in listed if required in missing]
        return rewritings(editor.request.source, terms, grammar, self.source_lemmatizer)

    def _edit(self, sentences: Sequence[RepairState]) -> None:
        """Edits the best candidate and the likeliest of its rivals, and keeps the better result."""
        sentences = [s for s in sentences if s.missing() and s.best.text]
        rivals = self._rescore([(s, other) for s in sentences for other in s.rivals()])
        likeliest = {id(r.sentence): r for r in sorted(rivals, key=lambda rival: rival.merit)}
        drafts = self._rescore([(sentence, sentence.best) for sentence in sentences])
        starts = [*(draft._replace(is_draft=True) for draft in drafts), *likeliest.values()]

        def rank(scored: _Rescored) -> tuple[int, int, float]:
            unmet = scored.sentence.unmet(scored.candidate.text)
            return -unmet, -scored.misplaced, scored.merit + DRAFT_BONUS * scored.is_draft

        # A sentence has up to two results. The better comes last, and overwrites the other.
        for scored in sorted(self._edited(starts), key=rank):
            scored.sentence.best, scored.sentence.others = scored.candidate, []

    def _edited(self, active: list[_Rescored]) -> list[_Rescored]:
        """The candidates after their terms have been edited in. Their order is not kept."""
        finished = []
        for _ in range(MOST_ROUNDS):
            jobs = []
            for scored in active:
                editor, text = scored.sentence.editor, scored.candidate.text
                if slots := editor.lattice(text, scored.alignment):
                    jobs.append((scored, slots))
                else:
                    finished.append(scored)
            queries = [scored.sentence.query for scored, _ in jobs]
            texts = self.text_model.best_in_lattice(
                queries, [slots for _, slots in jobs], self.settings
            )
            changed = []
            for (scored, _), text in zip(jobs, texts, strict=True):
                if text == scored.candidate.text:
                    finished.append(scored)
                else:
                    changed.append(scored._replace(candidate=scored.candidate._replace(text=text)))
            rescored = self._rescore([(scored.sentence, scored.candidate) for scored in changed])
            active = [
                new._replace(is_draft=old.is_draft)
                for old, new in zip(changed, rescored, strict=True)
            ]
        return finished + active

    def _rescore(self, pairs: Sequence[tuple[RepairState, Candidate]]) -> list[_Rescored]:
        texts = [(sentence.editor.request.source, candidate.text) for sentence, candidate in pairs]
        new = [pair for pair in dict.fromkeys(texts) if pair not in self._scored]
        self._scored.update(zip(new, self.text_model.rescore(new), strict=True))
        rescored = []
        for (sentence, candidate), (source, text) in zip(pairs, texts, strict=True):
            scored = self._scored[source, text]
            terms = sentence.editor.dictated(text)
            score = sum(scored.log_probs) / len(scored.log_probs) ** self.settings.length_penalty
            value = merit(scored, terms, self.source_lemmatizer, self.phrases.lemmatizer)
            candidate = candidate._replace(score=score)
            rescored.append(_Rescored(sentence, candidate, scored.alignment, value))
        return rescored

    def _enforce(
        self, sentences: Sequence[RepairState], *, with_anchored: bool
    ) -> list[RepairState]:
        """Runs the constrained search for sentences with unmet terms or bans, and returns those.

        Anchored terms are enforced only if `with_anchored` is set.
        """
        jobs = []
        for sentence in sentences:
            constraints, draft = sentence.constraints, sentence.best.text
            pairs = zip(constraints.required, sentence.editor.anchors, strict=True)
            required = tuple(term for term, anchor in pairs if with_anchored or not anchor.span)
            constraints = constraints._replace(required=required)
            query = self.constrained_query(sentence.query, constraints, draft)
            # With no anchored term, this search would repeat the one without them.
            is_repeat = with_anchored and not any(a.span for a in sentence.editor.anchors)
            if sentence.unmet(draft) and any(query.constraints) and not is_repeat:
                jobs.append((sentence, query))
        found = self.text_model.constrained_search([query for _, query in jobs], self.settings, 1)
        for (sentence, _), [best] in zip(jobs, found, strict=True):
            is_no_worse = sentence.unmet(best.text) <= sentence.unmet(sentence.best.text)
            if is_no_worse or not with_anchored:
                sentence.best, sentence.others = best, []
        return [sentence for sentence, _ in jobs]
