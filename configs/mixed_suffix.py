"""Random spans, as lemmas in half of the sentences and as they stand in the rest (Table 14).

python -m lcmt_jax.main --config=configs/mixed_suffix.py[:PRESET]
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "mixed_suffix"
    config.constraints.form = "mixed"
    config.test.term_forms = "canonical,reference"
    return config
