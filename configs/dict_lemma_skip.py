"""Dictionary pairs in half of the sentences, appended as lemmas (Table 1).

python -m lcmt_jax.main --config=configs/dict_lemma_skip.py[:PRESET]

Outside the demo, it needs --config.data.dictionary=FILE.
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "dict_lemma_skip"
    config.constraints.source = "dictionary"
    config.constraints.form = "lemma"
    config.constraints.skip_rate = 0.5
    return config
