"""Every default and preset, and the values that each key allows."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextvars import ContextVar
from typing import Any, NamedTuple

from ml_collections import ConfigDict

from data_pipeline.encoding.integrations import INTEGRATIONS
from data_pipeline.encoding.layout import POSITION_SHIFT
from data_pipeline.support.errors import InputError
from lcmt_jax.decoding.settings import DEFAULT_DECODE, MAX_BEAM
from lcmt_jax.inference.modes import MODES
from lcmt_jax.inference.options import TERM_FORMS
from lcmt_jax.model.settings import DTYPES
from lcmt_jax.training.settings import FREEZABLE


class Key(NamedTuple):
    """A config key: its default, its line in `--help`, and the values that it allows."""

    default: Any
    meaning: str
    choices: Collection[str] = ()
    least: float = 0
    most: float = math.inf
    is_list: bool = False
    """Its text holds any number of values, between commas."""


def _share(default: float, meaning: str, most: float = 1) -> Key:
    return Key(default, meaning, most=most)


def _count(default: int, meaning: str, most: float = 2**31 - 1) -> Key:
    return Key(default, meaning, least=1, most=most)


def _list(default: str, meaning: str, choices: Collection[str] = ()) -> Key:
    return Key(default, f"{meaning}, between commas", choices, is_list=True)


def listed(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


# The defaults are the preset `small`.
KEYS = {
    "name": Key("experiment", "the run's folder under runs/, unless --workdir is given"),
    "preset": Key("small", "the preset that these settings started from"),
    "seed": Key(0, "decides the initial weights, the batches and dropout", most=2**31 - 1),
    "init_from": Key("", "a model to fine-tune, by folder or hub name; it brings its vocabulary"),
    "data.corpus": Key("multi30k", "files, memories, czeng:FOLDER, tfds:NAME, multi30k or demo"),
    "data.valid": Key("", "a sacreBLEU test set, such as wmt19, in place of the corpus's valid"),
    "data.test": Key("", "the same, in place of the corpus's test"),
    "data.source_lang": Key("en", "language code, and the ending of the source files"),
    "data.target_lang": Key("cs", "language code, and the ending of the target files"),
    "data.source_udpipe": Key("", "a UDPipe model to use instead of simplemma"),
    "data.target_udpipe": Key("", "a UDPipe model to use instead of simplemma"),
    "data.dictionary": Key("", "a glossary or dictd file; default: the corpus's dictionary.tsv"),
    "data.exclude": _list("", "test sets whose sentences are left out of training"),
    "data.backtranslated": Key(True, "use the corpus's back-translated part, if it has one"),
    "data.block_size": _count(
        100_000, "authentic or back-translated pairs before the other's turn"
    ),
    "data.sentence_weights": Key(True, "use the corpus's sentence weights, if it has them"),
    "data.vocabulary_size": _count(4000, "the most pieces, for both languages together"),
    "data.vocabulary_sample": _count(100_000, "the most pairs that the vocabulary is trained on"),
    "data.vocabulary_type": Key("bpe", "SentencePiece's algorithm", ("bpe", "unigram")),
    "data.truecase": Key(
        True, "train without the target's opening capital, and restore it in the output"
    ),
    "data.max_length": _count(
        63, "longer training pairs are skipped, longer input is split", POSITION_SHIFT - 1
    ),
    "data.shard_size": _count(32_768, "pairs that are shuffled and packed together"),
    "data.workers": Key(0, "processes that prepare the corpus; 0 is one for each core", most=4096),
    "batch.rows": _count(32, "rows in one update, over all devices and micro-batches"),
    "batch.row_length": _count(64, "pieces in a row's shorter side; the other is sized to match"),
    "batch.lanes": _count(2, "shards that are read side by side (tf.data's cycle length)"),
    "constraints.source": Key(
        "random",
        "where training constraints come from",
        ("none", "random", "dictionary", "aligned"),
    ),
    "constraints.form": Key("lemma", "how they are spelled", ("lemma", "surface", "stem", "mixed")),
    "constraints.lemma_share": _share(0.5, "share of sentences with lemmas, if the form is mixed"),
    "constraints.integration": Key("suffix", "where they stand in the input", INTEGRATIONS),
    "constraints.shift": Key(True, f"a suffix starts at position {POSITION_SHIFT}"),
    "constraints.delay": _share(0.0, "share of the steps before a new model gets any", 0.9),
    "constraints.skip_rate": _share(0.25, "share of sentences left without constraints"),
    "constraints.mean_terms": Key(3.0, "mean number in the other sentences, whatever their length"),
    "constraints.start_rate": _share(0.0, "if set, each word starts one with this chance instead"),
    "constraints.end_rate": _share(0.85, "chance that an open constraint ends at the next word"),
    "constraints.rare_bias": _share(0.25, "starts go by a word's count to minus this power"),
    "constraints.alternatives_rate": _share(0.0, "chance that it comes among wrong alternatives"),
    "constraints.swap_rate": _share(
        0.35, "chance that a constraint word becomes another that inflects alike"
    ),
    "constraints.swap_corpus_share": _share(
        0.5, "share of swaps drawn from the corpus, not the lexicon"
    ),
    "constraints.swap_source_share": _share(0.0, "share of swaps that replace the source word too"),
    "constraints.loss_weight": Key(2.0, "weight of constraint words in the loss"),
    "model.width": _count(128, "size of the embeddings and states"),
    "model.heads": _count(4, "attention heads"),
    "model.feed_forward": _count(512, "size of the feed-forward layers"),
    "model.encoder_layers": _count(3, "encoder layers"),
    "model.decoder_layers": _count(3, "decoder layers"),
    "model.norm": Key("pre", "layer normalisation before or after each sublayer", ("pre", "post")),
    "model.dropout": _share(0.1, "dropout of the embeddings and each sublayer's output", 0.99),
    "model.segment_vector": Key(False, "add a learned vector to the pieces of the constraints"),
    "model.copy_head": Key(True, "let the decoder point at a piece of the input to copy it"),
    "model.dtype": Key("float32", "bfloat16 for A100 and TPU, float16 for V100", DTYPES),
    "train.steps": Key(4400, "updates in all; 0 goes by the corpus's size", most=2**31 - 1),
    "train.passes": _count(4, "if steps is 0, the most passes over the corpus"),
    "train.patience": Key(0, "if set, stop after this many validations below the best", most=1000),
    "train.frozen": _list("", "parts that are not trained", (*FREEZABLE, "auto")),
    "train.matmul_precision": Key(
        "default",
        "bfloat16 rounds the factors of dense layers; auto does for a large model, if it is faster",
        ("default", "bfloat16", "auto"),
    ),
    "train.accumulate": _count(1, "micro-batches that an update is split into, to save memory"),
    "train.optimizer": Key(
        "muon",
        "muon leaves all but the layers' matrices to Adam; auto goes by the model's size",
        ("adam", "muon", "adafactor", "auto"),
    ),
    "train.learning_rate": Key(4e-3, "the peak rate", least=1e-12),
    "train.rate_width": Key(0, "if set, the rate is multiplied by this over the model's width"),
    "train.warmup_steps": Key(200, "steps to reach the peak rate"),
    "train.schedule": Key("linear", "how the rate falls after that", ("linear", "inverse_sqrt")),
    "train.weight_decay": Key(0.1, "decoupled decay of matrices"),
    "train.spelling_share": _share(0.0, "how far pieces that begin or end alike learn together"),
    "train.clip_norm": Key(5.0, "the gradient's largest norm", least=1e-12),
    "train.label_smoothing": _share(0.1, "probability spread evenly over the vocabulary", 0.99),
    "train.exponential_smoothing": _share(
        5e-3, "each step's share of the saved, averaged weights; 0 is off"
    ),
    "train.parent_share": _share(0.0, "share of a large parent's weights in the saved model", 0.9),
    "train.log_every": _count(100, "steps between points of the training curves"),
    "train.checkpoint_every": _count(200, "steps between checkpoints"),
    "train.validate_every": Key(
        1500, "steps between validations; 0 is once a pass", most=2**31 - 1
    ),
    "train.validation_sentences": _count(1000, "the most sentences to validate on"),
    "decode.beam": _count(DEFAULT_DECODE.beam, "beam size", MAX_BEAM),
    "decode.length_penalty": Key(
        DEFAULT_DECODE.length_penalty, "scores are divided by the length to this power", most=10
    ),
    "decode.repeat_penalty": Key(
        DEFAULT_DECODE.repeat_penalty,
        "log-probability lost by writing an enforced term once too often",
    ),
    "decode.repair_beam": _count(
        DEFAULT_DECODE.repair_beam, "least beam size of hybrid's second search", MAX_BEAM
    ),
    "decode.repair_reward": Key(
        DEFAULT_DECODE.repair_reward,
        "log-probability that a term is worth when that search ranks its banks",
    ),
    "decode.batch_size": _count(
        DEFAULT_DECODE.batch_size, "short sentences that each device searches at once"
    ),
    "test.split": Key("test", "what to score; valid while choosing settings", ("test", "valid")),
    "test.sentences": Key(0, "if set, the most sentences of that split to score", most=2**31 - 1),
    "test.sets": _list("", "more test sets to score"),
    "test.modes": _list(",".join(MODES), "rows of the table", MODES),
    "test.term_forms": _list("", "more rows, of mode learned with these forms", TERM_FORMS),
    "test.move_terms": Key(False, "repeat each learned row with its terms moved at random"),
    "test.timed": Key(False, "translate the corpus's test set again in each mode, and time that"),
}

PATH_KEYS = (
    *("init_from", "data.corpus", "data.dictionary", "data.exclude", "test.sets"),
    *("data.source_udpipe", "data.target_udpipe"),
)

PRESETS: dict[str, dict[str, Any]] = {
    "demo": {
        "data.corpus": "demo",
        "data.vocabulary_size": 1000,
        "data.max_length": 31,
        "batch.rows": 16,
        "batch.row_length": 32,
        "constraints.skip_rate": 0.1,
        "constraints.start_rate": 0.6,
        "constraints.rare_bias": 0.0,
        "constraints.swap_rate": 0.7,
        "constraints.swap_corpus_share": 0.0,
        "constraints.swap_source_share": 0.9,
        "model.width": 64,
        "model.feed_forward": 256,
        "model.encoder_layers": 2,
        "model.decoder_layers": 2,
        "model.dropout": 0.0,
        "train.steps": 2400,
        "train.learning_rate": 8e-3,
        "train.warmup_steps": 100,
        "train.exponential_smoothing": 1e-2,
        "train.checkpoint_every": 800,
        "train.validate_every": 800,
        "decode.beam": 4,
    },
    "small": {},
    "finetune": {
        "data.corpus": "",
        "data.max_length": 95,
        "batch.rows": 6,
        "batch.row_length": 96,
        "constraints.source": "aligned",
        "constraints.skip_rate": 0.15,
        "constraints.mean_terms": 1.7,
        "constraints.swap_rate": 0.7,
        "constraints.loss_weight": 3.0,
        "model.dropout": 0.0,
        "model.segment_vector": True,
        "train.steps": 0,
        "train.patience": 1,
        "train.frozen": "auto",
        "train.optimizer": "auto",
        "train.matmul_precision": "auto",
        "train.learning_rate": 2e-3,
        "train.rate_width": 128,
        "train.warmup_steps": 20,
        "train.weight_decay": 0.0,
        "train.label_smoothing": 0.0,
        "train.exponential_smoothing": 1e-2,
        "train.parent_share": 0.3,
        "train.log_every": 20,
        "train.validate_every": 0,
        "train.validation_sentences": 200,
        "decode.beam": 4,
        "decode.length_penalty": 1.0,
        "decode.repair_beam": 8,
        "decode.batch_size": 16,
        "test.sentences": 300,
    },
    "paper": {
        "data.corpus": "",
        "data.vocabulary_size": 32_000,
        "data.vocabulary_sample": 1_000_000,
        "data.vocabulary_type": "unigram",
        "data.truecase": False,
        "data.max_length": 100,
        "data.block_size": 25_000_000,
        "batch.rows": 192,
        "batch.row_length": 128,
        "batch.lanes": 16,
        "constraints.skip_rate": 0.5,
        "constraints.start_rate": 0.3,
        "constraints.rare_bias": 0.0,
        "constraints.swap_rate": 0.0,
        "constraints.loss_weight": 1.0,
        "model.width": 512,
        "model.heads": 8,
        "model.feed_forward": 2048,
        "model.encoder_layers": 6,
        "model.decoder_layers": 6,
        "model.norm": "post",
        "model.copy_head": False,
        "train.steps": 450_000,
        "train.optimizer": "adam",
        "train.learning_rate": 3e-4,
        "train.warmup_steps": 16_000,
        "train.schedule": "inverse_sqrt",
        "train.weight_decay": 0.0,
        "train.exponential_smoothing": 1e-4,
        "train.checkpoint_every": 5000,
        "train.validate_every": 5000,
        "train.validation_sentences": 3000,
        "decode.batch_size": 64,
    },
}
DEFAULT_PRESET = "demo"
RESUMED_SETTINGS = ContextVar[Mapping[str, Any]]("resumed_settings")
"""While a resumed run's config file is read, the settings that the run stored."""


def preset_config(preset: str = DEFAULT_PRESET) -> ConfigDict:
    """What a file in `configs/` starts from. It is locked, so a mistyped key is an error.

    A resumed run starts from the settings that it stored, so today's defaults never change it.
    """
    if preset not in PRESETS:
        raise InputError(f"there is no preset '{preset}'; use one of {', '.join(PRESETS)}")
    nested: dict[str, Any] = {}
    values = {name: key.default for name, key in KEYS.items()} | PRESETS[preset]
    for name, value in {**values, **RESUMED_SETTINGS.get({}), "preset": preset}.items():
        section, _, leaf = name.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[leaf] = value
    return ConfigDict(nested).lock()


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in nested.items():
        yield from (
            flatten(value, f"{prefix}{name}.")
            if isinstance(value, Mapping)
            else [(prefix + name, value)]
        )


def validate(config: ConfigDict) -> None:
    values = dict(flatten(config.to_dict()))
    if unknown := sorted(values.keys() ^ KEYS.keys()):
        raise InputError(
            f"config key {unknown[0]} is unknown or missing; start from preset_config()"
        )
    for name, value in values.items():
        key = KEYS[name]
        if key.choices and not set(listed(value) if key.is_list else [value]) <= set(key.choices):
            raise InputError(f"config.{name} is {value!r}; use one of {', '.join(key.choices)}")
        if not isinstance(key.default, str) and not (
            key.least <= value <= key.most and math.isfinite(value)
        ):
            upper = f" and at most {key.most}" if key.most < 2**31 - 1 else ""
            raise InputError(f"config.{name} is {value}; it must be at least {key.least}{upper}")
    if conflicts := list(_conflicts(config)):
        raise InputError(f"config: {'; '.join(conflicts)}")


def _conflicts(config: ConfigDict) -> Iterator[str]:
    data, batch, model, constraints = config.data, config.batch, config.model, config.constraints
    if not data.corpus:
        yield "set data.corpus to the training corpus"
    if data.source_lang == data.target_lang:
        yield "data.source_lang and data.target_lang must differ"
    if model.width % math.lcm(2, model.heads):
        yield "model.width must be even and a multiple of model.heads"
    if batch.rows % batch.lanes:
        yield "batch.rows must be a multiple of batch.lanes"
    if batch.row_length <= data.max_length:
        yield "batch.row_length must be greater than data.max_length"
    has_sources = constraints.source in ("dictionary", "aligned")
    if INTEGRATIONS[constraints.integration].needs_sources and not has_sources:
        yield (
            f"the integration {constraints.integration} needs each term's source, which a random "
            "span lacks; set constraints.source=dictionary or aligned"
        )
    if 0 < constraints.mean_terms < 1:
        yield "constraints.mean_terms must be at least 1"
    if config.preset == "finetune" and not config.init_from:
        yield "the preset finetune needs a model to start from; set init_from"
    if not listed(config.test.modes):
        yield "test.modes must name a mode"
    if config.train.accumulate > batch.rows:
        yield "train.accumulate must be at most batch.rows"
    if config.preset == "paper" and not (data.source_udpipe and data.target_udpipe):
        yield (
            "the preset paper lemmatises with UDPipe; set data.source_udpipe and "
            "data.target_udpipe to models from hdl.handle.net/11234/1-3131"
        )
