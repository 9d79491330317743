"""Masks placeholders with short stand-in words for translation, and restores them afterwards.

The search enforces the stand-ins as it enforces terms.

    source      Hello, <b>%s</b>!
    masked      Hello, X1 X2 X3!
    translated  Ahoj, X1 X2 X3!
    restored    Ahoj, <b>%s</b>!
"""

import collections
import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from data_pipeline.localisation import markup
from data_pipeline.localisation.markup import PLACEHOLDER, TAG, placeholders_in, tag_pairs

MAX_PLACEHOLDERS = 50
_BEFORE, _AFTER = regex.compile(r"(?r)(\w+|[.!?])\Z"), regex.compile(r"\w+")


class Placeholder(NamedTuple):
    """A tag or variable in a source, such as `%s`, and the stand-in that masks it, such as `X1`."""

    text: str
    stand_in: str
    left: str
    right: str
    """`left` and `right` are the words that touched it, from which masking separates it."""

    def joins(self, touched: str, neighbour: regex.Match[str] | None) -> bool:
        """Whether to remove the space between the restored placeholder and its `neighbour`.

        A tag that touched a word in the source is joined to any neighbour. A variable is joined
        only to the same word: `%dpx` is rejoined only if the translation still has `px` there.
        """
        return bool(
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
    """`before` and `after` are tags that enclose the whole text. The model does not see them."""
    problem: str = ""
    """Why the text cannot be translated at all."""
    terms: Sequence[str] = ()

    @classmethod
    def of(cls, source: str, terms: Sequence[str] = ()) -> "Masked":
        """Masks the source. A placeholder that is part of one of the `terms` is left unmasked."""
        found = [m for m in PLACEHOLDER.finditer(source) if not any(m[0] in t for t in terms)]
        if branching := markup.BRANCHING_MESSAGE.search(source):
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
        text += source[start:end]
        return cls(source, text, placeholders, source[:first], source[end:], terms=terms)

    @property
    def stand_ins(self) -> tuple[str, ...]:
        return tuple(placeholder.stand_in for placeholder in self.placeholders)

    def restore(self, output: str) -> Restored:
        """Puts the placeholders back into the model's output, and checks the result."""
        if self.problem:
            return Restored(self.source, [self.problem])
        if not self.placeholders:
            text = self.before + output + self.after
            return Restored(self.source if (lost := self._lost(text)) else text, lost)
        waiting = dict(zip(self.stand_ins, self.placeholders, strict=True))
        # Every second part looks like a stand-in. One that is repeated or made up is dropped.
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
        text = self.before + text.strip() + self.after
        problems = [slot.text for slot in waiting.values()] or self._misplaced(order, output)
        changed = [code for code in _changed(self.source, text) if not self._is_in_term(code)]
        problems = problems or changed or self._lost(text)
        return Restored(self.source if problems else text, problems)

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
    """Masks both sides of a training pair with the same stand-ins, as translation would.

    The pair is returned unchanged if its two sides have different placeholders.
    """
    masked = Masked.of(source)
    if not masked.placeholders or masked.before or _changed(source, target):
        return source, target
    waiting = list(masked.placeholders)

    def stand_in(match: regex.Match[str]) -> str:
        waiting.remove(found := next(item for item in waiting if item.text == match[0]))
        touched = (_BEFORE.search(target, 0, match.start()), _AFTER.match(target, match.end()))
        follows_code = match.start() in ends
        ends.add(match.end())
        return " " * bool(touched[0] or follows_code) + found.stand_in + " " * bool(touched[1])

    ends = set[int]()
    return masked.text, PLACEHOLDER.sub(stand_in, target)


def _changed(source: str, text: str) -> list[str]:
    """Placeholders that the two texts do not share, as when `%1` before a `2` became `%12`."""
    before, after = (collections.Counter(placeholders_in(side)) for side in (source, text))
    return list((before - after) + (after - before))


def _goes_by_position(placeholder: str) -> bool:
    printf = markup.PRINTF.fullmatch(placeholder)
    return not printf["named"] if printf else placeholder.startswith(("{}", "{:", "{%", "["))


def _unused_letter(text: str) -> str:
    used = set(regex.findall(r"\b([A-Z])\d+\b", PLACEHOLDER.sub(" ", text) + " " + text))
    return next((letter for letter in "XYZ" + string.ascii_uppercase if letter not in used), "Ω")
