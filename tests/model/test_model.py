import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from lcmt_jax.commands.load_config import load_config, to_experiment
from lcmt_jax.model import attention, kv_cache, matmul
from lcmt_jax.model.architectures.transformer import Transformer
from lcmt_jax.model.blocks import dropout
from lcmt_jax.model.interface import initial_params
from lcmt_jax.model.settings import ModelSettings
from lcmt_jax.training.embedding_sharing import share_by_spelling, spelling_groups
from lcmt_jax.training.loss import log_total, piece_losses
from lcmt_jax.training.muon import muon
from lcmt_jax.training.optimizer import learning_rate
from lcmt_jax.training.step import (
    INITIAL_LOSS_SCALE,
    initial_state,
    make_train_step,
    on_devices,
    on_host,
    split_batch,
)

SIZE, LENGTH = 12, 16
TRAIN = dataclasses.replace(
    to_experiment(load_config("lemma_suffix")).train, optimizer="adam", warmup_steps=1
)
EXAMPLES = [
    ([5, 6, 7, 8, 2], [6, 7, 8, 2]),
    ([9, 5, 2], [5, 10, 9, 5, 11, 2]),
    ([7, 8, 6, 2], [8, 2]),
]


def make_model(norm="pre", copy_head=True, dtype="float32"):
    return Transformer(ModelSettings(8, 2, 16, 1, 1, norm, 0.0, True, copy_head, dtype), SIZE)


def random_params(model):
    """Nothing is zero, so that every part has an effect."""
    generator = np.random.default_rng(0)
    shapes = jax.eval_shape(lambda: initial_params(model, 0))
    return jax.tree.map(lambda p: 0.3 * generator.normal(size=p.shape).astype(np.float32), shapes)


def make_batch(rows):
    def side(index, values):
        flat = [
            [v for n, example in enumerate(row, 1) for v in values(example[index], n)]
            for row in rows
        ]
        return np.array([row + [0] * (LENGTH - len(row)) for row in flat], np.int32)

    batch = {"source_roles": side(0, lambda ids, _: [i > 1 for i in range(len(ids))])}
    for index, name in enumerate(("source", "target")):
        batch[name] = side(index, lambda ids, _: ids)
        batch[f"{name}_positions"] = side(index, lambda ids, _: range(len(ids)))
        batch[f"{name}_examples"] = side(index, lambda ids, number: [number] * len(ids))
    batch["target_inputs"] = side(1, lambda ids, _: [1, *ids[:-1]])
    batch["target_weights"] = side(1, lambda ids, _: [1 + i % 2 for i in ids]).astype(np.float32)
    return batch


@pytest.fixture(scope="module", params=[("pre", True), ("post", False)], ids=str)
def network(request):
    model = make_model(*request.param)
    params = jax.device_put(random_params(model))

    @jax.jit
    def forward(batch):
        prediction = model.apply({"params": params}, batch)
        logits = kv_cache.logits_with_copies(params, prediction, batch["source"])
        return jax.nn.log_softmax(logits), piece_losses(params, prediction, batch, 0.1)

    return model, params, forward


def test_packing_changes_no_examples_loss(network):
    packed, apart = make_batch([EXAMPLES, [], []]), make_batch([[example] for example in EXAMPLES])
    losses = [network[2](batch)[1][batch["target_examples"] > 0] for batch in (packed, apart)]
    np.testing.assert_allclose(*losses, rtol=1e-4)


def test_the_decoder_cannot_see_ahead(network):
    source = EXAMPLES[0][0]
    log_probs, _ = network[2](make_batch([[(source, [6, 7, 8, 2])], [(source, [6, 7, 5, 2])], []]))
    np.testing.assert_allclose(log_probs[0, :3], log_probs[1, :3], rtol=1e-5)
    assert not np.allclose(log_probs[0, 3], log_probs[1, 3], rtol=1e-3)


def test_the_loss_is_smoothed_cross_entropy(network):
    batch = make_batch([[example] for example in EXAMPLES])
    log_probs, losses = network[2](batch)
    real = batch["target_examples"] > 0
    np.testing.assert_allclose(np.exp(log_probs).sum(-1)[real], 1, rtol=1e-5)
    labels = optax.smooth_labels(jax.nn.one_hot(batch["target"], SIZE), 0.1)
    if network[0].settings.copy_head:
        # Smoothing spreads over generating, so a piece's chance of being copied does not count.
        plain = piece_losses(
            network[1], network[0].apply({"params": network[1]}, batch), batch, 0.0
        )
        losses, labels = plain, jax.nn.one_hot(batch["target"], SIZE)
    np.testing.assert_allclose(
        losses[real], optax.softmax_cross_entropy(log_probs, labels)[real], rtol=1e-4
    )


def test_cached_steps_follow_their_parents_and_match_the_full_pass(network):
    model, params, forward = network
    source, targets = EXAMPLES[0][0], [[6, 7, 8, 5] * 4, [6, 7, 9, 9] * 4, [5, 6, 7, 8] * 4]
    batch = make_batch([[(source, target)] for target in targets])
    expected, _ = forward(batch)
    cache = kv_cache.start_cache(model, params, {k: v[:1] for k, v in batch.items()}, 3, 16)
    step = jax.jit(kv_cache.decode_step, static_argnums=0)
    for index in range(16):
        # The hypotheses move one row down at every step.
        owners, parents = np.roll(np.arange(3), index), np.roll(np.arange(3), 1)
        pieces = batch["target_inputs"][owners, index]
        logits, totals, cache = step(model, params, cache, pieces[None], parents[None], index)
        log_probs = logits - totals[..., None]
        np.testing.assert_allclose(log_probs[0], expected[owners, index], rtol=1e-4, atol=1e-5)


def test_dropout_drops_its_share_independently():
    first, second = (
        np.array(dropout(jnp.ones((200, 500)), 0.2, jax.random.key(k))) for k in (0, 1)
    )
    assert set(np.unique(first)) == {0, 1.25}
    assert (first == 0).mean() == pytest.approx(0.2, abs=0.005)
    for other in (second, np.roll(first, 1, 0), np.roll(first, 1, 1)):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.015


def train(model, settings, batches, devices):
    step = make_train_step(model, settings, 0)
    state = on_devices(
        initial_state(model, settings, random_params(model)), jax.devices()[:devices]
    )
    for batch in batches:
        state, metrics = step(state, split_batch(batch, devices, settings.accumulate))
        yield on_host((state, metrics))


def test_two_devices_and_micro_batches_give_one_devices_update():
    # The rows are far from equal in weight, and do not divide evenly.
    batch, model = make_batch([EXAMPLES, EXAMPLES[:1], EXAMPLES[2:]]), make_model()
    [(one, one_metrics)] = train(model, TRAIN, [batch], devices=1)
    [(two, two_metrics)] = train(
        model, dataclasses.replace(TRAIN, accumulate=2), [batch], devices=2
    )
    for name in ("loss", "gradient_norm"):
        np.testing.assert_allclose(two_metrics[name], one_metrics[name], rtol=1e-5)
    gradients = [optax.tree.get(state.optimizer, "mu") for state in (one, two)]
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-6), *gradients)
    np.testing.assert_allclose(one.params["embedding"], two.params["embedding"], atol=1e-5)

    before = random_params(model)["embedding"]
    assert np.abs(one.params["embedding"] - before).mean() > TRAIN.learning_rate / 2
    np.testing.assert_allclose(
        one.smoothed["embedding"], 0.1 * before + 0.9 * one.params["embedding"], atol=1e-6
    )


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.slow
def test_half_precision_learns_with_a_row_of_padding_and_skips_overflows(dtype):
    batch, model = make_batch([EXAMPLES, []]), make_model(dtype=dtype)
    overflowing = {**batch, "target_weights": batch["target_weights"] + np.inf}
    *_, (before, last), (after, _) = history = list(
        train(model, TRAIN, [batch] * 30 + [overflowing], 2)
    )
    assert np.isfinite([metrics["loss"] for _, metrics in history[:-1]]).all()
    assert last["loss"] < 0.8 * history[0][1]["loss"]
    jax.tree.map(np.testing.assert_array_equal, before.params, after.params)
    assert after.loss_scale == (before.loss_scale / 2 if dtype == "float16" else 1)
    assert after.loss_scale < INITIAL_LOSS_SCALE

    cache = kv_cache.start_cache(model, after.params, batch, 1, 2)
    first = jnp.ones((2, 1), jnp.int32)
    assert np.isfinite(
        kv_cache.decode_step(
            model, jax.device_put(after.params), cache, first, 0 * first, jnp.int32(0)
        )[0]
    ).all()


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [("inverse_sqrt", [0.25, 1, 0.5, 0.4]), ("linear", [0.25, 1, 10 / 22, 1 / 22])],
)
def test_the_rate_warms_up_and_decays(schedule, rates):
    settings = dataclasses.replace(
        TRAIN, schedule=schedule, learning_rate=1.0, warmup_steps=4, steps=25
    )
    assert [learning_rate(settings)(done) for done in (0, 3, 15, 24)] == pytest.approx(rates)


def test_pieces_that_are_spelled_alike_learn_as_if_they_shared_vectors():
    groups = spelling_groups([b" ba", b"ba", b"ka", b"xy", b"", b""])
    assert [len(set(groups[0]) & set(other)) for other in groups] == [4, 2, 1, 0, 0, 0]
    assert not set(groups[4]) & set(groups[5])

    def loss(embedding):
        return jnp.sum((embedding[:2] - 1) ** 2)

    def summed(parts):
        return parts[0] + 0.4 * parts[1][np.array(groups)].sum(axis=1)

    adam, zeros = optax.adam(0.1), jnp.zeros((6, 3))
    sharing = share_by_spelling(adam, groups, 0.4)
    params, parts = {"embedding": zeros}, (zeros, jnp.zeros((np.max(groups) + 1, 3)))
    state, parts_state = sharing.init(params), adam.init(parts)
    for _ in range(3):
        updates, state = sharing.update({"embedding": jax.grad(loss)(params["embedding"])}, state)
        params = optax.apply_updates(params, updates)
        updates, parts_state = adam.update(jax.grad(lambda p: loss(summed(p)))(parts), parts_state)
        parts = optax.apply_updates(parts, updates)
    np.testing.assert_allclose(params["embedding"], summed(parts), atol=1e-5)
    assert params["embedding"][2, 0] > params["embedding"][3, 0] == 0


def attention_by_the_book(queries, keys, values, bias):
    return jax.nn.softmax(queries @ keys + bias) @ values


def mix(queries, keys, values, bias):
    return attention.attend(queries, (keys, values), bias)


ATTENTION = [(2, 3, 4, 8), (2, 3, 8, 6), (2, 3, 6, 8)]


@pytest.mark.parametrize(
    ("ours", "plain", "shapes"),
    [
        (matmul.affine, lambda x, w, b: x @ w + b, [(5, 3), (3, 4), (4,)]),
        (matmul.affine, lambda x, w, b: x @ w + b, [(5, 4), (4, 3), (3,)]),
        (log_total, lambda x, w, b: jax.nn.logsumexp(x @ w.T + b, 1), [(5, 3), (9, 3), (9,)]),
        (mix, attention_by_the_book, [*ATTENTION, (2, 1, 4, 6)]),
        (mix, attention_by_the_book, [*ATTENTION, (2, 3, 4, 6)]),
    ],
    ids=["widening", "narrowing", "loss", "masked", "biased"],
)
def test_gradients_written_by_hand_equal_those_of_jax(ours, plain, shapes):
    generator = np.random.default_rng(0)
    arguments = [generator.normal(size=shape).astype(np.float32) for shape in shapes]
    found, expected = (
        jax.jit(jax.value_and_grad(lambda own, f=f: jnp.sin(f(*own)).sum()))(arguments)
        for f in (ours, plain)
    )
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), found, expected)


@pytest.mark.parametrize("width", [2, 7])
def test_bfloat16_precision_rounds_the_factors_and_sums_in_float32(width):
    generator = np.random.default_rng(0)
    shapes = [(5, 3), (3, width), (5, width)]
    x, kernel, gradient = given = [generator.normal(size=s).astype(np.float32) for s in shapes]
    with jax.default_matmul_precision("bfloat16"):
        y, backward = jax.vjp(matmul.linear, x, kernel)
        found = [y, *backward(gradient)]
    x, kernel, gradient = (a.astype(jnp.bfloat16).astype(np.float32) for a in given)
    for ours, expected in zip(
        found, [x @ kernel, gradient @ kernel.T, x.T @ gradient], strict=True
    ):
        np.testing.assert_allclose(ours, expected, atol=1e-6)


def test_fused_attention_gets_its_axes_and_its_mask_right():
    generator = np.random.default_rng(0)
    queries, keys, values = (generator.normal(size=s).astype(np.float32) for s in ATTENTION)
    bias = attention.attention_bias((generator.random((2, 4, 6)) < 0.5) | np.eye(4, 6, dtype=bool))
    fused = jax.jit(attention.fused_attention, static_argnums=3)(
        queries, (keys, values), bias, "xla"
    )
    np.testing.assert_allclose(fused, attention_by_the_book(queries, keys, values, bias), atol=1e-5)


def test_muon_shared_between_devices_is_the_muon_of_optax():
    generator = np.random.default_rng(0)
    shapes = [(4, 4), (4, 4), (4, 4), (4, 9), (9, 4)]
    gradients = [generator.normal(size=shape).astype(np.float32) for shape in shapes]

    def first_update(optimizer):
        return optimizer.update(gradients, optimizer.init(gradients))[0]

    ours = jax.pmap(lambda _: first_update(muon("d")), "d", out_axes=None)(np.zeros(2))
    numbers = [optax.contrib.MuonDimensionNumbers()] * len(shapes)
    theirs = jax.jit(
        lambda: first_update(optax.contrib.scale_by_muon(weight_dimension_numbers=numbers))
    )()
    for own, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(own, 0.2 * max(own.shape) ** 0.5 * other, atol=1e-4)
