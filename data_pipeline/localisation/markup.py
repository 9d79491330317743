"""Recognises the parts of a string that must not be translated: tags, variables and addresses."""

from collections.abc import Sequence

import regex

from data_pipeline.morphology.words import Span

TAG = regex.compile(
    r"<(?P<closes>/)?(?P<name>[A-Za-z0-9][\w:.-]*)(\s+[\w:.\s-]+=[^<>]{1,2000}?)?\s*(?P<alone>/)?>"
)
BLOCK_TAG = regex.compile(r"(?i)</?(br|hr|p|li|[uod]l|d[dt]|div|h[1-6]|t[dhr]|table)(\s[^<>]*)?/?>")
PRINTF = regex.compile(
    r"%(?P<named>\d+\$|\(\w+\))?(#@\w+@|,\d*(\.\d+)?[df]\b|<[sd](?![\w>])|"
    r"[-+0#']*(\d+|\*)?(\.(\d+|\*))?"
    r"(<\w+>[a-z]?\b|<\w+>|(hh|ll|[hlqLzjt])[diouxXfgsn]|[A-Za-z@]))"
)
_KINDS = {
    "ERB or JSP": r"<%.{1,200}?%>",
    "tag": TAG.pattern,
    "address": r"<[a-z]+://[^\s<>]+>|\b[a-z]{2,10}://[^\s<>\"\]]*[\w/]",
    "BBCode": r"\[/?([bius]|url|img|color|size|code|quote)(=[^]]*)?\]",
    "variable between or after percent signs": r"%%|%[A-Za-z_]\w+%(?![\w%])|%[A-Z][A-Z_]{2,}\b",
    "Windows or Qt argument": r"%\d+!\w+!|%L?\d+(?![\w$.])",
    "Apple's grammar agreement": r"\^\[[^][]{1,200}\]\([^()]{1,100}\)",
    "i18next nesting": r"\$t\([^()]{1,200}\)",
    # %arg is a name, but %dpx is %d and a unit.
    "name after a percent sign": r"(?<!\d)%([a-z_]{4,}|(?![dsiufl])[a-z]{3})\b",
    # The sign in 5%off is only a percentage.
    "printf": rf"(?!(?<=\d)%-?[a-z]{{2}}){PRINTF.pattern}|%L?\d+",
    "braces": r"\{\{\{[^{}]{1,200}\}\}\}|\{\{[^{}]{1,200}\}\}"
    r"|[$%#]?\{\w*[!:][^{}]{0,20}(\{\w*\}[^{}]{0,20}){1,3}\}|[$%#]?\{[^{}]{0,200}\}",
    "dollar": r"\$\(\w+\)|\$[A-Za-z_]\w*\$?|\$\d(?![.,]?\d)",
    "entity or escape": r"&(#\d+|#x[0-9A-Fa-f]+|[A-Za-z]{2,10});|(?<![\\:])\\n",
}
PLACEHOLDER = regex.compile("|".join(_KINDS.values()))
SPACED_PRINTF = regex.compile(r"%(\d+\$)?[-+0#']* [-+0#']*\d*(\.\d+)?(hh|ll|[hlLzjt])?[dieEfFgG]")
"""`% d`. It is a variable only where the file says so, since `5% down` looks the same."""
PRINTF_FLAGS = {f"{name}-format" for name in ("c", "objc", "python", "php", "perl", "java-printf")}
_WORD_START = r"(?<![^\s(\[>=\"'“‘„\p{So}\ufe0f])"
_LITERALS = {
    "code span": r"``[^`\n].{0,500}?``|`[^`\n]{1,500}`",
    "e-mail address": r"(?<![\w.+-])(mailto:)?[\w.+-]{1,64}@[\w-]{1,63}(\.[\w-]{1,63}){1,10}",
    "Windows path": r"(?<![\w\\])([A-Za-z]:|%\w+%|\\\\[\w.$-]+)\\([\w.%$~\\-]*[\w\\%])?",
    "Unix path": rf"{_WORD_START}(~|\.\.?)?/[\w.~/-]*[\w/]",
    # The last part is in lower case, or it could be a sentence that lacks its space: "end.Then".
    "file or host": r"(?<![\w./-])[\w-][\w./-]{0,200}\.([a-z][a-z\d]+|(?<=\w{3}\.)[ch]"
    r"|(?<=[A-Z\d]{2}\.)[A-Z]{3})\b(:\d+)?(/[^\s<>\"\]]*[\w/])?",
    "snake case": r"\b([a-z][a-z\d]*(_[a-z\d]+)+|[A-Z][A-Z\d]*(_[A-Z\d]+)+)\b",
    "file ending, option, mention or :variable": _WORD_START
    + r"(\*?\.[a-z]\w+|--[a-z][\w-]*|@[A-Za-z_]\w+|:[A-Za-z_]\w+)",
}
LITERAL = regex.compile("|".join(_LITERALS.values()))
"""Addresses, paths and code. They are copied as they are, and no term is looked for in them."""
BRANCHING_MESSAGE = regex.compile(r"\{\s*\w+\s*,\s*(plural|select|selectordinal)\s*,")
"""An ICU plural or select message. It nests text in code and needs the target's plural forms."""

# OmegaT's numbered tags, such as <g1>, count as markup even without a closing tag.
_SURE_TAG = regex.compile(r"[a-z]{1,2}\d+")
GAP = "\ufffc"
"""Marks where a tag or a variable was removed, until `without_markup` fixes the spacing."""


def placeholders_in(text: str) -> list[str]:
    return [match[0] for match in PLACEHOLDER.finditer(text)]


def literals_in(text: str) -> list[str]:
    return [match[0] for match in LITERAL.finditer(text)]


def protected_spans(text: str, format_flags: Sequence[str] = ()) -> list[Span]:
    """The spans of the placeholders and literals. Of two that overlap, the earlier one counts."""
    is_printf = any(flag in PRINTF_FLAGS for flag in format_flags)
    patterns = [PLACEHOLDER, LITERAL, *([SPACED_PRINTF] if is_printf else [])]
    # The regex module keeps the compiled pattern.
    return [match.span() for match in regex.finditer("|".join(p.pattern for p in patterns), text)]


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
    """Removes the tags from a text. An unpaired `<file>` is taken for a word, and is kept."""
    if "<" not in text and GAP not in text:
        return text
    closed = {tag["name"] for tag in TAG.finditer(text) if tag["closes"]}

    def replacement(tag: regex.Match[str]) -> str:
        if tag["alone"] or BLOCK_TAG.fullmatch(tag[0]):
            return GAP
        is_markup = tag["name"] in closed or "=" in tag[0] or _SURE_TAG.fullmatch(tag["name"])
        return "" if is_markup else tag[0]

    spaced = regex.sub(rf"(?<=[\w.,;:!?]){GAP}+(?=\w)", " ", TAG.sub(replacement, text))
    return spaced.replace(GAP, "")
