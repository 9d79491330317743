"""Checks a finished translation for its terms, bans, tags, placeholders and numbers.

It needs no model, so it checks a person's translation as it does the model's.
"""

import dataclasses

from data_pipeline.localisation.arguments import numbering_for
from data_pipeline.localisation.lost_items import lost_items
from data_pipeline.localisation.tags.integrity import markup_problems
from data_pipeline.localisation.tags.lifting import lift_tags
from data_pipeline.localisation.tags.tagged_text import TaggedText
from data_pipeline.morphology.words import clean
from data_pipeline.terminology.anchors import Containers
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request
from lcmt_jax.inference.translation import PlacedTerm, Translation


def check_text(
    phrases: Phrases, request: Request, text: str, language: str, containers: Containers = ()
) -> Translation:
    """Checks `text` against the request, which has its source as given, in `language`."""
    source = lift_tags(request.source, language, request.targets)
    target = lift_tags(text, phrases.lemmatizer.language, request.targets)
    result = check_terms(phrases, request, target, containers)
    return dataclasses.replace(
        result, unmet=result.unmet + check_copies(phrases, request, source, target)
    )


def check_terms(
    phrases: Phrases,
    request: Request,
    text: TaggedText,
    containers: Containers = (),
    *,
    inflected: bool = True,
) -> Translation:
    """Looks for the terms and bans in the plain text, and gives their spans in the tagged one."""
    constraints = phrases.constraints(request, inflected=inflected)
    result = Translation.checked(request, constraints, text.plain, 0.0, containers)
    spans = [(term.target, text.tagged_span(term.span)) for term in result.terms]
    terms = [PlacedTerm(target, text.tagged[slice(*span)], span) for target, span in spans]
    return dataclasses.replace(result, text=text.tagged, terms=terms)


def check_copies(
    phrases: Phrases, request: Request, source: TaggedText, text: TaggedText
) -> list[str]:
    """A message for each tag, placeholder, number or symbol that did not come through as it is."""
    problems = markup_problems(source, text.tagged, request.format_flags, request.targets)
    if syntax := numbering_for(source.tagged, request.format_flags):
        text = text.edited(syntax.unnumbered)
    lost = lost_in(phrases, dataclasses.replace(request, source=source.plain), text.plain)
    if lost and (source.tags or text.tags):
        # A tag may stand as a word on one side only, and so be in just one of the plain texts.
        tagged = lost_in(phrases, dataclasses.replace(request, source=source.tagged), text.tagged)
        lost = [item for item in lost if item in tagged or item not in text.tagged]
    return list(dict.fromkeys([*(f"lost: {item}" for item in lost), *problems]))


def lost_in(phrases: Phrases, request: Request, text: str) -> list[str]:
    """The `lost_items` of a translation, except those that a term translates or that it masks."""
    spelled = phrases.lemmatizer.rules.spelled
    lost = lost_items(clean(request.source), clean(text), spelled, request.format_flags)
    if not lost:
        return []
    translated = [term.source or "" for term in request.terms if term.source not in term.targets]
    exempt = {*request.stand_ins, *lost_items(" ".join(translated), "", {})}
    return [item for item in lost if item not in exempt]
