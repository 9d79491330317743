"""Lets pieces that begin or end alike learn together.

Inflecting a copied word takes knowing how its pieces are spelled, which a small corpus teaches
badly one piece at a time. So each embedding moves as if it were the sum of its own vector and one
for each of its first and last letters. Only the optimiser knows: the model has one plain table.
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
    """By the first and the last few letters. A piece that writes nothing is alone."""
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
    """Wraps `direction`, which then also sees the groups' summed gradients."""
    groups_VxG = np.array(groups)

    def with_groups(tree: Any) -> tuple[Any, jax.Array]:
        rows = jnp.repeat(tree["embedding"], groups_VxG.shape[1], axis=0)
        return tree, jax.ops.segment_sum(rows, groups_VxG.ravel(), groups_VxG.max() + 1)

    def update(gradients: Any, state: optax.OptState, _: Any = None) -> tuple[Any, optax.OptState]:
        directions: Any
        directions, state = direction.update(with_groups(gradients), state)
        own, shared = directions
        return {
            **own,
            "embedding": own["embedding"] + share * shared[groups_VxG].sum(axis=1),
        }, state

    return optax.GradientTransformation(lambda params: direction.init(with_groups(params)), update)
