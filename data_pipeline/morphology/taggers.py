"""The part-of-speech taggers, HanTa and UDPipe, behind one interface."""

import abc
import functools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from HanTa import HanoverTagger

from data_pipeline.morphology.lemmatizers import Lemmatizer, UDPipe
from data_pipeline.morphology.words import Word
from data_pipeline.support.heap import without_cycle_collection
from data_pipeline.support.language_tags import base_language
from data_pipeline.support.package_data import read_table

Probabilities = Mapping[str, float]
"""How likely a word is to be each part of speech: `{"noun": 0.9, "verb": 0.1}`."""

_TABLE = read_table(__package__, "taggers")
_RAREST = 1e-4
"""A word's tags are ignored if they are this much rarer than its commonest."""
_UNSEEN = 1e-7
"""The probability of a sequence of three tags that the model does not list."""


class Tagger(abc.ABC):
    """The interface of a part-of-speech tagger. `taggers.toml` names the parts of speech."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self._parts = {tag: part for part, tags in settings["tags"].items() for tag in tags}

    @abc.abstractmethod
    def tag(self, words: Sequence[Word]) -> Callable[[int], Probabilities]:
        """Tags one sentence. The result gives the probabilities, if any, for a word's index."""

    def possible_parts(self, word: str) -> set[str] | None:
        """The parts of speech that the word can be in any sentence, if the tagger knows them."""
        return None

    def is_participle(self, word: str) -> bool:
        """Whether the word is a participle, such as `modified`, and no other form of a verb."""
        return False


class UDPipeTagger(Tagger):
    """The tags of a UDPipe model. It gives no probabilities, so each tag counts as certain."""

    def __init__(self, model: UDPipe) -> None:
        super().__init__(_TABLE["udpipe"])
        self._model = model

    def tag(self, words: Sequence[Word]) -> Callable[[int], Probabilities]:
        tags = self._model.universal_tags([word.text for word in words])
        parts = [self._parts.get(tag, "other") for tag in tags]
        return lambda index: {} if tags[index] in ("", "_", "X") else {parts[index]: 1}


class HanTa(Tagger):
    """HanTa's trigram hidden Markov model, with the forward-backward algorithm run over it.

    HanTa itself finds only the best tags, and does not say how sure it is of them.
    """

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self._model = HanoverTagger.HanoverTagger(settings["model"])
        self._part = {n: self._parts.get(tag, "other") for n, tag in self._model.int2tag.items()}
        self._emissions = functools.lru_cache(2**15)(self._emissions_of)
        self._step = functools.lru_cache(2**15)(self._step_to)

    def possible_parts(self, word: str) -> set[str]:
        return {self._part[tag] for tag in self._emissions(word)[0]}

    def is_participle(self, word: str) -> bool:
        has_ending = re.search(self._settings.get("participle", ""), word.lower())
        parts = self.possible_parts(word) if has_ending else set()
        return "participle" in parts and "verb" not in parts

    def tag(self, words: Sequence[Word]) -> Callable[[int], Probabilities]:
        """Array names give their axes: the tags of a word (C) and of the two before it (A, B)."""
        tokens = self._tokens(words)
        tags: list[tuple[int, ...]] = [(HanoverTagger.EMPTY,), (HanoverTagger.START,)]
        tags += [self._emissions(token)[0] for token in tokens.values()]
        steps = [self._step(tags[i], tags[i + 1], token) for i, token in enumerate(tokens.values())]
        forward = [np.ones((1, 1))]
        for index, step_BAC in enumerate(steps):
            forward.append(_rescaled((forward[-1].T[:, None] @ step_BAC)[:, 0], index))
        # Labels end without a full stop, which prose seldom does, so the end says nothing.
        backward = [np.ones_like(forward[-1])]
        for index, step_BAC in enumerate(reversed(steps[1:])):
            backward.append(_rescaled((step_BAC @ backward[-1][..., None])[..., 0].T, index))
        places = {position: index for index, position in enumerate(tokens)}

        def probabilities(position: int) -> Probabilities:
            if (index := places.get(position)) is None:
                return {}
            joint_C = (forward[index + 1] * backward[-1 - index]).sum(0).tolist()
            total, parts = sum(joint_C), dict[str, float]()
            for tag, joint in zip(tags[index + 2], joint_C, strict=True):
                parts[self._part[tag]] = parts.get(self._part[tag], 0) + joint / total
            return parts

        return probabilities

    def _tokens(self, words: Sequence[Word]) -> dict[int, str]:
        """The model's tokens by the index of their word: `can't` is `ca` and `n't`."""
        clitics, stems = self._settings.get("clitics", {}), self._settings.get("stems", {})
        tokens = {index: word.text for index, word in enumerate(words)}
        for index, word in enumerate(words[2:], 2):
            mark, text = words[index - 1], word.text.lower()
            if word.spaced or mark.spaced:
                continue
            if mark.text == "-":
                tokens.pop(index - 1, None)
            elif mark.text == "'" and text in clitics and index - 2 in tokens:
                tokens[index], stem = clitics[text], words[index - 2].text.lower()
                del tokens[index - 1]
                if clitics[text].startswith("n"):
                    tokens[index - 2] = stems.get(stem, stem[:-1] or stem)
        return tokens

    def _emissions_of(self, word: str) -> tuple[tuple[int, ...], np.ndarray]:
        """The word's possible tags, and how likely each is to produce it."""
        model, settings = self._model, self._settings
        is_code = word[0].isalpha() and not word.isalpha() and "'" not in word
        # Headings and buttons capitalise any word, so English capitals say nothing.
        by_case = settings.get("capitalises_nouns", False)
        listed = [] if is_code or len(word) > 40 else model.tag_word(word, casesensitive=by_case)
        listed = [(tag, log) for tag, log in listed if tag != "UNKNOWN"] or [(settings["name"], 0)]
        seen = {tag: math.exp(log - listed[0][1]) for tag, log in listed}
        uses = dict(seen)
        for old, new, share in settings.get("conversions", ()):
            uses[new] = uses.get(new, 0) + share * seen.get(old, 0)
        kept = sorted((model.tag2int[tag], use) for tag, use in uses.items() if use > _RAREST)
        likelihoods = [use / math.exp(model.LP_wtag[tag]) for tag, use in kept]
        return tuple(tag for tag, _ in kept), np.array(likelihoods)

    def _step_to(self, first: tuple[int, ...], second: tuple[int, ...], word: str) -> np.ndarray:
        """How likely the word is with each of its tags, after each pair of the given ones."""
        tags, emission_C = self._emissions(word)
        step_ABC = self._trigrams.take(first, 0).take(second, 1).take(tags, 2) * emission_C
        return step_ABC.swapaxes(0, 1)

    @functools.cached_property
    def _trigrams(self) -> np.ndarray:
        """The probability of a tag (last axis) after two others."""
        number = self._model.tag2int
        trigrams = np.full((max(self._model.LP_wtag) + 1,) * 3, _UNSEEN)
        for (first, second), following in self._model.LP_trans_word.items():
            trigrams[first, second, list(following)] = np.exp(list(following.values()))
        floors = {number[tag]: row for tag, row in self._settings.get("follows", {}).items()}
        for before, row in (floors | {HanoverTagger.START: self._settings["openings"]}).items():
            for tag, least in row.items():
                trigrams[:, before, number[tag]] = trigrams[:, before, number[tag]].clip(least)
        return np.maximum(trigrams, _UNSEEN)


def _rescaled(probabilities: np.ndarray, step: int) -> np.ndarray:
    """Only their ratios matter, so normalising now and then is enough to prevent underflow."""
    return probabilities if step % 8 else probabilities / probabilities.sum()


def label_at(words: Sequence[Word], index: int, language: str) -> range:
    """The capitalised words that may be a quoted label: `Save As` in "Then click Save As"."""
    settings = _TABLE.get(language, {})
    before = words[index - 1].text if index and not settings.get("capitalises_nouns") else ""
    end = index
    if before.islower() or before == "," or before.lower() in settings.get("before_label", ()):
        while end < len(words) and words[end].text[0].isupper():
            end += 1
    return range(index, end)


def tagger_for(lemmatizer: Lemmatizer) -> Tagger | None:
    """The tagger of the lemmatiser's language, if there is one."""
    if isinstance(lemmatizer, UDPipe):
        return UDPipeTagger(lemmatizer)
    return _hanta(base_language(lemmatizer.language))


@functools.cache
@without_cycle_collection()
def _hanta(language: str) -> HanTa | None:
    return HanTa(_TABLE[language]) if "model" in _TABLE.get(language, {}) else None
