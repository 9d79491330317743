"""Reads a system's translations of a test set."""

from pathlib import Path

from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines
from data_pipeline.terminology.requests import parse_json_line


def read_hypotheses(path: Path, count: int) -> list[str]:
    """Plain text, or the JSON lines that `lcmt translate` writes."""
    lines = list(read_lines(path))
    if len(lines) < count or any(line.strip() for line in lines[count:]):
        raise InputError(
            f"{path}: has {len(lines)} lines but the test set has {count}; "
            "give one translation a line"
        )
    lines = lines[:count]
    if lines[0].startswith('{"'):
        for index, line in enumerate(lines):
            text = parse_json_line(line, f"{path}:{index + 1}").get("translation")
            if not isinstance(text, str):
                raise InputError(
                    f'{path}:{index + 1}: has no "translation"; give the output of lcmt translate'
                )
            lines[index] = text
    return lines
