"""What is code and not language in a localised string: tags, variables and addresses."""

from collections.abc import Sequence

import regex

TAG = regex.compile(
    r"<(?P<closes>/)?(?P<name>[A-Za-z0-9][\w:.-]*)(\s+[\w:.-]+\s*=[^<>]{1,2000}?)?\s*(?P<alone>/)?>"
)
PRINTF = regex.compile(
    r"%(?P<named>\d+\$|\(\w+\))?[-+0#]*(\d+|\*)?(\.(\d+|\*))?(hh|ll|[hlqLzjt])?[diouxXeEfFgGcsp@]"
)
PLACEHOLDER = regex.compile(
    "|".join(
        [
            TAG.pattern,
            r"<[a-z]+://[^\s<>]+>|\b[a-z]{2,10}://[^\s<>\"]*[\w/]",
            r"%%|%#@\w+@|%\w+%(?!\w)|%[A-Z][A-Z_]{2,}\b",
            # The sign in 5%off is only a percentage.
            rf"(?<!\d){PRINTF.pattern}|%L?\d+",
            r"\{\{[^{}]{1,200}\}\}|[$%#]?\{[^{}]{0,200}\}|\$\(\w+\)|\$[A-Za-z_]\w*\$?",
            r"&(#\d+|#x[0-9A-Fa-f]+|[A-Za-z]{2,10});",
        ]
    )
)
BRANCHING_MESSAGE = regex.compile(r"\{\s*\w+\s*,\s*(plural|select|selectordinal)\s*,")
"""ICU's messages hold text inside their code, and need the target's own plural forms."""

# OmegaT's numbered shortcuts need no partner to be tags.
_SURE_TAG = regex.compile(r"[a-z]{1,2}\d+")
GAP = "\ufffc"
"""Stands where an image or a variable was, until `without_markup` closes up the text."""


def tag_pairs(placeholders: Sequence[str]) -> dict[int, int]:
    """From the index of each opening tag to that of its closing tag, for pairs that nest."""
    pairs: dict[int, int] = {}
    waiting: list[tuple[str, int]] = []
    for index, tag in enumerate(map(TAG.fullmatch, placeholders)):
        if tag and not tag["closes"] and not tag["alone"]:
            waiting.append((tag["name"], index))
        elif tag and tag["closes"] and tag["name"] in dict(waiting):
            while (opening := waiting.pop())[0] != tag["name"]:
                pass
            pairs[opening[1]] = index
    return pairs


def without_markup(text: str) -> str:
    """Drops tags that are written as text. A lone `<file>` is a word, and stays."""
    closed = {tag["name"] for tag in TAG.finditer(text) if tag["closes"]}

    def replacement(tag: regex.Match[str]) -> str:
        if tag["alone"] or tag["name"].lower() in ("br", "hr", "img", "p", "li"):
            return GAP
        is_markup = tag["name"] in closed or "=" in tag[0] or _SURE_TAG.fullmatch(tag["name"])
        return "" if is_markup else tag[0]

    spaced = regex.sub(rf"(?<=[\w.,;:!?]){GAP}+(?=\w)", " ", TAG.sub(replacement, text))
    return spaced.replace(GAP, "")
