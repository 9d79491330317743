"""Reads a table from a text file or an Excel workbook, whichever the file is."""

from collections.abc import Sequence
from pathlib import Path

from data_pipeline.support.charsets import decode
from data_pipeline.support.errors import InputError
from data_pipeline.support.sheets.delimited import Row, read_rows


def is_workbook(data: bytes, path: Path) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) or path.suffix.lower() == ".xlsx"


def read_tables(
    data: bytes, path: Path, encodings: Sequence[str], flag: str = "--encoding"
) -> dict[str, list[Row]]:
    """The rows of a text file, or of each non-empty sheet, keyed by a name for messages.

    `flag` names the file's encoding on the command line, and is empty if none does.
    """
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{path}: is an old or password-protected Excel file; save it as plain XLSX or CSV"
        )
    if is_workbook(data, path):
        from data_pipeline.support.sheets.workbook import read_sheets

        return {f"{path}[{name}]": rows for name, rows in read_sheets(data, path).items() if rows}
    text, _ = decode(data, encodings, path, flag)
    return {str(path): read_rows(text.removeprefix("\ufeff"), path)}
