"""Carries placeholders through a model, as short stand-in words that the search enforces.

Hello, <b>%s</b>!      Hello, X1 X2 X3!      Ahoj, X1 X2 X3!      Ahoj, <b>%s</b>!
"""

import collections
import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from data_pipeline.localisation.markup import (
    BRANCHING_MESSAGE,
    PLACEHOLDER,
    PRINTF,
    TAG,
    placeholders_in,
    tag_pairs,
)

MAX_PLACEHOLDERS = 50
_BEFORE, _AFTER = regex.compile(r"(?r)(\w+|[.!?])\Z"), regex.compile(r"\w+")


class Placeholder(NamedTuple):
    text: str
    stand_in: str
    left: str
    right: str
    """The word that it touched on each side, where only its stand-in has a space."""

    def joins(self, touched: str, neighbour: regex.Match[str] | None) -> bool:
        """A tag clings to whatever is there. `%dpx` stays one word only while `px` does."""
        return bool(
            touched and (TAG.fullmatch(self.text) or (neighbour and neighbour[0] == touched))
        )


class Restored(NamedTuple):
    text: str
    problems: list[str]
    """If there are any, `text` is the source."""


@dataclass(frozen=True)
class Masked:
    source: str
    text: str
    placeholders: Sequence[Placeholder] = ()
    """Those in `text`."""
    before: str = ""
    after: str = ""
    """Pairs of tags around the whole text, which the model need not see."""
    problem: str = ""
    """Why the text cannot be translated at all."""
    terms: Sequence[str] = ()

    @classmethod
    def of(cls, source: str, terms: Sequence[str] = ()) -> "Masked":
        """What one of the `terms` contains is that term's business, and stays."""
        found = [m for m in PLACEHOLDER.finditer(source) if not any(m[0] in t for t in terms)]
        if branching := BRANCHING_MESSAGE.search(source):
            return cls(source, "", problem=f"an ICU {branching[1]} message")
        if len(found) > MAX_PLACEHOLDERS:
            return cls(source, "", problem=f"over {MAX_PLACEHOLDERS} of them")
        first, end = 0, len(source)
        while (
            tag_pairs([match[0] for match in found]).get(0) == len(found) - 1
            and not (source[first : found[0].start()] + source[found[-1].end() : end]).strip()
        ):
            first, end, found = found[0].end(), found[-1].start(), found[1:-1]

        letter = _unused_letter(" ".join([source, *terms])) if found else ""
        text, start, placeholders = "", first, []
        for number, match in enumerate(found, 1):
            text += source[start : match.start()]
            start = match.end()
            touched = (_BEFORE.search(text), _AFTER.match(source, start, end))
            left, right = (side[0] if side else "" for side in touched)
            placeholders.append(Placeholder(match[0], f"{letter}{number}", left, right))
            text += " " * bool(left) + placeholders[-1].stand_in + " " * bool(right)
        return cls(
            source,
            text + source[start:end],
            placeholders,
            source[:first],
            source[end:],
            terms=terms,
        )

    @property
    def stand_ins(self) -> tuple[str, ...]:
        return tuple(placeholder.stand_in for placeholder in self.placeholders)

    def restore(self, output: str) -> Restored:
        if self.problem:
            return Restored(self.source, [self.problem])
        if not self.placeholders:
            text = self.before + output + self.after
            return Restored(self.source if (lost := self._lost(text)) else text, lost)
        waiting = dict(zip(self.stand_ins, self.placeholders, strict=True))
        # Every second part looks like a stand-in. One that is repeated or made up is dropped.
        parts, order = regex.split(rf"\b({self.stand_ins[0][0]}\d+)\b", output), []
        text = said = parts[0]
        for word, following in zip(parts[1::2], parts[2::2], strict=True):
            if own := waiting.pop(word, None):
                order.append(self.placeholders.index(own))
                # Stand-ins may have touched each other.
                if own.joins(own.left, _BEFORE.search(said.rstrip())):
                    text = text.rstrip()
                joins = own.joins(own.right, _AFTER.match(following.lstrip()))
                text += own.text + (following.lstrip() if joins else following)
            else:
                text = text.rstrip() + following
            said += word + following
        text = self.before + text.strip() + self.after
        problems = [own.text for own in waiting.values()] or self._misplaced(order, output)
        changed = _changed(self.source, text)
        problems = problems or [
            own for own in changed if not any(own in term for term in self.terms)
        ]
        problems = problems or self._lost(text)
        return Restored(self.source if problems else text, problems)

    def _lost(self, text: str) -> list[str]:
        """Of the placeholders that were left to the terms."""
        found = dict.fromkeys(placeholders_in(self.source) if self.terms else ())
        left = [own for own in found if any(own in term for term in self.terms)]
        return [own for own in left if text.count(own) < self.source.count(own)]

    def _misplaced(self, order: list[int], output: str) -> list[str]:
        """Tags must nest and hold something as they did, and code that goes by position stay so."""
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
    """A training pair with the stand-ins that translation will use, if both sides agree on them."""
    masked = Masked.of(source)
    if not masked.placeholders or masked.before or _changed(source, target):
        return source, target
    waiting = list(masked.placeholders)

    def stand_in(match: regex.Match[str]) -> str:
        waiting.remove(own := next(own for own in waiting if own.text == match[0]))
        touched = (_BEFORE.search(target, 0, match.start()), _AFTER.match(target, match.end()))
        follows_code = match.start() in ends
        ends.add(match.end())
        return " " * bool(touched[0] or follows_code) + own.stand_in + " " * bool(touched[1])

    ends = set[int]()
    return masked.text, PLACEHOLDER.sub(stand_in, target)


def _changed(source: str, text: str) -> list[str]:
    """Placeholders that only one of them has, as when a neighbour has turned `%1` into `%12`."""
    before, after = (collections.Counter(placeholders_in(own)) for own in (source, text))
    return list((before - after) + (after - before))


def _goes_by_position(placeholder: str) -> bool:
    printf = PRINTF.fullmatch(placeholder)
    return not printf["named"] if printf else placeholder.startswith(("{}", "{:", "{%", "["))


def _unused_letter(text: str) -> str:
    used = set(regex.findall(r"\b([A-Z])\d+\b", PLACEHOLDER.sub(" ", text) + " " + text))
    return next((letter for letter in "XYZ" + string.ascii_uppercase if letter not in used), "Ω")
