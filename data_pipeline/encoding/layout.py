"""Where terms stand in the encoder's input.

    pieces     Price rises .  <sep>  obec  <c>   plán  ovat  </s>
    positions  0     1     2  1024   1025  1026  1027  1028  1029
    roles      0     0     0  1      1     1     1     1     1

Without terms there is no `<sep>`, and `</s>` simply follows the text.
`stream/attach.py` builds the same layout from TensorFlow ops.
"""

from collections.abc import Sequence
from typing import NamedTuple

from data_pipeline.encoding.vocabulary import Vocabulary

POSITION_SHIFT = 1024
TEXT_ROLE, TERM_ROLE = 0, 1


class EncoderInput(NamedTuple):
    pieces: list[int]
    positions: list[int]
    roles: list[int]


def lay_out(vocabulary: Vocabulary, source: str, terms: Sequence[str]) -> EncoderInput:
    text, suffix = vocabulary.encode(source), list[int]()
    for term in terms:
        suffix.append(vocabulary.between_terms_id if suffix else vocabulary.separator_id)
        suffix += vocabulary.encode_phrase(term)
    (suffix or text).append(vocabulary.end_id)
    return EncoderInput(
        pieces=text + suffix,
        positions=[*range(len(text)), *range(POSITION_SHIFT, POSITION_SHIFT + len(suffix))],
        roles=[TEXT_ROLE] * len(text) + [TERM_ROLE] * len(suffix),
    )
