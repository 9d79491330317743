"""Takes the inline elements out of a memory's unit, without leaving a hole in its text.

Hello <ph/>, you        Hello {1}, you      the element stands for a word on both sides
Hello <b>you </b>, too  Hello you, too
"""

import itertools

import regex

from data_pipeline.localisation.markup import GAP, without_markup
from data_pipeline.morphology.words import clean

_OPENING, _CLOSING = r"\p{Ps}\p{Pi}„‚\"'", r"\p{Pe}\p{Pf}“‘\"'"
_AS_A_WORD = regex.compile(
    rf"(?<=[\w,:] [{_OPENING}]?){GAP}(?=$|[ ,.;:!?%{_CLOSING}])|^{GAP}(?= \p{{Ll}}|[,:])"
)
"""An element where a word would be. One between sentences or letters is a break or a mark."""
_LOOSE_MARK = regex.compile(rf" {GAP}*(?=[,.](?:\s|$))|(?<=\w) {GAP}+(?=[;:!?\p{{Pe}}])")
_EMPTY_BRACKETS = regex.compile(rf" ?[{_OPENING}]{GAP}+[{_CLOSING}]")
_EMPTY_TAG = regex.compile(r"<(?:x|ph|img)\b[^<>]*/>")


def without_inline_elements(source: str, target: str, *, is_xml: bool) -> tuple[str, str]:
    """Both sides as plain text. Elements that stand for words become numbered placeholders.

    In XML the codes of paired elements are gone already, so a space that one left cannot be told
    from a space that was typed.
    """
    source, target = (_EMPTY_TAG.sub(GAP, text) for text in (source, target))
    counts = {len(_AS_A_WORD.findall(text)) for text in (source, target)}

    def plain(text: str) -> str:
        if len(counts) == 1:
            free = (f"{{{n}}}" for n in itertools.count(1))
            unused = (name for name in free if name not in source + target)
            text = _AS_A_WORD.sub(lambda _: next(unused), text)
        bare = without_markup(
            _LOOSE_MARK.sub("", _EMPTY_BRACKETS.sub("", text)) if GAP in text else text
        )
        return _LOOSE_MARK.sub("", clean(bare)) if is_xml or bare != text else clean(bare)

    return plain(source), plain(target)
