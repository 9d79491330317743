"""Tells an app's messages from other files that have the same ending."""

import json
import re
from pathlib import Path

from data_pipeline.support.files import ending_of, open_bytes
from data_pipeline.terminology.wmt import WMT25_CONDITIONS, is_wmt23

_START_BYTES = 2**20
_MOST_FIELDS = 12
"""A lone line with more keys than this is an app's messages, even if one is named `source`."""


def holds_messages(path: Path) -> bool:
    """False for a `.json` file that holds JSON lines, or a WMT terminology file."""
    if ending_of(path) != ".json":
        return True
    if is_wmt23(path) or not (start := _start(path)):
        return False
    first, _, rest = start.partition("\n")
    try:
        fields = json.loads(first, strict=False)
    except (ValueError, RecursionError):
        return not re.match(r'\{\s*"source"\s*:.*\}\s*\Z', first)
    if not isinstance(fields, dict):
        return True
    if rest.lstrip().startswith("{"):
        return False
    has_terms = any(isinstance(fields.get(key), dict) for key in ("terms", *WMT25_CONDITIONS))
    is_wmt25 = has_terms and any(len(key) == 2 and isinstance(fields[key], str) for key in fields)
    return len(fields) > _MOST_FIELDS or not (isinstance(fields.get("source"), str) or is_wmt25)


def holds_resources(path: Path) -> bool:
    """Whether an XML file is Android's `<resources>`, and has strings."""
    start = _start(path)
    root = re.search(r"<([A-Za-z_][\w:.-]*)", re.sub(r"(?s)<!--.*?-->", "", start))
    has_strings = re.search(r"""<(string|string-array|plurals)\b|type=["']string""", start)
    return bool(root and root[1] == "resources" and (has_strings or "string" in path.name.lower()))


def _start(path: Path) -> str:
    """Empty for a pipe, which can be read only once. The syntax is ASCII in any encoding."""
    if not path.is_file():
        return ""
    with open_bytes(path) as stream:
        return stream.read(_START_BYTES).replace(b"\0", b"").decode("ascii", "ignore").strip()
