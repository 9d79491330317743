"""The architectures that a model folder can name."""

from typing import NamedTuple

from lcmt_jax.model.architectures.t5 import T5
from lcmt_jax.model.architectures.transformer import Transformer
from lcmt_jax.model.interface import EncoderDecoder
from lcmt_jax.model.settings import ModelSettings, T5Settings


class Architecture(NamedTuple):
    """An entry of the registry: a Flax module, and the dataclass of its settings."""

    module: type[EncoderDecoder]
    settings: type
    prefers_repair: bool = False
    """Even once it has learned to read terms, repairing its plain draft gives a better result."""


ARCHITECTURES = {
    "transformer": Architecture(Transformer, ModelSettings),
    "t5": Architecture(T5, T5Settings, prefers_repair=True),
}


def architecture_of(settings: object) -> str:
    return next(
        name for name, entry in ARCHITECTURES.items() if isinstance(settings, entry.settings)
    )
