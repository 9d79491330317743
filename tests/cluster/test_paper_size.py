import jax
import numpy as np

from lcmt_jax.commands.load_config import load_config, to_experiment
from lcmt_jax.model.architectures.transformer import Transformer
from lcmt_jax.model.interface import initial_params
from lcmt_jax.training.step import initial_state, make_train_step, on_devices, split_batch


def test_the_preset_paper_takes_steps_at_its_true_size_on_two_devices():
    overrides = [f"--config.data.{key}=x" for key in ("corpus", "source_udpipe", "target_udpipe")]
    # Without the long warm-up, three steps are enough to show learning.
    overrides.append("--config.train.warmup_steps=10")
    paper = to_experiment(load_config("lemma_suffix:paper", overrides))
    model = Transformer(paper.model, paper.prepare.vocabulary_size)
    params = initial_params(model, 0)
    attention, feed_forward, norm = 4 * 513 * 512, 513 * 2048 + 2049 * 512, 2 * 512
    by_hand = 32_000 * 513 + 6 * (3 * attention + 2 * feed_forward + 5 * norm)
    assert sum(tensor.size for tensor in jax.tree.leaves(params)) == by_hand

    shape, ones = (2, paper.stream.row_length), np.ones((2, paper.stream.row_length), np.int32)
    source, target = np.random.default_rng(0).integers(4, 32_000, (2, *shape), np.int32)
    batch = {
        "source": source,
        "target": target,
        "target_inputs": np.roll(target, 1, axis=1),
        "source_roles": 0 * ones,
        "target_weights": np.float32(ones),
    }
    for side in ("source", "target"):
        batch |= {f"{side}_examples": ones, f"{side}_positions": ones.cumsum(1, np.int32) - 1}
    step, losses = make_train_step(model, paper.train, 0), []
    state = on_devices(initial_state(model, paper.train, params), jax.devices()[:2])
    for _ in range(3):
        state, metrics = step(state, split_batch(batch, 2, 1))
        losses.append(float(metrics["loss"]))
    assert losses[0] > losses[1] > losses[2]
    copies = [shard.data for shard in state.params["embedding"].addressable_shards]
    np.testing.assert_array_equal(*copies)
