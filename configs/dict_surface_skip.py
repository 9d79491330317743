"""Dictionary pairs in half of the sentences, appended as the reference has them (Tables 1, 2).

python -m lcmt_jax.main --config=configs/dict_surface_skip.py[:PRESET]

Outside the demo, it needs --config.data.dictionary=FILE.
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "dict_surface_skip"
    config.constraints.source = "dictionary"
    config.constraints.form = "surface"
    config.constraints.skip_rate = 0.5
    config.test.term_forms = "lemma,reference"
    return config
