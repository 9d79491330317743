"""Spells every piece in bytes and word breaks, so that the search can match whole words."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from data_pipeline.morphology.words import is_punctuation

BREAK, NOTHING = 256, 257


class Alphabet(NamedTuple):
    """The spelling of every piece of a vocabulary, in bytes and word breaks.

    A space or a punctuation mark is a word by itself, so `▁les` is BREAK, space, BREAK, l, e, s.

    Attributes:
        symbols_VxM: Each piece's symbols, padded with NOTHING to the longest spelling, M.
        lengths_V: How many symbols each piece has. It is 0 for control pieces, which the search
            never writes.
    """

    symbols_VxM: Any
    lengths_V: Any


def spell(piece: bytes) -> list[int]:
    """A piece's bytes, with a BREAK on each side of every space and punctuation mark.

    A lone byte of a multi-byte character counts as a letter, as most such characters are letters.
    """
    return [
        symbol for letter in piece.decode(errors="surrogateescape") for symbol in _spell(letter)
    ]


@functools.cache
def _spell(character: str) -> list[int]:
    encoded = list(character.encode(errors="surrogateescape"))
    is_lone_byte = len(encoded) == 1 and not character.isascii()
    return [BREAK, *encoded, BREAK] if is_punctuation(character) and not is_lone_byte else encoded


def make_alphabet(pieces: Sequence[bytes]) -> Alphabet:
    spellings = [spell(piece) for piece in pieces]
    lengths = np.array([len(symbols) for symbols in spellings], np.int32)
    table = np.full((len(pieces), lengths.max()), NOTHING, np.int32)
    is_spelled = np.arange(table.shape[1]) < lengths[:, None]
    table[is_spelled] = [symbol for symbols in spellings for symbol in symbols]
    return Alphabet(table, lengths)
