"""Shares embedding updates between pieces that begin or end with the same letters.

To inflect a copied word, a model has to know how its pieces are spelled, which is hard to learn
piece by piece from a small corpus. So each embedding is updated as if it were the sum of a vector
for the piece and vectors for its first and last letters. This happens only in the optimiser: the
model still has one plain embedding table.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

Groups = tuple[tuple[int, ...], ...]
"""For each piece, the groups that it is in."""


def spelling_groups(pieces: Sequence[bytes]) -> Groups:
    """Groups pieces by their first and last few letters. A blank piece shares no group."""
    numbers: dict[object, int] = {}

    def groups(id_: int, text: str) -> tuple[int, ...]:
        word = text.strip().lower()
        first = (text.startswith(" "), word[:1])
        keys = enumerate((first, text[:3], word[-1:], word[-2:]))
        return tuple(
            numbers.setdefault((kind, key if word else id_), len(numbers)) for kind, key in keys
        )

    return tuple(groups(id_, piece.decode(errors="ignore")) for id_, piece in enumerate(pieces))


def share_by_spelling(
    direction: optax.GradientTransformation, groups: Groups, share: float
) -> optax.GradientTransformation:
    """Wraps `direction`, adding `share` times its groups' updates to each embedding's update.

    A group's update is what `direction` makes of the summed gradients of the group's pieces.
    """
    groups_VxG = np.array(groups)

    def with_groups(tree: Any) -> tuple[Any, jax.Array]:
        rows = jnp.repeat(tree["embedding"], groups_VxG.shape[1], axis=0)
        return tree, jax.ops.segment_sum(rows, groups_VxG.ravel(), groups_VxG.max() + 1)

    def update(gradients: Any, state: optax.OptState, _: Any = None) -> tuple[Any, optax.OptState]:
        directions: Any
        directions, state = direction.update(with_groups(gradients), state)
        updates, shared = directions
        embedding = updates["embedding"] + share * shared[groups_VxG].sum(axis=1)
        return {**updates, "embedding": embedding}, state

    return optax.GradientTransformation(lambda params: direction.init(with_groups(params)), update)
