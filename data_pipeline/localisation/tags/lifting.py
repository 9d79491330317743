"""Takes the tags out of a source, so that the model reads plain text.

    source   Click <b>Save</b> or run <x/>.<br/>It is <code>safe</code>.
    plain    Click Save or run <x/>. It is <code>safe</code>.

A tag that stands as a word of the sentence stays, and so does an element that is copied whole. Both
are then masked like any placeholder.
"""

import bisect
import functools
from collections.abc import Sequence

import regex

from data_pipeline.localisation import markup
from data_pipeline.localisation.markup import ANY_TAG, BLOCK_TAG, Delimiter, nested_pairs
from data_pipeline.localisation.tags import markdown
from data_pipeline.localisation.tags.tagged_text import BREAK, Piece, Role, TaggedText, joints
from data_pipeline.morphology.words import Span

_PAIR = (Role.OPENING, Role.CLOSING)
_MAY_HAVE_TAGS = regex.compile(r"[<\[{*_~]")
_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}]"
"""Of the scripts that put spaces between words. In the others, every tag touches a letter."""
_LAST_WORD, _FIRST_WORD = regex.compile(rf"(?r){_LETTER}*\Z"), regex.compile(f"{_LETTER}*")
_SENTENCE_END = regex.compile(r"(?r)[.!?:…。！？][)\"”’]*\Z")
_NOTE_MARK = regex.compile(r"\[?\d{1,3}\]?|[*†‡¶®™]{1,3}")
_BEFORE_NOTE = regex.compile(r"(?r)\p{Ll}{3}[.,;!?)\"”’]*\Z")
# A tag that touches one of these signs is a value: $<x/>, <x/>%.
_PREFIX, _SUFFIX = regex.compile(r"(?r)[\p{Sc}#@/=-]\Z"), regex.compile(r"['’-]|[%,.:;](?![\w(])")
_NOT_A_WORD = regex.compile(r"<!--|\{|<\w*\}|<wbr")


def lift_tags(text: str, language: str = "en", terms: Sequence[str] = ()) -> TaggedText:
    """The text in pieces. A tag that is part of one of the `terms` is text."""
    if not _MAY_HAVE_TAGS.search(text):
        return TaggedText.untagged(text)
    return _lifted(text, language, tuple(terms))


@functools.lru_cache(8)  # A source is lifted to find its terms, and again to check it.
def _lifted(text: str, language: str, terms: Sequence[str]) -> TaggedText:
    pieces, done = list[Piece](), 0
    for (start, end), role in sorted(_tags(text, terms).items()):
        pieces += [*_text_pieces(text[done:start]), Piece(text[start:end], role)]
        done = end
    pieces = _with_note_marks(pieces + _text_pieces(text[done:]))
    pieces = _with_words(pieces)
    for joint in reversed(list(joints(pieces))):
        if space := _added_space(pieces, joint, language):
            pieces.insert(joint.stop, Piece(space, Role.SPACE))
    return TaggedText(tuple(pieces))


def _text_pieces(text: str) -> list[Piece]:
    words = text.strip()
    return [Piece(part) for part in (text.partition(words) if words else [text]) if part]


def _tags(text: str, terms: Sequence[str]) -> dict[Span, Role]:
    kept = markup.kept_elements(text)
    tags = [Delimiter.of(tag) for tag in markup.tags_in(markup.blanked(text, kept))]
    tags = [tag for tag in tags if not any(text[slice(*tag.span)] in term for term in terms)]
    codes = markup.protected_spans(text) if tags or kept or "<!--" in text else []
    roles = {span: Role.STANDALONE for span in codes if _is_empty_element(text[slice(*span)])}

    def code_at(tag: Delimiter) -> Span:
        return codes[max(0, bisect.bisect(codes, (tag.span[0], len(text))) - 1)]

    # A pair is markup unless one code holds both tags: 50%<b>off</b> has no Ruby's %<b>.
    pairs = [(tags[a], tags[b]) for a, b in nested_pairs(tags).items()]
    pairs = [(a, b) for a, b in pairs if code_at(a)[1] < b.span[1]]
    depths = {tag: depth for pair in pairs for tag, depth in zip(pair, (1, -1), strict=True)}
    visible = markup.blanked(text, [*kept, *(tag.span for tag in depths)])
    marks = sorted([*depths, *(m for m in markdown.delimiters(visible) if _is_clear(visible, m))])
    by_index = {index: depths[mark] for index, mark in enumerate(marks) if mark in depths}
    pairs += [(marks[a], marks[b]) for a, b in markdown.pairs_within(marks, by_index).items()]
    paired = {tag.span: role for pair in pairs for tag, role in zip(pair, _PAIR, strict=True)}
    lone = (tag.span for tag in tags if not tag.name.startswith("["))  # a[i] has no BBCode.
    roles |= dict.fromkeys(set(lone) & set(codes), Role.STANDALONE)
    visible = markup.blanked(text, list(paired))
    return {(a, b): role for (a, b), role in roles.items() if visible[a:b] == text[a:b]} | paired


def _is_clear(visible: str, mark: Delimiter) -> bool:
    return markup.GAP not in visible[slice(*mark.span)]


def _is_empty_element(code: str) -> bool:
    return code.startswith("<!--") or (len(ANY_TAG.findall(code)) > 1 and not ANY_TAG.sub("", code))


def _with_note_marks(pieces: list[Piece]) -> list[Piece]:
    """Makes one tag of the mark in `word<sup>1</sup>`, or the model would read `word1`."""
    result: list[Piece] = []
    for piece in pieces:
        result.append(piece)
        if piece.role is not Role.CLOSING:
            continue
        for depth in range(1, min(4, len(result) // 2)):
            before, *element = result[-2 * depth - 2 :]
            roles = [Role.OPENING] * depth + [Role.TEXT] + [Role.CLOSING] * depth
            if (
                [part.role for part in element] == roles
                and _NOTE_MARK.fullmatch(element[depth].text)
                and before.has_words
                and _BEFORE_NOTE.search(before.text)
            ):
                result[-len(element) :] = [Piece("".join(p.text for p in element), Role.STANDALONE)]
                break
    return result


def _sides(pieces: Sequence[Piece], joint: range) -> tuple[str, str]:
    """The text before the joint, and after it."""
    left = pieces[joint.start - 1].text if joint.start else ""
    return left, pieces[joint.stop].text if joint.stop < len(pieces) else ""


def _with_words(pieces: list[Piece]) -> list[Piece]:
    """Leaves in the text each standalone tag that is a word, as in `Run <x/> to start`."""
    lone = (ANY_TAG.fullmatch(piece.text) for piece in pieces if piece.role is Role.STANDALONE)
    unpaired = [Delimiter.of(tag) for tag in lone if tag]
    # Tags that overlap others, as XLIFF's may, are still the two ends of a span.
    ends = {tag.name for tag in unpaired if tag.opens} & {t.name for t in unpaired if t.closes}
    result = list(pieces)
    for joint in joints(pieces):
        left, right = _sides(pieces, joint)
        spaces = [i for i in joint if not pieces[i].is_tag]
        blocks = [i for i in joint if BLOCK_TAG.fullmatch(pieces[i].text)]
        for index in joint:
            text, role = pieces[index]
            if role is not Role.STANDALONE or BLOCK_TAG.fullmatch(text) or _NOT_A_WORD.match(text):
                continue
            first, last = (
                (bool(blocks) and blocks[0] < index),
                (bool(blocks) and blocks[-1] > index),
            )
            follows_end = first or not left or bool(_SENTENCE_END.search(left))
            touches_left = not (first or (spaces and spaces[0] < index))
            touches_right = not (last or (spaces and spaces[-1] > index))
            is_outside = (
                (touches_left and bool(_LAST_WORD.findall(left)[0] or (left and follows_end)))
                or (touches_right and bool(_FIRST_WORD.findall(right)[0]))
                or (touches_left and not right and not _PREFIX.search(left))
                or (touches_right and not left and not _SUFFIX.match(right))
                or (follows_end and (last or not right or right[0].isupper()))
            )
            tag = ANY_TAG.fullmatch(text)
            is_end = tag and Delimiter.of(tag).name in ends
            if not (is_outside or is_end or not (tag or _is_empty_element(text))):
                result[index] = Piece(text)
    return result


def _added_space(pieces: Sequence[Piece], joint: range, language: str) -> str:
    """What the model has to read in place of tags that alone part two words."""
    left, right = _sides(pieces, joint)
    if not (left and right):
        return ""
    if any(BLOCK_TAG.fullmatch(pieces[index].text) for index in joint):
        return BREAK
    if not all(pieces[index].is_tag for index in joint):
        return ""
    start, end = _LAST_WORD.findall(left)[0], _FIRST_WORD.findall(right)[0]
    if not (start and end):
        follows_stop = left[-1] in ",;:" or (end[:1].isupper() and _SENTENCE_END.search(left))
        return " " if end and follows_stop and not left[-2:-1].isupper() else ""
    from data_pipeline.morphology.lemmatizers import any_lemmatizer

    knows = any_lemmatizer(language).knows
    is_standalone = any(pieces[index].role is Role.STANDALONE for index in joint)
    starts_anew = len(joint) > 1 and start[-1].islower() and end[0].isupper()
    are_words = all(len(word) > 2 and knows(word) for word in (start, end))
    return " " * ((is_standalone or starts_anew or are_words) and not knows(start + end))
