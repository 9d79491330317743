"""Makes the target language's file of a key-value format, and finds the values to translate.

The source's plural forms are first replaced by the target language's. If there is an existing
output, the keys that it lacks are then copied into it. Each copied text is an empty target, so a
value that cannot be translated stays in the source language.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from data_pipeline.localisation.file_formats.key_value.tree import KeyValueFile, Node, PluralGroup
from data_pipeline.localisation.file_formats.registry import ExistingOutput
from data_pipeline.localisation.file_formats.units import (
    Document,
    DocumentUnit,
    Edit,
    EmptyTarget,
    FilledTarget,
    Unit,
)
from data_pipeline.localisation.plurals import Counts, count_placeholder, counts_in, target_forms
from data_pipeline.support.errors import InputError

File = TypeVar("File", bound=KeyValueFile)
_Path = tuple[str, ...]


class _Origin(NamedTuple):
    """The line of the source file that a key comes from, and the count of a plural form."""

    line: int
    counts: Sequence[Counts] = ()


def open_key_values(
    kind: type[File],
    data: bytes,
    path: Path,
    pair: tuple[str, str],
    *,
    replace_copies: bool = False,
    existing: ExistingOutput | None = None,
) -> Document:
    """With `replace_copies`, a value of `existing` that equals its source counts as missing."""
    source = kind.read(data, path, pair[0])
    source.check_language(pair[0])
    template, origins = _for_target(source, pair)
    output, earlier = template, dict[_Path, Node]()
    if existing and existing.data.strip(b"\xef\xbb\xbf \t\r\n"):
        output = kind.read(existing.data, existing.path, pair[1])
        output.check_language(pair[1])
        earlier = dict(output.root.walk())
        _require_same_kind(output, template)
        output = _with_missing_keys(output, template) if existing.adds_keys else output
    places: dict[_Path, list[Node]] = {}
    for keys, node in output.root.walk():
        places.setdefault(keys, []).append(node)

    def edits(node: Node, place: Node, translations: Sequence[str]) -> list[Edit]:
        assert node.message
        if list(translations) == node.texts:
            return [place.filled(output.spelled(template.text[slice(*node.value)], template))]
        return output.filled(place, output.spelled(node.message.write(translations), template))

    empty, filled, skipped, others = [], [], [], 0
    nodes = list(template.root.walk())
    last = dict(nodes)
    for keys, node in nodes:
        if not (message := node.message):
            others += node.children is None and not node.is_empty
            continue
        origin = origins.get(keys) or _Origin(template.line(node.start))
        where, old = f"{path}:{origin.line}", earlier.get(keys)
        if not old and existing and not existing.adds_keys:
            continue
        if keys not in places or (old and old.children is not None):  # Its shape has changed.
            skipped.append((where, (node.name, Unit(message.sources[0], ""))))
            continue
        if old and node is not last[keys]:  # Of two values of a key, the later one counts.
            continue
        place = places[keys][-1] if old else places[keys].pop(0)
        unit = DocumentUnit(node.name, message.format_flags, is_plural=len(message.sources) > 1)
        fill, counts = functools.partial(edits, node, place), origin.counts or message.counts
        target = EmptyTarget(
            message.sources, where, fill, message.tags, unit, counts=counts, check=message.check
        )
        texts = old.texts if old else []
        is_copy = texts == node.texts
        if not old or old.is_empty or (replace_copies and is_copy):
            empty.append(target)
        elif len(texts) == len(message.sources):
            kept = target._replace(place=f"{output.path}:{output.line(place.start)}")
            # Several plural forms have one source, so none of them may serve for another.
            filled.append(FilledTarget(kept, texts, is_approved=not (is_copy or origin.counts)))
        else:
            others += 1
    if existing and not existing.adds_keys and output is template:
        raise InputError(f"{existing.path}: is empty; give a file of translations")
    return Document(
        output.text,
        output.encoding,
        empty,
        [where for where, _ in skipped],
        skipped_units=[unit for _, unit in skipped],
        filled_targets=filled,
        untranslatable=others,
        has_access_keys=kind.has_access_keys,
        has_escapes=True,
    )


def _for_target(source: File, pair: tuple[str, str]) -> tuple[File, Mapping[_Path, _Origin]]:
    """The source file with the target's locale and plural forms, and where each key comes from."""
    edits, forms = list(source.language_edits(pair[1])), dict[_Path, _Origin]()
    for keys, parent in source.root.walk():
        siblings = parent.children or []
        previous = {node: before for before, node in itertools.pairwise(siblings)}
        for group in source.plural_groups(parent, pair) if siblings else ():
            wanted = dict(_forms(group, pair))
            for key, (node, counts) in wanted.items():
                forms[*keys, key] = _Origin(source.line(node.start), [counts])
            if {key: node for key, (node, _) in wanted.items()} == {
                node.key: node for node in group.forms.values()
            }:
                continue
            first, *rest = sorted(group.forms.values(), key=lambda node: node.start)
            texts = [source.renamed(node, key) for key, (node, _) in wanted.items()]
            separator = source.comma + source.gap(first)
            edits.append(Edit(first.start, first.end, separator.join(texts)))
            edits += [Edit(previous[node].end, node.end, "") for node in rest]
    if not edits:
        return source, forms
    lines = {keys: _Origin(source.line(node.start)) for keys, node in source.root.walk()}
    return source.edited(edits), lines | forms


def _forms(group: PluralGroup, pair: tuple[str, str]) -> Iterator[tuple[str, tuple[Node, Counts]]]:
    """Each of the target's keys, with the source's form to translate and its count."""
    texts = {category: "".join(node.texts) for category, node in group.forms.items()}
    singular = texts.get("one", texts["other"])
    count = count_placeholder(singular, texts["other"])
    hides_count = bool(count and count not in singular)
    forms = target_forms(texts, pair, ordinal=group.is_ordinal, singular_hides_count=hides_count)
    for category, (given, number) in forms.items():
        if key := group.key(category):
            yield key, (group.forms[given], counts_in(texts[given], count, number))


def _require_same_kind(output: File, template: File) -> None:
    if output.root.kind != template.root.kind:
        raise InputError(
            f"{output.path}:1: is not a translation of {template.path}; give another --output"
        )


def _with_missing_keys(output: File, template: File) -> File:
    edits = list(_insertions(output, output.root, template, template.root))
    added = "".join(edit.text for edit in edits)
    return output.edited([*edits, *output.declarations(added, template)])


def _insertions(output: File, have: Node, template: File, wanted: Node) -> Iterator[Edit]:
    """Puts each missing key after the one that it follows in the source, or else last."""
    if have.children is None or not wanted.children or have.kind != wanted.kind:
        return
    present, last = (
        {node.key: node for node in parent.children or ()} for parent in (have, wanted)
    )
    after, missing = have.children[-1] if have.children else None, dict[Node | None, list[str]]()
    for node in wanted.children:
        if node.key in present:
            after = present[node.key]
            if node is last[node.key]:
                yield from _insertions(output, after, template, node)
        elif template.is_needed(node, wanted, present):
            copy = output.spelled(template.text[node.start : node.end], template)
            missing.setdefault(after, []).append(copy)
    for after, texts in missing.items():
        if after:
            separator = output.comma + output.gap(after)
            yield Edit(after.end, after.end, "".join(separator + text for text in texts))
            continue
        inner = template.text[slice(*wanted.value)]
        gap, closing = template.gap(wanted.children[0]), inner[len(inner.rstrip()) :]
        gap, closing = (output.spelled(space, template) for space in (gap, closing))
        comments = "" if any(have.frame) else output.text[slice(*have.value)].rstrip()
        yield have.filled(comments + gap + (output.comma + gap).join(texts) + closing)
