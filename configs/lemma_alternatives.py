"""Dictionary lemmas, some among the entry's other translations: the paper's future work.

python -m lcmt_jax.main --config=configs/lemma_alternatives.py[:PRESET]

Outside the demo, it needs --config.data.dictionary=FILE.
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "lemma_alternatives"
    config.constraints.source = "dictionary"
    config.constraints.form = "lemma"
    config.constraints.alternatives_rate = 0.5
    return config
