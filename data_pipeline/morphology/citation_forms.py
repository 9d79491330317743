"""Tells a term's part of speech from its dictionary form, by `citation_forms.toml`."""

import re
from typing import Any

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.support.language_tags import base_language
from data_pipeline.support.package_data import read_table

_TABLE = read_table(__package__, "citation_forms")


def plain_parts_of_speech(phrase: str, lemmatizer: Lemmatizer) -> tuple[str, ...]:
    """`("verb",)` for `zrušit označení`. Empty if the form does not show it."""
    language = _TABLE.get(base_language(lemmatizer.language))
    if not language:
        return ()
    words = phrase.split()
    first, last = (_of_word(word, language["rules"], lemmatizer) for word in (words[0], words[-1]))
    if len(words) == 1 or (first, last)[language["verb_at"]] == ("verb",):
        return (first, last)[language["verb_at"]]
    # A phrase that opens with a preposition may be of any kind.
    return ("noun",) if "noun" in first and len(words[0]) > 3 else ()


def _of_word(word: str, rules: list[dict[str, Any]], lemmatizer: Lemmatizer) -> tuple[str, ...]:
    if not word.replace("-", "").isalpha() or word.isupper():
        return ()
    listed = lemmatizer.forms_by_lemma()
    forms = listed.get(word.lower()) or listed.get(lemmatizer.lemmatize([word])[0].lower()) or [""]
    if list(forms) == [word]:  # Listed with no other form, as adverbs and particles are.
        return ()
    for rule in rules:
        pattern = re.compile(rule.get("form", ""))
        if re.search(rule["word"], word) and any(map(pattern.search, forms)):
            return tuple(rule["is"])
    return ()
