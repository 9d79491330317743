"""Recognises the parts of a string that must not be translated: tags, variables and addresses."""

import collections
import functools
from collections.abc import Sequence
from typing import NamedTuple

import regex

from data_pipeline.morphology.words import Span

_VALUES = r"""(?>(?<==)"[^"]{0,500}"|(?<==)"[^"<]*"|(?<==)'[^'<]*'|[^<>]){1,2000}?"""
_SWITCHES = r"(\s+(checked|controls|disabled|download|hidden|open|required|selected))+"
TAG = regex.compile(
    r"<(?P<closes>/)?(?P<name>[A-Za-z0-9][\w:.-]*)"
    rf"(\s+[\w:.\s-]+={_VALUES}|{_SWITCHES})?\s*(?P<alone>/)?>"
)
_PHRASE_NAME = r"(?P<name>\d+|[biu^_]{1,4})"
PHRASE_TAG = regex.compile(rf"\{{{_PHRASE_NAME}>|(?P<closes><){_PHRASE_NAME}\}}")
"""The tags of Phrase TMS: `{1>text<1}`."""
_BBCODE = r"\[(?P<closes>/)?(?P<name>[bius]|url|img|color|size|code|quote)(=[^]]*)?\]"
ANY_TAG = regex.compile(f"{TAG.pattern}|{PHRASE_TAG.pattern}|{_BBCODE}")
BLOCK_TAG = regex.compile(r"(?i)</?(br|hr|p|li|[uod]l|d[dt]|div|h[1-6]|t[dhr]|table)(\s[^<>]*)?/?>")
_KEEPS_CONTENT = regex.compile(
    r"(?i)[<[](code|codeph|codeblock|kbd|samp|var|tt|pre|script|style|xliff:g|[be]pt)[]\s=>]|\[img"
    r"""|.*\s((its:)?translate=["']?no\b|mtype=.protected|class=["']?[^"']*\bnotranslate\b)""",
    regex.DOTALL,
)
_UNTRANSLATED_MARKER = r"""<sm\s[^<>]*\btranslate=["']no["'][^<>]*/>.{0,2000}?<em\s[^<>]*/>"""
PRINTF = regex.compile(
    r"%(?P<named>\d+\$|\(\w+\)|\[\d+\])?(#@\w+@|,\d*(\.\d+)?[df]\b|<[sd](?![\w>])|"
    r"[-+0#']*(\d+|\*)?(\.(\d+|\*))?"
    r"(<\w+>[a-z]?\b|<\w+>|(hh|ll|[hlqLzjt])[diouxXfgsn]|[A-Za-z@]))"
)
_KINDS = {
    "ERB or JSP": r"<%.{1,200}?%>",
    "comment": r"<!--.{0,2000}?-->",
    "XLIFF 2's span that is not to be translated": _UNTRANSLATED_MARKER,
    "tag": ANY_TAG.pattern,
    "address": r"<[a-z]+://[^\s<>]+>|\b[a-z]{2,10}://[^\s<>\"\]]*[\w/]",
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
_CODE_SPAN = regex.compile(r"``[^`\n].{0,500}?``|`[^`\n]{1,500}`")
_TAG_OR_CODE = regex.compile(f"{ANY_TAG.pattern}|{_CODE_SPAN.pattern}")
_LITERALS = {
    "code span": _CODE_SPAN.pattern,
    "e-mail address": r"(?<![\w.+-])(mailto:)?[\w.+-]{1,64}@[\w-]{1,63}(\.[\w-]{1,63}){1,10}",
    "Windows path": r"(?<![\w\\])([A-Za-z]:|%\w+%|\\\\[\w.$-]+)\\([\w.%$~\\-]*[\w\\%])?",
    "Unix path": rf"{_WORD_START}(~|\.\.?)?/[\w.~/-]*[\w/]",
    # The last part is in lower case, or it could be a sentence that lacks its space: "end.Then".
    "file or host": r"(?<![\w./-])[\w-][\w./-]{0,200}\.([a-z][a-z\d]+|(?<=\w{3}\.)[ch]"
    r"|(?<=[A-Z\d]{2}\.)[A-Z]{3})\b(:\d+)?(/[^\s<>\"\]]*[\w/])?",
    "snake case": r"\b([a-z][a-z\d]*(_[a-z\d]+)+|[A-Z][A-Z\d]*(_[A-Z\d]+)+)\b",
    "Python's special name": r"\b__(init|main|name|file|doc|all|class|dict|call|str|repr|len|eq"
    r"|iter|enter|exit|future|version|pycache|proto|[gs]et[a-z]+)__\b",
    "file ending, option, mention or :variable": _WORD_START
    + r"(\*?\.[a-z]\w+|--[a-z][\w-]*|@[A-Za-z_]\w+|:[A-Za-z_]\w+)",
}
LITERAL = regex.compile("|".join(_LITERALS.values()))
"""Addresses, paths and code. They are copied as they are, and no term is looked for in them."""
_SIGN_OF_CODE = regex.compile(r"[^\p{L}\d\s.,:;!?()'\"’“”„–-]|[.:]\w|--")
"""Every placeholder and literal has one, and looking for it is far quicker than for them."""
BRANCHING_MESSAGE = regex.compile(r"\{\s*\w+\s*,\s*(plural|select|selectordinal)\s*,")
"""An ICU plural or select message. It nests text in code and needs the target's plural forms."""

# OmegaT's numbered tags, such as <g1>, count as markup even without a closing tag.
_SURE_TAG = regex.compile(r"[a-z]{1,2}\d+")
GAP = "\ufffc"
"""Marks where a tag or a variable was removed, until `without_markup` fixes the spacing."""


def placeholders_in(text: str) -> list[str]:
    return [match[0] for match in PLACEHOLDER.finditer(text)] if _SIGN_OF_CODE.search(text) else []


def literals_in(text: str) -> list[str]:
    return [match[0] for match in LITERAL.finditer(text)]


def protected_spans(text: str, format_flags: Sequence[str] = ()) -> list[Span]:
    """The spans of the placeholders and literals. Of two that overlap, the earlier one counts."""
    if not _SIGN_OF_CODE.search(text):
        return []
    is_printf = any(flag in PRINTF_FLAGS for flag in format_flags)
    return list(_protected_spans(text, is_printf))


@functools.lru_cache(8)  # Each step of masking and checking asks again.
def _protected_spans(text: str, is_printf: bool) -> Sequence[Span]:
    kept = kept_elements(text)
    found = _protected(is_printf).finditer(blanked(text, kept))
    return outermost([*kept, *(match.span() for match in found)])


@functools.cache
def _protected(is_printf: bool) -> regex.Pattern[str]:
    patterns = [PLACEHOLDER, LITERAL, *([SPACED_PRINTF] if is_printf else [])]
    return regex.compile("|".join(pattern.pattern for pattern in patterns))


def tags_in(text: str) -> list[regex.Match[str]]:
    """The matches of `ANY_TAG`, except those in backticks."""
    return [match for match in _TAG_OR_CODE.finditer(text) if match["name"]]


def keeps_content(opening_tag: str) -> bool:
    """Whether the element is code, or is marked as not to be translated."""
    return bool(_KEEPS_CONTENT.match(opening_tag))


def kept_elements(text: str) -> list[Span]:
    """The elements that are copied whole: code, those marked `translate="no"`, and empty ones."""
    tags = tags_in(text)
    return outermost(
        [
            (tags[first].start(), tags[last].end())
            for first, last in nested_pairs(list(map(Delimiter.of, tags))).items()
            if tags[first].end() == tags[last].start() or keeps_content(tags[first][0])
        ]
    )


def outermost(spans: Sequence[Span]) -> list[Span]:
    """The spans in order, without those that begin inside another."""
    kept: list[Span] = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or kept[-1][1] <= start:
            kept.append((start, end))
    return kept


def blanked(text: str, spans: Sequence[Span]) -> str:
    """The text with `GAP` for each character of the spans, so that offsets stay the same."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = GAP * (end - start)
    return "".join(characters)


class Delimiter(NamedTuple):
    """A tag or a Markdown mark, which may open or close a span with another of the same name."""

    span: Span
    name: str
    opens: bool
    closes: bool

    @classmethod
    def of(cls, tag: regex.Match[str]) -> "Delimiter":
        """From a match of `ANY_TAG`."""
        syntax = "{" if PHRASE_TAG.fullmatch(tag[0]) else tag[0][0]
        opens = not (tag["closes"] or tag["alone"])
        return cls(tag.span(), syntax + tag["name"].lower(), opens, bool(tag["closes"]))


def nested_pairs(delimiters: Sequence[Delimiter]) -> dict[int, int]:
    """From the index of each opening delimiter to that of its closing one, for pairs that nest."""
    pairs, waiting, names = dict[int, int](), list[int](), collections.Counter[str]()
    for index, delimiter in enumerate(delimiters):
        if delimiter.closes and names[delimiter.name]:
            while True:
                names[name := delimiters[opening := waiting.pop()].name] -= 1
                if name == delimiter.name:
                    break
            pairs[opening] = index
        elif delimiter.opens:
            waiting.append(index)
            names[delimiter.name] += 1
    return pairs


def tag_pairs(placeholders: Sequence[str]) -> dict[int, int]:
    """The `nested_pairs` of the tags among the placeholders."""
    tags, other = map(ANY_TAG.fullmatch, placeholders), Delimiter((0, 0), "", False, False)
    return nested_pairs([Delimiter.of(tag) if tag else other for tag in tags])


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
