"""Terms as lemmas, each written right after its source words (Dinu et al. 2019).

python -m lcmt_jax.main --config=configs/lemma_inline.py[:PRESET]

The pairs of terms are found in the corpus by word alignment, so it needs no dictionary.
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "lemma_inline"
    config.constraints.source = "aligned"
    config.constraints.form = "lemma"
    config.constraints.integration = "inline"
    config.model.segment_vector = False
    return config
