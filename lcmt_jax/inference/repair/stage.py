"""Stage 3: finds the drafts that need a repair, and gives each sentence its n-best list."""

from collections.abc import Sequence

from lcmt_jax.inference.context import Context
from lcmt_jax.inference.drafting import Draft
from lcmt_jax.inference.engine.searcher import Candidate
from lcmt_jax.inference.repair.steps import Repair, RepairState


def repair(context: Context, drafts: Sequence[Draft]) -> list[list[Candidate]]:
    """Each sentence's translations, the best first. A draft with no mistake is left alone."""
    steps, n_best = Repair(context), context.options.n_best
    states = [RepairState(context, draft) for draft in drafts]
    results = [draft.n_best for draft in drafts]
    failed = {index for index, state in enumerate(states) if state.unmet(results[index][0].text)}
    # A model that reads terms may have written all of them, but one over the wrong word.
    has_terms = {index for index, draft in enumerate(drafts) if draft.guaranteed.terms}
    to_repair = sorted(failed | has_terms if context.reads_terms else failed)
    steps.run([states[index] for index in to_repair])
    for index in to_repair:
        results[index] = _headed_by(states[index].best, results[index][1:])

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


def _headed_by(best: Candidate, others: Sequence[Candidate]) -> list[Candidate]:
    return [best, *(other for other in others if other.text != best.text)]
