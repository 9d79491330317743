"""Lemmatises and tokenises a corpus once, into cached shards."""

import collections
import dataclasses
import functools
import hashlib
import itertools
import json
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from data_pipeline.annotation import AnnotatedPair, Annotator
from data_pipeline.cache import cached
from data_pipeline.corpora.corpus import BACKTRANSLATED, Corpus, WeightedPair
from data_pipeline.encoding.imported import load_vocabulary
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.errors import InputError
from data_pipeline.morphology.casing import without_opening_capital
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.stemmer import Stemmer
from data_pipeline.shards import serialize_shard
from data_pipeline.swaps import SwapLexicon, group_by_inflection
from data_pipeline.terminology.pairs import PairFinder

logger = logging.getLogger(__name__)

FORMAT = 4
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
    stems: bool = False
    factors: bool = False
    """Terms go between the source's words, so no piece may span two words."""


@dataclass(frozen=True)
class PreparedCorpus:
    folder: Path

    @property
    def vocabulary(self) -> Vocabulary:
        return load_vocabulary((self.folder / "vocabulary.model").read_bytes())

    @property
    def shards(self) -> list[Path]:
        return sorted(self.folder.glob("train-*.shard"))

    @property
    def backtranslated_shards(self) -> list[Path]:
        return sorted(self.folder.glob(f"{BACKTRANSLATED}-*.shard"))

    @property
    def counts(self) -> dict[str, int]:
        """Pairs that were `kept`, and those skipped as `empty`, `too_long` or `excluded`.

        `matches` counts the dictionary pairs in those kept.
        """
        return collections.Counter(json.loads((self.folder / "counts.json").read_text()))

    @property
    def forms(self) -> dict[str, list[str]]:
        """The forms of each target lemma in the training text, in lower case."""
        return json.loads((self.folder / "forms.json").read_text())


def prepare(
    corpus: Corpus,
    lemmatizers: tuple[Lemmatizer, Lemmatizer],
    settings: PrepareSettings,
    vocabulary: Vocabulary | None = None,
    dictionary: PairFinder | None = None,
) -> PreparedCorpus:
    """Trains a vocabulary too, unless it is given the one of a model to fine-tune."""
    stemmer = Stemmer(corpus.target_lang) if settings.stems else None
    recipe = (
        FORMAT,
        corpus.training_signature,
        sorted(corpus.unseen_words),
        [
            (lemmatizer.signature, dataclasses.astuple(lemmatizer.rules))
            for lemmatizer in lemmatizers
        ],
        stemmer and stemmer.signature,
        dictionary and dictionary.dictionary.signature,
        dataclasses.astuple(settings),
        vocabulary and hashlib.sha256(vocabulary.serialized).hexdigest(),
    )
    key = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:24]
    annotator = Annotator(lemmatizers, dictionary, settings.truecase)
    preparation = _Preparation(corpus, annotator, stemmer, settings, vocabulary)
    prepared = PreparedCorpus(cached(f"prepared/{key}", preparation.build))
    counts = prepared.counts
    logger.info(
        "Training pairs: %d kept; skipped %d with an empty side and %d of over %d pieces",
        *(counts["kept"], counts["empty"], counts["too_long"], settings.max_length),
    )
    if corpus.excluded:
        logger.info("data.exclude removed %d more", counts["excluded"])
    if dictionary:
        logger.info("They hold %d dictionary pairs", counts["matches"])
    return prepared


@dataclass
class _Preparation:
    corpus: Corpus
    annotator: Annotator
    stemmer: Stemmer | None
    settings: PrepareSettings
    given_vocabulary: Vocabulary | None

    def __post_init__(self) -> None:
        self._counts = collections.Counter[str]()
        self._forms: dict[str, set[str]] = collections.defaultdict(set)

    def build(self, folder: Path) -> None:
        texts = {part: self._deal(part, folder) for part in self.corpus.training_parts}
        vocabulary = self.given_vocabulary or self._train_vocabulary()
        for part, paths in texts.items():
            for path in tqdm(paths, "Lemmatising", unit="shard", disable=None, leave=False):
                self._make_shard(path, vocabulary)
            if not any(folder.glob(f"{part}-*.shard")):
                raise InputError(
                    f"{self.corpus.pairs(part).source}: every pair is over "
                    f"{self.settings.max_length} pieces; raise data.max_length"
                )
        if self.annotator.dictionary and not self._counts["matches"]:
            raise InputError(
                f"data.dictionary: none of its pairs occurs in {self.corpus.name}; "
                f"check that its columns are {self.corpus.source_lang}, {self.corpus.target_lang}"
            )
        counts = self._counts.copy()
        del counts["usable"]
        (folder / "counts.json").write_text(json.dumps(+counts))
        forms = {lemma: sorted(forms) for lemma, forms in sorted(self._forms.items())}
        (folder / "forms.json").write_text(json.dumps(forms))
        (folder / "vocabulary.model").write_bytes(vocabulary.serialized)

    def _deal(self, part: str, folder: Path) -> list[Path]:
        """Deals pairs out like cards, so that each shard samples the whole of a sorted corpus."""
        fates = collections.Counter(map(self._fate, self.corpus.weighted_pairs(part)))
        if not fates["usable"]:
            raise InputError(
                f"{self.corpus.pairs(part).source}: holds no sentence pair; "
                f"check data.corpus{' and data.exclude' * bool(fates['excluded'])}"
            )
        logger.info("Preparing %d %s pairs of %s", fates["usable"], part, self.corpus.name)
        self._counts += fates
        shards = math.ceil(fates["usable"] / self.settings.shard_size)
        paths = [folder / f"{part}-{index:06}.tsv" for index in range(shards)]
        pairs = self._usable(part)
        while chunk := list(itertools.islice(pairs, max(1, DEALT_AT_ONCE // shards) * shards)):
            for index, path in enumerate(paths):
                with path.open("a", encoding="utf-8") as text:
                    text.writelines(
                        f"{source}\t{self._cased(source, target)}\t{weight}\n"
                        for source, target, weight in chunk[index::shards]
                    )
        return paths

    def _fate(self, pair: WeightedPair) -> str:
        if not (pair.source and pair.target):
            return "empty"
        return "excluded" if self.corpus.excludes(pair.source, pair.target) else "usable"

    def _usable(self, part: str) -> Iterator[WeightedPair]:
        return (pair for pair in self.corpus.weighted_pairs(part) if self._fate(pair) == "usable")

    def _cased(self, source: str, target: str) -> str:
        if not self.settings.truecase:
            return target
        return without_opening_capital(target, source, self.annotator.lemmatizers[1])

    def _train_vocabulary(self) -> Vocabulary:
        pairs = itertools.chain.from_iterable(map(self._usable, self.corpus.training_parts))
        stride = math.ceil(self._counts["usable"] / VOCABULARY_SAMPLE_PAIRS)
        sentences = (
            sentence
            for source, target, _ in itertools.islice(pairs, 0, None, stride)
            for sentence in (source, self._cased(source, target))
        )
        return Vocabulary.train(
            sentences, self.settings.vocabulary_size, self.settings.vocabulary_type
        )

    @functools.cached_property
    def _swap_lexicons(self) -> tuple[SwapLexicon | None, SwapLexicon | None]:
        def lexicon(lemmatizer: Lemmatizer) -> SwapLexicon:
            allowed = filter(self.corpus.unseen_words.isdisjoint, lemmatizer.lexicon())
            return group_by_inflection(allowed)

        source, target = self.annotator.lemmatizers
        return (
            lexicon(source) if self.settings.source_swaps else None,
            lexicon(target) if self.settings.target_swaps else None,
        )

    def _make_shard(self, text: Path, vocabulary: Vocabulary) -> None:
        with text.open(encoding="utf-8") as lines:
            annotated = [self._annotated(line, vocabulary) for line in lines]
        if pairs := [pair for pair in annotated if pair]:
            shard = serialize_shard(pairs, vocabulary, self._swap_lexicons, self.stemmer)
            text.with_suffix(".shard").write_bytes(shard)
        text.unlink()
        self._counts.update(
            kept=len(pairs),
            too_long=len(annotated) - len(pairs),
            matches=sum(len(pair.matches) for pair in pairs),
        )
        for word in {word for pair in pairs for word in pair.target if word.form.isalpha()}:
            self._forms[word.lemma.lower()].add(word.form.lower())

    def _annotated(self, line: str, vocabulary: Vocabulary) -> AnnotatedPair | None:
        """None for a pair that is too long."""
        source, target, weight = line.split("\t")
        settings = self.settings
        pieces = (vocabulary.encode_by_words if settings.factors else vocabulary.encode)(source)
        if (
            max(len(vocabulary.opening_ids + pieces), len(vocabulary.encode_phrase(target)))
            > settings.max_length
        ):
            return None
        in_words = settings.factors or (
            settings.source_swaps and pieces == vocabulary.encode_by_words(source)
        )
        return self.annotator.annotate(source, target, float(weight), source_in_words=in_words)
