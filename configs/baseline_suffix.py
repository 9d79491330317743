"""A baseline that is tested with a suffix that it never learned (A.1, Table 10).

python -m lcmt_jax.main --config=configs/baseline_suffix.py[:PRESET]
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "baseline_suffix"
    config.constraints.source = "none"
    config.constraints.shift = False
    config.test.term_forms = "reference"
    return config
