"""The copy head, and the cues that tell the decoder how its output lines up with the source.

    source     <sep>  při  l   ba        written so far: při l
    follows    0      0    0   1         the piece before it was just written
    continues  0      0    0   1         and so was the one before that
    used       0      1    1   0         the piece itself has been written

A Transformer can learn to work these out, but a small one needs far more steps than it gets.
"""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from lcmt_jax.model.matmul import Dense
from lcmt_jax.model.settings import ModelSettings

CUES = 3
CUE_GAIN = 8.0
"""Scales up the cue weights. They must reach several units, which would take Adam many steps."""


def copy_cues(written_BxTxS: Array, written_before_BxTxS: Array, used_BxTxS: Array) -> Array:
    """The three cues (follows, continues, used) as a CxBxTxS array.

    The arguments mark the source pieces that equal the last target piece, the one before it, and
    any target piece so far.
    """

    def shift_right(marks_BxTxS: Array, by: int) -> Array:
        return jnp.pad(marks_BxTxS, [(0, 0), (0, 0), (by, 0)])[..., :-by]

    follows_BxTxS = shift_right(written_BxTxS, 1)
    cues = [follows_BxTxS, follows_BxTxS & shift_right(written_before_BxTxS, 2), used_BxTxS]
    return jnp.stack(cues).astype(jnp.float32)


class CueBias(nn.Module):
    """A learned bias of cross-attention, with one weight for each cue and head."""

    heads: int

    @nn.compact
    def __call__(self, cues_CxBxTxS: Array) -> Array:
        weights_CxH = CUE_GAIN * self.param("weights", nn.initializers.zeros, (CUES, self.heads))
        return sum(
            (weights_CxH[cue, :, None, None] * cues_CxBxTxS[cue, :, None] for cue in range(CUES)),
            jnp.float32(0),
        )


class CopyHead(nn.Module):
    """A pointer that scores source positions. They compete with the vocabulary in one softmax."""

    settings: ModelSettings

    def setup(self) -> None:
        width, dtype = self.settings.width, self.settings.dtype
        self.query = Dense(width, dtype=dtype)
        self.key = Dense(width, dtype=dtype)
        self.trust = nn.Dense(CUES, kernel_init=nn.initializers.zeros)

    def keys(self, source_BxSxD: Array) -> Array:
        return (self.key(source_BxSxD) * self.settings.width**-0.5).mT

    def __call__(self, states_BxTxD: Array, keys_BxDxS: Array, cues_CxBxTxS: Array) -> Array:
        trust_BxTxC = self.trust(states_BxTxD)
        scores_BxTxS = (self.query(states_BxTxD) @ keys_BxDxS).astype(jnp.float32)
        return sum(
            (trust_BxTxC[..., cue, None] * cues_CxBxTxS[cue] for cue in range(CUES)), scores_BxTxS
        )
