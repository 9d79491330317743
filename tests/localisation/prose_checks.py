"""Fake translations of documents, which need no model."""

import re
from pathlib import Path

from data_pipeline.localisation.file_formats.registry import FILE_FORMATS

TAG = re.compile(r"(</?[gx]\d+/?>)")
HOSTILE = [
    *("<script>alert(1)</script>", "</p>", "<!--", "-->", "]]>", "&amp;", "&", "<b>", '"', "'"),
    *("*", "**", "_", "__a__", "|", "\\", "\\|", "`", "```", "~~a~~", "[a](b)", "[ref]", "![", "!"),
    *("# ", "#", "> ", "- ", "+ ", "1. ", "2) ", "---", "===", "\n\n", "\t", "    ", "\0", "\x0b"),
    *("(a)", "[x] ", ": ", "$a$", "<g99>", "</w:t>", "Wort", "Größe", "日本", " ", " ", " "),
]


def opened(kind, data, pair=("en", "de")):
    data = data.encode() if isinstance(data, str) else data
    return FILE_FORMATS[kind].open_document(data, Path(f"in.{kind}"), pair)


def sources(kind, data):
    return [text for target in opened(kind, data).empty_targets for text in target.sources]


def translated(kind, data, translate, refused=None):
    """The translated file. What cannot be written is added to `refused`, or else fails."""
    document, edits = opened(kind, data), []
    for target in document.empty_targets:
        texts = list(map(translate, target.sources))
        if reason := target.check(texts):
            assert refused is not None, (reason, texts)
            refused.append((target.place, texts))
        edits += target.edits(texts)
    output = document.edited(edits)
    return output.decode() if isinstance(data, str) else output


def upper(text):
    return "".join(part if TAG.fullmatch(part) else part.upper() for part in TAG.split(text))


def hostile(random, written):
    """Returns markup for text, and shuffles the tags. Adds its text to `written`."""

    def words():
        written.append("".join(random.choices(HOSTILE, k=random.randint(0, 3))))
        return written[-1]

    def joined(items):
        random.shuffle(items)
        return "".join(words() + item for item in items) + words()

    def translate(text):
        levels = [[]]
        for tag in TAG.findall(text):
            if tag.startswith("<g"):
                levels.append([])
            elif tag.startswith("</"):
                inner = joined(levels.pop())
                is_empty = f"<{tag[2:]}{tag}" in text
                levels[-1].append(
                    f"<{tag[2:]}{tag}{inner}" if is_empty else f"<{tag[2:]}{inner}Q{tag}"
                )
            else:
                levels[-1].append(tag)
        return joined(levels[0]) + "Q" + words()

    return translate
