"""Masks placeholders with short stand-in words for translation, and restores them afterwards.

The search enforces the stand-ins as it enforces terms.

    source      Hello, %s and {name}!
    masked      Hello, X1 and X2!
    translated  Ahoj, X1 a X2!
    restored    Ahoj, %s a {name}!
"""

import collections
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from data_pipeline.localisation import markup, stand_ins
from data_pipeline.localisation.arguments import goes_by_position
from data_pipeline.localisation.edges import SEPARATOR, Edges, before_final_stop
from data_pipeline.localisation.markup import PLACEHOLDER, TAG, placeholders_in, tag_pairs
from data_pipeline.morphology.words import Span, overlaps

MAX_PLACEHOLDERS = 50
"""The most in one part of a line that the model is given, or in one training pair."""
_JOINTS = ("", ":", "/", ".", "-", "_")
_NUMERIC = regex.compile(
    r"%[^A-Za-z]*(\(\w+\))?[\d.]*[hlzj]*[diuf]|\{\w*:[\d,.]*[dfn]\}"
    r"|(?i:\W+(n|num\w*|total|\w*count)(\)s|\W*))"
)
# `clean` removes these, after which the words on both sides touch.
_INVISIBLE = "[\u00ad\u200b\ufeff]*"
_BEFORE = regex.compile(rf"(?r)(?P<word>\w+|[.!?]){_INVISIBLE}\Z")
_AFTER = regex.compile(rf"{_INVISIBLE}(?P<word>\w+)")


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
        counts: stand_ins.Counts = (),
        reserved: Sequence[str] = (),
    ) -> "Masked":
        """Masks the source.

        A placeholder that is part of one of the target `terms` is left unmasked. So is a literal
        that is part of one of the `term_sources`, as `Node.js` may be. No stand-in is a word of the
        source, the terms or the `reserved` phrases.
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
        spans = spans_in(source)
        before, inner, after, emoji = Edges.of(source, stand_ins.count_spans(source, spans, counts))
        spans = spans if inner == source else spans_in(inner)
        spans += stand_ins.count_spans(inner, spans, counts)
        phrases = [*terms, *term_sources, *reserved]
        if not any(regex.search(rf"\b{n}\b", phrase) for _, n in counts for phrase in phrases):
            spans += stand_ins.colliding_numbers(inner, spans, counts)
        else:
            counts = ()  # A term has the number, and cannot be masked.
        spans = _merged(inner, _with_separators(inner, spans, [*terms, *term_sources]))
        letter = stand_ins.unused_letter(" ".join([source, *phrases]))
        numbers = stand_ins.numbers_for(inner, spans, counts)
        text, placeholders = _with_stand_ins(inner, spans, letter, numbers)
        return cls(source, text, placeholders, before, after, "", terms, emoji, letter)

    @property
    def positional(self) -> list[str]:
        """The stand-ins that keep their order: of `%s`, and of paired tags left in the text."""
        pairs = tag_pairs([slot.text for slot in self.placeholders])
        paired = {*pairs, *pairs.values()}
        slots = enumerate(self.placeholders)
        return [slot.stand_in for i, slot in slots if i in paired or goes_by_position(slot.text)]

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
        output = self.without_strays(output)
        if not self.placeholders:
            text = self._with_edges(output)
            return Restored(self.source if (lost := self._lost(text)) else text, lost)
        waiting = collections.defaultdict(list)
        for slot in self.placeholders:
            waiting[slot.stand_in].append(slot)
        # Every second part is a stand-in. One that is repeated is dropped.
        parts = regex.split(rf"\b({'|'.join(waiting)})\b", output)
        text = seen_output = parts[0]
        for word, following in zip(parts[1::2], parts[2::2], strict=True):
            if waiting[word]:
                slot = waiting[word].pop(0)
                if _NUMERIC.fullmatch(slot.text) and f"{slot.text}-" not in self.source:
                    # The model took the stand-in for a name, and wrote `X1-Dateien`.
                    following = regex.sub(r"\A-(?=\p{L}{4})", " ", following)
                # Stand-ins may have touched each other.
                if slot.joins(slot.left, _BEFORE.search(seen_output.rstrip())):
                    text = text.rstrip()
                joins = slot.joins(slot.right, _AFTER.match(following.lstrip()))
                text += slot.text + (following.lstrip() if joins else following)
            else:
                text = text.rstrip() + following
            seen_output += word + following
        text = self._with_edges(text.strip())
        problems = [slot.text for slots in waiting.values() for slot in slots]
        changed = [code for code in _changed(self.source, text) if not self._is_in_term(code)]
        problems = problems or self._misplaced(parts[1::2]) or changed or self._lost(text)
        return Restored(self.source if problems else text, problems)

    def without_strays(self, output: str) -> str:
        """The output without the stand-ins that the model garbled or made up."""
        if not self.letter:
            return output
        given = " ".join([self.text, *self.terms])
        lettered = {word for word in self.stand_ins if word.startswith(self.letter)}
        return stand_ins.without_strays(output, given, self.letter, lettered)

    def _with_edges(self, text: str) -> str:
        return self.before + before_final_stop(text, self.closing_emoji) + self.after

    def _lost(self, text: str) -> list[str]:
        """The placeholders that were left unmasked as part of a term, and that `text` lacks."""
        found = dict.fromkeys(placeholders_in(self.source) if self.terms else ())
        left = filter(self._is_in_term, found)
        return [code for code in left if text.count(code) < self.source.count(code)]

    def _is_in_term(self, code: str) -> bool:
        return any(code in term for term in self.terms)

    def _misplaced(self, written: Sequence[str]) -> list[str]:
        """A message for each placeholder that must keep its order, if one of them has not."""
        wanted = dict.fromkeys(self.positional)
        if [word for word in dict.fromkeys(written) if word in wanted] == list(wanted):
            return []
        return [f"{s.text} out of place" for s in self.placeholders if s.stand_in in wanted]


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
    text, waiting = _with_stand_ins(source, spans, stand_ins.unused_letter(source), {})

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
        return not (SEPARATOR.fullmatch(code) or code[0] in "[&\\")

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
    source: str, spans: Sequence[Span], letter: str, numbers: Mapping[Span, str]
) -> tuple[str, list[Placeholder]]:
    text, done, placeholders = "", 0, []
    for number, (start, end) in enumerate(spans, 1):
        text, done = text + source[done:start], end
        touched = (_BEFORE.search(text), _AFTER.match(source, end))
        left, right = (side["word"] if side else "" for side in touched)
        stand_in = numbers.get((start, end), f"{letter}{number}")
        placeholders.append(slot := Placeholder(source[start:end], stand_in, left, right))
        text += " " * bool(left or slot.is_separator) + slot.stand_in
        text += " " * bool(right or slot.is_separator)
    return text + source[done:], placeholders


def _changed(source: str, text: str) -> list[str]:
    """Placeholders that the two texts do not share, as when `%1` before a `2` became `%12`."""
    before, after = (collections.Counter(placeholders_in(side)) for side in (source, text))
    return list((before - after) + (after - before))
