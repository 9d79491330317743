"""Matrix products whose gradients are as quick on a CPU as they are themselves.

XLA's best CPU kernel needs a left factor that is not transposed, and JAX's own gradient for the
right factor has one that is. So the smaller factor is transposed in memory first.
"""

import jax
import jax.numpy as jnp
from jax import Array


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def transposed_product(left_xNxI: Array, right_xNxO: Array) -> Array:
    """`left.mT @ right`."""
    if not on_cpu():
        return left_xNxI.mT @ right_xNxO
    # The barriers keep XLA from folding the transposes back into the product.
    if left_xNxI.shape[-1] <= right_xNxO.shape[-1]:
        return jax.lax.optimization_barrier(left_xNxI.mT) @ right_xNxO
    return jax.lax.optimization_barrier(transposed_product(right_xNxO, left_xNxI)).mT


@jax.custom_vjp
def product(left_xNxI: Array, right_xIxO: Array) -> Array:
    """`left @ right`, with the same leading axes on both."""
    return left_xNxI @ right_xIxO


def _gradients(factors: tuple[Array, Array], gradient_xNxO: Array) -> tuple[Array, Array]:
    left_xNxI, right_xIxO = factors
    return gradient_xNxO @ right_xIxO.mT, transposed_product(left_xNxI, gradient_xNxO)


product.defvjp(lambda left, right: (left @ right, (left, right)), _gradients)


def dense_product(x: Array, kernel_IxO: Array, *_: object, **__: object) -> Array:
    """The `dot_general` of a dense layer."""
    return jnp.reshape(product(x.reshape(-1, x.shape[-1]), kernel_IxO), (*x.shape[:-1], -1))
