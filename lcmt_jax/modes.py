"""The four ways to use terms, for sentences that fit the model."""

import dataclasses
from collections.abc import Sequence

from data_pipeline.terminology.patterns import without_guesses
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.decoding.settings import DecodeSettings
from lcmt_jax.hints import Hints
from lcmt_jax.searcher import Candidate, Query, Searcher
from lcmt_jax.translation import Translation


@dataclasses.dataclass(frozen=True)
class Modes:
    searcher: Searcher
    phrases: Phrases
    hints: Hints
    settings: DecodeSettings
    n_best: int

    def run(self, mode: str, requests: Sequence[Request]) -> list[list[Candidate]]:
        stand_ins = [
            Request(
                r.source,
                tuple(Term((word,), word, False, word) for word in r.stand_ins),
                place=r.place,
            )
            for r in requests
        ]
        requests = [
            dataclasses.replace(request, terms=request.terms + more.terms)
            for request, more in zip(requests, stand_ins, strict=True)
        ]
        if mode == "forced":
            as_typed = [self.phrases.constraints(request, inflected=False) for request in requests]
            return self._search(
                [Query(r.source, r.place, (), c) for r, c in zip(requests, as_typed, strict=True)]
            )
        queries = [
            Query(request.source, request.place, self.hints.of(request))
            for request in self._with_alternatives_chosen(requests)
        ]
        return self._repaired(
            requests if mode == "hybrid" else stand_ins, queries, self._search(queries)
        )

    def _search(self, queries: Sequence[Query]) -> list[list[Candidate]]:
        return self.searcher.search(queries, self.settings, self.n_best)

    def _enforce(self, queries: Sequence[Query]) -> list[list[Candidate]]:
        # A wider beam takes fewer sentences at a time, for about the same memory.
        beam = max(self.settings.beam, self.settings.repair_beam)
        batch_size = max(1, self.settings.batch_size * self.settings.beam // beam)
        wider = dataclasses.replace(self.settings, beam=beam, batch_size=batch_size)
        return self.searcher.search(queries, wider, self.n_best, self.settings.repair_reward)

    def _repaired(
        self, requests: Sequence[Request], queries: Sequence[Query], results: list[list[Candidate]]
    ) -> list[list[Candidate]]:
        """Searches again, with the terms enforced, wherever a candidate misses one."""
        failed, kept = {}, {}
        for index, (request, found) in enumerate(zip(requests, results, strict=True)):
            constraints = self.phrases.constraints(request, inflected=True)
            sound = [
                not Translation.checked(request, constraints, c.text, c.score).unmet for c in found
            ]
            if not all(sound):
                # A model that has not read a term takes whichever form is cheapest, real or not.
                if self.hints.form == "none":
                    constraints = without_guesses(constraints, found[0].text)
                failed[index] = queries[index]._replace(
                    constraints=constraints, draft=found[0].text
                )
                # A sound best stays the best, however many runners-up are asked for.
                kept[index] = found[:1] if sound[0] else []
        repaired = list(results)
        for index, candidates in zip(failed, self._enforce(list(failed.values())), strict=True):
            others = [c for c in candidates if c.text not in [best.text for best in kept[index]]]
            repaired[index] = (kept[index] + others)[: self.n_best]
        return repaired

    def _with_alternatives_chosen(self, requests: Sequence[Request]) -> list[Request]:
        """Settles alternatives that the model cannot read, by a search in which any one counts."""
        chosen = list(requests)
        queries = {
            index: Query(
                request.source,
                request.place,
                self.hints.of(request),
                self.phrases.constraints(request, inflected=True),
            )
            for index, request in enumerate(requests)
            if any(map(self.hints.needs_choosing, request.terms))
        }
        for index, (draft, *_) in zip(queries, self._enforce(list(queries.values())), strict=True):
            checked = Translation.checked(
                requests[index], queries[index].constraints, draft.text, draft.score
            )
            used = [placed.target for placed in checked.terms]
            terms = tuple(
                dataclasses.replace(
                    term, targets=(next((t for t in used if t in term.targets), term.targets[0]),)
                )
                if self.hints.needs_choosing(term)
                else term
                for term in requests[index].terms
            )
            chosen[index] = dataclasses.replace(requests[index], terms=terms)
        return chosen
