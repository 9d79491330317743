"""The Python API for checking translations that exist already. It loads no model and no JAX."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

from data_pipeline.localisation.file_formats.translated_files import open_translated
from data_pipeline.localisation.file_formats.units import Document
from data_pipeline.morphology.hunspell import Hunspell
from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.lemmatizers import load_lemmatizer
from data_pipeline.support.language_tags import require_languages
from data_pipeline.terminology.glossary.concepts import warn_about
from data_pipeline.terminology.glossary.loading import Glossary
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.requests import parse_request
from lcmt_jax.inference.findings import BAN, CheckedUnit
from lcmt_jax.inference.translation import Translation
from lcmt_jax.inference.unit_check import CheckedText, UnitChecker


class Checker:
    """Checks anyone's translations for terms in any form, bans, placeholders, tags and numbers.

    Example:
        checker = Checker("en", "de", glossary="terms.tbx")
        checker.check("All customers are listed.", "Alle Kunden stehen da.").unmet  # ["Debitor"]

        for unit in checker.check_file("app.de.po"):
            print(unit.place, unit.unmet)

    Attributes:
        languages: The source and the target language.
    """

    def __init__(
        self,
        source_lang: str,
        target_lang: str,
        *,
        glossary: Glossary | str | Path | None = None,
        hunspell: str | Path | None = None,
        source_udpipe: str | Path | None = None,
        target_udpipe: str | Path | None = None,
        only_terms: bool = False,
    ) -> None:
        """`hunspell` adds word forms. With `only_terms`, only terms and bans are reported."""
        self.languages, self._only_terms = (source_lang, target_lang), only_terms
        source, target = map(load_lemmatizer, self.languages, (source_udpipe, target_udpipe))
        phrases = Phrases(Inflector(target, {}, Hunspell(Path(hunspell)) if hunspell else None))
        if isinstance(glossary, str | Path):
            glossary = Glossary.load(glossary, *self.languages)
        if glossary:
            require_languages("glossary", glossary.languages, self.languages)
        matcher = Matcher(glossary, source, target, phrases) if glossary else None
        self._units = UnitChecker(source, phrases, matcher)

    def check(
        self, source: str, translation: str, terms: Sequence[object] = (), avoid: Sequence[str] = ()
    ) -> Translation:
        """Checks one text. `terms` and `avoid` are as in `Translator.translate`."""
        request = parse_request({"source": source, "terms": terms, "avoid": avoid}, "the sentence")
        return self._reported(self._units.check(request, translation)).result

    def check_file(
        self,
        path: str | Path | None,
        source: str | Path | None = None,
        *,
        file_format: str | None = None,
    ) -> Iterator[CheckedUnit]:
        """Checks each translated unit of a file.

        Args:
            path: XLIFF, PO, TMX, JSON lines or a key-value file. None is standard input.
            source: For a key-value format, the file of the source language.
            file_format: By default, the file's ending tells.
        """
        path, source = (Path(name) if name else None for name in (path, source))
        return self.check_document(open_translated(path, self.languages, source, file_format))

    def check_document(self, document: Document) -> Iterator[CheckedUnit]:
        """The same for a file that is open already."""
        warn_about(document.skipped, "looks unfinished, and is not checked")
        for filled in document.filled_targets:
            empty = filled.as_empty
            texts = self._units.check_target(
                document, empty, filled.texts, filled.request, filled.annotations
            )
            yield CheckedUnit(filled, list(map(self._reported, texts)))

    def _reported(self, checked: CheckedText) -> CheckedText:
        if not self._only_terms:
            return checked
        labels = {term.label for term in checked.request.terms}
        unmet = [item for item in checked.result.unmet if item in labels or item.startswith(BAN)]
        return checked._replace(result=dataclasses.replace(checked.result, unmet=unmet))
