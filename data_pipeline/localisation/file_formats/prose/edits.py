"""Applies edits that lie inside each other.

A link's `title` is translated on its own, while the link moves with its sentence. So the sentence's
edit does not spell out the link's tag. It refers to the tag's place with `copy_of`, and the copy is
made with the edits inside it applied.
"""

import bisect
import re
from collections.abc import Callable, Iterable, Sequence

from data_pipeline.localisation.file_formats.units import Document, Edit, EmptyTarget

_COPY = re.compile(r"\0(\d+):(\d+)\0")
"""Neither a document nor a translation has a NUL."""


def copy_of(start: int, end: int) -> str:
    """Stands, in the text of an edit, for this part of the file."""
    return f"\0{start}:{end}\0" if start < end else ""


def with_copies(edit_text: str, copy: Callable[[int, int], str]) -> str:
    return _COPY.sub(lambda place: copy(int(place[1]), int(place[2])), edit_text)


def edited_text(text: str, edits: Iterable[Edit]) -> str:
    ordered = sorted(set(edits), key=lambda edit: (edit.start, -edit.end))
    starts = [edit.start for edit in ordered]

    def copy(start: int, end: int) -> str:
        parts, index = [], bisect.bisect_left(starts, start)
        while index < len(starts) and starts[index] < end:
            edit, index = ordered[index], index + 1
            if start <= edit.start and edit.end <= end:
                parts += [text[start : edit.start], with_copies(edit.text, copy)]
                start = edit.end
        return "".join([*parts, text[start:end]])

    return copy(0, len(text))


def prose_document(
    text: str,
    encoding: str,
    targets: list[EmptyTarget],
    language_edits: Sequence[Edit] = (),
    pack: Callable[[str], bytes] | None = None,
) -> Document:
    """`pack` makes the file from its edited text. By default, it is encoded."""

    def write(edits: Iterable[Edit]) -> bytes:
        edited = edited_text(text, [*language_edits, *edits])
        return pack(edited) if pack else edited.encode(encoding, "xmlcharrefreplace")

    return Document(
        text,
        encoding,
        targets,
        [],
        has_access_keys=False,
        has_line_breaks=False,
        has_escapes=True,
        write=write,
    )
