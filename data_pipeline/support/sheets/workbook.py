"""Reads the rows of each sheet of an XLSX workbook."""

import io
import warnings
import zipfile
from pathlib import Path

import openpyxl

from data_pipeline.support.errors import InputError
from data_pipeline.support.sheets.delimited import Row

MAX_UNPACKED_BYTES = 200 * 2**20
MAX_ROW_NUMBER = 2**20
MAX_COLUMNS = 256


def read_sheets(data: bytes, path: Path) -> dict[str, list[Row]]:
    try:
        # zipfile never unpacks more than a member declares.
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path}: unpacks to over {MAX_UNPACKED_BYTES >> 20} MB; save the terms as CSV"
            )
        with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions.
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {}
            for sheet in workbook.worksheets:
                rows = sheet.iter_rows(
                    max_row=MAX_ROW_NUMBER, max_col=MAX_COLUMNS, values_only=True
                )
                sheets[sheet.title] = [
                    (number, _texts(values))
                    for number, values in enumerate(rows, 1)
                    if values.count(None) < MAX_COLUMNS
                ]
            return sheets
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in any of a dozen ways.
        raise InputError(
            f"{path}: is not a readable XLSX workbook ({type(error).__name__}); "
            "save it again as XLSX or CSV"
        ) from error


def _texts(values: tuple[object, ...]) -> list[str]:
    filled = [index for index, value in enumerate(values) if value is not None]
    return ["" if value is None else str(value) for value in values[: filled[-1] + 1]]
