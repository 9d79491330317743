import collections
import random

import lxml.html
import pytest
from markdown_it import MarkdownIt
from prose_checks import hostile, opened, sources, translated, upper

from data_pipeline.support.errors import InputError

MANUAL = """\ufeff---
title: Kept
---
Größe title
=====

> 1. Open the *big*
>    [file](a_b.md "Tip") with `ls`.\\
>    Then see [ref] and [ref][].[^n]

- [x] Done ![A cat](cat.png)

```sh
echo kept
```

    also kept

| Name | Use |
|---|--:|
| `a\\|b` | This \\| that |

<p align=center>
  <img alt="Logo"> A <b>block</b>
</p>

[ref]: https://example.org/ref
[^n]: A note
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_changes_only_in_its_text(newline):
    expected = MANUAL
    for old, new in {
        "Größe title": "GRÖSSE TITLE",
        "Open the *big*\n>    [file]": "OPEN THE *BIG* [FILE]",
        "Then see [ref] and [ref][]": "THEN SEE [REF][ref] AND [REF][ref]",
        **{text: text.upper() for text in (" with ", "Done", "A cat", "Name | Use", "A note")},
        **{text: text.upper() for text in ("This \\| that", "Logo", ">block<")},
    }.items():
        expected = expected.replace(old, new)
    manual = MANUAL.replace("\n", newline)
    assert translated("markdown", manual, str) == manual
    assert translated("markdown", manual, upper) == expected.replace("\n", newline)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One\nsentence\nwrapped.\n\nTwo", ["One sentence wrapped.", "Two"]),
        ("See <https://a.b/c> or https://a.b/__c__.py.", ["See <x1/> or <x2/>."]),
        ("Press <kbd>Ctrl</kbd> for <b>bold</b> <name>", ["Press <x1/> for <g2>bold</g2> <x3/>"]),
        ("A \\<g1> \\*b\\* &amp; `<x1/>`", ["A <x1/> *b* & <x2/>"]),
        ('<div translate="no">\n\nKept\n\n</div>\n\nText', ["Text"]),
        ("+++\na = 'b'\n+++\nText\n\n---\nNot: matter\n\n---", ["Text", "Not: matter"]),
        ("---\n\nText\n\n---", ["Text"]),
        ("## Install {#install}", ["Install"]),
        ('!!! note "Tip"\n    Be quick.\n\n:::tip\nBe slow.\n:::', ["Be quick.", "Be slow."]),
        ("> [!NOTE]\n> Pay $5 or $6 for $x^2$ :tada:", ["Pay $5 or $6 for <x1/> <x2/>"]),
        ("[![Build](a.svg)](b) [![Size](c.svg)](d)\n\n[TOC]", ["Build", "Size"]),
        ("Use [`run`] now\n\n[`run`]: a", ["Use <x1/> now"]),
    ],
)
def test_what_is_translated(text, expected):
    assert sources("markdown", text) == expected


@pytest.mark.parametrize(
    ("text", "translation", "expected"),
    [
        ("A _b_ c", "Datei<g1>name</g1>", "Datei*name*"),
        ("A **b** c", "x<g1>(y)</g1>z", "x<strong>(y)</strong>z"),
        ("A [b][]\n\n[b]: c", "<g1>b</g1> da", "[b][] da\n\n[b]: c"),
        ("A [b]\n\n[b]: c", "<g1>b</g1>(da)", "[b][b](da)\n\n[b]: c"),
        ("A ~~b~~ c", "x<g1>(y)</g1>", "x<del>(y)</del>"),
        ("- A *b* c\n  - `d`", "<g1> b </g1>c", "- *b* c\n  - `d`"),
        ("See http://a.b/_c_/d", "<x1/> hier", "http://a.b/_c_/d hier"),
        ("First", "1. Mai, snake_case", "1\\. Mai, snake_case"),
        ("# First", "1. Mai #", "# 1. Mai \\#"),
        ("Go [a](b)", "Los!<g1>a</g1>", "Los\\![a](b)"),
        ("A [1]\n\n[ref]: b", "B [1]", "B [1]\n\n[ref]: b"),
        ("A [1]\n\n[ref]: b", "B [ref]", "B \\[ref\\]\n\n[ref]: b"),
        ("`a` or `b`", "oder <x1/><x2/>", "oder `a` `b`"),
    ],
)
def test_how_a_translation_is_written(text, translation, expected):
    assert translated("markdown", text, lambda source: translation) == expected


def test_a_link_that_a_translated_heading_would_break_is_reported(caplog):
    opened("markdown", '# Use <a id="use"></a>\n[a](#use)\n\n# Set up\n[b](#set-up)')
    assert [message[:36] for message in caplog.messages] == ["in.markdown:5: links such as #set-up"]


def test_a_paragraph_that_cannot_be_written_keeps_its_source_and_costs_no_other():
    answers, refused = {"A <g1></g1> b": "<g1></g1> Ein b", "Next": "Weiter"}, []
    text = "A <!-- c --> b\n\nNext"  # A comment at the start of a line would make it all HTML.
    assert translated("markdown", text, answers.get, refused) == "A <!-- c --> b\n\nWeiter"
    assert refused == [("in.markdown:1", ["<g1></g1> Ein b"])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\n\n" + ">" * 5000 + " b", "in.markdown:3: nests over 256"),
        ("*a " * 2000 + "b* " * 2000, "nests over 256"),
        ("*" * 600_000, "has over 500,000"),
        ("a" * (11 << 20), "is over 10 MB"),
    ],
    ids=range(4),
)
def test_bad_files_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        opened("markdown", text)


def _inline(rng, newline, pairs=("*{}*", "__{}__", "~~{}~~", "[{}](u)", "[{}][ref]", "<u>{}</u>")):
    parts = ["word"]
    for _ in range(rng.randint(0, 3)):
        if pairs and (at := rng.randrange(len(pairs))) and rng.random() < 0.7:
            inner = [pair for pair in pairs[: at - 1] if "[" not in pair]
            parts.append(pairs[at - 1].format(_inline(rng, newline, inner)))
        else:
            parts.append(rng.choice(["`c*d`", "![cat](a)", "\\*", "&lt;", "größe", f"a{newline}b"]))
    return " ".join([*parts, "end"])


def _rendered(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return lxml.html.fromstring(f"<div>{parser.render(text)}</div>".replace("del>", "s>"))


def _structure(root):
    return collections.Counter(
        (
            *(node.tag for node in (element, *element.iterancestors())),
            element.get("href") or element.get("src"),
            element.text if element.tag == "code" else "",
        )
        for element in root.iter()
    )


_BLOCKS = {
    "{}": "\n",
    "## {}": " ",
    "{}\n---": " ",
    "> {}": "\n> ",
    "- {}\n  - `a`": "\n  ",
    "1. {}": "\\\n   ",
    "a | b\n-|-\n{}|c": " ",
    "|a|\n|-|\n|{}|": " ",
}


@pytest.mark.parametrize("seed", range(40))
def test_hostile_translations_stay_text(seed):
    rng, written = random.Random(seed), []
    blocks = rng.choices(list(_BLOCKS.items()), k=6)
    text = "\n\n".join([*(b.format(_inline(rng, end)) for b, end in blocks), "[ref]: target"])
    assert translated("markdown", text, str) == text
    root = _rendered(translated("markdown", text, hostile(rng, written), refused := []))
    assert _structure(root) == _structure(_rendered(text))
    assert not refused
    assert "word" not in root.text_content()
