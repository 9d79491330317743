"""Rewrites an ICU `plural` or `select` message so that each branch is a whole sentence.

source     You have {n, plural, one {# file} other {# files}}.
for Czech  {n, plural, one {You have # file.} few {You have # files.} many {…} other {…}}
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pyicumessageformat
import regex

from data_pipeline.localisation.plurals import Counts, target_forms

MAX_BRANCHES = 1024
MAX_NESTING = 20
MAX_CHARACTERS = 50_000

_Part = str | dict[str, Any]
"""Text, or an argument as the library parses it."""
_BRACES = r"\{[^{}]*\}|[{}]"
# FormatJS quotes a literal tag as '<b>', which ICU itself reads as plain text.
_PROTECTED = regex.compile(rf"(?P<quoted>'<[^'{{}}#]*>')|{_BRACES}")


class MessageError(ValueError):
    """The reason why a message cannot be translated."""


class Branch(NamedTuple):
    """One wording of a message, as a whole sentence.

    Attributes:
        text: What is translated. Each argument is a placeholder in braces.
        counts: The number that selects this branch, for each placeholder that shows it.
        syntax: What the message has in place of each placeholder.
        literals: The placeholders that stand for quoted braces, which are not syntax.
        in_plural: Whether `#` is syntax here.
        doubles_apostrophes: Whether the source writes `''` even where `'` would do.
    """

    text: str
    counts: Counts
    syntax: Mapping[str, str]
    literals: Mapping[str, str]
    in_plural: bool
    doubles_apostrophes: bool

    def written(self, translation: str) -> str:
        """The translation in ICU's syntax, with its apostrophes and braces escaped."""
        names = [*self.syntax] or ["\0"]
        parts = regex.split(r"(\L<names>)", translation, names=names)
        parts[1::2] = [self.syntax[name] for name in parts[1::2]]
        parts[::2] = map(self._escaped, parts[::2])
        return "".join(parts)

    def describe(self, message: str) -> str:
        """The message with each placeholder as the source has it."""
        return _replaced(message, {**self.syntax, **self.literals})

    def _escaped(self, text: str) -> str:
        special = _BRACES + "|#" * self.in_plural

        def escape(match: regex.Match[str]) -> str:
            doubled = match[0].replace("'", "''")
            return f"'{doubled}'" if match["special"] else doubled

        apostrophes = "'" if self.doubles_apostrophes else r"'+(?=[{}#|<>]|\Z)|''+"
        pattern = rf"(?P<special>(?:{special})(?:{special}|')*)|{apostrophes}"
        return regex.sub(pattern, escape, _replaced(text, self.literals))


def expand(message: str, pair: tuple[str, str]) -> list[str | Branch]:
    """The target language's message, as its syntax and the branches in between."""
    if len(message) > MAX_CHARACTERS:
        raise MessageError(f"over {MAX_CHARACTERS} characters long")
    options = {"include_indices": True, "maximum_depth": MAX_NESTING + 1}
    try:
        parts = pyicumessageformat.Parser(options).parse(message)
    except SyntaxError as error:
        reason = str(error).replace("Too much recursion", f"over {MAX_NESTING} levels")
        raise MessageError(f"not well-formed ({' '.join(reason.split())})") from None
    expanded, branches = [], 0
    for item in _Expander(message, pair).expand(_with_owners(parts, None), ()):
        if (branches := branches + isinstance(item, Branch)) > MAX_BRANCHES:
            raise MessageError(f"over {MAX_BRANCHES} branches as whole sentences")
        expanded.append(item)
    return expanded


def _with_owners(parts: Sequence[_Part], plural: dict[str, Any] | None) -> list[_Part]:
    """Links each `#` to its plural, since it may end up inside another one."""
    linked: list[_Part] = []
    for part in parts:
        if isinstance(part, str):
            # Some libraries read `#` in a select inside a plural as the count, and some as text.
            for piece in regex.split("(#)", part) if plural and plural.get("outer") else [part]:
                is_count = piece == "#" and plural and plural.get("outer")
                linked.append({"owner": plural, "as_is": True} if is_count else piece)
            continue
        if part.get("hash"):
            part["owner"] = plural
        elif "options" in part:
            inner = part if "offset" in part else plural and plural | {"outer": True}
            for name, branch in part["options"].items():
                part["options"][name] = _with_owners(branch, inner)
        linked.append(part)
    return linked


class _Choice(NamedTuple):
    """A selector that encloses a branch, and the number that `#` has there."""

    selector: dict[str, Any]
    number: int | None


class _Expander:
    """Moves the text around each selector into its branches."""

    def __init__(self, message: str, pair: tuple[str, str]) -> None:
        self._message, self._pair = message, pair

    def expand(self, parts: list[_Part], chosen: Sequence[_Choice]) -> Iterator[str | Branch]:
        found = [(i, p) for i, p in enumerate(parts) if isinstance(p, dict) and "options" in p]
        if not found:
            yield self._branch(parts, chosen)
            return
        if len(chosen) >= 2 * MAX_NESTING:
            raise MessageError(f"over {2 * MAX_NESTING} selectors in one sentence")
        # A select goes outside a plural, because `#` works only in the innermost selector.
        at, selector = min(found, key=lambda item: "offset" in item[1])
        offset = f" offset:{selector['offset']}" if selector.get("offset") else ""
        yield f"{{{selector['name']}, {selector['type']},{offset}"
        for name, (inner, number) in self._options(selector, chosen).items():
            yield f" {name} {{"
            whole = [*parts[:at], *inner, *parts[at + 1 :]]
            yield from self.expand(whole, [*chosen, _Choice(selector, number)])
            yield "}"
        yield "}"

    def _options(
        self, selector: dict[str, Any], chosen: Sequence[_Choice]
    ) -> dict[str, tuple[list[_Part], int | None]]:
        """The target's branches, each with the source's branch for it and a number."""
        given = selector["options"]
        if "offset" not in selector:
            return {name: (parts, None) for name, parts in given.items()}
        options: dict[str, tuple[list[_Part], int | None]] = {
            name: (parts, int(name[1:]) - selector["offset"] if name[1:].isdecimal() else None)
            for name, parts in given.items()
            if name.startswith("=")
        }
        exact = {number: parts for parts, number in options.values() if number is not None}
        shows = {name: _shows_count(parts, selector) for name, parts in given.items()}
        forms = target_forms(
            given,
            self._pair,
            ordinal=selector["type"] == "selectordinal",
            singular_hides_count=shows["other"] and not shows.get("one", True),
            # Two counts in one sentence are told apart by their numbers.
            taken={*exact, *(c.number for c in chosen if c.number and c.number > 1)},
        )
        for name, (source, number) in forms.items():
            options[name] = (
                given[source] if source == "zero" else exact.get(number, given[source]),
                number,
            )
        return options

    def _branch(self, parts: list[_Part], chosen: Sequence[_Choice]) -> Branch:
        syntax, literals, counts, text = dict[str, str](), dict[str, str](), dict[str, int](), ""
        innermost = chosen[-1].selector if chosen else {}
        numbers = {choice.selector["start"]: choice.number for choice in chosen}

        def protect(match: regex.Match[str]) -> str:
            name = f"{{'{len(syntax) + len(literals)}}}"
            (syntax if match["quoted"] else literals)[name] = match[0]
            return name

        for is_text, run in itertools.groupby(parts, lambda part: isinstance(part, str)):
            if is_text:
                text += _PROTECTED.sub(protect, "".join(map(str, run)))
                continue
            for part in filter(None, (part if isinstance(part, dict) else None for part in run)):
                if owner := part.get("owner"):
                    name, number = f"{{#{owner['start']}}}", numbers[owner["start"]]
                    syntax[name] = _count_syntax(part, innermost)
                else:
                    code = self._message[part["start"] : part["end"]]
                    is_simple = regex.fullmatch(r"\{[^{}\r\n\t']{1,150}\}", code)
                    syntax[name := code if is_simple else f"{{@{part['start']}}}"] = code
                    number = _number_of(part, chosen)
                if number is not None and number >= 0:
                    counts[name] = number
                text += name
        in_plural, doubles = "offset" in innermost, "''" in self._message
        return Branch(text, tuple(counts.items()), syntax, literals, in_plural, doubles)


def _shows_count(parts: Sequence[_Part], plural: dict[str, Any]) -> bool:
    return any(
        any(_shows_count(inner, plural) for inner in part["options"].values())
        if "options" in part
        else part.get("owner", part)["name"] == plural["name"]
        for part in parts
        if isinstance(part, dict)
    )


def _number_of(argument: dict[str, Any], chosen: Sequence[_Choice]) -> int | None:
    """The value of `{n}` or `{n, number}` inside a plural of `n`."""
    for selector, number in reversed(chosen):
        is_count = argument.get("type", "number") == "number" and number is not None
        if is_count and selector["name"] == argument["name"]:
            return number + selector["offset"]
    return None


def _count_syntax(part: dict[str, Any], innermost: dict[str, Any]) -> str:
    owner = part["owner"]
    if owner["start"] == innermost["start"] or (part.get("as_is") and "offset" not in innermost):
        return "#"
    if owner["offset"]:
        return f"{{{owner['name']}, plural, offset:{owner['offset']} other {{#}}}}"
    return f"{{{owner['name']}, number}}"


def _replaced(text: str, replacements: Mapping[str, str]) -> str:
    return regex.sub(r"\{[^{}]*\}", lambda match: replacements.get(match[0], match[0]), text)
