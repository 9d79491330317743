"""Finds Word's fields, which are not elements but stretches of runs: begin, code, result, end."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from data_pipeline.support.xml_files import Element, name_of


class Field(NamedTuple):
    """The siblings that make up a field. A link has runs of text among them."""

    elements: Sequence[Element]
    code: str

    @property
    def is_shown(self) -> bool:
        """An entry for an index or a table of contents shows nothing where it stands."""
        return self.code.upper().split()[:1] not in (["XE"], ["TC"], ["TA"])

    @property
    def link_text(self) -> range | None:
        """Where a hyperlink's text is in `elements`, if it shares no run with the field's code."""
        marks = [_marks(element) for element in self.elements]
        at = next((index for index, own in enumerate(marks) if "separate" in own), None)
        if not is_link(self.code) or at is None or marks[-1] != ["end"]:
            return None
        inner = range(at + 1, len(marks) - 1)
        has_links = any(is_link(_code(self.elements[index])) for index in inner)
        is_shared = any(self.elements[index].find("{*}t") is not None for index in (at, -1))
        return None if has_links or is_shared else inner


def is_link(code: str) -> bool:
    return code.upper().split()[:1] == ["HYPERLINK"]


def with_fields(siblings: Sequence[Element]) -> Iterator[Element | Field]:
    """The elements, with those of each field that starts and ends among them gathered."""
    ends, starts = dict[int, int](), list[int]()
    for index, element in enumerate(siblings):
        for mark in _marks(element):
            if mark == "begin":
                starts.append(index)
            elif mark == "end" and starts:
                ends[starts.pop()] = index
    index = 0
    while index < len(siblings):
        own = siblings[index : ends.get(index, index) + 1]
        if index in ends and not _has_text_outside(own):
            yield Field(own, "".join(map(_code, own)))
        else:
            yield from own
        index += len(own)


def _marks(run: Element) -> list[str]:
    marks = run.iterfind("{*}fldChar")
    return [mark.get(mark.tag.removesuffix("fldChar") + "fldCharType", "") for mark in marks]


def _code(run: Element) -> str:
    return "".join(part.text or "" for part in run.iterfind("{*}instrText"))


def _has_text_outside(runs: Sequence[Element]) -> bool:
    """Whether the first or the last run also holds words of the sentence."""
    first, last = list(map(name_of, runs[0])), list(map(name_of, runs[-1]))[::-1]
    return any("t" in names[: names.index("fldChar")] for names in (first, last))
