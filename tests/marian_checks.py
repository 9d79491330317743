"""Comparisons that the fixtures' tests share with the peers' tests."""

import functools

import jax
import numpy as np

from data_pipeline.encoding.layout import lay_out
from lcmt_jax.model.interface import logits


def forced_logits(model, source, labels):
    pieces, positions, roles = lay_out(model.vocabulary, source, [])
    inputs = [model.vocabulary.start_id, *labels[:-1]]
    rows = {
        **{"source": pieces, "source_positions": positions, "source_roles": roles},
        **{"target_inputs": inputs, "target_positions": range(len(inputs))},
        **{"source_examples": [1] * len(pieces), "target_examples": [1] * len(inputs)},
    }
    batch = {name: np.pad(row, (0, 128 - len(row)))[None] for name, row in rows.items()}
    return np.asarray(_forward(model.transformer, model.params, batch))[0, : len(inputs)]


@functools.partial(jax.jit, static_argnums=0)
def _forward(transformer, params, batch):
    return logits(params, transformer.apply({"params": params}, batch).states_BxTxD)


def largest_logit_difference(model, expected_file):
    """From what `peers/run_transformers.py` saved. The pieces must be the same too."""
    expected, differences = np.load(expected_file), []
    for index, (source, target) in enumerate(expected["pairs"].tolist()):
        ids, labels, theirs = (expected[f"{x} {index}"] for x in ("source", "target", "logits"))
        assert lay_out(model.vocabulary, source, []).pieces == ids.tolist()
        assert model.vocabulary.decode(labels) == target
        ours = forced_logits(model, source, labels.tolist())[:, : theirs.shape[1]]
        differences.append(np.abs(ours - theirs).max())
    return max(differences)
