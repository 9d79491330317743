"""Turns one shard of text into arrays. Any number of processes may work on one corpus."""

import collections
import contextlib
import functools
import json
from dataclasses import dataclass
from pathlib import Path

import filelock

from data_pipeline.corpora.corpus import WeightedPair
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.stemmer import Stemmer
from data_pipeline.preparation.annotation import AnnotatedPair, Annotator
from data_pipeline.preparation.settings import PrepareSettings
from data_pipeline.preparation.shards import serialize_shard
from data_pipeline.preparation.swaps import SwapLexicon, group_by_inflection
from data_pipeline.preparation.term_mining import TermMiner
from data_pipeline.preparation.text_shards import read_pairs
from data_pipeline.support.files import write_atomically
from data_pipeline.support.heap import without_cycle_collection

FORMS_SHARDS = 128
"""Word forms are collected from this many shards of each part, so that their list stays bounded."""


@dataclass(frozen=True)
class ShardMaker:
    """A worker that converts text shards into binary shards in `folder`."""

    folder: Path
    annotator: Annotator
    vocabulary: Vocabulary
    settings: PrepareSettings
    unseen_words: frozenset[str]

    def notes(self, text: Path) -> Path:
        """The JSON file with a shard's size, counts and word forms. It is written last."""
        return self.folder / "notes" / f"{text.stem}.json"

    def is_made(self, text: Path) -> bool:
        try:
            size = json.loads(self.notes(text).read_text())["bytes"]
            return not size or self._shard(text).stat().st_size == size
        except (FileNotFoundError, ValueError):
            return False

    def _shard(self, text: Path) -> Path:
        return self.folder / f"{text.stem}.shard"

    def make(self, text: Path, *, wait: bool = False) -> None:
        """Makes one shard. If another process is making it, skips it unless `wait` is set."""
        lock = filelock.FileLock(self.notes(text).with_suffix(".lock"), blocking=wait)
        with contextlib.suppress(filelock.Timeout), lock:
            if not self.is_made(text):
                self._make(text)

    @without_cycle_collection()
    def _make(self, text: Path) -> None:
        annotated, shard = list(map(self._annotated, read_pairs(text))), b""
        if pairs := [pair for pair in annotated if pair]:
            language = self.annotator.lemmatizers[1].language
            stemmer = Stemmer(language) if self.settings.stems else None
            stored = self._with_mined_terms(pairs) if self.settings.mine_terms else pairs
            shard = serialize_shard(stored, self.vocabulary, self._swap_lexicons, stemmer)
            write_atomically(self._shard(text), shard)
        counts = {
            "kept": len(pairs),
            "too_long": len(annotated) - len(pairs),
            "matches": sum(len(pair.matches) for pair in pairs),
        }
        forms = collections.defaultdict(list)
        if int(text.stem.rpartition("-")[2]) < FORMS_SHARDS:
            for word in {word for pair in pairs for word in pair.target if word.form.isalpha()}:
                forms[word.lemma.lower()].append(word.form.lower())
        notes = {"bytes": len(shard), "counts": counts, "forms": forms}
        write_atomically(self.notes(text), json.dumps(notes))

    def _with_mined_terms(self, pairs: list[AnnotatedPair]) -> list[AnnotatedPair]:
        finder = self.annotator.dictionary
        pairs = TermMiner(
            self.annotator.lemmatizers, finder.dictionary if finder else None
        ).with_terms(pairs)
        if self.settings.encode_source_by_words:
            return pairs
        return [pair.with_whole_source() for pair in pairs]

    @functools.cached_property
    def _swap_lexicons(self) -> tuple[SwapLexicon | None, SwapLexicon | None]:
        def lexicon(lemmatizer: Lemmatizer) -> SwapLexicon:
            return group_by_inflection(filter(self.unseen_words.isdisjoint, lemmatizer.lexicon()))

        source, target = self.annotator.lemmatizers
        return (
            lexicon(source) if self.settings.source_swaps else None,
            lexicon(target) if self.settings.target_swaps else None,
        )

    def _annotated(self, pair: WeightedPair) -> AnnotatedPair | None:
        """None for a pair that is too long."""
        source, target = pair.source, self.annotator.cased(pair.source, pair.target)
        settings, vocabulary = self.settings, self.vocabulary
        by_words = settings.encode_source_by_words
        pieces = (vocabulary.encode_by_words if by_words else vocabulary.encode)(source)
        lengths = (len(vocabulary.opening_ids + pieces), len(vocabulary.encode_phrase(target)))
        if max(lengths) > settings.max_length:
            return None
        in_words = (
            by_words
            or settings.mine_terms
            or (settings.source_swaps and pieces == vocabulary.encode_by_words(source))
        )
        return self.annotator.annotate(source, target, pair.weight, source_in_words=in_words)
