"""Chooses, among the entries that a phrase could be, the targets that suit its sentence."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from data_pipeline.terminology.glossary.entries import Entry
from data_pipeline.terminology.glossary.parts_of_speech import Expected, TaggedText
from data_pipeline.terminology.terms import SkippedMatch, Term


class Match(NamedTuple):
    """What the glossary asks for one phrase of a sentence: a required term, bans, or both."""

    term: Term | None
    bans: list[str]
    text: str


class Option(NamedTuple):
    """One target or ban of an entry, spelled for running text."""

    text: str
    expected: Expected
    is_ban: bool
    is_preferred: bool
    inflect: bool


class Candidate:
    """The entries that are equally near to a phrase. It serves every sentence with that phrase."""

    def __init__(
        self,
        found: str,
        entries: Sequence[Entry],
        options_of: Callable[[Entry], Iterable[Option]],
        reason: str | None,
    ) -> None:
        """`reason` says why the entries are not the phrase in any sentence, if that is so."""
        self._found, self._entries, self._reason = found, entries, reason
        self._options_of = options_of
        self._matches: dict[tuple[Expected, ...], Match | None] = {}

    def at(self, text: TaggedText, span: range) -> Match | str:
        """The match for the phrase at `span`, or the reason why there is none."""
        if self._reason:
            return self._reason
        unsuited = tuple(one for one in self._expected if not text.may_be(span, one))
        if unsuited not in self._matches:
            self._matches[unsuited] = self._match_without(unsuited)
        return self._matches[unsuited] or text.conflict(span, unsuited[0])

    def skipped(self, reason: str) -> SkippedMatch:
        targets = [option.text for option in self._options if not option.is_ban]
        label = " | ".join(dict.fromkeys(targets or (option.text for option in self._options)))
        return SkippedMatch(self._found, label if targets else f"avoid: {label}", reason)

    @functools.cached_property
    def _options(self) -> list[Option]:
        return [option for entry in self._entries for option in self._options_of(entry)]

    @functools.cached_property
    def _expected(self) -> list[Expected]:
        # If some target applies in any case, tagging would only cost time.
        is_given = any(entry.parts_of_speech for entry in self._entries)
        if not is_given and not all(one.is_ban or one.expected.parts for one in self._options):
            return []
        return list(dict.fromkeys(one.expected for one in self._options if one.expected.parts))

    def _match_without(self, unsuited: Sequence[Expected]) -> Match | None:
        options = [option for option in self._options if option.expected not in unsuited]
        targets = [option for option in options if not option.is_ban]
        bans = [option.text for option in options if option.is_ban]
        if not targets:
            # An entry's bans go with its targets.
            has_only_bans = all(option.is_ban for option in self._options)
            return Match(None, bans, self._found) if bans and has_only_bans else None
        preferred = tuple(option.text for option in targets if option.is_preferred)
        term = Term(
            tuple(option.text for option in targets),
            self._found,
            all(option.inflect for option in targets),
            preferred=preferred if len(preferred) < len(targets) else (),
            entry=next(entry for entry in self._entries if targets[0] in self._options_of(entry))
            if self._entries[1:]
            else self._entries[0],
        )
        return Match(term, bans, self._found)
