"""Dictionary pairs as source factors, in the reference's form (B.5, Table 16).

python -m lcmt_jax.main --config=configs/surface_factors.py[:PRESET]

Outside the demo, it needs --config.data.dictionary=FILE.
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "surface_factors"
    config.constraints.source = "dictionary"
    config.constraints.form = "surface"
    config.constraints.integration = "factors"
    config.constraints.skip_rate = 0.0
    config.test.term_forms = "reference"
    return config
