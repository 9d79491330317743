"""Numbers a format string's arguments, so that a translation may put them in another order.

source       %s of %d
numbered     %1$s of %2$d
translated   %2$d ... %1$s     the numbers are taken off again if the order is the same
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import regex

from data_pipeline.localisation.markup import PRINTF, blanked, placeholders_in, protected_spans


class Syntax(NamedTuple):
    """How one kind of format string writes its arguments.

    Attributes:
        directive: Matches each directive. An argument has the groups `sign`, `number` (or none)
            and `rest`. The group `fixed` marks one that cannot be numbered, such as `%*d`.
        number: How a number is written between `sign` and `rest`.
        first: The number of the first argument.
    """

    directive: regex.Pattern[str]
    number: str
    first: int = 1

    def arguments(self, text: str) -> list[regex.Match[str]]:
        return [match for match in self.directive.finditer(text) if match["sign"]]

    def numbered(self, text: str) -> str:
        numbers = map(self.number.format, itertools.count(self.first))
        return self.directive.sub(
            lambda m: m["sign"] + next(numbers) + m["rest"] if m["sign"] else m[0], text
        )

    def unnumbered(self, text: str) -> str:
        return self.directive.sub(lambda m: m["sign"] + m["rest"] if m["sign"] else m[0], text)

    def is_in_order(self, text: str) -> bool:
        return self.numbered(self.unnumbered(text)) == text


def _printf(number: str, pattern: str, no_argument: str = "") -> Syntax:
    rest = r"[-+0#', ]*(\d+|(?P<fixed>\*))?(\.(\d+|(?P<fixed>\*)))?(<PRI\w+>|[A-Za-z@])"
    other = r"(?P<fixed>[<({]|#@)"
    directive = rf"%[%{no_argument}]|(?P<sign>%)(?P<number>{pattern})?(?P<rest>{other}|{rest})"
    return Syntax(regex.compile(directive), number)


_POSIX = _printf("{}$", r"\d+\$", "m")
_BRACES = Syntax(
    regex.compile(
        r"\{\{|(?P<fixed>\{[^{}]*[:!][^{}]*\{)|(?P<sign>\{)(?P<number>\d+)?(?P<rest>([:!][^{}]*)?\})"
    ),
    "{}",
    first=0,
)
SYNTAXES = {
    **dict.fromkeys(("c", "objc", "php", "perl", "ruby", "awk", "tcl", "javascript"), _POSIX),
    "java-printf": _printf("{}$", r"\d+\$", "n"),
    "go": _printf("[{}]", r"\[\d+\](?=[a-zA-Z])"),
    **dict.fromkeys(("python-brace", "rust", "c++"), _BRACES),
}
"""The formats that can number their arguments, by gettext's flag. Python's `%` and Lua cannot."""


def syntax_of(format_flags: Sequence[str]) -> Syntax | None:
    """The syntax that the flags name. With none, `{}` can be numbered; `%s` may be Python's."""
    named = [f.removesuffix("-format") for f in format_flags if regex.match(r"(?!no-).*-format", f)]
    syntaxes = {SYNTAXES.get(name) for name in named} or {_BRACES}
    return syntaxes.pop() if len(syntaxes) == 1 else None


def numbering_for(source: str, format_flags: Sequence[str]) -> Syntax | None:
    """The syntax in which to number the source's arguments, if it has several that need it."""
    if not (syntax := syntax_of(format_flags)) or len(syntax.arguments(source)) < 2:
        return None
    if any(match["number"] or match["fixed"] for match in syntax.directive.finditer(source)):
        return None
    # Masking has to recognise each argument that is numbered, or the model would read it.
    numbered = syntax.numbered(source)
    left = blanked(numbered, protected_spans(numbered, format_flags))
    return None if syntax.arguments(left) else syntax


def positional_arguments(text: str) -> list[str]:
    """The arguments that the program fills in by their order, also those inside a tag."""
    found = []
    for code in placeholders_in(text):
        printf = PRINTF.fullmatch(code)
        if (printf and not printf["named"]) or code.startswith(("{}", "{:", "{!", "{%", "%arg")):
            found.append(code)
        elif not printf and code[0] in "<[":
            found += positional_arguments(regex.sub(r"%[\dA-F]{2}", "", code[1:]))
    return found


def goes_by_position(placeholder: str) -> bool:
    """Whether it is, or holds, a positional argument."""
    return bool(positional_arguments(placeholder.replace("% ", "%")))
