"""The four ways to use terms, for sentences that fit the model."""

import dataclasses
from collections.abc import Sequence

from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request
from lcmt_jax.decoding.settings import DecodeSettings
from lcmt_jax.searcher import Candidate, Query, Searcher
from lcmt_jax.translation import Translation


@dataclasses.dataclass(frozen=True)
class Modes:
    searcher: Searcher
    phrases: Phrases
    term_form: str
    settings: DecodeSettings
    n_best: int

    def run(self, mode: str, requests: Sequence[Request]) -> list[list[Candidate]]:
        if mode == "none":
            return self._search([Query(request.source, request.place) for request in requests])
        if mode == "forced":
            as_typed = [self.phrases.constraints(request, inflected=False) for request in requests]
            return self._search(
                [Query(r.source, r.place, (), c) for r, c in zip(requests, as_typed, strict=True)]
            )
        hints = [self._hints(request) for request in self._with_one_target_each(requests)]
        results = self._search(
            [Query(r.source, r.place, h) for r, h in zip(requests, hints, strict=True)]
        )
        if mode == "hybrid":
            sound = [
                self._sound(request, found)
                for request, found in zip(requests, results, strict=True)
            ]
            failed = [index for index, found in enumerate(results) if sound[index] != found]
            repaired = self._enforce([requests[i] for i in failed], [hints[i] for i in failed])
            for index, candidates in zip(failed, repaired, strict=True):
                # A sound best stays the best, however many runners-up are asked for.
                best = sound[index][:1] if sound[index][:1] == results[index][:1] else []
                others = [c for c in candidates if c.text not in [kept.text for kept in best]]
                results[index] = (best + others)[: self.n_best]
        return results

    def _search(self, queries: Sequence[Query]) -> list[list[Candidate]]:
        return self.searcher.search(queries, self.settings, self.n_best)

    def _enforce(
        self, requests: Sequence[Request], hints: Sequence[Sequence[str]]
    ) -> list[list[Candidate]]:
        queries = [
            Query(
                request.source,
                request.place,
                terms,
                self.phrases.constraints(request, inflected=True),
            )
            for request, terms in zip(requests, hints, strict=True)
        ]
        # A wider beam takes fewer sentences at a time, for about the same memory.
        beam = max(self.settings.beam, self.settings.repair_beam)
        batch_size = max(1, self.settings.batch_size * self.settings.beam // beam)
        wider = dataclasses.replace(self.settings, beam=beam, batch_size=batch_size)
        return self.searcher.search(queries, wider, self.n_best, self.settings.repair_reward)

    def _check(self, request: Request, candidate: Candidate) -> Translation:
        return Translation.checked(
            request, self.phrases.constraints(request, inflected=True), *candidate
        )

    def _sound(self, request: Request, candidates: list[Candidate]) -> list[Candidate]:
        return [candidate for candidate in candidates if not self._check(request, candidate).unmet]

    def _hints(self, request: Request) -> list[str]:
        """The terms as the model learned to read them. It cannot read alternatives."""
        if self.term_form == "none":
            return []
        return [
            self.phrases.lemmas(term.targets[0])
            if self.term_form == "lemma" and term.inflect
            else term.targets[0]
            for term in request.terms
            if len(term.targets) == 1
        ]

    def _with_one_target_each(self, requests: Sequence[Request]) -> list[Request]:
        """Lets the model choose among alternatives, by a search in which any of them counts."""
        chosen = list(requests)
        if self.term_form == "none":
            return chosen
        open_ = [
            i
            for i, request in enumerate(requests)
            if any(len(t.targets) > 1 for t in request.terms)
        ]
        drafts = self._enforce(
            [requests[i] for i in open_], [self._hints(requests[i]) for i in open_]
        )
        for index, (draft, *_) in zip(open_, drafts, strict=True):
            used = [placed.target for placed in self._check(requests[index], draft).terms]
            terms = tuple(
                dataclasses.replace(
                    term, targets=(next((t for t in used if t in term.targets), term.targets[0]),)
                )
                for term in requests[index].terms
            )
            chosen[index] = dataclasses.replace(requests[index], terms=terms)
        return chosen
