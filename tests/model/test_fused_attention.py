"""What cuDNN would be given. XLA's implementation of the same call runs in its place."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from lcmt_jax.model import attention
from lcmt_jax.model.architectures.transformer import Transformer
from lcmt_jax.model.interface import initial_params
from lcmt_jax.model.settings import ModelSettings

GENERATOR = np.random.default_rng(0)
QUERIES, KEYS, VALUES = GENERATOR.normal(size=(3, 2, 2, 16, 8)).astype(np.float32)
BIAS = GENERATOR.normal(size=(2, 1, 16, 16)).astype(np.float32)
MASK = (GENERATOR.random((2, 1, 16, 16)) < 0.5) | np.eye(16, dtype=bool)
MASK[:, :, -1] = False  # A row of padding.


def by_the_book(mask, bias=0.0):
    weights = np.exp(QUERIES @ KEYS.mT + bias) * mask
    weights[~np.broadcast_to(mask, weights.shape).any(axis=-1)] = 1
    return weights / weights.sum(axis=-1, keepdims=True) @ VALUES


@pytest.fixture
def calls(monkeypatch):
    """The bias and the mask of each call that asks for cuDNN."""
    calls, original = [], jax.nn.dot_product_attention

    def record(queries, keys, values, bias=None, mask=None, *, scale, implementation):
        calls.append((bias, mask))
        return original(queries, keys, values, bias, mask, scale=scale, implementation="xla")

    monkeypatch.setattr(attention, "_has_cudnn_attention", lambda: True)
    monkeypatch.setattr(jax.nn, "dot_product_attention", record)
    return calls


@pytest.mark.parametrize("dtype", [jnp.float16, jnp.bfloat16])
def test_a_mask_goes_as_a_mask_and_a_row_of_padding_stays_finite(calls, dtype):
    def attend(queries, keys, values):
        return attention.attend(queries, (keys.mT, values), MASK).astype(jnp.float32)

    mixed, backward = jax.vjp(attend, *(jnp.asarray(x, dtype) for x in (QUERIES, KEYS, VALUES)))
    [(bias, mask)] = calls
    assert (bias, mask.dtype, mask.any(axis=-1).all()) == (None, bool, True)
    np.testing.assert_allclose(mixed, by_the_book(MASK), atol=0.06)
    assert all(jnp.isfinite(gradient).all() for gradient in backward(mixed))


def test_a_bias_with_one_head_is_not_taken_for_a_mask(calls):
    queries, keys, values = (jnp.asarray(x, jnp.float16) for x in (QUERIES, KEYS, VALUES))
    mixed = jax.jit(attention.attend)(queries, (keys.mT, values), BIAS)
    assert not calls
    np.testing.assert_allclose(mixed, by_the_book(True, BIAS), atol=0.02)


def test_a_bias_that_also_masks_is_split_into_the_two(calls):
    both = attention.attention_bias(MASK[:, 0]) + BIAS
    mixed = attention.fused_attention(QUERIES, (KEYS.mT, VALUES), both, "xla")
    [(bias, mask)] = calls
    assert (mask[:, :, :-1] == MASK[:, :, :-1]).all() and np.abs(bias).max() < 10
    np.testing.assert_allclose(mixed, by_the_book(MASK, BIAS), atol=1e-5)


@pytest.mark.parametrize(("copy_head", "fused"), [(False, 3), (True, 2)])
def test_the_transformer_fuses_every_attention_that_has_no_learned_bias(calls, copy_head, fused):
    model = Transformer(ModelSettings(16, 2, 16, 1, 1, "pre", 0, False, copy_head, "bfloat16"), 8)
    names = "source source_positions source_roles source_examples target_inputs target_positions"
    batch = dict.fromkeys([*names.split(), "target_examples"], jnp.ones((1, 16), jnp.int32))
    params = jax.eval_shape(lambda: initial_params(model, 0))
    jax.eval_shape(model.apply, {"params": params}, batch)
    assert [(bias, mask.dtype) for bias, mask in calls] == [(None, bool)] * fused
