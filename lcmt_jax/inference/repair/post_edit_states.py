"""Sets up and runs the repair of sentences whose translation is someone else's."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence, Set

import regex

from data_pipeline.morphology.words import clean
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.drafting import Draft, with_preferred_targets
from lcmt_jax.inference.engine.searcher import Candidate, Query
from lcmt_jax.inference.repair.occlusion import dependent_words
from lcmt_jax.inference.repair.post_editor import PostEditor
from lcmt_jax.inference.repair.steps import Repair, RepairState

Known = Mapping[str, Sequence[str]]
"""For the source of a term, the phrases that a translator may have written for it."""

_PHRASE = regex.compile(r"\p{L}[\p{L} -]{1,60}\p{L}")


def other_translations(context: Context, terms: Iterable[Term]) -> Known:
    """The model's own translations of each term's source, and that source left untranslated."""
    sources = sorted({clean(term.source) for term in terms if term.source})
    sources = [source for source in sources if _PHRASE.fullmatch(source)]
    queries = [Query(source, "a term") for source in sources]
    found = context.text_model.search(queries, context.settings, 1, spare=context.settings.beam - 1)
    grammar, lemmatizer, known = context.phrases.grammar, context.phrases.lemmatizer, {}
    for source, candidates in zip(sources, found, strict=True):
        texts = [candidate.text.strip(" -.") for candidate in candidates]
        texts += [source.title() if grammar.capitalises_nouns else source.lower()]
        phrases = [text for text in texts if _PHRASE.fullmatch(text)]
        words = (text for text in phrases if not grammar.is_function_word(text))
        known[source] = [t if " " in t else lemmatizer.lemmatize([t])[0] for t in words] + phrases[
            -1:
        ]
    return known


def post_edit_state(
    context: Context, request: Request, text: str, missing: Set[str], known: Known
) -> RepairState:
    """`missing` are the labels of the terms to put into `text`."""
    written = with_preferred_targets(context, request)  # Any target passes, but these are written.
    query = Query(request.source, request.place, context.formatter.of(written))
    draft = [Candidate(text, 0.0)]
    state = RepairState(context, Draft(request, query, draft, draft))
    others = dict[str, list[str]]()
    for term, own in zip(request.terms, written.terms, strict=True):
        if term.label in missing:
            others.setdefault(own.label, []).extend(known.get(clean(term.source or ""), ()))
    editor = state.editor
    state.editor = PostEditor(written, editor.required, editor.anchors, editor.phrases, others)
    return state


def post_edit_all(context: Context, states: Sequence[RepairState]) -> None:
    """Repairs the sentences in place. Where attention finds no place for a term, occlusion may."""
    steps = Repair(context)
    steps.post_edit(states)
    jobs = [
        (state, span)
        for state in states
        for index in state.missing()
        if (span := state.editor.anchors[index].span)
    ]
    texts = [(state.editor.request.source, span, state.best.text) for state, span in jobs]
    again = []
    for (state, span), word in zip(jobs, dependent_words(context.text_model, texts), strict=True):
        if word and isinstance(editor := state.editor, PostEditor):
            state.editor = dataclasses.replace(editor, dependent={**editor.dependent, span: word})
            again.append(state)
    steps.post_edit(list(dict.fromkeys(again)))
