"""Random spans of the reference, appended as they stand. It learns to copy, not to inflect.

python -m lcmt_jax.main --config=configs/surface_suffix.py[:PRESET]
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "surface_suffix"
    config.constraints.form = "surface"
    config.test.term_forms = "lemma,reference"
    config.test.move_terms = True
    return config
