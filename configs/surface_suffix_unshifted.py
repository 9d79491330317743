"""Random spans of the reference, appended without the shift of positions (Table 12).

python -m lcmt_jax.main --config=configs/surface_suffix_unshifted.py[:PRESET]
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "surface_suffix_unshifted"
    config.constraints.form = "surface"
    config.constraints.shift = False
    config.test.term_forms = "reference"
    return config
