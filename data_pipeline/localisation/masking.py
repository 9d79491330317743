"""Carries placeholders through a model, as short stand-in words that the search enforces.

Hello, <b>%s</b>!      Hello, X1 X2 X3!      Ahoj, X1 X2 X3!      Ahoj, <b>%s</b>!
"""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from data_pipeline.localisation.markup import BRANCHING_MESSAGE, PLACEHOLDER, PRINTF, TAG, tag_pairs

MAX_PLACEHOLDERS = 50
_WORD_CHARACTER = regex.compile(r"\w")


class Placeholder(NamedTuple):
    text: str
    stand_in: str
    joins_left: bool
    joins_right: bool
    """It touched what is beside it, and only its stand-in has a space there."""


class Restored(NamedTuple):
    text: str
    faults: list[str]
    """If there are any, `text` is the source."""


@dataclass(frozen=True)
class Masked:
    source: str
    text: str
    placeholders: Sequence[Placeholder] = ()
    """Those in `text`."""
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    """Tags around the whole text, with their spaces, which the model need not see."""
    fault: str = ""
    """Why the text cannot be translated at all."""

    @classmethod
    def of(cls, source: str, terms: Sequence[str] = ()) -> "Masked":
        """What one of the `terms` contains is that term's business, and stays."""
        found = [m for m in PLACEHOLDER.finditer(source) if not any(m[0] in t for t in terms)]
        if branching := BRANCHING_MESSAGE.search(source):
            return cls(source, "", fault=f"an ICU {branching[1]} message")
        if len(found) > MAX_PLACEHOLDERS:
            return cls(source, "", fault=f"over {MAX_PLACEHOLDERS} of them")
        start, end, before, after = 0, len(source), list[str](), list[str]()
        while (
            found
            and _is_markup(found[0][0], source)
            and not source[start : found[0].start()].strip()
        ):
            stop = len(source) - len(source[found.pop(0).end() :].lstrip())
            before.append(source[start:stop])
            start = stop
        while (
            found and _is_markup(found[-1][0], source) and not source[found[-1].end() : end].strip()
        ):
            stop = len(source[: found.pop().start()].rstrip())
            after.insert(0, source[stop:end])
            end = stop

        letter = _unused_letter(" ".join([source, *terms])) if found else ""
        text, placeholders = "", []
        for number, match in enumerate(found, 1):
            text += source[start : match.start()]
            touched = (text[-1:], source[match.end() : end][:1])
            joins = [bool(_WORD_CHARACTER.match(side)) for side in touched]
            placeholders.append(Placeholder(match[0], f"{letter}{number}", *joins))
            text += " " * joins[0] + placeholders[-1].stand_in + " " * joins[1]
            start = match.end()
        return cls(source, text + source[start:end], placeholders, before, after)

    @property
    def stand_ins(self) -> tuple[str, ...]:
        return tuple(placeholder.stand_in for placeholder in self.placeholders)

    def restore(self, output: str) -> Restored:
        if self.fault:
            return Restored(self.source, [self.fault])
        waiting, order = dict(zip(self.stand_ins, self.placeholders, strict=True)), []
        text, joined = "", False
        # Every second part looks like a stand-in. One that is repeated or made up is dropped.
        parts = regex.split(rf"\b({self.stand_ins[0][0]}\d+)\b", output) if waiting else [output]
        for index, part in enumerate(parts):
            if index % 2 == 0:
                text += part.lstrip() if joined else part
            elif own := waiting.pop(part, None):
                text = (text.rstrip() if own.joins_left else text) + own.text
                order.append(self.placeholders.index(own))
                joined = own.joins_right
            else:
                text, joined = text.rstrip(), False
        faults = [placeholder.text for placeholder in waiting.values()] or self._misordered(order)
        return Restored(
            self.source if faults else "".join([*self.before, text.strip(), *self.after]), faults
        )

    def _misordered(self, order: list[int]) -> list[str]:
        """Tags must nest as they did, and arguments that go by position must keep theirs."""
        edges = [[tag.strip() for tag in side] for side in (self.before, self.after)]
        texts = [*edges[0], *(placeholder.text for placeholder in self.placeholders), *edges[1]]
        first, last = len(edges[0]), len(edges[0]) + len(order)
        moved = [*range(first), *(first + index for index in order), *range(last, len(texts))]
        pairs = {moved[a]: moved[b] for a, b in tag_pairs([texts[i] for i in moved]).items()}
        wanted = tag_pairs(texts)
        # Tags of one name may pair up differently, as long as all of them still pair up.
        unpaired = {*wanted, *wanted.values()} - {*pairs, *pairs.values()}
        positional = [index for index in moved if _goes_by_position(texts[index])]
        if [texts[i] for i in positional] != [texts[i] for i in sorted(positional)]:
            unpaired.update(positional)
        return [f"{texts[index]} out of order" for index in sorted(unpaired)]


def _is_markup(placeholder: str, source: str) -> bool:
    """A tag that stands alone may be a variable, whose place in the sentence matters."""
    tag = TAG.fullmatch(placeholder)
    return bool(tag and f"</{tag['name']}>" in source and not tag["alone"])


def _goes_by_position(placeholder: str) -> bool:
    printf = PRINTF.fullmatch(placeholder)
    return not printf["named"] if printf else placeholder == "{}" or placeholder.startswith("{:")


def _unused_letter(text: str) -> str:
    used = set(regex.findall(r"\b([A-Z])\d+\b", text))
    return next((letter for letter in "XYZ" + string.ascii_uppercase if letter not in used), "Ω")
