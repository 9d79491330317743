"""Stage 5: puts each line's tags into its translation, by the model's attention.

    line         Click <b>Save</b>.
    assembled    Klicken Sie auf Speichern.
    tagged       Klicken Sie auf <b>Speichern</b>.

Only the sentences that have a tag inside them go through the model again.
"""

import bisect
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from data_pipeline.localisation.arguments import goes_by_position
from data_pipeline.localisation.tags.placement import put_tags_back
from data_pipeline.localisation.tags.tagged_text import TaggedText
from data_pipeline.localisation.tags.units import Link
from data_pipeline.morphology.words import Span, overlaps
from data_pipeline.terminology import patterns
from data_pipeline.terminology.anchors import anchor_terms
from lcmt_jax.inference.assembly import AssembledLine
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.engine.alignment import Alignment
from lcmt_jax.inference.line_alignment import LineAlignment, Located, copies, locate
from lcmt_jax.inference.segmentation import Line

_Alignments = Mapping[tuple[str, str], Alignment]


class TaggedLine(NamedTuple):
    """One translation of a whole line, and its finished `text`."""

    assembled: AssembledLine
    text: TaggedText


def tag(
    context: Context, lines: Sequence[Line], assembled: Sequence[Sequence[AssembledLine]]
) -> list[list[TaggedLine]]:
    """Each line's n-best list, with its tags."""
    sources = [_located_sentences(line) for line in lines]
    pairs = [
        result.sentences[index]
        for line, located, ranked in zip(lines, sources, assembled, strict=True)
        for index in _with_tags_inside(line, located)
        for result in ranked
        if not result.placeholder_problems and all(map(str.strip, result.sentences[index]))
    ]
    pairs = list(dict.fromkeys(pairs))
    scored = context.text_model.rescore(pairs) if pairs else []
    alignments = {pair: found.alignment for pair, found in zip(pairs, scored, strict=True)}
    return [
        [
            TaggedLine(result, _finished(context, line, located, result, alignments))
            for result in ranked
        ]
        for line, located, ranked in zip(lines, sources, assembled, strict=True)
    ]


def _located_sentences(line: Line) -> list[Located]:
    sentences = [sentence.request.source for sentence in line.sentences]
    return locate(sentences, line.masked, line.masked.source) if line.lifted.text.tags else []


def _with_tags_inside(line: Line, located: Sequence[Located]) -> Iterator[int]:
    offsets = list(line.lifted.text.tags.values())
    for index, (start, end) in enumerate(sentence.span for sentence in located):
        has_tags = bisect.bisect_right(offsets, start) < bisect.bisect_left(offsets, end)
        if has_tags and not line.sentences[index].is_copied:
            yield index


def _finished(
    context: Context,
    line: Line,
    sources: Sequence[Located],
    result: AssembledLine,
    alignments: _Alignments,
) -> TaggedText:
    source, syntax = line.lifted
    if result.placeholder_problems:
        return line.lifted.as_given
    text = TaggedText.untagged(result.text)
    if source.tags:
        text = _with_tags(context, line, sources, result, alignments)
    return text.edited(syntax.unnumbered) if syntax and syntax.is_in_order(text.tagged) else text


def _with_tags(
    context: Context,
    line: Line,
    sources: Sequence[Located],
    result: AssembledLine,
    alignments: _Alignments,
) -> TaggedText:
    source, text = line.lifted.text, result.text
    targets = locate([target for _, target in result.sentences], line.masked, text)
    own = {i: alignments[pair] for i, pair in enumerate(result.sentences) if pair in alignments}
    links = list(copies(line.masked, text, sources, targets))
    terms = [
        Link(_in_line(targets[index], link.target), _in_line(sources[index], link.source))
        for index, alignment in own.items()
        for link in _term_links(context, line, index, alignment)
    ]
    copied = [link.target for link in links]
    terms = [link for link in terms if not overlaps(link.target, copied)]
    alignment = LineAlignment(source.plain, sources, targets, own)
    tagged = put_tags_back(source, text, alignment, links + terms, context.phrases.grammar.parts)
    ordered = [link for link in links if goes_by_position(text[slice(*link.target)])]
    if _arguments(tagged, [link.target for link in ordered]) == _arguments(
        source, [link.source for link in ordered]
    ):
        return tagged
    # A tag such as <a href="%s"> holds an argument that cannot be numbered, so it must not move.
    in_order = LineAlignment(source.plain, sources, targets, {}, ordered)
    return put_tags_back(source, text, in_order, ordered)


def _arguments(text: TaggedText, placeholders: Sequence[Span]) -> list[str]:
    """The order of the tags that hold a positional argument, among such placeholders."""
    tags = [(offset, text.pieces[index].text) for index, offset in text.tags.items()]
    items = [tag for tag in tags if goes_by_position(tag[1])]
    items += [(start, "") for start, _ in placeholders]
    return [name for _, name in sorted(items, key=lambda item: item[0])]


def _term_links(context: Context, line: Line, index: int, alignment: Alignment) -> Iterator[Link]:
    """Where a sentence's terms went. The model may not take a term for its source's translation."""
    request = line.sentences[index].request
    anchors = anchor_terms(request.terms, request.source, context.model.source_lemmatizer)
    required = context.phrases.constraints(request, inflected=True).required
    found = patterns.locate(required, alignment.text)
    for own, anchor, match in zip(required, anchors, found, strict=True):
        # Attention tells the occurrences of a repeated term apart.
        is_unique = required.count(own) == 1 and not (anchor.repeats or anchor.is_shared)
        if match and anchor.span and is_unique:
            yield Link(_with_linking_letters(context, alignment, match.span), anchor.span)


def _with_linking_letters(context: Context, alignment: Alignment, span: Span) -> Span:
    """Takes in the `n` of `Aufgabenprotokoll`, for the term `Aufgabe`."""
    word = next(word for word in alignment.words if word.end >= span[1])
    cuts = [word.start + cut for cut in context.phrases.grammar.parts(word.text)] + [word.end]
    return span[0], next((cut for cut in cuts if 0 <= cut - span[1] <= 2), span[1])


def _in_line(sentence: Located, span: Span) -> Span:
    """Where a span of a masked sentence is in the line."""
    words = [pair for pair in zip(*sentence, strict=True) if overlaps(span, [pair[0][1:3]])]
    (first, (start, _)), (last, (_, end)) = words[0], words[-1]
    start += span[0] - first.start
    return min(start, end), max(min(start, end), end - (last.end - span[1]))
