"""Recognises files that are not lines of text, by their ending or their first bytes."""

import codecs
import re
from pathlib import Path

from data_pipeline.support.files import ending_of

_ENDINGS = {
    "XML": ".xml .resx .resw .ts .tbx .dita .ditamap .svg .plist .stringsdict .xaml .ttx .txml",
    "HTML": ".html .htm .xhtml",
    "JSON": ".arb .xcstrings .json5 .jsonc .ipynb",
    "YAML": ".yaml .yml",
    "a file of keys and values": ".properties .strings .ini .toml .ftl .rc .desktop",
    "a file of subtitles": ".srt .vtt .ass .ssa .sbv .ttml",
    "program code": ".py .js .php",
    "an office document": ".doc .docx .odt .rtf .ppt .pptx .odp .xls .ods .idml .epub",
    "a compiled message catalogue": ".mo .qm",
}
_SIGNATURES = {
    "PDF": rb"%PDF-\d",
    "a ZIP archive or an office document": rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf\d",
    "gzipped data": rb"\x1f\x8b",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
}
# A sentence may begin with a tag, a bracket or a placeholder, so these ask for more than that.
_OPENINGS = {
    "XLIFF": rb"(<[?!][^>]*>\s*)*<(\w+:)?xliff\b",
    "HTML": rb"(?i)(<[?!][^>]*>\s*)*(<!doctype html|<html\b)",
    "XML": rb"<\?xml\b|<!DOCTYPE\b|<[\w:]+\s[^<>]*\bxmlns\b|<[\w:-]+(\s[^<>]*)?>\s*\n[ \t]+<\w"
    rb"|<(resources|tmx|martif|tbx|root)\b[^<>]*>\s*<",
    "PO": rb'(#[^\n]*\n\s*)*msg(id|ctxt) +"',
    "JSON": rb'\{[ \t]*\r?\n\s*["}]|\[\s*(\{\s*"|"[^"\n]*"\s*(,\s*"|\]\s*\Z))',
    "YAML": rb"(%YAML|---)[^\n]*\n[\w.-]+:\s*\n +\S",
    "a file of subtitles": rb"WEBVTT\b|\d+\s+\d\d:\d\d:\d\d,\d+ -->",
}
_START_BYTES = 2**13
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a]")


def type_by_ending(path: Path) -> str | None:
    """What the file is, in words for a message, if its ending says that it is not plain text."""
    ending = ending_of(path)
    return next((name for name, endings in _ENDINGS.items() if ending in endings.split()), None)


def type_by_content(start: bytes, *, may_have_zeros: bool = False) -> str | None:
    """The same by the file's first bytes. Text has zero bytes only in UTF-16 and UTF-32."""
    marks = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    # Without byte-order marks and zeros, ASCII syntax looks the same in every encoding.
    syntax = start[:_START_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    for patterns, content in ((_SIGNATURES, start), (_OPENINGS, syntax)):
        for name, pattern in patterns.items():
            if re.match(pattern, content):
                return name
    controls = len(_CONTROL.findall(start[:_START_BYTES]))
    # A stray one is an error in its line, which the reader names.
    if controls > max(1, min(len(start), _START_BYTES) // 50) and not (
        may_have_zeros or start.startswith(marks)
    ):
        return "a binary file, or UTF-16 with no byte-order mark"
    return None
