"""What a person may change in a translation, although the model is made to copy it."""

import re
from collections.abc import Sequence

from data_pipeline.localisation.markup import BLOCK_TAG
from data_pipeline.terminology.terms import Request, Term

_ARGUMENT_NAME = re.compile(r"(lost|added): (<(?!lcmt)[^\W\d]{2}[\w.-]+>)")
_LOST_VARIABLE = re.compile(r"lost: [A-Z]{4,}(\d|(_[A-Z]+)+)")
_CAPITALS = re.compile(r"\b[A-ZÀ-Ž]{3}[A-ZÀ-Ž_]*\d?\b")
_NUMBERED = re.compile(r"%\d+\$")
_DATE_FORMAT = re.compile(r"%[-_0]?[HIYyBbT]\b")
_WHOLE_IDENTIFIER = re.compile(r"\s*[^\W_]+(_[^\W_]+)+\s*")


def implied_flags(text: str, format_flags: Sequence[str]) -> tuple[str, ...]:
    """A translator who writes `%2$s` knows that the program allows it, even if no flag says so."""
    is_named = any(flag.endswith("-format") for flag in format_flags)
    return (*format_flags, *["c-format"] * bool(_NUMBERED.search(text) and not is_named))


def without_liberties(unmet: Sequence[str], request: Request, text: str) -> list[str]:
    """Leaves out the messages about changes that translators make on purpose.

    They translate the `<file>` or `FILE1` of a usage line, and a message that is one name such as
    `KP_Enter`. They reorder the fields of a date. Where they leave a phrase untranslated, a term
    that is the same word in both languages keeps the source's lower case.
    """
    source = request.source
    names = [
        found
        for found in map(_ARGUMENT_NAME.fullmatch, unmet)
        if found and f"</{found[2][1:]}" not in source + text and not BLOCK_TAG.fullmatch(found[2])
    ]
    is_renamed = 2 * sum(found[1] == "lost" for found in names) == len(names)
    allowed = {found[0] for found in names if is_renamed}
    allowed.update(
        term.label
        for term in request.terms
        if term.label in unmet and _is_copied(term, request, text)
    )
    in_capitals = {item for item in unmet if _LOST_VARIABLE.fullmatch(item)}
    if in_capitals and len({*_CAPITALS.findall(text)} - {*_CAPITALS.findall(source)}) >= len(
        in_capitals
    ):
        allowed |= in_capitals
    if _WHOLE_IDENTIFIER.fullmatch(source):
        allowed.add(f"lost: {source.strip()}")
    if _DATE_FORMAT.search(source) and "%s" not in source:
        allowed.update(item for item in unmet if item.startswith("out of place: %"))
    return [item for item in unmet if item not in allowed]


def _is_copied(term: Term, request: Request, text: str) -> bool:
    word = rf"\b{re.escape(term.label.lower())}\b"
    is_ordinary = term.inflect and term.label.istitle() and re.search(word, request.source)
    wanted = sum(
        other.label == term.label and other.source == term.source for other in request.terms
    )
    return bool(is_ordinary) and len(re.findall(word, text.lower())) >= wanted
