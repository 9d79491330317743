"""Lemmatises and tokenises a corpus once, into cached shards."""

import collections
import dataclasses
import hashlib
import itertools
import json
import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from data_pipeline.cache import cached
from data_pipeline.corpora.corpus import Corpus
from data_pipeline.corpora.parallel import Pair, read_tab_separated
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.errors import InputError
from data_pipeline.morphology.casing import without_opening_capital
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import split_words
from data_pipeline.shards import ShardBuilder, group_by_inflection

logger = logging.getLogger(__name__)

FORMAT = 1
"""Part of the cache key: raise it when the same input would give other shards."""
VOCABULARY_SAMPLE_PAIRS = 1_000_000
DEALT_AT_ONCE = 100_000


@dataclass(frozen=True)
class PrepareSettings:
    vocabulary_size: int
    vocabulary_type: str
    truecase: bool
    max_length: int
    shard_size: int
    swap_pools: bool


@dataclass(frozen=True)
class PreparedCorpus:
    folder: Path

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary((self.folder / "vocabulary.model").read_bytes())

    @property
    def shards(self) -> list[Path]:
        return sorted(self.folder.glob("*.shard"))

    @property
    def counts(self) -> dict[str, int]:
        """Pairs that were `kept`, and those skipped as `empty` or `too_long`."""
        return json.loads((self.folder / "counts.json").read_text())

    @property
    def forms(self) -> dict[str, list[str]]:
        """The forms of each target lemma in the training text, in lower case."""
        return json.loads((self.folder / "forms.json").read_text())


def prepare(
    corpus: Corpus,
    lemmatizer: Lemmatizer,
    settings: PrepareSettings,
    vocabulary: Vocabulary | None = None,
) -> PreparedCorpus:
    """Trains a vocabulary too, unless it is given the one of a model to fine-tune."""
    recipe = (
        FORMAT,
        list(corpus.checksums("train").values()),
        sorted(corpus.unseen_lemmas),
        lemmatizer.signature,
        dataclasses.astuple(lemmatizer.rules),
        dataclasses.astuple(settings),
        vocabulary and hashlib.sha256(vocabulary.serialized).hexdigest(),
    )
    key = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:24]
    prepared = PreparedCorpus(
        cached(f"prepared/{key}", lambda to: _build(to, corpus, lemmatizer, settings, vocabulary))
    )
    counts = prepared.counts
    logger.info(
        "Training pairs: %d kept; skipped %d with an empty side and %d of over %d pieces",
        *(counts["kept"], counts["empty"], counts["too_long"], settings.max_length),
    )
    return prepared


def _build(
    folder: Path,
    corpus: Corpus,
    lemmatizer: Lemmatizer,
    settings: PrepareSettings,
    vocabulary: Vocabulary | None,
) -> None:
    pairs = corpus.pairs("train")
    filled = collections.Counter(all(pair) for pair in pairs)
    if not filled[True]:
        raise InputError(f"{pairs.source}: holds no sentence pair; check data.corpus")
    logger.info("Preparing %d pairs of %s", filled[True], corpus.name)

    def training_pairs() -> Iterator[Pair]:
        for source, target in filter(all, pairs):
            yield (
                source,
                without_opening_capital(target, source, lemmatizer)
                if settings.truecase
                else target,
            )

    if vocabulary is None:
        stride = math.ceil(filled[True] / VOCABULARY_SAMPLE_PAIRS)
        sample = itertools.islice(training_pairs(), 0, None, stride)
        vocabulary = Vocabulary.train(
            itertools.chain.from_iterable(sample),
            settings.vocabulary_size,
            settings.vocabulary_type,
        )
    swap_lexicon = None
    if settings.swap_pools:
        unseen = corpus.unseen_lemmas
        swap_lexicon = group_by_inflection(w for w in lemmatizer.lexicon() if unseen.isdisjoint(w))

    kept, forms = 0, collections.defaultdict(set)
    texts = _deal(training_pairs(), math.ceil(filled[True] / settings.shard_size), folder)
    for text in tqdm(texts, "Lemmatising", unit="shard", disable=None, leave=False):
        builder, kept_before = ShardBuilder(vocabulary), kept
        for source, target in _short_enough(
            read_tab_separated(text), vocabulary, settings.max_length
        ):
            words = split_words(target)
            lemmas = lemmatizer.lemmatize(
                [word.text for word in words], sentence=not settings.truecase
            )
            builder.add(source, words, lemmas)
            kept += 1
            for word, lemma in zip(words, lemmas, strict=True):
                if word.text.isalpha():
                    forms[lemma.lower()].add(word.text.lower())
        if kept > kept_before:
            text.with_suffix(".shard").write_bytes(builder.serialize(swap_lexicon))
        text.unlink()
    if not kept:
        raise InputError(
            f"{pairs.source}: every pair is over {settings.max_length} pieces; raise data.max_length"
        )
    counts = {"kept": kept, "empty": filled[False], "too_long": filled[True] - kept}
    (folder / "counts.json").write_text(json.dumps(counts))
    (folder / "forms.json").write_text(json.dumps({k: sorted(v) for k, v in sorted(forms.items())}))
    (folder / "vocabulary.model").write_bytes(vocabulary.serialized)


def _deal(pairs: Iterator[Pair], shards: int, folder: Path) -> list[Path]:
    """Deals pairs out like cards, so that each shard samples the whole of a sorted corpus."""
    paths = [folder / f"{index:06}.tsv" for index in range(shards)]
    while chunk := list(itertools.islice(pairs, max(1, DEALT_AT_ONCE // shards) * shards)):
        for index, path in enumerate(paths):
            with path.open("a", encoding="utf-8") as text:
                text.writelines(f"{source}\t{target}\n" for source, target in chunk[index::shards])
    return paths


def _short_enough(
    pairs: Iterable[Pair], vocabulary: Vocabulary, limit: int
) -> Iterator[tuple[list[int], str]]:
    for source, target in pairs:
        pieces = vocabulary.encode(source)
        if len(pieces) <= limit and len(vocabulary.encode_phrase(target)) <= limit:
            yield pieces, target
