"""Matches hypotheses against terms and bans, word by word, on the device.

A trie over bytes recognises single words. Phrases are matched by the shift-and algorithm, with one
bit for each word of each phrase. `tables.py` builds both and lists the axes.

These functions take one sentence's tables, and a state with any number of leading axes.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.decoding.alphabet import BREAK
from lcmt_jax.decoding.tables import WORD_START, Tables


class MatchState(NamedTuple):
    """What a hypothesis has matched so far.

    Attributes:
        node: The trie node of the word that is being written.
        bits_W: A bit is set if its phrase, up to and including its word, matches the text that ends
            at the last word break.
        counts_T: How often each term has occurred.
        banned: Whether a banned phrase has occurred.
    """

    node: Array
    bits_W: Array
    counts_T: Array
    banned: Array


def start_matching(tables: Tables, beam: int) -> MatchState:
    return MatchState(
        jnp.full(beam, WORD_START, jnp.int32),
        jnp.zeros((beam, *tables.first_bits_W.shape), jnp.uint32),
        jnp.zeros((beam, *tables.needed_T.shape), jnp.int32),
        jnp.zeros(beam, bool),
    )


def _end_word(tables: Tables, node: Array, bits_W: Array) -> Array:
    """The phrase bits after the word at `node` ends: one step of shift-and."""
    # The lowest bit always begins a phrase, so what the roll carries into it does no harm.
    advanced_W = (bits_W << 1) | jnp.roll(bits_W >> 31, 1, axis=-1) | tables.first_bits_W
    return advanced_W & tables.word_bits_QxW[node]


def _tally(tables: Tables, matches: MatchState, matched_W: Array) -> MatchState:
    found_T = jnp.any(matched_W[..., None, :] & tables.last_bits_TxW, axis=-1)
    banned = matches.banned | jnp.any(matched_W & tables.banned_bits_W, axis=-1)
    return matches._replace(counts_T=matches.counts_T + found_T, banned=banned)


def advance(tables: Tables, matches: MatchState, symbols_M: Array, longest: Array) -> MatchState:
    """The state after one more piece, whose spelling has at most `longest` symbols."""

    def match_symbol(index: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        node, bits_W, matched_W = state
        symbol = symbols_M[..., index]
        ends_word = ((symbol == BREAK) & (node != WORD_START))[..., None]
        bits_W = jnp.where(ends_word, _end_word(tables, node, bits_W), bits_W)
        child = tables.trie_Qx256[node, symbol % BREAK]
        node = jnp.where(symbol < BREAK, child, jnp.where(symbol == BREAK, WORD_START, node))
        return node, bits_W, jnp.where(ends_word, matched_W | bits_W, matched_W)

    start = (matches.node, matches.bits_W, jnp.zeros_like(matches.bits_W))
    node, bits_W, matched_W = jax.lax.fori_loop(0, longest, match_symbol, start)
    return _tally(tables, matches._replace(node=node, bits_W=bits_W), matched_W)


def at_word_end(tables: Tables, matches: MatchState) -> MatchState:
    """The state if the current word ended here. It may not: `les` can still become `lesní`."""
    return _tally(tables, matches, _end_word(tables, matches.node, matches.bits_W))


def missing(tables: Tables, matches: MatchState) -> Array:
    """How many more occurrences of each term have to be written."""
    return jnp.clip(tables.needed_T - matches.counts_T, 0, tables.copies_T)


def surplus(tables: Tables, matches: MatchState) -> Array:
    """Occurrences of terms beyond those that are needed."""
    return jnp.maximum(matches.counts_T - tables.needed_T, 0).sum(axis=-1)
