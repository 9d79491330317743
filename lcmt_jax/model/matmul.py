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


def product(left_xNxI: Array, right_xIxO: Array) -> Array:
    """`left @ right`, obeying `jax.default_matmul_precision("bfloat16")`, which a CPU ignores."""
    is_rounded = jax.config.values["jax_default_matmul_precision"] == "bfloat16"
    if not (is_rounded and on_cpu() and left_xNxI.ndim == 2):
        return left_xNxI @ right_xIxO
    # XLA uses the CPU's bfloat16 instructions only if the result is in float32.
    factors = left_xNxI.astype(jnp.bfloat16), right_xIxO.astype(jnp.bfloat16)
    result_NxO = jnp.matmul(*factors, preferred_element_type=jnp.float32)
    return result_NxO.astype(jnp.result_type(left_xNxI, right_xIxO))


def transposed_product(left_xNxI: Array, right_xNxO: Array) -> Array:
    """`left.mT @ right`."""
    if not on_cpu():
        return left_xNxI.mT @ right_xNxO
    # The barriers keep XLA from folding the transposes back into the product.
    if left_xNxI.shape[-1] <= right_xNxO.shape[-1]:
        return product(jax.lax.optimization_barrier(left_xNxI.mT), right_xNxO)
    return jax.lax.optimization_barrier(transposed_product(right_xNxO, left_xNxI)).mT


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
        product(gradient, residuals[1].T),
        *_affine_gradients(residuals[0], gradient),
    ),
)


@jax.custom_vjp
def linear(x_NxI: Array, kernel_IxO: Array) -> Array:
    return product(x_NxI, kernel_IxO)


linear.defvjp(
    lambda x, kernel: (product(x, kernel), (x, kernel)),
    lambda residuals, gradient: (
        product(gradient, residuals[1].T),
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
