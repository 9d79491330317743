"""Turns a pattern of Java's `MessageFormat` into plain text, and back.

pattern   Can''t open {0,choice,1#one file|1<{0} files}.
texts     Can't open one file.      Can't open {0} files.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import regex

from data_pipeline.localisation.file_formats.key_value.tree import Message
from data_pipeline.localisation.markup import BRANCHING_MESSAGE
from data_pipeline.localisation.plurals import Counts

MAX_CHOICES = 4
MAX_BRANCHES = 256
_ARGUMENT = re.compile(r"(?<!\$)\{\s*(\d+)\s*(,[^{}]*)?\}|\{\s*\d+\s*,")
_QUOTED = r"'[{}][^']*'|'[^'{}\w\s]*[{}][^'\s]*'"
_CHOICE = regex.compile(
    rf"(?:''|{_QUOTED})(*SKIP)(*FAIL)"
    r"|\{\s*(?P<index>\d+)\s*,\s*choice\s*,(?P<body>(?P<nested>(?:[^{}]|\{(?&nested)\})*+))\}"
)
_OPTION = re.compile(r"(\s*-?[\d.∞]+\s*[#<≤])((?:'[^']*'|[^|])*+)")


class Apostrophes(NamedTuple):
    """What a file shows of how its program formats values, since only `MessageFormat` needs `''`.

    Attributes:
        with_arguments: Whether an apostrophe is doubled in a value such as `Open {0}`.
        without: Whether it is doubled in other values too, as in Jenkins but not in Spring.
    """

    with_arguments: bool
    without: bool

    @classmethod
    def of(cls, values: Iterable[str]) -> "Apostrophes":
        votes = {True: 0, False: 0}
        for value in values:
            has_lone = "'" in re.sub(f"''|{_QUOTED}", "", value)
            votes[bool(_ARGUMENT.search(value))] += ("''" in value) - has_lone
        return cls(votes[True] >= 0, votes[False] > 0)


class _Text(NamedTuple):
    """A pattern without a choice. `quoted` maps a placeholder to the quoted braces behind it."""

    text: str
    quoted: Mapping[str, str]
    counts: Counts


class _Choice(NamedTuple):
    """A choice by one `argument`. Each option is a limit, such as `1<`, and a sentence."""

    argument: str
    options: list[tuple[str, "_Choice | _Text"]]


def read_pattern(value: str, apostrophes: Apostrophes) -> Message:
    """The message has a `problem` if its choices would make too many whole sentences."""
    if len(re.findall(r",\s*choice\s*,", value)) > MAX_CHOICES:
        return Message([value], "".join, problem=f"has over {MAX_CHOICES} choices; split it")
    choices = list(_CHOICE.finditer(value))
    usual = apostrophes.with_arguments if _ARGUMENT.search(value) else apostrophes.without
    if BRANCHING_MESSAGE.search(value) or not (usual or choices or "''" in value):
        return Message([value], "".join)
    if math.prod(match["body"].count("|") + 1 for match in choices) > MAX_BRANCHES:
        return Message([value], "".join, problem=f"has over {MAX_BRANCHES} branches; split it")
    tree = _parsed(value, {})
    texts = list(_texts(tree))
    return Message(
        [text.text for text in texts],
        lambda translations: _written(tree, iter(translations)),
        counts=[text.counts for text in texts],
    )


def _parsed(pattern: str, numbers: Mapping[str, int]) -> _Choice | _Text:
    """Moves the text around each choice into its options."""
    choice = _CHOICE.search(pattern)
    if not (choice and (found := _OPTION.findall(choice["body"]))):
        return _text(pattern, numbers)
    options = []
    for limit, text in found:
        text = re.sub("'('?)", r"\1", text)
        # Java reads an option as a pattern again only if it has a brace.
        inner = text if "{" in text else text.replace("'", "''")
        whole = pattern[: choice.start()] + inner + pattern[choice.end() :]
        digits = re.fullmatch(r"\s*(\d{1,9})\s*(.)", limit)
        number = {choice["index"]: int(digits[1]) + (digits[2] == "<")} if digits else {}
        options.append((limit, _parsed(whole, {**numbers, **number})))
    return _Choice(choice["index"], options)


def _text(pattern: str, numbers: Mapping[str, int]) -> _Text:
    quoted: dict[str, str] = {}

    def shown(match: re.Match[str]) -> str:
        if match["quoted"]:
            quoted[name := f"{{'{len(quoted)}}}"] = match[0]
            return name
        return "'" if match[0] == "''" else match[0]

    text = re.sub(rf"''|(?P<quoted>{_QUOTED})|\{{[^{{}}]*\}}", shown, pattern)
    counts = {m[0]: numbers[m[1]] for m in _ARGUMENT.finditer(text) if m[1] in numbers}
    return _Text(text, quoted, tuple(counts.items()))


def _texts(tree: _Choice | _Text) -> Iterator[_Text]:
    if isinstance(tree, _Text):
        yield tree
    else:
        yield from (text for _, option in tree.options for text in _texts(option))


def _written(tree: _Choice | _Text, translations: Iterator[str]) -> str:
    if isinstance(tree, _Text):
        return _escaped(next(translations), tree)
    options = []
    for limit, option in tree.options:
        pattern = _written(option, translations)
        text = pattern if "{" in pattern else re.sub("'('?)", r"\1", pattern)
        needs_quotes = re.search(r"[|#<≤]|'[{}]", text) or text.count("{") != text.count("}")
        text = text.replace("'", "''")
        options.append(limit + (f"'{text}'" if needs_quotes else text))
    return f"{{{tree.argument},choice,{'|'.join(options)}}}"


def _escaped(translation: str, source: _Text) -> str:
    """Doubles the apostrophes, and quotes any brace that the source does not have."""

    def escape(match: re.Match[str]) -> str:
        if match[0] in source.quoted:
            return source.quoted[match[0]]
        if match[0] == "'":
            return "''"
        return match[0] if match[0] in source.text else "'" + match[0].replace("'", "''") + "'"

    known = re.findall(r"\{[^{}]*\}", source.text)
    return re.sub("|".join([*map(re.escape, known), r"[{}]['}]*|'"]), escape, translation)
