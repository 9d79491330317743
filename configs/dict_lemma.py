"""Dictionary pairs in every sentence, appended as lemmas (Table 1).

python -m lcmt_jax.main --config=configs/dict_lemma.py[:PRESET]

Outside the demo, it needs --config.data.dictionary=FILE.
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "dict_lemma"
    config.constraints.source = "dictionary"
    config.constraints.form = "lemma"
    config.constraints.skip_rate = 0.0
    return config
