"""Finds the full matches that an XLIFF unit carries: `<alt-trans>`, or XLIFF 2's `<mtc:match>`."""

import re
from collections.abc import Iterator

from data_pipeline.localisation.file_formats.inline_elements import InlineElements
from data_pipeline.localisation.file_formats.units import fits
from data_pipeline.localisation.file_formats.xliff import Segment, sentence_marks
from data_pipeline.localisation.file_formats.xml_text import LANG
from data_pipeline.support.xml_files import Element

FULL = 100
_MACHINE = re.compile(r"(?i)\bmt\b|machine")
_NOT_OFFERED = ("rejected", "previous-version", "reference")
_ENCLOSED = re.compile(r"(<(\w+)>)(.*)(</\2>)", re.DOTALL)


def full_matches(
    segment: Segment, sentence: Element, source: str, inline: InlineElements, language: str
) -> Iterator[str]:
    """The translations offered for `sentence`, whose simplified text is `source`, best first."""
    # XLIFF 2 points a match at an annotation around the text, which the match itself lacks.
    enclosed = _ENCLOSED.fullmatch(source)
    is_marked = enclosed and enclosed[1] in inline.annotations
    before, bare, after = enclosed.group(1, 3, 4) if enclosed and is_marked else ("", source, "")
    offers = [*segment.unit.iterfind("{*}alt-trans"), *segment.unit.iterfind("{*}matches/{*}match")]
    offered_for: str | None
    for offer in sorted(filter(_is_full, offers), key=_quality, reverse=True):
        if (own_source := offer.find("{*}source")) is not None:
            offered_for = inline.target_text(own_source).strip()
        else:
            is_whole = len(sentence_marks(segment.unit.find("{*}seg-source"))) < 2
            is_its_own = offer.get("mid") == sentence.get("mid") or is_whole
            offered_for = source.strip() if is_its_own else None
        for target in offer.iterfind("{*}target"):
            languages = [target.get(LANG) or offer.get(LANG)]
            if offered_for in (source.strip(), bare.strip()) and fits(languages, [language]):
                text = inline.target_text(target)
                yield text if before in text else before + text + after


def _quality(offer: Element) -> float:
    given = offer.get("match-quality") or offer.get("similarity") or offer.get("matchQuality")
    if number := re.match(r"\d{1,3}(\.\d+)?", (given or "").strip()):
        # Phrase writes 100% as 1.0, and a match in context as 1.01.
        is_share = number[1] and float(number[0]) < 1.1 and offer.get("match-quality") == number[0]
        return float(number[0]) * (FULL if is_share else 1)
    qualifiers = [target.get("state-qualifier") for target in offer.iterfind("{*}target")]
    return FULL if "exact-match" in qualifiers else 0


def _is_full(offer: Element) -> bool:
    is_machine = _MACHINE.search(f"{offer.get('origin', '')} {offer.get('type', '')}")
    is_offered = offer.get("alttranstype") not in _NOT_OFFERED
    return _quality(offer) >= FULL and is_offered and not is_machine
