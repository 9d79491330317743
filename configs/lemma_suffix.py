"""The paper's method: random spans of the reference, appended as lemmas.

python -m lcmt_jax.main --config=configs/lemma_suffix.py[:PRESET]
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "lemma_suffix"
    config.constraints.form = "lemma"
    return config
