"""Random spans of the reference, appended as stems (Table 17).

python -m lcmt_jax.main --config=configs/stem_suffix.py[:PRESET]
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "stem_suffix"
    config.constraints.form = "stem"
    return config
