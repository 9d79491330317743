"""Stage 2: a first translation of each sentence, with the terms used as the mode says."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from data_pipeline.localisation.degeneration import degenerations
from data_pipeline.morphology.words import split_words
from data_pipeline.terminology.terms import MAX_TERM_CHARACTERS, MAX_TERMS, Request, Term
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.engine.searcher import Candidate, Query
from lcmt_jax.inference.segmentation import unreadable
from lcmt_jax.inference.translation import Translation


class Draft(NamedTuple):
    """The first translations of a sentence, and what the repair has to make sure of.

    Attributes:
        guaranteed: The terms and bans that the repair enforces. In hybrid mode these are all of
            them; otherwise they are the placeholders and symbols to copy, and in forced mode any
            terms that repairing those must keep.
        query: What the model was given.
        n_best: The translations, the best first.
        repair_from: The best translation, and any runners-up, which may have a missed term by
            chance.
    """

    guaranteed: Request
    query: Query
    n_best: list[Candidate]
    repair_from: list[Candidate]


def draft(context: Context, requests: Sequence[Request]) -> list[Draft]:
    copies = [_terms_to_copy(context, request) for request in requests]
    requests = [with_preferred_targets(context, request) for request in requests]
    search = _constrained_drafts if context.mode.constrains_draft else _unconstrained_drafts
    return search(context, requests, copies)


def _unconstrained_drafts(
    context: Context, requests: Sequence[Request], copies: Sequence[tuple[Term, ...]]
) -> list[Draft]:
    def search(indices: Sequence[int], n_best: int) -> list[list[Candidate]]:
        spare = context.settings.beam - 1 if context.model.term_form == "none" else 0
        chosen = [queries[index] for index in indices]
        found = context.text_model.search(chosen, context.settings, n_best, spare=spare)
        if not context.mode.repairs:
            return found
        return [_broken_last(requests[i], ranked) for i, ranked in zip(indices, found, strict=True)]

    requests, n_best = list(map(_with_terms, requests, copies)), context.options.n_best
    queries = [
        _query(request)._replace(input_terms=context.formatter.of(request))
        for request in _with_alternatives_chosen(context, requests)
    ]
    if not context.mode.repairs:
        pairs = zip(requests, copies, strict=True)
        requests = [Request(request.source, terms, place=request.place) for request, terms in pairs]
    found = search(range(len(queries)), n_best)
    # An n-best search runs longer and may find another best. The repair starts from what a 1-best
    # search finds, so that --n-best never changes a repaired translation.
    again = [i for i, r in enumerate(requests) if n_best > 1 and (r.terms or r.avoid)]
    one_best = dict(zip(again, search(again, 1), strict=True))
    return [
        Draft(requests[index], queries[index], ranked[:n_best], one_best.get(index, ranked))
        for index, ranked in enumerate(found)
    ]


def _constrained_drafts(
    context: Context, requests: Sequence[Request], copies: Sequence[tuple[Term, ...]]
) -> list[Draft]:
    queries, guaranteed = [], []
    for request, terms in zip(requests, copies, strict=True):
        stand_ins = terms[: len(request.stand_ins)]
        constraints = context.phrases.constraints(_with_terms(request, stand_ins), inflected=False)
        queries.append(_query(request)._replace(constraints=constraints))
        # Symbols outside the vocabulary all become the unknown piece, so the search cannot enforce
        # them. They are left to the repair, which must then keep the terms as typed.
        as_typed = tuple(dataclasses.replace(term, inflect=False) for term in request.terms)
        repaired = dataclasses.replace(request, terms=as_typed + terms)
        guaranteed.append(repaired if terms != stand_ins else Request(request.source))
    found = context.text_model.search(queries, context.settings, context.options.n_best)
    return [
        Draft(request, _query(request), ranked, ranked[:1])
        for request, ranked in zip(guaranteed, found, strict=True)
    ]


def _terms_to_copy(context: Context, request: Request) -> tuple[Term, ...]:
    """Terms for what every mode must copy: placeholders' stand-ins, then unknown symbols."""
    room = max(0, MAX_TERMS - len(request.terms) - len(request.stand_ins))
    symbols = [text for text in unreadable(context, request) if len(text) <= MAX_TERM_CHARACTERS]
    texts = (*request.stand_ins, *symbols[:room])
    return tuple(Term((text,), source=text, inflect=False, reference_form=text) for text in texts)


def with_preferred_targets(context: Context, request: Request) -> Request:
    """Limits each term to its preferred targets, unless all of those are banned."""
    terms = []
    for term in request.terms:
        usable = tuple(t for t in term.preferred if not context.phrases.is_banned(t, request.avoid))
        terms.append(dataclasses.replace(term, targets=usable, preferred=()) if usable else term)
    return dataclasses.replace(request, terms=tuple(terms))


def _with_alternatives_chosen(context: Context, requests: Sequence[Request]) -> list[Request]:
    """Picks one target of each term that has more alternatives than the model can read.

    It runs a constrained search that accepts any alternative, and keeps the one that was written.
    """
    formatter, chosen = context.formatter, list(requests)
    queries = {
        index: Query(
            request.source,
            request.place,
            formatter.of(request),
            context.phrases.constraints(request, inflected=True),
        )
        for index, request in enumerate(requests)
        if any(map(formatter.needs_choosing, request.terms))
    }
    found = context.text_model.constrained_search(
        [*queries.values()], context.settings, context.options.n_best
    )
    for (index, query), (best, *_) in zip(queries.items(), found, strict=True):
        request, terms = requests[index], []
        checked = Translation.checked(request, query.constraints, best.text, 0)
        used = [placed.target for placed in checked.terms]
        for term in request.terms:
            target = next((target for target in used if target in term.targets), term.targets[0])
            needs_choice = formatter.needs_choosing(term)
            terms.append(dataclasses.replace(term, targets=(target,)) if needs_choice else term)
        chosen[index] = dataclasses.replace(request, terms=tuple(terms))
    return chosen


def _broken_last(request: Request, ranked: list[Candidate]) -> list[Candidate]:
    """Moves back the candidates that loop, are far too short or swap positional arguments."""

    def is_broken(candidate: Candidate) -> bool:
        words = dict.fromkeys(word.text for word in split_words(candidate.text))
        order = [request.positional.index(word) for word in words if word in request.positional]
        return order != sorted(order) or any(degenerations(request.source, candidate.text))

    return sorted(ranked, key=is_broken)


def _with_terms(request: Request, more: tuple[Term, ...]) -> Request:
    return dataclasses.replace(request, terms=request.terms + more)


def _query(request: Request) -> Query:
    return Query(request.source, request.place, words=request.targets)
