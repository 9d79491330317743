"""Random spans of the reference, put before the source (Table 12).

python -m lcmt_jax.main --config=configs/surface_prefix.py[:PRESET]
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "surface_prefix"
    config.constraints.form = "surface"
    config.constraints.integration = "prefix"
    config.test.term_forms = "reference"
    return config
