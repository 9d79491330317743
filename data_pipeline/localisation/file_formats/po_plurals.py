"""Reads a PO file's `Plural-Forms`, and chooses a source and a number for each form."""

import gettext
import re
from collections.abc import Sequence

import babel
from babel.messages.plurals import get_plural

from data_pipeline.localisation.plurals import (
    Counts,
    count_placeholder,
    counts_in,
    example_number,
    numbers_by_form,
)
from data_pipeline.support.language_tags import standard_language

TEMPLATE_RULE = re.compile(r"(?<=Plural-Forms: )nplurals=INTEGER; *plural=EXPRESSION;")
_USUAL_NUMBERS = (1, 2, 5, 11, 100, 0)


def usual_rule(language: str) -> str:
    """The language's `Plural-Forms`, for a template that leaves it open."""
    try:
        return str(get_plural(standard_language(language)))
    except (ValueError, babel.UnknownLocaleError):
        return str(get_plural("en"))


class PluralForms:
    """The whole numbers that select each `msgstr[N]` of a file.

    Attributes:
        count: The header's `nplurals`, or None if it has none.
    """

    def __init__(self, header: str, language: str) -> None:
        if header.startswith("nplurals=INTEGER"):
            header = usual_rule(language)
        count = re.search(r"nplurals\s*=\s*([1-9])", header)
        self.count = int(count[1]) if count else None
        self._rules = [_numbers(header), _numbers(usual_rule(language))]

    def sources(self, singular: str, plural: str, forms: int) -> list[tuple[str, Counts]]:
        """The text and the counts to translate each of an entry's `forms` from."""
        own, usual = self._rules
        # Without a rule that works, the language's own is used if it has as many forms.
        numbers = own or (usual if len(usual) == forms else None)
        numbers = numbers or {i: [n] for i, n in enumerate(_USUAL_NUMBERS[forms == 1 :])}
        count = count_placeholder(singular, plural)
        hides_count, chosen = bool(count and count not in singular), []
        for form in range(forms):
            number = example_number(numbers.get(form, ()), singular_hides_count=hides_count)
            text = singular if number == 1 else plural
            chosen.append((text, counts_in(text, count, number)))
        return chosen


def _numbers(header: str) -> dict[int, Sequence[int]]:
    """Empty if the header has no rule that can be evaluated."""
    rule = re.search(r"\bplural\s*=([^;]+)", header)
    try:
        return dict(numbers_by_form(gettext.c2py(rule[1].strip()))) if rule else {}
    except (ValueError, SyntaxError, ZeroDivisionError):
        return {}
