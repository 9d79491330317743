"""Makes the edits that fill a PO entry, and leave the rest of the file as it is."""

import itertools
import re
from collections.abc import Iterator, Sequence

from translate.storage import pypo

from data_pipeline.localisation.file_formats import units
from data_pipeline.localisation.file_formats.units import Edit

_MSGID = re.compile(r'[ \t\ufeff]*msgid[\s"]')
_MSGSTR = re.compile(r"[ \t]*msgstr")
_BEFORE_MSGID = re.compile(r'[ \t\ufeff]*(msgctxt|"|#\|)')
_COMMENT = re.compile(r"\ufeff?#(?!~)")
_NOTE = f"# {units.NOTE_AUTHOR}: "
"""A translator's comment, because msgmerge keeps those and drops the extracted ones (`#.`)."""
_CHECKSUM = f"# {units.NOTE_AUTHOR}-source: "
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class PoText:
    """The lines of a PO file. An entry is named by the index of the line with its `msgid`.

    Attributes:
        msgids: That index for each entry that is not obsolete.
    """

    def __init__(self, text: str) -> None:
        self._lines: list[str] = _LINE.findall(text)
        self._offsets = list(itertools.accumulate(map(len, self._lines), initial=0))
        self.msgids = [number for number, line in enumerate(self._lines) if _MSGID.match(line)]

    def forms(self, msgid: int) -> int:
        """How many translations the entry has room for."""
        return sum(bool(_MSGSTR.match(self._lines[n])) for n in self._msgstr(msgid))

    def checksum(self, msgid: int) -> str:
        found = (self._lines[n].partition(_CHECKSUM)[2] for n in self._marked(msgid, _CHECKSUM))
        return next(found, "").strip()

    def filled(
        self, msgid: int, translations: Sequence[str], checksum: str, *, is_plural: bool
    ) -> list[Edit]:
        """The edits that fill the entry and mark it fuzzy."""
        newline, lines = self._newline(msgid), self._msgstr(msgid)
        keys = [f"msgstr[{n}]" for n in range(len(translations))] if is_plural else ["msgstr"]
        texts = zip(keys, map(pypo.escapeforpo, translations), strict=True)
        filled = newline.join(f'{key} "{text}"' for key, text in texts)
        stop = self._offsets[lines[-1]] + len(self._lines[lines[-1]].rstrip("\r\n"))
        edits = [self._fuzzy(msgid), Edit(self._offsets[lines[0]], stop, filled)]
        if checksum:
            # `#|` shows a reviewer the source of the translation that has just been replaced.
            stale = [*self._marked(msgid, _CHECKSUM), *self._marked(msgid, "#|")]
            edits += [*map(self._removed, stale), self._comment(msgid, _CHECKSUM + checksum)]
        return edits

    def noted(self, msgid: int, note: str) -> list[Edit]:
        """The edits that put the note first in the entry, and remove an earlier one."""
        edits = list(map(self._removed, self._marked(msgid, _NOTE)))
        if note := units.as_one_line(note):
            note += "." * note.endswith("\\")  # gettext would join the next line to the comment.
            edits.append(self._comment(msgid, _NOTE + note))
        return edits

    def _msgstr(self, msgid: int) -> range:
        lines, first = self._lines, msgid + 1
        while first < len(lines) and not (
            _MSGSTR.match(lines[first]) or _MSGID.match(lines[first])
        ):
            first += 1
        end = first
        while end < len(lines) and (_MSGSTR.match(lines[end]) or lines[end].lstrip()[:1] == '"'):
            end += 1
        return range(first, end)

    def _newline(self, number: int) -> str:
        line = self._lines[number]
        return line[len(line.rstrip("\r\n")) :] or "\n"

    def _comments(self, msgid: int) -> range:
        """The lines of the entry's comments, up to `#|` or `msgctxt`."""
        lines, stop = self._lines, msgid
        for number in range(msgid - 1, -1, -1):
            if not _BEFORE_MSGID.match(lines[number]):
                break
            if lines[number].lstrip()[:1] != '"':  # A bare string may belong to the entry above.
                stop = number
        start = stop
        while start and _COMMENT.match(lines[start - 1]):
            start -= 1
        return range(start, stop)

    def _marked(self, msgid: int, mark: str) -> Iterator[int]:
        """The entry's comment lines that start with `mark`."""
        before = range(self._comments(msgid).start, msgid)
        return (n for n in before if self._lines[n].lstrip("\ufeff").startswith(mark))

    def _start(self, number: int) -> int:
        return self._offsets[number] + self._lines[number].startswith("\ufeff")

    def _removed(self, number: int) -> Edit:
        return Edit(self._start(number), self._offsets[number + 1], "")

    def _comment(self, msgid: int, text: str) -> Edit:
        at = self._start(self._comments(msgid).start)
        return Edit(at, at, text + self._newline(msgid))

    def _fuzzy(self, msgid: int) -> Edit:
        """The edit that adds the fuzzy flag, after the entry's other comments."""
        for number in reversed(list(self._marked(msgid, "#,"))):
            at = self._offsets[number] + self._lines[number].index(",") + 1
            return Edit(at, at, " fuzzy," * ("fuzzy" not in self._lines[number]))
        at = self._start(self._comments(msgid).stop)
        return Edit(at, at, f"#, fuzzy{self._newline(msgid)}")
