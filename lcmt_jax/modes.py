"""The four ways to use terms, for sentences that fit the model."""

import dataclasses
from collections.abc import Sequence

from data_pipeline.encoding.unknown import unreadable_parts
from data_pipeline.morphology.words import clean
from data_pipeline.terminology.patterns import Constraints, without_guesses
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import MAX_TERM_CHARACTERS, MAX_TERMS, Request, Term
from lcmt_jax.decoding.settings import DecodeSettings
from lcmt_jax.hints import Hints
from lcmt_jax.inference.decoder import Decoder
from lcmt_jax.inference.repair import Repair
from lcmt_jax.searcher import Candidate, Query, Searcher
from lcmt_jax.translation import Translation


@dataclasses.dataclass
class Modes:
    """Translates sentences in any mode, with one model and one set of options."""

    searcher: Searcher
    phrases: Phrases
    hints: Hints
    settings: DecodeSettings
    n_best: int
    decoder: Decoder = None  # type: ignore[assignment]
    """Around `searcher`. One that is kept between calls need not choose its alignment again."""
    learned_terms: bool = True
    """The model was trained to read terms, whether or not it is given any now."""

    def __post_init__(self) -> None:
        self.decoder = self.decoder or Decoder(self.searcher, self.phrases.lemmatizer)
        self._repair = Repair(
            self.decoder,
            self.phrases,
            self.hints.source_lemmatizer,
            self.settings,
            self.hints.form != "none",
        )

    def run(self, mode: str, requests: Sequence[Request]) -> list[list[Candidate]]:
        copies = [self._copied(mode, request) for request in requests]
        requests = [dataclasses.replace(own, terms=self._preferred(own)) for own in requests]
        if mode == "forced":
            return self._forced(requests, copies)
        requests = list(map(_with_terms, requests, copies))
        queries = [
            _query(request)._replace(hints=self.hints.of(request))
            for request in self._with_alternatives_chosen(requests)
        ]
        if mode != "hybrid":
            pairs = zip(requests, copies, strict=True)
            requests = [Request(own.source, terms, place=own.place) for own, terms in pairs]
        return self._repaired(requests, queries, self._draft(queries, self.n_best))

    def _forced(
        self, requests: Sequence[Request], copies: Sequence[tuple[Term, ...]]
    ) -> list[list[Candidate]]:
        queries, unreadable = [], {}
        for index, (request, own) in enumerate(zip(requests, copies, strict=True)):
            enforced = _with_terms(request, own[: len(request.stand_ins)])
            constraints = self.phrases.constraints(enforced, inflected=False)
            queries.append(_query(request)._replace(constraints=constraints))
            # To the search, all symbols that the model cannot read are one and the same piece.
            if own[len(request.stand_ins) :]:
                fixed = tuple(dataclasses.replace(term, inflect=False) for term in request.terms)
                unreadable[index] = dataclasses.replace(request, terms=fixed + own)
        results = self.decoder.search(queries, self.settings, self.n_best)
        repaired = self._repair.run(
            list(unreadable.values()),
            [_query(own) for own in unreadable.values()],
            [results[index][:1] for index in unreadable],
        )
        for index, (best, _) in zip(unreadable, repaired, strict=True):
            results[index][0] = best
        return results

    def _draft(self, queries: Sequence[Query], n_best: int) -> list[list[Candidate]]:
        # A model that cannot read terms may have one in a runner-up by chance.
        spare = 0 if self.learned_terms else self.settings.beam - 1
        return self.decoder.search(queries, self.settings, n_best, spare=spare)

    def unreadable(self, mode: str, request: Request) -> list[str]:
        """The names and symbols that the model cannot read, and that no term translates."""
        vocabulary = self.searcher.vocabulary
        # In mode none, a Marian model writes just what Marian would.
        if mode == "none" and not vocabulary.writes_unknown:
            return []
        claimed = " ".join(term.source or "" for term in request.terms) * (mode != "none")
        return [
            own for own in unreadable_parts(clean(request.source), vocabulary) if own not in claimed
        ]

    def _copied(self, mode: str, request: Request) -> tuple[Term, ...]:
        """What every mode has to bring through as it is."""
        room = max(0, MAX_TERMS - len(request.terms) - len(request.stand_ins))
        short = [own for own in self.unreadable(mode, request) if len(own) <= MAX_TERM_CHARACTERS]
        return tuple(Term((own,), own, False, own) for own in (*request.stand_ins, *short[:room]))

    def _preferred(self, request: Request) -> tuple[Term, ...]:
        """An admitted target is used only where every preferred one is banned."""
        terms = []
        for term in request.terms:
            usable = tuple(
                t for t in term.preferred if not self.phrases.is_banned(t, request.avoid)
            )
            terms.append(
                dataclasses.replace(term, targets=usable, preferred=()) if usable else term
            )
        return tuple(terms)

    def _repaired(
        self, requests: Sequence[Request], queries: Sequence[Query], drafts: list[list[Candidate]]
    ) -> list[list[Candidate]]:
        """A best draft that has all of its terms is left alone."""
        constraints = [self.phrases.constraints(request, inflected=True) for request in requests]

        def is_sound(index: int, candidate: Candidate) -> bool:
            request = requests[index]
            return not Translation.checked(request, constraints[index], candidate.text, 0).unmet

        failed = {index for index, found in enumerate(drafts) if not is_sound(index, found[0])}
        reads_terms = self._repair.reads_terms
        # A model that reads terms may have written all of them, but one in the wrong place.
        doubtful = [i for i, r in enumerate(requests) if i in failed or (reads_terms and r.terms)]
        own_queries = [queries[index] for index in doubtful]
        # The repair starts from the same drafts whatever n_best is, and so ends the same.
        starts = self._draft(own_queries, 1) if self.n_best > 1 else [drafts[i] for i in doubtful]
        repaired = self._repair.run([requests[index] for index in doubtful], own_queries, starts)
        results = [found[: self.n_best] for found in drafts]
        queries = list(queries)
        for index, (best, query) in zip(doubtful, repaired, strict=True):
            queries[index] = query
            results[index] = [best, *(own for own in results[index][1:] if own.text != best.text)]

        # Runners-up come from a search with the terms enforced. They never displace the best.
        wanted = {
            index: self._enforcing(queries[index], constraints[index], found[0])
            for index, found in enumerate(results)
            if self.n_best > 1 and (index in failed or not all(is_sound(index, c) for c in found))
        }
        others = self.decoder.enforce(list(wanted.values()), self.settings, self.n_best)
        for index, found in zip(wanted, others, strict=True):
            best = results[index][0]
            results[index] = [best, *(c for c in found if c.text != best.text)][: self.n_best]
        return results

    def _enforcing(self, query: Query, constraints: Constraints, best: Candidate) -> Query:
        if self.hints.form == "none":
            constraints = without_guesses(constraints, best.text)
        return query._replace(constraints=constraints, draft=best.text)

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
        drafts = self.decoder.enforce(list(queries.values()), self.settings, self.n_best)
        for index, (draft, *_) in zip(queries, drafts, strict=True):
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


def _with_terms(request: Request, more: tuple[Term, ...]) -> Request:
    return dataclasses.replace(request, terms=request.terms + more)


def _query(request: Request) -> Query:
    return Query(request.source, request.place, words=request.targets)
