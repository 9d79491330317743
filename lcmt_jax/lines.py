"""From a user's lines to pieces of text that suit the model, and back."""

import collections
import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from data_pipeline.localisation.masking import Masked
from data_pipeline.morphology.casing import with_opening_capital
from data_pipeline.morphology.words import clean, split_words
from data_pipeline.terminology.anchors import Hosts, anchor_terms, without_hosted
from data_pipeline.terminology.parts import share_terms, split_sentences, split_to_fit
from data_pipeline.terminology.terms import Request
from lcmt_jax.modes import Modes
from lcmt_jax.searcher import Candidate
from lcmt_jax.storage.model_folder import TrainedModel
from lcmt_jax.translation import CUT_OFF, Translation


class Line(NamedTuple):
    request: Request
    """With stand-ins for the placeholders in its source."""
    masked: Masked

    @classmethod
    def of(cls, request: Request, *, verbatim: bool) -> "Line":
        source = request.source
        masked = Masked(source, source) if verbatim else Masked.of(source, request.targets)
        return cls(dataclasses.replace(request, source=masked.text), masked)


class _Part(NamedTuple):
    request: Request
    opens_sentence: bool
    is_copied: bool
    """It has no word to translate."""


@dataclasses.dataclass(frozen=True)
class Lines:
    model: TrainedModel
    modes: Modes
    verbatim: bool

    def translate(self, mode: str, lines: Sequence[Line]) -> list[Translation]:
        hosts = [self._hosts(line.request) for line in lines]
        parts = list(map(self._parts, lines, hosts))
        searched = [part.request for part in itertools.chain(*parts) if not part.is_copied]
        found = iter(self.modes.run(mode, searched))

        def candidates(part: _Part) -> list[Candidate]:
            if part.is_copied:
                return [Candidate(part.request.source, 0.0)] * self.modes.n_best
            return self._recased(part, next(found))

        return [
            self._assemble(mode, line, own_hosts, list(map(candidates, own)))
            for line, own_hosts, own in zip(lines, hosts, parts, strict=True)
        ]

    def _hosts(self, request: Request) -> Hosts:
        if not request.terms[1:]:
            return [None] * len(request.terms)
        anchors = anchor_terms(request.terms, clean(request.source), self.model.source_lemmatizer)
        return [anchor.host for anchor in anchors]

    def _fits(self, text: str) -> bool:
        return len(self.model.vocabulary.encode(text)) <= self.model.max_length

    def _parts(self, line: Line, hosts: Hosts) -> list[_Part]:
        request, source = without_hosted(line.request, hosts), clean(line.request.source)
        if not source:
            return []
        whole = self.verbatim and self._fits(source)
        sentences = (
            [source] if whole else split_sentences(source, self.model.source_lemmatizer.language)
        )
        cut = [
            (text, index == 0)
            for own in sentences
            for index, text in enumerate(split_to_fit(own, self._fits))
        ]
        texts = [text for text, _ in cut]

        def drafts() -> list[str]:
            plain = dataclasses.replace(self.modes, n_best=1)
            return [best.text for best, *_ in plain.run("none", [Request(text) for text in texts])]

        shares = (
            share_terms(request.terms, source, texts, drafts, self.model.source_lemmatizer)
            if texts[1:]
            else [list(request.terms)]
        )
        parts = []
        for (text, opens), terms in zip(cut, shares, strict=True):
            words = [word.text for word in split_words(text)]
            stand_ins = tuple(word for word in words if word in line.masked.stand_ins)
            has_words = any(
                letter.isalpha() for word in words if word not in stand_ins for letter in word
            )
            own = dataclasses.replace(request, source=text, terms=tuple(terms), stand_ins=stand_ins)
            parts.append(_Part(own, opens, not (has_words or terms or self.verbatim)))
        return parts

    def _recased(self, part: _Part, candidates: list[Candidate]) -> list[Candidate]:
        if not (self.model.truecase and part.opens_sentence):
            return candidates
        best: dict[str, Candidate] = {}
        for candidate in candidates:
            text = with_opening_capital(candidate.text, part.request.source)
            best.setdefault(text, candidate._replace(text=text))
        return list(best.values())

    def _assemble(
        self, mode: str, line: Line, hosts: Hosts, parts: Sequence[list[Candidate]]
    ) -> Translation:
        request = dataclasses.replace(line.request, source=line.masked.source)
        ranked: dict[str, Translation] = {}
        for rank in range(min(map(len, parts), default=1)):
            text, faults = line.masked.restore(" ".join(own[rank].text for own in parts))
            score = sum(own[rank].score for own in parts) / max(1, len(parts))
            result = self._checked(mode, request, hosts, " ".join(text.splitlines()), score)
            unmet = [*(f"placeholder: {fault}" for fault in faults), *result.unmet]
            unmet += [f"lost: {own}" for own in self._lost(mode, line.request, text)]
            if not faults and any(own[rank].is_cut for own in parts):
                unmet.append(CUT_OFF)
            ranked.setdefault(
                text, dataclasses.replace(result, unmet=unmet, untranslated=bool(faults))
            )
        best, *others = sorted(ranked.values(), key=lambda result: result.untranslated)
        return dataclasses.replace(best, runners_up=others)

    def _lost(self, mode: str, request: Request, text: str) -> list[str]:
        """The names and symbols that the model cannot read, and that did not come through."""
        wanted = collections.Counter(self.modes.unreadable(mode, request))
        return [own for own, count in wanted.items() if text.count(own) < count]

    def _checked(
        self, mode: str, request: Request, hosts: Hosts, text: str, score: float
    ) -> Translation:
        """Terms that were forced as typed are looked for that way, which spares inflecting them."""
        for inflected in (False, True) if mode == "forced" else (True,):
            constraints = self.modes.phrases.constraints(request, inflected=inflected)
            if not (result := Translation.checked(request, constraints, text, score, hosts)).unmet:
                break
        return result
