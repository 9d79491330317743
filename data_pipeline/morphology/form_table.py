"""Every lemma's forms, stored as the changes of ending that give them.

Most lemmas share their changes with many others, so the table is small and quick to load.
"""

import functools
import json
from collections.abc import Iterator, Mapping, Sequence

Change = tuple[str, str]
"""The ending taken from a lemma, and the ending put in its place."""


def change_between(lemma: str, form: str) -> Change:
    stem = len(lemma)
    while not form.startswith(lemma[:stem]):
        stem -= 1
    return lemma[stem:], form[stem:]


class FormTable(Mapping[str, Sequence[str]]):
    """A compact mapping from each lemma to its forms.

    Lemmas with the same changes of ending share an inflection class: `žena` → `ženy` and `ryba` →
    `ryby` are both the change `("a", "y")`.
    """

    def __init__(self, classes: Sequence[str], class_of: Mapping[str, int]) -> None:
        """Each class is a string with a line for each form: removed ending, tab, added ending."""
        self._classes, self._class_of = classes, class_of
        self._changes = functools.cache(lambda number: frozenset(self._parsed(number)))

    @classmethod
    def of(cls, forms: Mapping[str, Sequence[str]]) -> "FormTable":
        if isinstance(forms, FormTable):
            return forms
        numbers: dict[str, int] = {}
        class_of = {}
        for lemma, paradigm in forms.items():
            lines = "\n".join("\t".join(change_between(lemma, form)) for form in paradigm)
            class_of[lemma] = numbers.setdefault(lines, len(numbers))
        return cls(list(numbers), class_of)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "FormTable":
        return cls(*json.loads(stored))

    def to_bytes(self) -> bytes:
        return json.dumps([self._classes, self._class_of], ensure_ascii=False).encode()

    def changes(self, lemma: str) -> frozenset[Change]:
        return self._changes(self._class_of[lemma]) if lemma in self._class_of else frozenset()

    def with_at_least(self, forms: int) -> list[str]:
        enough = [lines.count("\t") >= forms for lines in self._classes]
        return [lemma for lemma, number in self._class_of.items() if enough[number]]

    def _parsed(self, number: int) -> list[Change]:
        return [line.partition("\t")[::2] for line in self._classes[number].split("\n") if line]

    def __getitem__(self, lemma: str) -> Sequence[str]:
        changes = self._parsed(self._class_of[lemma])
        return [lemma.removesuffix(removed) + added for removed, added in changes]

    def __contains__(self, lemma: object) -> bool:
        return lemma in self._class_of

    def __iter__(self) -> Iterator[str]:
        return iter(self._class_of)

    def __len__(self) -> int:
        return len(self._class_of)
