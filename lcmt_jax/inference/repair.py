"""Puts the terms that a draft has missed into the translation, in their place and form.

    source      All customers are listed.        customer → Debitor
    draft       Alle Kunden sind aufgeführt.
    rewritten   All Debitoren are listed.        translated again, as most models copy the word
    edited      Alle │ Debitoren │ sind ...      the term's forms where the attention shows `Kunden`

Whatever is still unmet after that is left to the search with dynamic beam allocation.
"""

import dataclasses
import functools
import os
from collections.abc import Sequence
from typing import NamedTuple

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import split_words
from data_pipeline.terminology.anchors import anchor_terms, written_in
from data_pipeline.terminology.patterns import Constraints, locate, without_guesses
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request
from lcmt_jax.decoding.settings import DecodeSettings
from lcmt_jax.inference.alignment import Alignment
from lcmt_jax.inference.decoder import Decoder
from lcmt_jax.inference.editing import Editor
from lcmt_jax.inference.placement import source_span
from lcmt_jax.searcher import Candidate, Query
from lcmt_jax.translation import Translation

MOST_REWRITINGS = 3
"""A term with alternatives is written into the source once with each of its first few."""
MOST_ROUNDS = 4
"""Of editing. Terms whose edits overlap take turns."""
COPY_PENALTY = 2.0
"""Log-probability that a candidate loses for each word that it left in the source language. A model
finds such copies very likely, and T5 leaves whole titles in English."""


class _Sentence:
    """A sentence under repair."""

    def __init__(
        self, editor: Editor, constraints: Constraints, query: Query, drafts: Sequence[Candidate]
    ) -> None:
        self.editor, self.constraints = editor, constraints
        self.query = query
        """What the model reads: the source, or its rewriting once the model has copied from it."""
        self.best, self.others = drafts[0], list(drafts[1:])
        self.faults = functools.cache(self._faults)
        self.log = []

    def _faults(self, text: str) -> int:
        return len(Translation.checked(self.editor.request, self.constraints, text, 0).unmet)

    def missing(self) -> list[int]:
        """The indices of the terms that the best candidate lacks and that have a place."""
        found = locate(self.constraints.required, self.best.text)
        return [i for i, own in enumerate(found) if not own and self.editor.anchors[i].span]

    def rivals(self) -> list[Candidate]:
        """Of the other candidates, those with the fewest faults, if that is fewer than the best's."""
        whole = {own.text: own for own in self.others if own.text and not own.is_cut}
        fewest = min([self.faults(self.best.text) - 1, *map(self.faults, whole)])
        return [own for own in whole.values() if self.faults(own.text) == fewest]


class _Version(NamedTuple):
    """A candidate of a sentence, as the model sees it given the original source."""

    sentence: _Sentence
    candidate: Candidate
    alignment: Alignment
    merit: float
    """What candidates are compared by: the mean log-probability of their words besides terms."""

    @property
    def misplaced(self) -> int:
        return self.sentence.editor.misplaced(self.candidate.text, self.alignment)


@dataclasses.dataclass(frozen=True)
class Repair:
    """The second half of mode `hybrid`."""

    decoder: Decoder
    phrases: Phrases
    source_lemmatizer: Lemmatizer
    settings: DecodeSettings
    reads_terms: bool
    """The model has learned to read terms, and was given them with the draft's source."""

    def run(
        self,
        requests: Sequence[Request],
        queries: Sequence[Query],
        drafts: Sequence[Sequence[Candidate]],
    ) -> list[Candidate]:
        """The best translation of each request. A draft with no fault stays as it is."""
        sentences = [
            _Sentence(
                self._editor(request), self.phrases.constraints(request, inflected=True), *own
            )
            for request, *own in zip(requests, queries, drafts, strict=True)
        ]
        self._anchor(sentences)
        if not self.reads_terms:
            self._rewrite(sentences)
        self._edit(sentences)
        if self.reads_terms:
            self._move_misplaced(sentences)
        # Bans, and terms with no place, are left to the search, which may lose the others again.
        self._edit(self._enforce(sentences, with_anchored=False))
        self._enforce(sentences, with_anchored=True)
        if "LOG" in os.environ:
            import pickle

            pickle.dump(
                [(s.editor.request.source, s.log, s.best.text) for s in sentences],
                open(os.environ["LOG"], "ab"),
            )
        return [own.best for own in sentences]

    def _editor(self, request: Request) -> Editor:
        required = self.phrases.constraints(request, inflected=True).required
        anchors = anchor_terms(request.terms, request.source, self.source_lemmatizer)
        return Editor(request, required, anchors, self.phrases)

    def _anchor(self, sentences: Sequence[_Sentence]) -> None:
        """Asks the model for the source of a missed term whose own is not given or not found.

        If the draft has the term too few times, the attention there shows it. Otherwise the term
        is read as the whole translation, and may attend to the word that it translates.
        """
        jobs = []
        for sentence in sentences:
            editor, draft = sentence.editor, sentence.best.text
            found = locate(editor.required, draft)
            for own in dict.fromkeys(editor.required):
                alike = [i for i, other in enumerate(editor.required) if other == own]
                spans = [place.span for i in alike if (place := found[i])]
                if len(spans) < len(alike) and not any(editor.anchors[i].span for i in alike):
                    target = editor.request.terms[alike[0]].targets[0]
                    text, span = (draft, spans[0]) if spans else (target, (0, len(target)))
                    if spans or self.decoder.aligns_by_word:
                        jobs.append((sentence, alike, text, span))
        pairs = [(sentence.editor.request.source, text) for sentence, _, text, _ in jobs]
        for (sentence, alike, _, span), own in zip(jobs, self.decoder.rescore(pairs), strict=True):
            request = sentence.editor.request
            taken = [anchor.span for anchor in sentence.editor.anchors if anchor.span]
            if place := source_span(own.alignment, span, taken, len(alike)):
                source = request.source[slice(*place)]
                terms = tuple(
                    dataclasses.replace(term, source=source) if index in alike else term
                    for index, term in enumerate(request.terms)
                )
                sentence.editor = self._editor(dataclasses.replace(request, terms=terms))

    def _move_misplaced(self, sentences: Sequence[_Sentence]) -> None:
        """A model that reads terms may write one over the wrong word: `Brašna nese tašku` for
        "A girl carries a bag". Its translation without terms is edited instead."""
        anchored = [own for own in sentences if own.best.text and own.editor.can_misplace]
        before = [own for own in self._versions([(s, s.best) for s in anchored]) if own.misplaced]
        queries = [own.sentence.query._replace(hints=()) for own in before]
        drafts = self.decoder.search(queries, self.settings, 1)
        pairs = [(own.sentence, draft) for own, [draft] in zip(before, drafts, strict=True)]
        misplaced = {id(own.sentence): own.misplaced for own in before}
        for own in self._edited(self._versions([pair for pair in pairs if pair[1].text])):
            sentence = own.sentence
            is_sound = sentence.faults(own.candidate.text) <= sentence.faults(sentence.best.text)
            if is_sound and own.misplaced < misplaced[id(sentence)]:
                sentence.best = own.candidate

    def _rewrite(self, sentences: Sequence[_Sentence]) -> None:
        """Translates each source again, with its missed terms in place of their source words."""
        jobs = [
            (own, own.query._replace(source=s)) for own in sentences for s in self._rewritings(own)
        ]
        spare = self.settings.beam - 1
        found = self.decoder.search([query for _, query in jobs], self.settings, 1, spare=spare)
        for (sentence, query), candidates in zip(reversed(jobs), reversed(found), strict=True):
            sentence.others += candidates
            if sentence.faults(candidates[0].text) < sentence.faults(sentence.best.text):
                sentence.query = query

    def _rewritings(self, sentence: _Sentence) -> list[str]:
        editor = sentence.editor
        missing = [editor.required[index] for index in sentence.missing()]
        # Of a term that is wanted twice, nobody knows yet which one the draft has.
        wanted = [
            (term, anchor)
            for term, anchor, own in zip(
                editor.request.terms, editor.anchors, editor.required, strict=True
            )
            if own in missing and anchor.span and not anchor.is_shared
        ]
        source, sources = editor.request.source, []
        for rank in range(MOST_REWRITINGS):
            replacements = []
            for term, anchor in wanted:
                target = term.targets[min(rank, len(term.targets) - 1)]
                if anchor.is_plural and term.inflect:
                    target = self.phrases.grammar.plural(target)
                replacements += [(span, target) for span in (anchor.span, *anchor.repeats) if span]
            sources.append(written_in(source, replacements))
            if replacements and not rank:  # Title case makes a model copy, and not translate.
                sources.append(written_in(self._in_sentence_case(source), replacements))
        return [own for own in dict.fromkeys(sources) if own != source]

    def _in_sentence_case(self, source: str) -> str:
        """The source with no capitals but the first, those of names, and those of codes."""
        letters = list(source)
        for word in [word for word in split_words(source) if word.text.isalpha()][1:]:
            if word.text.istitle() and word.text[1:] and len(word.text[0].lower()) == 1:
                [lemma] = self.source_lemmatizer.lemmatize([word.text], sentence=True)
                letters[word.start] = word.text[0].lower() if lemma.islower() else word.text[0]
        return "".join(letters)

    def _edit(self, sentences: Sequence[_Sentence]) -> None:
        """Edits the best candidate and the likeliest of its rivals, and keeps the better result."""
        sentences = [own for own in sentences if own.missing() and own.best.text]
        rivals = self._versions([(own, other) for own in sentences for other in own.rivals()])
        likeliest = {id(own.sentence): own for own in sorted(rivals, key=lambda own: own.merit)}
        starts = [*self._versions([(own, own.best) for own in sentences]), *likeliest.values()]
        for own in starts:
            own.sentence.log.append(("start", own.candidate.text, own.merit))

        def rank(own: _Version) -> tuple[int, int, float]:
            return -own.sentence.faults(own.candidate.text), -own.misplaced, own.merit

        for own in sorted(self._edited(starts), key=rank):
            own.sentence.log.append(
                ("e", own.candidate.text, own.merit, own.sentence.faults(own.candidate.text))
            )
            own.sentence.best, own.sentence.others = own.candidate, []

    def _edited(self, active: list[_Version]) -> list[_Version]:
        """Each version with its terms in their places and forms, in any order."""
        finished = []
        for round_ in range(MOST_ROUNDS):
            jobs = []
            for own in active:
                editor, text = own.sentence.editor, own.candidate.text
                is_due = not round_ or own.sentence.faults(text)
                if is_due and (slots := editor.lattice(text, own.alignment)):
                    jobs.append((own, slots))
                else:
                    finished.append(own)
            queries = [own.sentence.query for own, _ in jobs]
            texts = self.decoder.choose(queries, [slots for _, slots in jobs], self.settings)
            edited = zip(jobs, texts, strict=True)
            active = self._versions(
                [(v.sentence, v.candidate._replace(text=t)) for (v, _), t in edited]
            )
        return finished + active

    def _versions(self, pairs: Sequence[tuple[_Sentence, Candidate]]) -> list[_Version]:
        texts = [(sentence.editor.request.source, own.text) for sentence, own in pairs]
        distinct = list(dict.fromkeys(texts))
        scored = dict(zip(distinct, self.decoder.rescore(distinct), strict=True))
        versions = []
        for (sentence, candidate), (source, text) in zip(pairs, texts, strict=True):
            own, penalty = scored[source, text], self.settings.length_penalty
            terms = [found.span for found in locate(sentence.constraints.required, text) if found]
            # A term is unlikely in every candidate, and would weigh most on the shortest.
            log_probs = own.log_probs_outside(terms)
            merit = (sum(log_probs) - COPY_PENALTY * self._copied(source, text)) / len(log_probs)
            score = sum(own.log_probs) / len(own.log_probs) ** penalty
            versions.append(
                _Version(sentence, candidate._replace(score=score), own.alignment, merit)
            )
        return versions

    def _copied(self, source: str, text: str) -> int:
        """How many words of the source language a translation has left as they were."""
        own = {word.text.lower() for word in split_words(source)}
        words = (word.text for word in split_words(text) if word.text.lower() in own)
        target = self.phrases.lemmatizer
        return sum(
            word[1:].islower()
            and self.source_lemmatizer.knows(word.lower())
            and not target.knows(word)
            for word in words
        )

    def _enforce(self, sentences: Sequence[_Sentence], *, with_anchored: bool) -> list[_Sentence]:
        """Searches again for the sentences at fault, with their bans and terms enforced."""
        jobs = []
        for sentence in sentences:
            constraints, draft = sentence.constraints, sentence.best.text
            pairs = zip(constraints.required, sentence.editor.anchors, strict=True)
            required = tuple(own for own, anchor in pairs if with_anchored or not anchor.span)
            constraints = constraints._replace(required=required)
            if not self.reads_terms:
                constraints = without_guesses(constraints, draft)
            query = sentence.query._replace(constraints=constraints, draft=draft)
            is_new = not with_anchored or any(anchor.span for anchor in sentence.editor.anchors)
            if sentence.faults(draft) and any(constraints) and is_new:
                jobs.append((sentence, query))
        found = self.decoder.enforce([query for _, query in jobs], self.settings, 1)
        for (sentence, _), [best] in zip(jobs, found, strict=True):
            sentence.log.append(("dba", best.text, best.score, sentence.faults(best.text)))
            if not with_anchored or sentence.faults(best.text) <= sentence.faults(
                sentence.best.text
            ):
                sentence.best, sentence.others = best, []
        return [sentence for sentence, _ in jobs]
