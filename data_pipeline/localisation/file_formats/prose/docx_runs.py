"""Reads the runs of a Word paragraph as pieces, and writes pieces as runs.

A piece's `detail` is the start of the run that it belongs in: its tag and its formatting. It is
empty for what lies between runs. An opening piece has that of the text that it encloses.
"""

import collections
import itertools
import re
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import escape

from data_pipeline.localisation.file_formats.prose.docx_fields import Field, is_link, with_fields
from data_pipeline.localisation.file_formats.prose.edits import copy_of
from data_pipeline.localisation.file_formats.prose.pieces import Kind, Piece, split_edges
from data_pipeline.localisation.file_formats.units import Edit
from data_pipeline.localisation.file_formats.xml_spans import XmlText, name_like
from data_pipeline.support.xml_files import Element, name_of

_CONTAINERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo"}
_KINDS = {
    **dict.fromkeys(("br", "cr", "tab", "ptab"), Kind.BREAK),
    # These are left of a field that goes on in another paragraph, and must stay in their order.
    **dict.fromkeys(("fldChar", "instrText", "delInstrText"), Kind.BREAK),
    **dict.fromkeys(("fldSimple", "sdt", "oMath", "oMathPara", "ruby", "pgNum"), Kind.WORD),
    **dict.fromkeys(("drawing", "pict", "object", "sym"), Kind.IMAGE),
}
"""Any other element is a mark."""
_EMPHASES = {"b", "i", "u", "strike", "color", "highlight", "shd", "vertAlign", "rStyle"}
_CHARACTERS = {"noBreakHyphen": "\u2011", "softHyphen": ""}
_WORKED_OUT_AGAIN = {"proofErr", "lastRenderedPageBreak"}
_FILLED_BY_WORD = {"dataBinding", "date", "dropDownList", "checkbox", "citation", "picture"}
"""The content controls whose text is not their own."""
_CODE_STYLE = re.compile(r"(?i)(?<!post)code|verbatim|preformatted|sourcetext|keyboard")
_LAYOUT = re.compile(r"( {3,}|\t|_{3,})")
"""Gaps, and the blanks of a form."""
_RANGE_EDGE = re.compile(r"<(\w+:)?(bookmark|perm|\w+Range)(Start|End)\b")


def is_code(element: Element) -> bool:
    """Whether a paragraph or a run has a style for program code."""
    styles = (*element.iterfind("{*}pPr/{*}pStyle"), *element.iterfind("{*}rPr/{*}rStyle"))
    return any(_CODE_STYLE.search(value) for style in styles for value in style.values())


def _content_of(element: Element) -> list[Element]:
    """The children but for comments and properties."""
    return [child for child in element.iterchildren("*") if not child.tag.endswith("Pr")]


class Paragraph:
    """A `w:p` element with some text, in a part that starts at `offset` in the document's text."""

    def __init__(self, element: Element, part: XmlText, offset: int) -> None:
        self._element, self._part, self._offset = element, part, offset
        self._namespace, self._run_starts = element.tag.removesuffix("p"), dict[object, str]()
        content, self._emphases = _content_of(element), dict[str, int]()
        self._whole = self._piece(Kind.OPEN, content)
        plain = f"<{name_like(element, 'r')}>"
        self.pieces, self._usual = _with_format_pairs(
            list(self._pieces(content)), plain, self._emphases
        )

    def _piece(self, kind: Kind, siblings: Sequence[Element]) -> Piece:
        start, end = self._part.spans[siblings[0]].start, self._part.spans[siblings[-1]].end
        return Piece(kind, "", self._offset + start, self._offset + end)

    def _pieces(self, siblings: Sequence[Element]) -> Iterator[Piece]:
        for item in with_fields(siblings):
            if isinstance(item, Field):
                span, kind = item.link_text, Kind.WORD if item.is_shown else Kind.MARK
                content = item.elements[span.start : span.stop] if span else []
                yield from self._around(self._piece(kind, item.elements), content, is_link=True)
            elif item.tag == f"{self._namespace}r":
                yield from self._run(item)
            elif (name := name_of(item)) not in _WORKED_OUT_AGAIN:
                whole = self._piece(_KINDS.get(name, Kind.MARK), [item])
                yield from self._around(whole, self._enclosed(item), is_link=name == "hyperlink")

    def _enclosed(self, element: Element) -> list[Element]:
        """What is to be translated inside an element between runs."""
        if name_of(element) in _CONTAINERS or is_link(element.get(f"{self._namespace}instr", "")):
            return _content_of(element)
        holder, kinds = element.find("{*}sdtContent"), map(name_of, element.iterfind("{*}sdtPr/*"))
        return [] if holder is None or _FILLED_BY_WORD & set(kinds) else _content_of(holder)

    def _around(self, whole: Piece, content: Sequence[Element], *, is_link: bool) -> list[Piece]:
        if not content:
            return [whole]
        inner = self._piece(Kind.TEXT, content)
        opening = Piece(Kind.OPEN, "", whole.start, inner.start, is_link)
        return [opening, *self._pieces(content), Piece(Kind.CLOSE, "", inner.end, whole.end)]

    def _run(self, run: Element) -> Iterator[Piece]:
        if not (children := _content_of(run)):
            return
        first = self._piece(Kind.TEXT, children[:1])
        start = copy_of(self._offset + self._part.spans[run].start, first.start)
        # Runs that differ only in how they are spell-checked are merged.
        properties = (
            node for node in run.iterfind("{*}rPr//*") if name_of(node) not in ("lang", "noProof")
        )
        key = tuple((node.tag, *sorted(node.items())) for node in properties)
        start = self._run_starts.setdefault(key, start)
        self._emphases[start] = len(_EMPHASES & set(map(name_of, run.iterfind("{*}rPr/*"))))
        for child in children:
            if (name := name_of(child)) in ("t", *_CHARACTERS) and not is_code(run):
                text = _CHARACTERS.get(name, "".join(child.itertext()))
                for index, part in enumerate(_LAYOUT.split(text)):
                    if index % 2:
                        yield Piece(Kind.BREAK, part, detail=start)
                    else:
                        yield from (
                            Piece(Kind.TEXT, p, detail=start) for p in split_edges(part) if p
                        )
            elif name not in _WORKED_OUT_AGAIN:
                kind = Kind.WORD if name == "t" else _KINDS.get(name, Kind.MARK)
                kind = kind if child.find("{*}anchor") is None else Kind.MARK  # It floats.
                yield self._piece(kind, [child])._replace(detail=start)

    def write(self, pieces: list[Piece]) -> Edit:
        # However the words move, a bookmark or a comment's range must start before it ends.
        edges = filter(self._is_range_edge, self.pieces)
        placed, formats = list[Piece](), [self._usual]
        for piece in (next(edges) if self._is_range_edge(p) else p for p in pieces):
            if piece.kind is Kind.OPEN:
                formats.append(piece.detail)
                piece = piece._replace(detail="")
            elif piece.kind is Kind.CLOSE:
                formats.pop()
            elif piece.kind is Kind.TEXT:
                piece = piece._replace(detail=piece.detail or formats[-1])
            placed += [piece] * bool(piece.end or piece.text)
        parts, run_end = list[str](), f"</{name_like(self._element, 'r')}>"
        for start, run in itertools.groupby(placed, lambda piece: piece.detail):
            parts.append(start)
            for is_text, group in itertools.groupby(run, lambda piece: not piece.end):
                if is_text:
                    parts.append(self._text("".join(piece.text for piece in group)))
                else:
                    parts += (copy_of(piece.start, piece.end) for piece in group)
            parts.append(start and run_end)
        return Edit(self._whole.start, self._whole.end, "".join(parts))

    def _is_range_edge(self, piece: Piece) -> bool:
        at = piece.start - self._offset
        return piece.kind is Kind.MARK and bool(_RANGE_EDGE.match(self._part.text, at))

    def _text(self, text: str) -> str:
        name, hyphen = (name_like(self._element, name) for name in ("t", "noBreakHyphen"))
        parts = escape(text, {"\r": "&#13;"}).split(_CHARACTERS["noBreakHyphen"])
        return f"<{hyphen}/>".join(
            p and f'<{name} xml:space="preserve">{p}</{name}>' for p in parts
        )


def _with_format_pairs(
    pieces: list[Piece], plain: str, emphases: dict[str, int]
) -> tuple[list[Piece], str]:
    """Puts pairs, with no markup of their own, round text that is not formatted as usual.

    The paragraph and each container in it have a usual formatting: the one with the fewest
    `emphases`, and of those the one with the most text. Returns the paragraph's too.
    """
    counts, owners = (
        collections.defaultdict[int, collections.Counter[str]](collections.Counter),
        [-1],
    )
    for index, piece in enumerate(pieces):
        if piece.kind is Kind.OPEN:
            owners.append(index)
        elif piece.kind is Kind.CLOSE:
            owners.pop()
        elif piece.kind is Kind.TEXT:
            counts[owners[-1]][piece.detail] += len(piece.text)

    def usual_of(owner: int) -> str:
        own = counts[owner]
        return min(own, key=lambda start: (emphases[start], -own[start]), default=plain)

    paired, waiting, usual, current = list[Piece](), list[Piece](), [usual_of(-1)], ""
    for index, piece in enumerate(pieces):
        is_text = piece.kind is Kind.TEXT and not piece.text.isspace()
        if not is_text and piece.kind not in (Kind.OPEN, Kind.CLOSE, Kind.BREAK):
            waiting.append(piece)  # It is inside a pair only if text follows in that pair.
            continue
        wanted = piece.detail if is_text and piece.detail != usual[-1] else ""
        paired += [Piece(Kind.CLOSE)] * bool(current and wanted != current) + waiting
        paired += [Piece(Kind.OPEN, detail=wanted)] * bool(wanted and wanted != current)
        if piece.kind is Kind.OPEN:
            usual.append(usual_of(index))
            piece = piece._replace(detail=usual[-1])
        elif piece.kind is Kind.CLOSE:
            usual.pop()
        paired.append(piece)
        waiting, current = [], wanted
    return paired + [Piece(Kind.CLOSE)] * bool(current) + waiting, usual[0]
