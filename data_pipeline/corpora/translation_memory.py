"""Reads a user's translation memory (a file or a folder), cleans it and splits it as a corpus."""

import collections
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from data_pipeline.corpora.inline_gaps import without_inline_elements
from data_pipeline.corpora.parallel import Pair, ParallelFiles
from data_pipeline.localisation.access_keys import take_access_key, without_mark
from data_pipeline.localisation.file_formats import registry
from data_pipeline.localisation.file_formats.units import OTHER_LANGUAGES, UNTRANSLATED, Unit
from data_pipeline.support.charsets import likely_encodings
from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import base_language

MAX_HELD_OUT, HELD_OUT_SHARE = 1000, 0.05
"""Validation and test each get this share of the pairs, up to this number."""


@dataclass(frozen=True)
class TranslationMemory:
    """A file or a folder of a user's translations, from `languages[0]` to `languages[1]`."""

    path: Path
    languages: tuple[str, str]

    def _all_files(self) -> list[Path]:
        def is_hidden(path: Path) -> bool:
            return any(part.startswith((".", "~$")) for part in path.relative_to(self.path).parts)

        return sorted(p for p in self.path.rglob("*") if p.is_file() and not is_hidden(p))

    def files(self) -> list[tuple[Path, ...]]:
        """The files to read, in groups: one bilingual file, or two such as `a.en` and `a.cs`."""
        if not self.path.is_dir():
            return [(self.path,)]
        paths = self._all_files()
        found: list[tuple[Path, ...]] = [(path,) for path in paths if registry.is_memory(path)]
        sources, targets = (
            {(path.parent, name): path for path in paths if (name := _name_before(code, path))}
            for code in self.languages
        )
        found += [(path, targets[key]) for key, path in sources.items() if key in targets]
        if (key := (self.path, "train.")) in sources and key not in targets:
            raise InputError(
                f"{self.path / 'train'}.{self.languages[1]}: is missing; "
                f"it must translate {sources[key]}"
            )
        if not found:
            raise InputError(
                f"{self.path}: holds no TMX, XLIFF, PO or TSV file, and no files like "
                f"train.{self.languages[0]} and train.{self.languages[1]}; check the languages"
            )
        return found

    def read(self) -> tuple[list[Pair], list[str]]:
        """The distinct, usable pairs, and for each file a line on what was kept and dropped."""
        kept: dict[Pair, None] = {}
        report, seen, totals = [], set[str](), collections.Counter[str]()
        for paths in (files := self.files()):
            outcomes = collections.Counter[str]()
            is_xml = registry.format_of(paths[0]) in ("tmx", "xliff")
            for unit in self._units(paths, seen):
                source, target = without_inline_elements(*unit[:2], is_xml=is_xml)
                source, key = take_access_key(source, self.languages[0])
                if key:
                    target = without_mark(take_access_key(target, self.languages[1])[0], key)
                outcome = unit.skip_reason or _outcome(source, target, (source, target) in kept)
                outcomes[outcome] += 1
                if outcome == "kept":
                    kept[source, target] = None
            report.append(f"{paths[0]}: {_summary(outcomes)}")
            totals += outcomes
        if not kept:
            found = ", ".join(sorted(seen))
            languages = f"; its languages are {found}" if totals[OTHER_LANGUAGES] else ""
            raise InputError(
                f"{self.path}: has no pair from {' to '.join(self.languages)} "
                f"({_summary(totals)}{languages}); check the file and the languages"
            )
        if unread := sorted(set(self._all_files()).difference(*files)):
            names = ", ".join(path.name for path in unread)
            report.append(f"Not read (neither a memory nor one of a file pair): {names:.300}")
        return list(kept), report

    def _units(self, paths: Sequence[Path], seen: set[str]) -> Iterator[Unit]:
        if len(paths) == 2:
            pairs = ParallelFiles(paths[0], paths[1], likely_encodings(self.languages))
            return (Unit(*pair) for pair in pairs if any(pair))
        path = paths[0]
        name = (registry.is_memory(path) and registry.format_of(path)) or "table"
        data = registry.read_whole(path)
        return registry.FILE_FORMATS[name].read_units(data, path, self.languages, seen)


def _name_before(language: str, path: Path) -> str | None:
    """The file name up to its language code: `a_` for `A_en-US.txt`. None if it has no code."""
    code = re.escape(base_language(language))
    match = re.fullmatch(rf"(.*[._-]){code}([-_][a-z]{{2}})??(\.txt)?(\.gz)?", path.name.lower())
    return match[1] if match else None


def _outcome(source: str, target: str, is_known: bool) -> str:
    """Either "kept" or the reason to drop the pair, in the words of the report."""
    if not (source and target):
        return UNTRANSLATED if source else "with no source text"
    if source == target:
        return "the same in both languages"
    return "repeated" if is_known else "kept"


def _summary(counts: collections.Counter[str]) -> str:
    dropped = ", ".join(f"{n} {reason}" for reason, n in counts.most_common() if reason != "kept")
    kept = f"kept {counts['kept']} of {counts.total()} units"
    return f"{kept}; dropped {dropped}" if dropped else kept


def split_pairs(pairs: Sequence[Pair], place: object) -> dict[str, list[Pair]]:
    """Splits pairs into train, valid and test. `place` names their file in error messages.

    No held-out sentence is in another split, even with other capitals or punctuation. To ensure
    that, pairs that share a sentence form a group, and whole groups are held out, the smallest
    first. Ties are broken by a hash, so that adding to a memory moves few sentences between splits.
    """
    parents: dict[tuple[int, str], tuple[int, str]] = {}

    def root(key: tuple[int, str]) -> tuple[int, str]:
        while (parent := parents.setdefault(key, key)) != key:
            parents[key] = key = parents[parent]
        return key

    keys = [
        [(side, "".join(filter(str.isalnum, text.casefold()))) for side, text in enumerate(p)]
        for p in pairs
    ]
    for source, target in keys:
        parents[root(target)] = root(source)
    groups = collections.defaultdict(list)
    for pair, (source, _) in zip(pairs, keys, strict=True):
        groups[root(source)].append(pair)
    if len(groups) < 3:
        raise InputError(
            f"{place}: has too few different sentences to set some aside for validation and "
            "testing; give more text"
        )
    order = sorted(
        groups, key=lambda key: (len(groups[key]), hashlib.sha256(key[1].encode()).digest())
    )
    wanted = max(1, min(MAX_HELD_OUT, int(HELD_OUT_SHARE * len(pairs))))
    splits: dict[str, list[Pair]] = {"valid": [], "test": []}
    for key in order[:-1]:
        if len(smaller := min(splits.values(), key=len)) < wanted:
            smaller += groups[key]
    held_out = {*splits["valid"], *splits["test"]}
    return {"train": [pair for pair in pairs if pair not in held_out], **splits}
