"""Tells a term's part of speech from its dictionary form, by `citation_forms.toml`."""

import functools
import re
from typing import Any

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.support.language_tags import base_language
from data_pipeline.support.package_data import read_table


def plain_parts_of_speech(phrase: str, lemmatizer: Lemmatizer) -> tuple[str, ...]:
    """`("verb",)` for `zrušit označení`. Empty if the form does not show it."""
    language = _table_for(lemmatizer.language)
    if not language:
        return ()
    words = phrase.split()
    head = _of_word(words[language["verb_at"]], lemmatizer)
    if len(words) == 1 or head == ("verb",):
        return head
    # A phrase that opens with a short word, such as a preposition, may be of any kind.
    return ("noun",) if len(words[0]) > 3 and "noun" in _of_word(words[0], lemmatizer) else ()


@functools.lru_cache(2**16)
def _of_word(word: str, lemmatizer: Lemmatizer) -> tuple[str, ...]:
    if not word.replace("-", "").isalpha() or word.isupper():
        return ()
    listed = lemmatizer.forms_by_lemma()
    forms = listed.get(word.lower()) or listed.get(lemmatizer.lemmatize([word])[0].lower()) or ()
    lines = "\n".join(forms)
    if lines == word:  # Listed with no other form, as adverbs and particles are.
        return ()
    rules = _rules(lemmatizer.language)
    return next(
        (parts for own, form, parts in rules if own.search(word) and form.search(lines)), ()
    )


@functools.cache
def _table_for(language: str) -> dict[str, Any]:
    return read_table(__package__, "citation_forms").get(base_language(language), {})


@functools.cache
def _rules(language: str) -> list[tuple[re.Pattern[str], re.Pattern[str], tuple[str, ...]]]:
    return [
        (re.compile(rule["word"]), re.compile(rule.get("form", ""), re.MULTILINE), (*rule["is"],))
        for rule in _table_for(language)["rules"]
    ]
