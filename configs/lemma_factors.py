"""Dictionary pairs as source factors, as lemmas. The paper does not try this.

python -m lcmt_jax.main --config=configs/lemma_factors.py[:PRESET]

Outside the demo, it needs --config.data.dictionary=FILE.
"""

from ml_collections import ConfigDict

from lcmt_jax.config import preset_config


def get_config(preset: str) -> ConfigDict:
    config = preset_config(preset)
    config.name = "lemma_factors"
    config.constraints.source = "dictionary"
    config.constraints.form = "lemma"
    config.constraints.integration = "factors"
    return config
