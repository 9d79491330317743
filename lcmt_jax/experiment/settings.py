"""The settings of a run, as frozen dataclasses. `config.py` explains each one."""

from dataclasses import dataclass

from data_pipeline.preparation.settings import PrepareSettings
from data_pipeline.stream.settings import StreamSettings
from lcmt_jax.decoding.settings import DecodeSettings
from lcmt_jax.model.settings import ModelSettings
from lcmt_jax.training.settings import TrainSettings


@dataclass(frozen=True)
class CorpusSettings:
    """The corpus and the files that go with it, from the config's section `data`."""

    corpus: str
    source_lang: str
    target_lang: str
    source_udpipe: str
    target_udpipe: str
    dictionary: str
    exclude: tuple[str, ...]
    backtranslated: bool
    sentence_weights: bool
    valid: str
    test: str
    workers: int


@dataclass(frozen=True)
class ReportSettings:
    """The config's section `test`."""

    split: str
    sets: tuple[str, ...]
    modes: tuple[str, ...]
    term_forms: tuple[str, ...]
    move_terms: bool
    timed: bool
    sentences: int = 0


@dataclass(frozen=True)
class Experiment:
    """All the settings of one run, grouped by the stage that reads them."""

    init_from: str
    data: CorpusSettings
    prepare: PrepareSettings
    stream: StreamSettings
    model: ModelSettings
    train: TrainSettings
    decode: DecodeSettings
    test: ReportSettings
