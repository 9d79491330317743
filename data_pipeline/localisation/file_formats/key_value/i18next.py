"""Finds the plural forms among a JSON object's keys, as i18next and its kin name them.

file_one, file_other                  i18next since version 21
place_ordinal_one, place_ordinal_two  the same, for ordinals
file, file_plural                     earlier versions, which have file_0, file_1, … in Czech
one, other                            an object of its own, as in go-i18n and i18n-js
"""

import functools
import re
from collections.abc import Iterator, Mapping

from data_pipeline.localisation.file_formats.key_value.tree import Node, PluralGroup
from data_pipeline.localisation.plurals import CATEGORIES, numbers_by_category

_SUFFIXED = re.compile(rf"(?s)(?P<stem>.*_|)(?P<category>{'|'.join(CATEGORIES)})")


def plural_groups(parent: Node, pair: tuple[str, str]) -> Iterator[PluralGroup]:
    nodes = {node.key: node for node in parent.children or () if node.message}
    stems: dict[str, dict[str, Node]] = {}
    for key, node in nodes.items():
        if found := _SUFFIXED.fullmatch(key):
            stems.setdefault(found["stem"], {})[found["category"]] = node
        elif re.search(r"(?<!_plural)_plural\Z", key):
            stem = key.removesuffix("_plural")
            if stem in nodes and not _SUFFIXED.fullmatch(stem):
                keys = _numbered_keys(stem, pair[1])
                yield PluralGroup({"one": nodes[stem], "other": node}, keys.get)
    for stem, forms in stems.items():
        is_ordinal = stem.endswith("_ordinal_")
        if _is_plural(forms, numbers_by_category(pair[0], ordinal=is_ordinal)):
            yield PluralGroup(forms, functools.partial(str.__add__, stem), is_ordinal)


def _is_plural(forms: Mapping[str, Node], categories: Mapping[str, object]) -> bool:
    """`gender_other` and `step_one` are not plural forms."""
    if "other" not in forms or not (message := forms["other"].message):
        return False
    if re.search(r"(?i)\{[\s.-]*count\b", message.sources[0]):
        return True
    return "one" in forms and forms.keys() <= {"zero", *categories}


def _numbered_keys(stem: str, language: str) -> dict[str, str]:
    """The earlier versions know no forms for fractions or millions."""
    found = numbers_by_category(language).items()
    names = [name for name, numbers in found if numbers and min(numbers) < 1000]
    if len(names) == 2:
        return dict(zip(names, (stem, f"{stem}_plural"), strict=True))
    return {name: f"{stem}_{index}" for index, name in enumerate(names)}
