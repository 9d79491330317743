"""The registry of localisation file formats. A new format is one module and one entry here."""

import inspect
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from data_pipeline.localisation.file_formats.units import Document, Entry, Unit
from data_pipeline.support.files import ending_of, read_bytes

MAX_BYTES = 500 * 2**20


class ExistingOutput(NamedTuple):
    """The target language's file of a key-value format, with the translations made so far."""

    data: bytes
    path: Path
    adds_keys: bool = True
    """Whether the keys that it lacks are copied into it, as empty targets."""


class FileFormat(NamedTuple):
    """A kind of file that holds translations, and the functions that read it.

    Each function is named as `package.module:function`, and imported when it is first needed, so
    that no command waits for the libraries of formats that it does not read.
    """

    endings: tuple[str, ...]
    """In lower case, with the dot."""
    memory_function: str = ""
    """Implements `read_units`. If it is set, the format can be used as training data."""
    document_function: str = ""
    """Implements `open_document`. If it is set, `lcmt translate` can fill files of this format."""
    replaces_source: bool = False
    """Whether a translated file lacks the source text, and so must never overwrite its input."""
    has_keys: bool = False
    """Whether it is a key-value format, whose existing output gains only the missing keys."""
    translations_function: str = ""
    """Implements `open_translations`, where `document_function` cannot."""
    entries_function: str = ""
    """Implements `read_entries`, for a format that `has_keys`."""
    content_function: str = ""
    """Takes a path, and says whether the file is in this format, if its ending leaves that open."""

    def read_units(
        self, data: bytes, path: Path, pair: tuple[str, str], seen: set[str]
    ) -> Iterator[Unit]:
        """The file's translations from `pair[0]` to `pair[1]`. Adds its languages to `seen`."""
        return pkgutil.resolve_name(self.memory_function)(data, path, pair, seen)

    def open_document(
        self,
        data: bytes,
        path: Path,
        pair: tuple[str, str],
        *,
        replace_copies: bool = False,
        update: bool = False,
        existing: ExistingOutput | None = None,
    ) -> Document:
        """Opens a file. `document_function` is given only the keywords that it declares.

        Args:
            data: The file's content.
            path: Its name, for messages.
            pair: The source and the target language.
            replace_copies: A target that only copies its source counts as empty.
            update: A target whose source has changed since counts as empty.
            existing: For a format that `has_keys`, the earlier output, if there is one.
        """
        function = pkgutil.resolve_name(self.document_function)
        options = {"replace_copies": replace_copies, "update": update, "existing": existing}
        declared = inspect.signature(function).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in declared.values()):
            options = {name: value for name, value in options.items() if name in declared}
        document = function(data, path, pair, **options)
        return document._replace(source_lang=pair[0])

    def open_translations(self, data: bytes, path: Path, pair: tuple[str, str]) -> Document:
        """Opens a file that holds both languages, for its `filled_targets`."""
        if not self.translations_function:
            return self.open_document(data, path, pair)
        document = pkgutil.resolve_name(self.translations_function)(data, path, pair)
        return document._replace(source_lang=pair[0])

    def read_entries(self, data: bytes, path: Path, language: str) -> list[Entry]:
        """The key, the text and the line of each message in a file of one language."""
        return pkgutil.resolve_name(self.entries_function)(data, path, language)

    @property
    def is_bilingual(self) -> bool:
        """Whether `open_translations` can read it."""
        keeps_source = self.document_function and not (self.replaces_source or self.has_keys)
        return bool(self.translations_function or keeps_source)


FILE_FORMATS = {
    "xliff": FileFormat(
        (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"),
        memory_function=f"{__package__}.xliff:read_xliff",
        document_function=f"{__package__}.xliff_targets:open_xliff",
        translations_function=f"{__package__}.xliff_targets:open_xliff_translations",
    ),
    "po": FileFormat(
        (".po", ".pot"),
        memory_function=f"{__package__}.po:read_po",
        document_function=f"{__package__}.po:open_po",
    ),
    "html": FileFormat(
        (".html", ".htm", ".xhtml"),
        document_function=f"{__package__}.prose.html_page:open_html",
        replaces_source=True,
    ),
    "markdown": FileFormat(
        (".md", ".markdown", ".mdown", ".mkd"),
        document_function=f"{__package__}.prose.markdown:open_markdown",
        replaces_source=True,
    ),
    "docx": FileFormat(
        (".docx", ".docm", ".dotx"),
        document_function=f"{__package__}.prose.docx:open_docx",
        replaces_source=True,
    ),
    "json": FileFormat(
        (".json", ".arb"),
        document_function=f"{__package__}.key_value.json_files:open_json",
        replaces_source=True,
        has_keys=True,
        entries_function=f"{__package__}.key_value.json_files:read_entries",
        content_function=f"{__package__}.key_value.recognition:holds_messages",
    ),
    "android": FileFormat(
        (".xml",),
        document_function=f"{__package__}.key_value.android:open_android",
        replaces_source=True,
        has_keys=True,
        entries_function=f"{__package__}.key_value.android:read_entries",
        content_function=f"{__package__}.key_value.recognition:holds_resources",
    ),
    "properties": FileFormat(
        (".properties",),
        document_function=f"{__package__}.key_value.properties:open_properties",
        replaces_source=True,
        has_keys=True,
        entries_function=f"{__package__}.key_value.properties:read_entries",
    ),
    "tmx": FileFormat(
        (".tmx",),
        memory_function=f"{__package__}.tmx:read_tmx",
        translations_function=f"{__package__}.tmx:open_tmx",
    ),
    "table": FileFormat(
        (".tsv", ".tab", ".csv", ".xlsx"),
        memory_function=f"{__package__}.pair_tables:read_pair_tables",
    ),
}
"""The keys are the names that `--input-format` takes."""


def format_of(path: Path) -> str | None:
    """The name of the file's format, by its ending. Only for `.json` and `.xml` is it opened."""
    ending = ending_of(path)
    for name, kind in FILE_FORMATS.items():
        if ending in kind.endings:
            must_look = kind.content_function and path.exists()
            if not must_look or pkgutil.resolve_name(kind.content_function)(path):
                return name
    return None


def is_memory(path: Path) -> bool:
    return bool((name := format_of(path)) and FILE_FORMATS[name].memory_function)


def document_formats() -> list[str]:
    return [name for name, kind in FILE_FORMATS.items() if kind.document_function]


def read_whole(path: Path | None) -> bytes:
    return read_bytes(path, MAX_BYTES, "split it into several files")
