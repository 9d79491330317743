"""Matrix products with custom gradients, which on a CPU are as fast as the forward pass.

XLA's best CPU kernel needs a left factor that is not transposed, but JAX's default gradient for the
right factor transposes the left one. So the smaller factor is transposed in memory first.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.devices.hosts import on_cpu
from lcmt_jax.model.quantization import int8_product


def _rounds() -> bool:
    """Whether `jax.default_matmul_precision` asks for bfloat16, which XLA ignores on a CPU."""
    return on_cpu() and jax.config.values["jax_default_matmul_precision"] == "bfloat16"


def product(left_NxI: Array, right: Array, subscripts: str = "ni,io->no") -> Array:
    """A product of two matrices, at JAX's default precision even on a CPU."""
    if not _rounds():
        return jnp.einsum(subscripts, left_NxI, right)
    # XLA uses the CPU's bfloat16 instructions only if the result is in float32.
    factors = left_NxI.astype(jnp.bfloat16), right.astype(jnp.bfloat16)
    result_NxO = jnp.einsum(subscripts, *factors, preferred_element_type=jnp.float32)
    return result_NxO.astype(jnp.result_type(left_NxI, right))


def transposed_product(left_xNxI: Array, right_xNxO: Array) -> Array:
    """`left.mT @ right`."""
    if not on_cpu():
        return left_xNxI.mT @ right_xNxO
    # The barriers keep XLA from folding the transposes back into the product.
    if left_xNxI.shape[-1] > right_xNxO.shape[-1]:
        return jax.lax.optimization_barrier(transposed_product(right_xNxO, left_xNxI)).mT
    if _rounds() and left_xNxI.ndim == 2:
        # In bfloat16 a barrier is not enough, but a row of padding is.
        return product(jnp.pad(left_xNxI.T, [(0, 1), (0, 0)]), right_xNxO)[:-1]
    return jax.lax.optimization_barrier(left_xNxI.mT) @ right_xNxO


@jax.custom_vjp
def affine(x_NxI: Array, kernel_IxO: Array, bias_O: Array) -> Array:
    return product(x_NxI, kernel_IxO) + bias_O


def _affine_gradients(x_NxI: Array, gradient_NxO: Array) -> tuple[Array, Array]:
    """The gradients of the kernel and the bias.

    On a CPU, a column of ones appended to `x` makes one matrix product give both.
    """
    if not on_cpu() or x_NxI.shape[1] > gradient_NxO.shape[1]:
        return transposed_product(x_NxI, gradient_NxO), gradient_NxO.sum(axis=0)
    ones_1xN = jnp.ones((1, len(x_NxI)), x_NxI.dtype)
    both = product(jax.lax.optimization_barrier(jnp.concatenate([x_NxI.T, ones_1xN])), gradient_NxO)
    return both[:-1], both[-1]


affine.defvjp(
    lambda x, kernel, bias: (product(x, kernel) + bias, (x, kernel)),
    lambda residuals, gradient: (
        product(gradient, residuals[1], "no,io->ni"),
        *_affine_gradients(residuals[0], gradient),
    ),
)


@jax.custom_vjp
def linear(x_NxI: Array, kernel_IxO: Array) -> Array:
    return product(x_NxI, kernel_IxO)


linear.defvjp(
    lambda x, kernel: (product(x, kernel), (x, kernel)),
    lambda residuals, gradient: (
        product(gradient, residuals[1], "no,io->ni"),
        transposed_product(residuals[0], gradient),
    ),
)


class Dense(nn.Dense):
    """`nn.Dense` with gradients that are faster on a CPU. It also takes weights in int8."""

    @nn.compact
    def __call__(self, x: Array) -> Array:
        if self.has_variable("params", "kernel_scale"):
            weights = self.variables["params"]
            y = int8_product(x, weights["kernel"], weights["kernel_scale"])
            return y + weights["bias"] if self.use_bias else y
        kernel = self.param("kernel", self.kernel_init, (x.shape[-1], self.features))
        if not self.use_bias:
            x_NxI = x.reshape(-1, x.shape[-1]).astype(self.dtype)
            return linear(x_NxI, kernel.astype(self.dtype)).reshape(*x.shape[:-1], -1)
        bias = self.param("bias", self.bias_init, (self.features,))
        operands = (x.reshape(-1, x.shape[-1]), kernel, bias)
        return affine(*(a.astype(self.dtype) for a in operands)).reshape(*x.shape[:-1], -1)
