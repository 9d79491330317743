"""Stage 3: finds the drafts that need a repair, and gives each sentence its n-best list."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from data_pipeline.localisation.degeneration import degenerations
from data_pipeline.localisation.numbers import with_numbers_as_typed
from data_pipeline.terminology.terms import MAX_TERM_CHARACTERS, MAX_TERMS, Term
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.drafting import Draft
from lcmt_jax.inference.engine.searcher import Candidate
from lcmt_jax.inference.repair.steps import Repair, RepairState
from lcmt_jax.inference.segmentation import lost_from


def repair(context: Context, drafts: Sequence[Draft]) -> list[list[Candidate]]:
    """Each sentence's translations, the best first. A draft with no mistake is left alone."""
    steps, n_best = Repair(context), context.options.n_best
    states = [RepairState(context, draft) for draft in drafts]
    results = [draft.n_best for draft in drafts]
    failed = {index for index, state in enumerate(states) if state.unmet(results[index][0].text)}
    # A model that reads terms may have written all of them, but one over the wrong word.
    has_terms = {index for index, draft in enumerate(drafts) if draft.guaranteed.terms}
    to_repair = failed | has_terms if context.reads_terms else failed
    steps.run([states[index] for index in sorted(to_repair)])
    if context.mode.repairs:
        _put_back_lost_items(context, steps, states)
    for index, state in enumerate(states):
        if index in to_repair or state.best.text != drafts[index].repair_from[0].text:
            results[index] = _headed_by(state.best, results[index][1:])

    # Runners-up must have the terms too, so they come from a constrained search. The best stays
    # first, so that --n-best never changes a repaired translation.
    queries = {
        index: steps.constrained_query(state.query, state.constraints, ranked[0].text)
        for index, (state, ranked) in enumerate(zip(states, results, strict=True))
        if n_best > 1 and (index in failed or any(state.unmet(other.text) for other in ranked))
    }
    found = context.text_model.constrained_search(list(queries.values()), context.settings, n_best)
    for index, others in zip(queries, found, strict=True):
        results[index] = _headed_by(results[index][0], others)[:n_best]
    return results


def _put_back_lost_items(context: Context, steps: Repair, states: Sequence[RepairState]) -> None:
    """Repairs the sentences that lack a number or a symbol once more, with those as terms.

    They are not terms from the start, since the model may write `1,000.5` as `1.000,5`.
    """
    retries = []
    for state in states:
        request, terms = state.request, state.request.terms
        if not (lost := lost_from(context, request, state.best.text)):
            continue
        text = with_numbers_as_typed(state.best.text, request.source, lost)
        state.best = state.best._replace(text=text)
        lost = [item for item in lost_from(context, request, text) if item not in request.targets]
        # A term has to be listed once for each time that it is wanted, lost or not.
        wanted = [item for item in lost_from(context, request, "") if item in lost]
        terms += tuple(Term((item[:MAX_TERM_CHARACTERS],), item, inflect=False) for item in wanted)
        if wanted and len(terms) <= MAX_TERMS:
            draft = Draft(replace(request, terms=terms), state.query, [state.best], [state.best])
            retries.append((state, RepairState(context, draft)))
    steps.run([retry for _, retry in retries])
    for state, retry in retries:
        state.best = min(state.best, retry.best, key=functools.partial(_mistakes, context, state))


def _mistakes(context: Context, state: RepairState, candidate: Candidate) -> tuple[int, int, int]:
    """Unmet terms, then breakdowns such as a loop, then lost items."""
    request, text = state.request, candidate.text
    broken = len([*degenerations(request.source, text)]) + candidate.is_cut
    return state.unmet(text), broken, len(lost_from(context, request, text))


def _headed_by(best: Candidate, others: Sequence[Candidate]) -> list[Candidate]:
    return [best, *(other for other in others if other.text != best.text)]
