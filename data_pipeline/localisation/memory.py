"""A translation memory: approved translations, looked up by the exact text of their source."""

import collections
import logging
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from data_pipeline.localisation.file_formats import registry
from data_pipeline.localisation.file_formats.units import Document, FilledTarget
from data_pipeline.localisation.markup import PLACEHOLDER, TAG, placeholders_in, tag_pairs
from data_pipeline.support.errors import InputError

logger = logging.getLogger(__name__)

MOST_MATCHES = 20
"""Of a source's different translations, only this many are offered."""
_SIMPLIFIED = re.compile(r"</?(lcmtx*|g|x)\d+/?>")
"""The tags that the formats write in place of their inline elements."""


class _Entry(NamedTuple):
    """A translation with one text, or with one for each plural form."""

    sources: Sequence[str]
    texts: Sequence[str]
    tags: Collection[str] = ()
    """The tags that stand for a file's inline elements, whose names mean nothing."""
    id: str | None = None


class Memory:
    """Approved translations from TMX, XLIFF or PO files.

    A source matches if its text is the same, apart from the space around it. Tags must be in the
    same places, but each format spells them in its own way, so a match is given the tags of the
    text that was looked up: `<g id="1">Save</g>` from XLIFF serves for `<b>Save</b>`.
    """

    def __init__(self, languages: tuple[str, str], fallback: "Memory | None" = None) -> None:
        """`fallback` is searched after this memory's own translations."""
        self.languages, self._fallback = languages, fallback
        self._entries: dict[tuple[str, ...], list[_Entry]] = collections.defaultdict(list)

    @classmethod
    def load(
        cls, paths: str | Path | Iterable[str | Path], source_lang: str, target_lang: str
    ) -> "Memory":
        """Reads the files. Where they disagree, the later translation is offered first."""
        memory = cls((source_lang, target_lang))
        for path in map(Path, [paths] if isinstance(paths, str | Path) else paths):
            if not memory._add(_read(path, memory.languages)):
                logger.warning("%s: has no approved translation, so nothing is reused", path)
        return memory

    def with_approved(self, document: Document) -> "Memory":
        """A memory that offers the document's own approved translations first."""
        memory = Memory(self.languages, self)
        memory._add(entry for filled in document.filled_targets for entry in _entries_of(filled))
        return memory

    def __bool__(self) -> bool:
        return bool(self._entries or self._fallback)

    def matches(
        self, sources: Sequence[str], tags: Collection[str] = (), unit_id: object = None
    ) -> Iterator[list[str]]:
        """The translations of a text or of a plural's forms, those with the same id first."""
        entries = self._entries.get(tuple(map(_key, sources)), ()) if self._entries else ()
        seen: list[list[str]] = []
        for entry in sorted(entries, key=lambda entry: entry.id == (unit_id or ""))[::-1]:
            triples = zip(sources, entry.sources, entry.texts, strict=False)
            adapted = [_adapted(*triple, {*tags}, entry.tags) for triple in triples]
            texts = [text for text in adapted if text is not None]
            if len(texts) == len(sources) and texts not in seen:
                seen.append(texts)
                yield texts
            if len(seen) == MOST_MATCHES:
                break
        if self._fallback:
            yield from self._fallback.matches(sources, tags, unit_id)

    def _add(self, entries: Iterable[_Entry]) -> int:
        count = 0
        for entry in entries:
            if all(text.strip() for text in entry.texts) and not _is_untranslated(entry):
                self._entries[tuple(map(_key, entry.sources))].append(entry)
                count += 1
        return count


def _read(path: Path, pair: tuple[str, str]) -> Iterable[_Entry]:
    kind = registry.FILE_FORMATS.get(registry.format_of(path) or "")
    if not kind or not (kind.is_bilingual or kind.memory_function):
        raise InputError(f"{path}: is not a translation memory; give a TMX, XLIFF or PO file")
    data = registry.read_whole(path)
    if not kind.is_bilingual:
        units = kind.read_units(data, path, pair, set())
        return [_Entry([unit.source], [unit.target]) for unit in units if not unit.skip_reason]

    def entries(languages: tuple[str, str]) -> list[_Entry]:
        filled_targets = kind.open_translations(data, path, languages).filled_targets
        return [entry for filled in filled_targets for entry in _entries_of(filled)]

    try:
        return entries(pair)
    except InputError as error:
        if not kind.translations_function:
            raise
        try:  # A file for the opposite direction serves as well.
            return [e._replace(sources=e.texts, texts=e.sources) for e in entries(pair[::-1])]
        except InputError:
            raise error from None


def _entries_of(filled: FilledTarget) -> list[_Entry]:
    empty, unit = filled.as_empty, filled.as_empty.unit
    if not filled.is_approved or len(filled.texts) != len(empty.sources):
        return []
    added = [tag for tag in filled.annotations if tag not in "".join(empty.sources)]
    texts = [without_tags(text, added) for text in filled.texts]
    entry = _Entry(empty.sources, texts, tuple(empty.tags), unit.id if unit else None)
    if unit and unit.is_plural:
        return [entry]
    pairs = zip(empty.sources, texts, strict=True)
    return [entry._replace(sources=[source], texts=[text]) for source, text in pairs]


def without_tags(text: str, tags: Iterable[str]) -> str:
    for tag in tags:
        text = text.replace(tag, "")
    return text


def _is_untranslated(entry: _Entry) -> bool:
    """Whether it copies a whole phrase. A name or a word such as `OK` may well stay the same."""
    if list(entry.sources) != list(entry.texts):
        return False
    words = PLACEHOLDER.sub(" ", entry.sources[0]).split()
    return len(words) > 2 and any(word.isalpha() and word.islower() for word in words)


def _shape(code: str) -> str:
    """What is left of a tag or variable in a key. An entity such as `&amp;` is text."""
    tag = TAG.fullmatch(code)
    if tag and not tag["alone"]:
        return "\0)" if tag["closes"] else "\0("
    return code if code[0] in "&\\" else "\0."


def _key(source: str) -> str:
    return unicodedata.normalize("NFC", PLACEHOLDER.sub(lambda m: _shape(m[0]), source.strip()))


def _adapted(
    source: str, stored: str, text: str, tags: Collection[str], stored_tags: Collection[str]
) -> str | None:
    """`text`, the translation of `stored`, with the codes and the outer space of `source`."""
    wanted, old, written = map(placeholders_in, (source, stored, text))
    for ours, theirs in zip(wanted, old, strict=True):
        names = [tag["name"] if (tag := TAG.fullmatch(code)) else code for code in (ours, theirs)]
        is_inline = ours in tags or theirs in stored_tags or _SIMPLIFIED.fullmatch(ours)
        if names[0] != names[1] and not is_inline:
            return None
    unused, old_pairs, written_pairs = list(range(len(old))), tag_pairs(old), tag_pairs(written)
    places: dict[int, int] = {}
    for index, code in enumerate(written):
        place = places.get(index, next((i for i in unused if old[i] == code), None))
        if place is not None:
            places[index], unused = place, [i for i in unused if i != place]
            # Every `</a>` looks the same, so it goes with its opening tag.
            if index in written_pairs and place in old_pairs:
                places[written_pairs[index]] = old_pairs[place]
        elif code in stored_tags:
            return None
    codes = (wanted[places[i]] if i in places else code for i, code in enumerate(written))
    before, _, after = source.partition(source.strip() or source)
    return before + PLACEHOLDER.sub(lambda _: next(codes), text.strip()) + after
