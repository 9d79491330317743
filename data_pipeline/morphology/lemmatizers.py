"""The lemmatisers, simplemma and UDPipe, behind one interface."""

import abc
import functools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import simplemma
from ufal import udpipe

from data_pipeline.morphology import simplemma_tables
from data_pipeline.morphology.language_rules import rules_for
from data_pipeline.morphology.words import in_case_of
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import sha256
from data_pipeline.support.language_tags import base_language


class Lemmatizer(abc.ABC):
    """The interface of a lemmatiser, which maps words to dictionary forms: `ženou` to `žena`."""

    model_file: Path | None = None

    def __init__(self, language: str) -> None:
        self.language = language
        self.rules = rules_for(language)

    def __reduce__(self) -> tuple[Any, ...]:
        return any_lemmatizer, (self.language, self.model_file)

    @property
    @abc.abstractmethod
    def signature(self) -> str:
        """Names the tool and its version, for cache keys. It changes whenever the lemmas might."""

    @abc.abstractmethod
    def _tag(self, words: Sequence[str]) -> list[str]: ...

    def forms_by_lemma(self) -> Mapping[str, Sequence[str]]:
        """The forms of every lemma in the lemmatiser's dictionary, in lower case."""
        return {}

    def knows(self, word: str) -> bool:
        """Whether it lists the word as it is written, or in lower case."""
        return False

    def lexicon(self) -> Iterator[tuple[str, str]]:
        """The contents of `forms_by_lemma` as (form, lemma) pairs."""
        return ((form, lemma) for lemma, forms in self.forms_by_lemma().items() for form in forms)

    def lemmatize(self, words: Sequence[str], *, sentence: bool = False) -> list[str]:
        """One lemma for each word, in the word's letter case and with its negation.

        In a `sentence`, the opening capital is dropped unless the lemma is a name.
        """
        tagged = self._tag(words)
        lemmas = [
            in_case_of(word, self.rules.lemma_with_meaning(word.lower(), lemma.lower()))
            for word, lemma in zip(words, tagged, strict=True)
        ]
        if sentence and words and tagged[0].islower():
            lemmas[0] = lemmas[0].lower()
        return lemmas


class Simplemma(Lemmatizer):
    """The default lemmatiser, which looks up each word in simplemma's dictionary."""

    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._code = base_language(language)
        if not simplemma_tables.supports(self._code):
            raise InputError(
                f"simplemma does not know the language '{language}'; give a UDPipe model for it "
                f"or use one of {' '.join(simplemma_tables.LANGUAGES)}"
            )

    @property
    def signature(self) -> str:
        return f"simplemma:{simplemma.__version__}|lang:{self._code}"

    def _tag(self, words: Sequence[str]) -> list[str]:
        return [simplemma_tables.lemmatize(word, self._code) for word in words]

    def forms_by_lemma(self) -> Mapping[str, Sequence[str]]:
        return simplemma_tables.forms_by_lemma(self._code)

    def knows(self, word: str) -> bool:
        lemmas = simplemma_tables.lemmas_by_form(self._code)
        return word in lemmas or word.lower() in lemmas


class UDPipe(Lemmatizer):
    """A lemmatiser that runs a UDPipe model. It passes in words, so it needs no tokenizer."""

    model_file: Path

    def __init__(self, language: str, model_file: Path) -> None:
        super().__init__(language)
        self.model_file = model_file
        self._model = udpipe.Model.load(str(model_file)) if model_file.is_file() else None
        if self._model is None:
            raise InputError(
                f"{model_file}: is missing or is not a UDPipe model; download one for "
                f"'{language}' from hdl.handle.net/11234/1-3131"
            )

    @functools.cached_property
    def signature(self) -> str:
        return f"udpipe:{sha256(self.model_file)[:16]}|lang:{self.language}"

    def _tag(self, words: Sequence[str]) -> list[str]:
        return [lemma for lemma, _ in self._analyse(words)]

    def universal_tags(self, words: Sequence[str]) -> list[str]:
        """The UPOS tag of each word of a sentence."""
        return [tag for _, tag in self._analyse(words)]

    def _analyse(self, words: Sequence[str]) -> list[tuple[str, str]]:
        sentence, error = udpipe.Sentence(), udpipe.ProcessingError()
        for word in words:
            sentence.addWord(word)
        assert self._model is not None
        if not self._model.tag(sentence, udpipe.Model.DEFAULT, error):
            raise InputError(f"{self.model_file}: {error.message}; use a model with a tagger")
        tagged = (sentence.words[index + 1] for index in range(len(words)))
        return [(word.lemma or word.form, word.upostag) for word in tagged]


class AsTyped(Lemmatizer):
    """The fallback for a language with no lemmatiser: every word is its own lemma."""

    @property
    def signature(self) -> str:
        return f"none|lang:{self.language}"

    def _tag(self, words: Sequence[str]) -> list[str]:
        return list(words)


def any_lemmatizer(language: str, udpipe_model: str | Path | None = None) -> Lemmatizer:
    """Like `load_lemmatizer`, but falls back to `AsTyped` for an unsupported language.

    A pretrained model may know far more languages than the lemmatisers do.
    """
    if udpipe_model or simplemma_tables.supports(base_language(language)):
        return load_lemmatizer(language, udpipe_model)
    return AsTyped(language)


def load_lemmatizer(language: str, udpipe_model: str | Path | None = None) -> Lemmatizer:
    return UDPipe(language, Path(udpipe_model)) if udpipe_model else Simplemma(language)
