"""Lemmatises and tokenises a corpus once, into cached shards.

The text, the vocabulary and the shards are cached separately, each keyed by only the inputs that
affect it. Every shard is saved as soon as it is made, so an interrupted run resumes where it
stopped.
"""

import collections
import dataclasses
import hashlib
import json
import logging
from dataclasses import dataclass
from pathlib import Path

import sentencepiece
from tqdm import tqdm

from data_pipeline.corpora.corpus import BACKTRANSLATED, Corpus
from data_pipeline.encoding.imported import load_vocabulary
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.stemmer import Stemmer
from data_pipeline.preparation.annotation import Annotator
from data_pipeline.preparation.settings import PrepareSettings
from data_pipeline.preparation.shard_maker import ShardMaker
from data_pipeline.preparation.shards import SPELLINGS, load_shard
from data_pipeline.preparation.text_shards import split_into_shards
from data_pipeline.support.cache import cache_folder, cached, digest
from data_pipeline.support.cores import in_processes, usable_cores
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import write_atomically
from data_pipeline.terminology.pairs import PairFinder

logger = logging.getLogger(__name__)

FORMAT = 7
"""Part of the cache keys: raise it when the same input would give other shards."""
SHARDS_A_LOG_LINE = 100
_SUMMARY = ("forms.json", "vocabulary.model", "counts.json")


@dataclass(frozen=True)
class PreparedCorpus:
    """The folder of a fully prepared corpus: its shards, vocabulary, word forms and counts."""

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
    def target_pieces_a_pair(self) -> float:
        """The mean length of a target, with its end piece, going by the first shard."""
        shard = load_shard(self.shards[0])
        pieces = shard.spelling_lengths[SPELLINGS * shard.target_words].sum()
        return 1 + pieces / len(shard.target_lengths)

    def used_pieces(self) -> set[int]:
        """Every piece that a word of either side, a term or a substitute is spelled with."""
        shards = map(load_shard, self.shards + self.backtranslated_shards)
        return set().union(*(shard.spelling_pieces.tolist() for shard in shards))

    @property
    def forms(self) -> dict[str, list[str]]:
        """The forms of each target lemma in the training text, in lower case."""
        return json.loads((self.folder / "forms.json").read_text())


class Preparation:
    """The job of preparing one corpus. `finish` runs it and returns the `PreparedCorpus`.

    The constructor already splits the text into shards. It also trains a vocabulary, unless it is
    given one, as it is for fine-tuning.
    """

    def __init__(
        self,
        corpus: Corpus,
        lemmatizers: tuple[Lemmatizer, Lemmatizer],
        settings: PrepareSettings,
        vocabulary: Vocabulary | None = None,
        dictionary: PairFinder | None = None,
    ) -> None:
        stemmer = Stemmer(corpus.target_lang) if settings.stems else None
        self._corpus, self._settings = corpus, settings
        self._text = split_into_shards(corpus, settings.shard_size)
        self._annotator = Annotator(lemmatizers, dictionary, settings.truecase)
        self._tools = [(tool.signature, tool.rules) for tool in lemmatizers]
        vocabulary = vocabulary or self._trained_vocabulary()
        key = (
            *(FORMAT, self._text.folder.name, sorted(corpus.unseen_words), self._tools),
            stemmer and stemmer.signature,
            dictionary and dictionary.dictionary.signature,
            hashlib.sha256(vocabulary.serialized).hexdigest(),
            dataclasses.replace(
                settings, vocabulary_size=0, vocabulary_type="", vocabulary_sample=0
            ),
        )
        self._folder = cache_folder() / "prepared" / digest(key)
        self._maker = ShardMaker(
            self._folder, self._annotator, vocabulary, settings, corpus.unseen_words
        )

    def make_shards(self, share: int = 0, shares: int = 1, workers: int = 0) -> None:
        """Makes the shards that are still missing, by default with one worker for each core.

        To divide the work among `shares` jobs, give each job a different `share`, counted from 0.
        """
        ours = self._text.shards[share::shares]
        missing = [text for text in ours if not self._maker.is_made(text)]
        if not missing:
            return
        if len(missing) < len(ours):
            logger.info("%d of %d shards are prepared already", len(ours) - len(missing), len(ours))
        (self._folder / "notes").mkdir(parents=True, exist_ok=True)
        made = in_processes(self._maker.make, missing, workers or usable_cores())
        bar = tqdm(made, "Lemmatising", len(missing), unit="shard", disable=None, leave=False)
        for count, _ in enumerate(bar, 1):
            if bar.disable and count % SHARDS_A_LOG_LINE == 0:
                logger.info("Prepared %d of %d shards", count, len(missing))
        for text in missing:  # Another process may have locked some of them and then died.
            self._maker.make(text, wait=True)

    def finish(self, workers: int = 0, *, quiet: bool = False) -> PreparedCorpus:
        prepared = PreparedCorpus(self._folder)
        self.make_shards(workers=workers)
        if not all((self._folder / name).exists() for name in _SUMMARY):
            self._write_summary()
        if quiet:
            return prepared
        counts = prepared.counts
        logger.info(
            "Training pairs: %d kept; skipped %d with an empty side and %d of over %d pieces",
            *(counts["kept"], counts["empty"], counts["too_long"], self._settings.max_length),
        )
        if self._corpus.excluded:
            logger.info("data.exclude removed %d more", counts["excluded"])
        if self._annotator.dictionary:
            logger.info("They hold %d dictionary pairs", counts["matches"])
        return prepared

    def _trained_vocabulary(self) -> Vocabulary:
        settings = self._settings
        shape = (settings.vocabulary_size, settings.vocabulary_type)

        def train(folder: Path) -> None:
            sentences = (
                sentence
                for source, target, _ in self._text.sample(settings.vocabulary_sample)
                for sentence in (source, self._annotator.cased(source, target))
            )
            write_atomically(folder / "model", Vocabulary.train(sentences, *shape).serialized)

        key = (
            *(FORMAT, self._text.folder.name, shape, settings.vocabulary_sample),
            *(settings.truecase and self._tools[1], sentencepiece.__version__),
        )
        folder = cached(f"vocabularies/{digest(key)}", train)
        return load_vocabulary((folder / "model").read_bytes())

    def _write_summary(self) -> None:
        corpus, counts, forms = self._corpus, self._text.counts, collections.defaultdict(set)
        del counts["usable"]
        for text in self._text.shards:
            notes = json.loads(self._maker.notes(text).read_text())
            counts.update(notes["counts"])
            for lemma, words in notes["forms"].items():
                forms[lemma].update(words)
        for part in corpus.training_parts:
            if not any(self._folder.glob(f"{part}-*.shard")):
                raise InputError(
                    f"{corpus.pairs(part).source}: every pair is over "
                    f"{self._settings.max_length} pieces; raise data.max_length"
                )
        if self._annotator.dictionary and not (counts["matches"] or self._settings.mine_terms):
            raise InputError(
                f"data.dictionary: none of its pairs occurs in {corpus.name}; "
                f"check that its columns are {corpus.source_lang}, {corpus.target_lang}"
            )
        listed = {lemma: sorted(words) for lemma, words in sorted(forms.items())}
        write_atomically(self._folder / "forms.json", json.dumps(listed))
        write_atomically(self._folder / "vocabulary.model", self._maker.vocabulary.serialized)
        write_atomically(self._folder / "counts.json", json.dumps(+counts))
