"""No constraints in training. Terms can still be enforced by the search.

python -m lcmt_jax.main --config=configs/baseline.py[:PRESET]
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "baseline"
    config.constraints.source = "none"
    return config
