"""Reads a document and its earlier output, from files or from memory."""

from pathlib import Path
from typing import NamedTuple

from data_pipeline.localisation.file_formats import registry
from data_pipeline.localisation.file_formats.registry import ExistingOutput, FileFormat
from data_pipeline.localisation.file_formats.units import Document
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import descriptor_of, name_of


class DocumentFile(NamedTuple):
    """The content of a document that is yet to be parsed.

    Attributes:
        data: Its bytes.
        path: Its name in messages.
        kind: Its format.
        existing: The earlier output, if the format keeps the translations of one.
    """

    data: bytes
    path: Path
    kind: FileFormat
    existing: ExistingOutput | None = None

    @classmethod
    def read(
        cls,
        source: str | Path | bytes | None,
        output: str | Path | None = None,
        file_format: str | None = None,
        name: str | None = None,
        existing: bytes | None = None,
    ) -> "DocumentFile":
        """The arguments are those of `Translator.translate_document`. None is standard input."""
        given = Path(source) if isinstance(source, str | Path) else None
        path = Path(name or (name_of(given) if given or source is None else "the document"))
        known = registry.document_formats()
        if (file_format := file_format or registry.format_of(path)) not in known:
            raise InputError(
                f"{path}: is not in a format that can be translated; "
                f"name its format, one of {', '.join(known)}"
            )
        kind = registry.FILE_FORMATS[str(file_format)]
        earlier = Path(output) if output and _is_stored(Path(output)) else None
        if (
            kind.replaces_source
            and given
            and earlier
            and given.exists()
            and earlier.samefile(given)
        ):
            raise InputError(f"{output}: would be replaced by its translation; give another output")
        data = source if isinstance(source, bytes) else registry.read_whole(given)
        if max(len(data), len(existing or b"")) > registry.MAX_BYTES:
            raise InputError(f"{path}: is over {registry.MAX_BYTES >> 20} MB; split it")
        if kind.has_keys and existing is None and earlier:
            existing = registry.read_whole(earlier)
        if not (kind.has_keys and existing and existing.strip()):
            return cls(data, path, kind)
        return cls(data, path, kind, ExistingOutput(existing, earlier or Path("the existing file")))

    def open(
        self, pair: tuple[str, str], *, update: bool = False, replace_copies: bool = False
    ) -> Document:
        return self.kind.open_document(
            self.data,
            self.path,
            pair,
            replace_copies=replace_copies,
            update=update,
            existing=self.existing,
        )


def _is_stored(path: Path) -> bool:
    """False for /dev/stdout, even if the shell has pointed that at a file."""
    return path.is_file() and descriptor_of(path) is None
