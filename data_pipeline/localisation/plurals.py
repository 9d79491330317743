"""Chooses a source text and a number for each plural form of the target language.

A model inflects a noun for the number that it sees, so Czech's three forms of `%d files` are
translated from `1 file`, `2 files` and `5 files`.
"""

import collections
import functools
import itertools
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import babel
import babel.plural
import regex

from data_pipeline.localisation.markup import PLACEHOLDER, TAG
from data_pipeline.support.language_tags import standard_language

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
"""CLDR's names of the plural forms, in its order."""
Counts = tuple[tuple[str, int], ...]
"""As in `Request.counts`."""
Form = TypeVar("Form", bound=Hashable)

# French and others have a form for whole millions.
_NUMBERS = (*range(1, 200), 0, 1_000_000)
# A model spells a small ordinal as a word, but copies the digits of `24th`.
_ORDINALS = (*range(24, 200), *range(1, 24), 0)
_INTEGER = regex.compile(r"%(\d+\$|\(\w+\))?[-+0#',]*\d*(hh|ll|[hlqLzjt])?([diu]|<PRI\w+>)|.*:,?d}")
_COUNT_NAME = regex.compile(r"(?i)count(?!r)|(?<![a-z%])(n|num|number|total|quantity)(?![a-z])")
_WORD = regex.compile(rf"{PLACEHOLDER.pattern}|\w+")


class PluralForm(NamedTuple):
    """How to translate one form: from the source's form `source`, with `number` as its count."""

    source: str
    number: int


@functools.cache
def plural_rule(language: str, *, ordinal: bool = False) -> babel.plural.PluralRule:
    """Gives a number's category. A language that CLDR lacks is taken to count as English does."""
    try:
        locale = babel.Locale.parse(standard_language(language))
    except (ValueError, babel.UnknownLocaleError):
        locale = babel.Locale("en")
    return locale.ordinal_form if ordinal else locale.plural_form


def numbers_by_form(
    rule: Callable[[int], Form], numbers: Sequence[int] = _NUMBERS
) -> dict[Form, list[int]]:
    """The whole numbers that select each form."""
    found: dict[Form, list[int]] = {}
    for number in numbers:
        found.setdefault(rule(number), []).append(number)
    return found


@functools.cache
def numbers_by_category(language: str, *, ordinal: bool = False) -> Mapping[str, Sequence[int]]:
    """The same for all the language's categories. One that only fractions select has none."""
    rule = plural_rule(language, ordinal=ordinal)
    found = numbers_by_form(rule, _ORDINALS if ordinal else _NUMBERS)
    return {name: found.get(name, []) for name in CATEGORIES if name in {*rule.tags, "other"}}


def example_number(numbers: Sequence[int], *, singular_hides_count: bool = False) -> int:
    """The number to translate a form with, given those that select it.

    Russian uses its singular for 21 too, so that form must not be translated from `One file`.
    """
    if not numbers:  # Fractions take the same form as 2 in Russian, and a like one elsewhere.
        return 2
    if numbers[0] == 1 and (singular_hides_count or 2 in numbers):
        return next((number for number in numbers if number > 1), 1)
    return numbers[0]


def target_forms(
    given: Collection[str],
    pair: tuple[str, str],
    *,
    ordinal: bool = False,
    singular_hides_count: bool = False,
    taken: Collection[int] = (),
) -> dict[str, PluralForm]:
    """A form for each of the target language's categories.

    Args:
        given: The categories that the source has.
        pair: The source and the target language.
        ordinal: Whether the forms are those of `1st` and `2nd`.
        singular_hides_count: Whether the source's singular lacks the count that its plural has.
        taken: Numbers to avoid, such as those that have a text of their own.
    """
    source_rule, forms = plural_rule(pair[0], ordinal=ordinal), {}
    # i18next and Flutter use `zero` for 0 in every language.
    if "zero" in given and "zero" not in source_rule.tags:
        forms["zero"] = PluralForm("zero", 0)
    for category, numbers in numbers_by_category(pair[1], ordinal=ordinal).items():
        if category in forms and numbers == [0]:
            continue
        free = [number for number in numbers if number not in taken] or numbers
        if not free and 2 in taken:
            free = [next(number for number in itertools.count(3) if number not in taken)]
        number = example_number(free, singular_hides_count=singular_hides_count or 2 in numbers)
        source = source_rule(number)
        forms[category] = PluralForm(source if source in given else "other", number)
    return forms


def count_placeholder(singular: str, plural: str) -> str | None:
    """The variable of `plural` that holds the count: `%2$d` in `%1$s has %2$d files`."""
    ones, words = ([match[0] for match in _WORD.finditer(text)] for text in (singular, plural))
    variables = [i for i, word in enumerate(words) if _is_variable(word)]
    added = collections.Counter(words) - (in_singular := collections.Counter(ones))
    changed = next((i for i, word in enumerate(words) if word not in in_singular), len(words))

    def evidence(index: int) -> tuple[bool, ...]:
        word = words[index]
        return (
            word in added,
            "count" in regex.findall(r"[a-z]+", word.lower()),
            bool(_INTEGER.fullmatch(word) or _COUNT_NAME.search(word)),
            changed < len(words) and 0 < changed - index <= 2,  # `%s new files`
        )

    # Among equals, the count is the last one before the noun that changes.
    best = max(variables, key=lambda i: (evidence(i), i <= changed and i + 1), default=None)
    return words[best] if best is not None and any(evidence(best)) else None


def counts_in(text: str, placeholder: str | None, number: int) -> Counts:
    return ((placeholder, number),) if placeholder and placeholder in text else ()


def _is_variable(word: str) -> bool:
    is_other = TAG.fullmatch(word) or word == "%%" or word.startswith(("$t(", "&", "\\", "["))
    return bool(PLACEHOLDER.fullmatch(word)) and not is_other and "://" not in word
