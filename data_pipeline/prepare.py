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
from data_pipeline.shards import Sentence, serialize_shard
from data_pipeline.swaps import SwapLexicon, WordType, group_by_inflection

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
    target_swaps: bool
    source_swaps: bool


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
    lemmatizers: tuple[Lemmatizer, Lemmatizer],
    settings: PrepareSettings,
    vocabulary: Vocabulary | None = None,
) -> PreparedCorpus:
    """Trains a vocabulary too, unless it is given the one of a model to fine-tune."""
    recipe = (
        FORMAT,
        list(corpus.checksums("train").values()),
        sorted(corpus.unseen_words),
        [
            (lemmatizer.signature, dataclasses.astuple(lemmatizer.rules))
            for lemmatizer in lemmatizers
        ],
        dataclasses.astuple(settings),
        vocabulary and hashlib.sha256(vocabulary.serialized).hexdigest(),
    )
    key = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:24]
    preparation = _Preparation(corpus, lemmatizers, settings)
    prepared = PreparedCorpus(
        cached(f"prepared/{key}", lambda folder: preparation.build(folder, vocabulary))
    )
    counts = prepared.counts
    logger.info(
        "Training pairs: %d kept; skipped %d with an empty side and %d of over %d pieces",
        *(counts["kept"], counts["empty"], counts["too_long"], settings.max_length),
    )
    return prepared


@dataclass(frozen=True)
class _Preparation:
    corpus: Corpus
    lemmatizers: tuple[Lemmatizer, Lemmatizer]
    settings: PrepareSettings

    def build(self, folder: Path, vocabulary: Vocabulary | None) -> None:
        settings, files = self.settings, self.corpus.pairs("train")
        filled = collections.Counter(all(pair) for pair in files)
        if not filled[True]:
            raise InputError(f"{files.source}: holds no sentence pair; check data.corpus")
        logger.info("Preparing %d pairs of %s", filled[True], self.corpus.name)
        if vocabulary is None:
            sample = itertools.islice(
                self._pairs(), 0, None, math.ceil(filled[True] / VOCABULARY_SAMPLE_PAIRS)
            )
            sentences = itertools.chain.from_iterable(sample)
            vocabulary = Vocabulary.train(
                sentences, settings.vocabulary_size, settings.vocabulary_type
            )
        lexicons = (
            self._swap_lexicon(self.lemmatizers[0]) if settings.source_swaps else None,
            self._swap_lexicon(self.lemmatizers[1]) if settings.target_swaps else None,
        )

        kept, forms = 0, collections.defaultdict(set)
        texts = _deal(self._pairs(), math.ceil(filled[True] / settings.shard_size), folder)
        for text in tqdm(texts, "Lemmatising", unit="shard", disable=None, leave=False):
            if pairs := list(self._annotated(read_tab_separated(text), vocabulary)):
                text.with_suffix(".shard").write_bytes(serialize_shard(pairs, vocabulary, lexicons))
            text.unlink()
            kept += len(pairs)
            for word in {word for _, target in pairs for word in target if word.form.isalpha()}:
                forms[word.lemma.lower()].add(word.form.lower())
        if not kept:
            raise InputError(
                f"{files.source}: every pair is over {settings.max_length} pieces; "
                "raise data.max_length"
            )
        counts = {"kept": kept, "empty": filled[False], "too_long": filled[True] - kept}
        (folder / "counts.json").write_text(json.dumps(counts))
        (folder / "forms.json").write_text(
            json.dumps({k: sorted(v) for k, v in sorted(forms.items())})
        )
        (folder / "vocabulary.model").write_bytes(vocabulary.serialized)

    def _pairs(self) -> Iterator[Pair]:
        for source, target in filter(all, self.corpus.pairs("train")):
            if self.settings.truecase:
                target = without_opening_capital(target, source, self.lemmatizers[1])
            yield source, target

    def _swap_lexicon(self, lemmatizer: Lemmatizer) -> SwapLexicon:
        return group_by_inflection(
            filter(self.corpus.unseen_words.isdisjoint, lemmatizer.lexicon())
        )

    def _annotated(
        self, pairs: Iterable[Pair], vocabulary: Vocabulary
    ) -> Iterator[tuple[Sentence, Sentence]]:
        """Leaves out the pairs that are too long."""
        for source, target in pairs:
            pieces = vocabulary.encode(source)
            if max(len(pieces), len(vocabulary.encode_phrase(target))) > self.settings.max_length:
                continue
            # A source is one long word, unless its words are needed and its pieces respect them.
            words = [WordType(source, source, True)]
            if self.settings.source_swaps and pieces == vocabulary.encode_phrase(source):
                words = _word_types(source, self.lemmatizers[0], cased=True)
            yield words, _word_types(target, self.lemmatizers[1], cased=not self.settings.truecase)


def _word_types(text: str, lemmatizer: Lemmatizer, *, cased: bool) -> list[WordType]:
    words = split_words(text)
    lemmas = lemmatizer.lemmatize([word.text for word in words], sentence=cased)
    return [
        WordType(word.text, lemma, word.spaced) for word, lemma in zip(words, lemmas, strict=True)
    ]


def _deal(pairs: Iterator[Pair], shards: int, folder: Path) -> list[Path]:
    """Deals pairs out like cards, so that each shard samples the whole of a sorted corpus."""
    paths = [folder / f"{index:06}.tsv" for index in range(shards)]
    while chunk := list(itertools.islice(pairs, max(1, DEALT_AT_ONCE // shards) * shards)):
        for index, path in enumerate(paths):
            with path.open("a", encoding="utf-8") as text:
                text.writelines(f"{source}\t{target}\n" for source, target in chunk[index::shards])
    return paths
