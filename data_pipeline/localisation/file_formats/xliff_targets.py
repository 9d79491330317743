"""Finds the empty and the filled targets of an XLIFF file, and the edits that write them.

The edits apply to the file's original text. Serialising the parsed tree instead would reformat the
rest of the file.
"""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from data_pipeline.localisation.file_formats.inline_elements import SPACE, InlineElements
from data_pipeline.localisation.file_formats.units import (
    Document,
    DocumentUnit,
    Edit,
    EmptyTarget,
    FilledTarget,
    Unit,
    fits,
)
from data_pipeline.localisation.file_formats.xliff import Segment, segments, sentence_marks
from data_pipeline.localisation.file_formats.xliff_matches import full_matches
from data_pipeline.localisation.file_formats.xliff_units import document_unit
from data_pipeline.localisation.file_formats.xml_spans import XmlText, name_like, with_attributes
from data_pipeline.localisation.file_formats.xml_text import encloses_text, parse_xml, plain_text
from data_pipeline.localisation.markup import GAP
from data_pipeline.support.errors import InputError
from data_pipeline.support.xml_files import Element, name_of

REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
REUSED_1 = REVIEW_1 | {"state-qualifier": "exact-match"}
REVIEW_2 = {"state": "translated", "subState": "lcmt:needs-review"}


def open_xliff(
    data: bytes,
    path: Path,
    pair: tuple[str, str],
    *,
    replace_copies: bool = False,
    update: bool = False,
) -> Document:
    """The options are those of `FileFormat.open_document`."""
    text = XmlText.of(data, parse_xml(data, path, "xliff"), path)
    file, found = _File(text, path, pair[1]), list(segments(text.root))
    for segment in found:
        if not fits(segment.languages, pair):
            raise InputError(
                f"{file.place_of(segment.source)}: is from "
                f"{' to '.join(str(tag) for tag in segment.languages)}, not {' to '.join(pair)}; "
                "choose this file's languages with --source-lang and --target-lang, or --model"
            )
    empty, filled, skipped, skipped_units = [], [], [], []
    for segment in filter(_has_text, found):
        lacks_its_mark = segment.target is None and name_of(segment.source) == "mrk"
        awaits = segment.awaits_translation and not _was_filled(segment)
        is_replaced = (replace_copies and awaits and segment.is_copy) or (
            update and segment.is_outdated
        )
        if segment.is_locked:
            filled += [segment] * (not _is_blank(segment) and not awaits)
        elif (_is_blank(segment) or is_replaced) and not lacks_its_mark:
            empty.append(segment)
        elif lacks_its_mark or awaits:
            texts = (plain_text(text).replace(GAP, "") for text in (segment.source, segment.target))
            skipped.append(file.place_of(segment.source))
            skipped_units.append((segment.unit.get("id"), Unit(*texts)))
        else:
            filled.append(segment)
    return Document(
        *(text.text, text.encoding, list(file.empty_targets(empty)), skipped, True, skipped_units),
        filled_targets=list(map(file.filled_target, filled)),
        untranslatable=len(found) - len(empty) - len(filled) - len(skipped),
    )


def open_xliff_translations(data: bytes, path: Path, pair: tuple[str, str]) -> Document:
    """Only the filled targets. Parts in other languages are left out, unless that is all."""
    text = XmlText.of(data, parse_xml(data, path, "xliff"), path)
    found = list(segments(text.root))
    wanted = [segment for segment in found if fits(segment.languages, pair)]
    if found and not wanted:
        raise InputError(
            f"{path}: is from {' to '.join(map(str, found[0].languages))}, not from "
            f"{' to '.join(pair)}; give a file in these languages"
        )
    filled = (s for s in wanted if _has_text(s) and not _is_blank(s))
    # An unconfirmed copy of the source is no translation.
    filled = (s for s in filled if not (s.awaits_translation and s.is_copy))
    targets = list(map(_File(text, path, pair[1]).filled_target, filled))
    return Document(text.text, text.encoding, [], [], True, filled_targets=targets)


def _has_text(segment: Segment) -> bool:
    return segment.is_translatable and not _is_empty(segment.source)


def _is_blank(segment: Segment) -> bool:
    return _is_empty(segment.target) or segment.is_stub


def _was_filled(segment: Segment) -> bool:
    """Whether an earlier run filled the segment.

    A translation can equal its source, as `OK` does, and must not be replaced on the next run.
    """
    if segment.is_version_2:
        return REVIEW_2.items() <= dict(segment.element.attrib).items()
    marks = [dict(target.attrib).items() for target in segment.element.iterfind("{*}target")]
    return any(ours.items() <= own for own in marks for ours in (REVIEW_1, REUSED_1))


def _is_empty(element: Element | None) -> bool:
    if element is None:
        return True
    has_code = any(name_of(node) and not encloses_text(node) for node in element.iterdescendants())
    return not has_code and not element.xpath("normalize-space()")


class _File:
    """An XLIFF file, and the edits that write its targets."""

    def __init__(self, text: XmlText, path: Path, target_lang: str) -> None:
        self._xml, self._path, self._target_lang = text, path, target_lang

    def place_of(self, element: Element) -> str:
        return f"{self._path}:{element.sourceline}"

    def empty_targets(self, empty: Iterable[Segment]) -> Iterator[EmptyTarget]:
        for _, group in itertools.groupby(empty, lambda segment: segment.unit):
            unit = document_unit(self._xml, own := list(group))
            yield from (self._empty_target(segment, unit) for segment in own)

    def filled_target(self, segment: Segment) -> FilledTarget:
        assert segment.target is not None
        inline, source = InlineElements(self._xml, segment.element), segment.source
        as_empty = EmptyTarget(
            [inline.source_text(source)],
            self.place_of(segment.target),
            functools.partial(self._edits, segment, source, [source], inline, REVIEW_1),
            inline.originals,
            document_unit(self._xml, [segment]),
        )
        texts = [inline.target_text(segment.target)]
        return FilledTarget(
            as_empty, texts, segment.is_approved, segment.is_locked, inline.annotations
        )

    def _empty_target(self, segment: Segment, unit: DocumentUnit) -> EmptyTarget:
        """With a `seg-source`, the new target goes after it and copies its segmentation."""
        source, inline = segment.source, InlineElements(self._xml, segment.element)
        if name_of(source) == "source":
            source = next(segment.element.iterfind("{*}seg-source"), source)
        marks = sentence_marks(source) or [source]
        sentences = [mark for mark in marks if not segment._replace(source=mark).is_locked]
        texts = list(map(inline.source_text, sentences))
        matches = [
            full_matches(segment, sentence, text, inline, self._target_lang)
            for sentence, text in zip(sentences, texts, strict=True)
        ]
        edits = functools.partial(self._edits, segment, source, sentences, inline)
        return EmptyTarget(
            *(texts, self.place_of(segment.source), functools.partial(edits, REVIEW_1)),
            *(inline.originals, unit),
            matches=list(zip(*matches, strict=False)),
            match_edits=functools.partial(edits, REUSED_1),
        )

    def _content(self, source: Element, texts: Mapping[Element, str]) -> str:
        """The XML inside the source element, with each sentence replaced by its XML, if any."""
        text, spans = self._xml.text, self._xml.spans
        content, done = "", spans[source].inner
        for sentence in [source] if source in texts else sentence_marks(source):
            content += text[done : spans[sentence].inner] + texts.get(sentence, "")
            done = spans[sentence].closing
        return content + text[done : spans[source].closing]

    def _edits(
        self,
        segment: Segment,
        source: Element,
        sentences: Sequence[Element],
        inline: InlineElements,
        state: dict[str, str],
        translations: Sequence[str],
    ) -> list[Edit]:
        texts = dict(zip(sentences, map(inline.as_xml, translations), strict=True))
        xml, content, is_mark = self._xml, self._content(source, texts), name_of(source) == "mrk"
        if segment.target is None:
            # The edit takes in the source's last character, so that it sorts before a note's.
            end, name = xml.spans[source].end, name_like(source, "target")
            start, before, opening = end - 1, f">{xml.indent(source)}", f"<{name}>"
        else:
            span = xml.spans[segment.target]
            start, end, before = span.start, span.end, ""
            opening = xml.text[start : span.inner]
            name = re.findall(r"[^\s</>]+", opening)[0]
        space = source.get(SPACE) or segment.source.get(SPACE)
        has_space = segment.target is not None and segment.target.get(SPACE) == space
        attributes = {"xml:space": space} if space and not has_space else {}
        if not (segment.is_version_2 or is_mark):
            attributes |= state
        opening = with_attributes(opening, attributes)
        edits = [Edit(start, end, f"{before}{opening}{content}</{name}>")]
        if segment.target is not None and span.inner < span.end:
            # The state is apart from the text, so that a repair can narrow that to single words.
            edits = [Edit(start, span.inner, opening), Edit(span.inner, end, f"{content}</{name}>")]
        if is_mark:  # The sentences share one state, so it is the same for a reused one.
            edits.append(xml.retagged(segment.element.find("{*}target"), REVIEW_1))
        if segment.is_version_2:
            edits.append(xml.retagged(segment.element, REVIEW_2))
            if not segment.languages[1]:  # XLIFF 2 requires trgLang once there are targets.
                edits.append(xml.retagged(xml.root, {"trgLang": self._target_lang}))
        elif segment.element.get("approved") == "yes":
            edits.append(xml.retagged(segment.element, {"approved": "no"}))
        return edits
