"""Keeps a translation valid as a printf format string."""

import regex

from data_pipeline.localisation.markup import PRINTF_FLAGS

JAVA_ARGUMENT = regex.compile(
    r"%%|%n|%(?P<number>\d+\$|<)?[-#+0,(]*\d*(\.\d+)?(?P<type>[sSdfxXeEgGcbo]|[tT][A-Za-z])"
)
_ARGUMENT = regex.compile(r"%(\d+\$)?(?P<rest>%|(\(\w+\))?[-+ 0#',(<\d.*$]*[A-Za-z@]|)")


def java_flags(text: str) -> tuple[str, ...]:
    """The format flags of a string that `String.format` may fill in. `5% off` has none."""
    found = (match for match in JAVA_ARGUMENT.finditer(text) if match["type"])
    is_format = any(not text[: match.start()][-1:].isdigit() for match in found)
    return ("java-printf-format",) * is_format


def with_literal_percents(translation: str, source: str, flags: tuple[str, ...]) -> str:
    """Doubles each `%` that the model wrote, as for `percent`, so that it is no argument."""
    if "%" not in translation or not set(flags) & {*PRINTF_FLAGS}:
        return translation
    known = {"%", *(match["rest"] for match in _ARGUMENT.finditer(source))}
    if "" in known:  # A lone `%` in the source: it is not a format string after all.
        return translation
    # Numbering an argument also numbers its `*`.
    known |= {rest for match in _ARGUMENT.finditer(translation) if "*" in (rest := match["rest"])}
    return _ARGUMENT.sub(lambda m: m[0] if m["rest"] in known else f"%{m[0]}", translation)
