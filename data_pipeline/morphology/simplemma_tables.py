"""Caches simplemma's dictionaries on disk, in formats that load ten times as fast."""

import bisect
import collections
import functools
from collections.abc import Iterator, Mapping, Sequence

import simplemma
from simplemma.strategies import DefaultStrategy, DictionaryFactory
from simplemma.strategies.dictionaries import DefaultDictionaryFactory

from data_pipeline.morphology.form_table import FormTable
from data_pipeline.morphology.language_rules import rules_for
from data_pipeline.support.cache import remembered
from data_pipeline.support.heap import without_cycle_collection

FORMAT = 2
"""Part of the cache keys: raise it when the same dictionary would give other tables."""
LANGUAGES = """
    ar ast bg ca cs cy da de el en enm eo es et fa fi fr ga gd gl grc gv hbs he hi hu hy id is
    it ka la lb lt lv mk ml ms nb nl nn pl pt ro ru se sk sl sq sv sw tl tr uk
""".split()  # noqa: SIM905
"""Those that simplemma's README lists. Its API has no list, and tells only by loading one."""


class _SortedLines(Mapping[str, str]):
    """A mapping stored as sorted `form<TAB>lemma` lines, which load far faster than a dict."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")

    def __getitem__(self, form: str) -> str:
        start = f"{form}\t"
        line = self._lines[bisect.bisect_left(self._lines, start, hi=len(self._lines) - 1)]
        if not line.startswith(start):
            raise KeyError(form)
        return line.removeprefix(start)

    def __iter__(self) -> Iterator[str]:
        return (line.partition("\t")[0] for line in self._lines)

    def __len__(self) -> int:
        return len(self._lines)


def supports(language: str) -> bool:
    """Whether simplemma has a dictionary for it. A later release may have more than `LANGUAGES`."""
    try:
        return language in LANGUAGES or bool(lemmas_by_form(language))
    except ValueError:
        return False


def lemmas_by_form(language: str) -> Mapping[str, str]:
    """A language's dictionary from form to lemma, with letter case preserved."""
    return _lemmas_by_form(language)


@functools.cache
def _lemmas_by_form(language: str) -> Mapping[str, str]:
    def sort() -> bytes:
        entries = DefaultDictionaryFactory().get_dictionary(language).items()
        return "\n".join(sorted(map("\t".join, entries))).encode()

    key = (FORMAT, simplemma.__version__, language)
    return _SortedLines(remembered("lemmas", key, sort).decode())


class _Factory(DictionaryFactory):
    """An adapter that makes simplemma use the cached dictionaries."""

    def get_dictionary(self, lang: str) -> Mapping[str, str]:
        return lemmas_by_form(lang)


lemmatize = simplemma.Lemmatizer(
    lemmatization_strategy=DefaultStrategy(dictionary_factory=_Factory())
).lemmatize


@functools.cache
@without_cycle_collection()
def forms_by_lemma(language: str) -> Mapping[str, Sequence[str]]:
    rules = rules_for(language)

    def invert() -> bytes:
        forms = collections.defaultdict(list)
        for form, lemma in DefaultDictionaryFactory().get_dictionary(language).items():
            forms[rules.lemma_with_meaning(form.lower(), lemma.lower())].append(form.lower())
        distinct = {lemma: list(dict.fromkeys(listed)) for lemma, listed in forms.items()}
        return FormTable.of(distinct).to_bytes()

    key = (FORMAT, simplemma.__version__, language, rules)
    return FormTable.from_bytes(remembered("lexicons", key, invert))
