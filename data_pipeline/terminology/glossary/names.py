"""Decides which entries are matched only in their own letter case: `Word`, but not `word`."""

from data_pipeline.morphology.lemmatizers import Lemmatizer, any_lemmatizer
from data_pipeline.morphology.words import occurrences, split_words
from data_pipeline.terminology.glossary.entries import Entry
from data_pipeline.terminology.glossary.index import is_acronym
from data_pipeline.terminology.glossary.loading import Glossary


class Names:
    """The names of a glossary that are also ordinary words, and its case-sensitive entries."""

    def __init__(self, glossary: Glossary, source: Lemmatizer, target: Lemmatizer) -> None:
        # UDPipe has no list of words, so this asks the default lemmatisers.
        self._source, self._target = (any_lemmatizer(side.language) for side in (source, target))
        translated = [e for e in glossary.entries if e.targets and e.source not in e.targets]
        self._has_headings = 2 * sum(e.source[0].isupper() for e in translated) > len(translated)

    def is_name(self, entry: Entry) -> bool:
        """Whether the capitalised source stands unchanged in every target."""
        if entry.source == entry.source.lower() or not entry.targets:
            return False
        words = _texts(entry.source)
        if not all(any(True for _ in occurrences(words, _texts(t))) for t in entry.targets):
            return False
        # Where every entry has a capital, `Server` → `Server` is a loanword.
        if not (self._has_headings and entry.inflect):
            return True
        word = entry.source.lower()
        return not (
            self._target.knows(word) or len(self._target.forms_by_lemma().get(word, ())) > 2
        )

    def conflict(self, entry: Entry, found: str, lemmas: tuple[str, ...]) -> str | None:
        """Why the text `found` is not this entry, for its letter case or form. None if it is."""
        if found == entry.source or entry.case_sensitive is False:
            return None
        if entry.case_sensitive:
            rows = zip(_texts(entry.source), _texts(found), lemmas, strict=False)
            if not all(_is_form_in_case(*row) for row in rows):
                return f"the entry is case-sensitive: {entry.source}"
        if self.is_name(entry) and not is_acronym(entry.source) and self._is_ordinary(entry.source):
            is_plural = entry.case_sensitive and found.startswith(entry.source)
            if not is_plural and found != entry.source.upper():
                return f"an ordinary word here; the entry is the name {entry.source}"
        return None

    def _is_ordinary(self, source: str) -> bool:
        return all(self._source.knows(word) for word in _texts(source.lower()) if word.isalpha())


def _is_form_in_case(typed: str, written: str, lemma: str) -> bool:
    """`Spaces` is a form of `Space`, but `spaces` is not, nor is `Window` one of `Windows`."""
    same_case = all(a.isupper() == b.isupper() for a, b in zip(typed, written, strict=False))
    return same_case and (written.startswith(typed) or lemma == typed.lower())


def _texts(phrase: str) -> list[str]:
    return [word.text for word in split_words(phrase)]
