"""Which kind of localisation file a path is, and reading it within a limit."""

from pathlib import Path

from data_pipeline.support.files import ending_of, read_bytes

MAX_BYTES = 500 * 2**20
FORMATS = {
    **dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"), "xliff"),
    **dict.fromkeys((".po", ".pot"), "po"),
    **dict.fromkeys((".tsv", ".tab", ".csv", ".xlsx"), "table"),
    ".tmx": "tmx",
}
DOCUMENT_FORMATS = ("xliff", "po")


def format_of(path: Path) -> str | None:
    return FORMATS.get(ending_of(path))


def read_whole(path: Path | None) -> bytes:
    return read_bytes(path, MAX_BYTES, "split it into several files")
