"""Masks placeholders with short stand-in words for translation, and restores them afterwards.

The search enforces the stand-ins as it enforces terms.

    source      Hello, <b>%s</b>!
    masked      Hello, X1 X2 X3!
    translated  Ahoj, X1 X2 X3!
    restored    Ahoj, <b>%s</b>!
"""

import collections
import itertools
import string
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import regex

from data_pipeline.localisation import markup
from data_pipeline.localisation.edges import SEPARATOR, Edges, with_closing_emoji
from data_pipeline.localisation.markup import PLACEHOLDER, TAG, placeholders_in, tag_pairs
from data_pipeline.morphology.words import Span, overlaps

MAX_PLACEHOLDERS = 50
_JOINTS = ("", ":", "/", ".", "-", "_")
_BEFORE, _AFTER = regex.compile(r"(?r)(\w+|[.!?])\Z"), regex.compile(r"\w+")


class Placeholder(NamedTuple):
    """A tag or variable in a source, such as `%s`, and the stand-in that masks it, such as `X1`."""

    text: str
    stand_in: str
    left: str
    right: str
    """`left` and `right` are the words that touched it, from which masking separates it."""

    @property
    def is_separator(self) -> bool:
        return bool(SEPARATOR.fullmatch(self.text))

    def joins(self, touched: str, neighbour: regex.Match[str] | None) -> bool:
        """Whether to remove the space between the restored placeholder and its `neighbour`.

        A tag that touched a word in the source is joined to any neighbour. A variable is joined
        only to the same word: `%dpx` is rejoined only if the translation still has `px` there.
        """
        return self.is_separator or bool(
            touched and (TAG.fullmatch(self.text) or (neighbour and neighbour[0] == touched))
        )


class Restored(NamedTuple):
    """A translation with its placeholders put back, and any problems in doing so."""

    text: str
    problems: list[str]
    """If there are any, `text` is the source."""


@dataclass(frozen=True)
class Masked:
    """A source whose placeholders are replaced by stand-ins: `Open %s` has the text `Open X1`."""

    source: str
    text: str
    placeholders: Sequence[Placeholder] = ()
    """The placeholders whose stand-ins are in `text`."""
    before: str = ""
    after: str = ""
    """`before` and `after` are the line's `Edges`, which the model does not see."""
    problem: str = ""
    """Why the text cannot be translated at all."""
    terms: Sequence[str] = ()
    closing_emoji: str = ""
    letter: str = ""
    """The letter of the stand-ins. Empty if the source was not masked, as with `--verbatim`."""

    @classmethod
    def of(
        cls,
        source: str,
        terms: Sequence[str] = (),
        *,
        term_sources: Sequence[str] = (),
        format_flags: Sequence[str] = (),
    ) -> "Masked":
        """Masks the source.

        A placeholder that is part of one of the target `terms` is left unmasked. So is a literal
        that is part of one of the `term_sources`, as `Node.js` may be.
        """

        def spans_in(text: str) -> list[Span]:
            return [
                (start, end)
                for start, end in markup.protected_spans(text, format_flags)
                if not any(text[start:end] in term for term in terms)
                and not any(text[start:end] in markup.literals_in(p) for p in term_sources)
            ]

        if branching := markup.BRANCHING_MESSAGE.search(source):
            return cls(source, "", problem=f"an ICU {branching[1]} message")
        if len(spans := spans_in(source)) > MAX_PLACEHOLDERS:
            return cls(source, "", problem=f"over {MAX_PLACEHOLDERS} of them")
        before, inner, after, emoji = Edges.of(source, spans)
        letter = _unused_letter(" ".join([source, *terms]))
        spans = _with_separators(inner, spans_in(inner), [*terms, *term_sources])
        text, placeholders = _with_stand_ins(inner, _merged(inner, spans), letter)
        return cls(source, text, placeholders, before, after, "", terms, emoji, letter)

    @property
    def positional(self) -> list[str]:
        return [slot.stand_in for slot in self.placeholders if _goes_by_position(slot.text)]

    @property
    def separators(self) -> list[str]:
        """The stand-ins that divide the text into parts to be translated separately."""
        return [slot.stand_in for slot in self.placeholders if slot.is_separator]

    @property
    def stand_ins(self) -> tuple[str, ...]:
        return tuple(placeholder.stand_in for placeholder in self.placeholders)

    def restore(self, output: str) -> Restored:
        """Puts the placeholders back into the model's output, and checks the result."""
        if self.problem:
            return Restored(self.source, [self.problem])
        output = self._without_stray_stand_ins(output)
        if not self.placeholders:
            text = self._with_edges(output)
            return Restored(self.source if (lost := self._lost(text)) else text, lost)
        waiting = dict(zip(self.stand_ins, self.placeholders, strict=True))
        # Every second part is a stand-in. One that is repeated is dropped.
        parts, order = regex.split(rf"\b({self.stand_ins[0][0]}\d+)\b", output), []
        text = seen_output = parts[0]
        for word, following in zip(parts[1::2], parts[2::2], strict=True):
            if slot := waiting.pop(word, None):
                order.append(self.placeholders.index(slot))
                # Stand-ins may have touched each other.
                if slot.joins(slot.left, _BEFORE.search(seen_output.rstrip())):
                    text = text.rstrip()
                joins = slot.joins(slot.right, _AFTER.match(following.lstrip()))
                text += slot.text + (following.lstrip() if joins else following)
            else:
                text = text.rstrip() + following
            seen_output += word + following
        text = self._with_edges(text.strip())
        problems = [slot.text for slot in waiting.values()] or self._misplaced(order, output)
        changed = [code for code in _changed(self.source, text) if not self._is_in_term(code)]
        problems = problems or changed or self._lost(text)
        return Restored(self.source if problems else text, problems)

    def _with_edges(self, text: str) -> str:
        return self.before + with_closing_emoji(text, self.closing_emoji) + self.after

    def _without_stray_stand_ins(self, output: str) -> str:
        """Drops what the model made of the stand-ins: `X7`, `x1`, `X`, `Xmi` or `FileX1`."""
        if not self.letter:
            return output
        given = " ".join([self.text, *self.terms])
        known, letter = set(regex.findall(r"\w+", given)), self.letter
        stray = rf"(?i:\b{letter}+\d\w*)|{letter}\d+\w*"
        if self.placeholders:
            # Few real words start with X, and their sources have an x too.
            is_rare = letter == "X" and not regex.search(r"(?i)\bx\p{L}", given)
            stray += r"|\bX\w*" if is_rare else rf"|\b{letter}+\b"

        def kept(word: regex.Match[str]) -> str:
            if word["text"] in known or _is_form_of_known(word["text"], known - {*self.stand_ins}):
                return word[0]
            rest = regex.sub(stray, "", word["text"])
            return word[0].replace(word["text"], rest) if rest else " " * word[0].endswith("-")

        cleaned = regex.sub(r"[ -]?(?P<text>\w+)-?", kept, output)
        return cleaned if cleaned == output else cleaned.lstrip(" -")

    def _lost(self, text: str) -> list[str]:
        """The placeholders that were left unmasked as part of a term, and that `text` lacks."""
        found = dict.fromkeys(placeholders_in(self.source) if self.terms else ())
        left = filter(self._is_in_term, found)
        return [code for code in left if text.count(code) < self.source.count(code)]

    def _is_in_term(self, code: str) -> bool:
        return any(code in term for term in self.terms)

    def _misplaced(self, order: list[int], output: str) -> list[str]:
        """A message for each placeholder that the output has in a wrong position.

        Paired tags must still nest, and must not become empty. Positional arguments such as `%s`
        must keep their order.
        """
        texts = [placeholder.text for placeholder in self.placeholders]
        wanted = tag_pairs(texts)
        pairs = {order[a]: order[b] for a, b in tag_pairs([texts[i] for i in order]).items()}

        def is_empty(opening: int, closing: int, text: str) -> bool:
            pattern = rf"\b{self.stand_ins[opening]}\s*{self.stand_ins[closing]}\b"
            return bool(regex.search(pattern, text))

        # Tags of one name may pair up differently, as long as all of them still pair up.
        wrong = {*wanted, *wanted.values()} - {*pairs, *pairs.values()}
        for pair in pairs.items():
            wrong.update(pair if is_empty(*pair, output) and not is_empty(*pair, self.text) else ())
        positional = [index for index in order if _goes_by_position(texts[index])]
        wrong.update(positional if positional != sorted(positional) else ())
        return [f"{texts[index]} out of place" for index in sorted(wrong)]


def masked_alike(source: str, target: str) -> tuple[str, str]:
    """Masks both sides of a training pair with the same stand-ins.

    Only tags and variables are masked: a model learns to copy any stand-in from those.
    The pair is returned unchanged if its two sides have different placeholders.
    """
    spans = [match.span() for match in PLACEHOLDER.finditer(source)]
    if len(spans) > MAX_PLACEHOLDERS or markup.BRANCHING_MESSAGE.search(source):
        return source, target
    if not spans or _changed(source, target):
        return source, target
    text, waiting = _with_stand_ins(source, spans, _unused_letter(source))

    def stand_in(match: regex.Match[str]) -> str:
        waiting.remove(found := next(item for item in waiting if item.text == match[0]))
        touched = (_BEFORE.search(target, 0, match.start()), _AFTER.match(target, match.end()))
        follows_code = match.start() in ends
        ends.add(match.end())
        return " " * bool(touched[0] or follows_code) + found.stand_in + " " * bool(touched[1])

    ends = set[int]()
    return text, PLACEHOLDER.sub(stand_in, target)


def _with_separators(text: str, spans: list[Span], terms: Sequence[str]) -> list[Span]:
    """Adds the spans of the separators. One takes in the interval after it, such as `{1}`."""
    found = () if any("|" in term for term in terms) else SEPARATOR.finditer(text)
    bars = [m.span() for m in found if not overlaps((m.start(), m.start() + 1), spans)]
    return sorted(bars + [span for span in spans if not overlaps(span, bars)])


def _merged(text: str, spans: Sequence[Span]) -> list[Span]:
    """Joins variables that form one word, so that they stay so: `%d%%`, `%d:%02d`, `{share}%`."""

    def is_variable(span: Span) -> bool:
        code = text[slice(*span)]
        return not (TAG.fullmatch(code) or SEPARATOR.fullmatch(code) or code[0] in "[&\\")

    merged: list[Span] = []
    for (start, end), following in itertools.pairwise([*spans, (len(text), 0)]):
        if is_variable((start, end)):
            if end < following[0] and text[end] == "%":
                end += 1
            if merged and is_variable(merged[-1]) and text[merged[-1][1] : start] in _JOINTS:
                start = merged.pop()[0]
        merged.append((start, end))
    return merged


def _with_stand_ins(
    source: str, spans: Sequence[Span], letter: str
) -> tuple[str, list[Placeholder]]:
    text, done, placeholders = "", 0, []
    for number, (start, end) in enumerate(spans, 1):
        text, done = text + source[done:start], end
        touched = (_BEFORE.search(text), _AFTER.match(source, end))
        left, right = (side[0] if side else "" for side in touched)
        placeholders.append(
            slot := Placeholder(source[start:end], f"{letter}{number}", left, right)
        )
        text += " " * bool(left or slot.is_separator) + slot.stand_in
        text += " " * bool(right or slot.is_separator)
    return text + source[done:], placeholders


def _is_form_of_known(word: str, known: Set[str]) -> bool:
    """Whether the word holds a real code of the source, as `MX500s` and `x86` may."""
    return any(code.lower() in word.lower() for code in known if regex.search(r"\p{L}\d", code))


def _changed(source: str, text: str) -> list[str]:
    """Placeholders that the two texts do not share, as when `%1` before a `2` became `%12`."""
    before, after = (collections.Counter(placeholders_in(side)) for side in (source, text))
    return list((before - after) + (after - before))


def _goes_by_position(placeholder: str) -> bool:
    """Whether it is, or holds, an argument that the program fills in by its order."""
    for code in placeholders_in(placeholder.replace("% ", "%")):
        printf = markup.PRINTF.fullmatch(code)
        if (printf and not printf["named"]) or code.startswith(("{}", "{:", "{%", "[", "%arg")):
            return True
    return False


def _unused_letter(text: str) -> str:
    used = set(regex.findall(r"\b([A-Z])\d+\b", PLACEHOLDER.sub(" ", text) + " " + text))
    return next((letter for letter in "XYZ" + string.ascii_uppercase if letter not in used), "Ω")
