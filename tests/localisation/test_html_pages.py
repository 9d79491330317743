import codecs
import collections
import random

import lxml.html
import pytest
from prose_checks import hostile, opened, sources, translated, upper

from data_pipeline.support.errors import InputError

PAGE = """<!DOCTYPE html>\r
<html lang=en><head><meta charset="utf-8"><title>Tom &amp; Jerry</title>
<meta name="description" content="A cat"><meta name="viewport" content="width=device-width">
<script>if (a < b) write("<p>no</p>")</script><style>p > b { color: red }</style></head>
<BODY><p class = 'x'>Open   the
  <a href="a?b&c" title='Say "hi"'>big <B>file</B></a> with <code>ls -l</code>.
<p>Costs&nbsp;little &copy; us<br/>Second line <img src=a.png alt=Logo>
<pre>keep <b>this</b></pre><!-- and this --></BODY></html>"""


def test_a_page_changes_only_in_its_text_and_language():
    assert translated("html", PAGE, str) == PAGE.replace("lang=en", 'lang="de"')
    expected = PAGE
    for old, new in {
        "lang=en": 'lang="de"',
        "Tom &amp; Jerry": "TOM &amp; JERRY",
        "A cat": "A CAT",
        "Open   the\n  ": "OPEN THE ",
        'Say "hi"': 'SAY "HI"',
        "big <B>file</B></a> with": "BIG <B>FILE</B></a> WITH",
        "Costs&nbsp;little &copy; us": "COSTS&nbsp;LITTLE &copy; US",
        "Second line": "SECOND LINE",
        "alt=Logo": 'alt="LOGO"',
    }.items():
        expected = expected.replace(old, new)
    assert translated("html", PAGE, upper) == expected


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("Run <kbd>ls</kbd> <i>now\n and</i> then", ["Run <x1/> <g2>now and</g2> then"]),
        ("<li><a href=x><i class=icon></i> Home </a></li>", ["Home"]),
        ("<a>Home</a> | <a>About us</a>", ["Home", "About us"]),
        ("<b>Very</b> <i>good</i>", ["<g1>Very</g1> <g2>good</g2>"]),
        ("<span>Price</span><span>Ten euros</span>", ["Price", "Ten euros"]),
        ("<h2>Title<a href=#t>¶</a></h2>", ["Title"]),
        ("<a href=x><h2>Card</h2>Text</a>", ["Card", "Text"]),
        ("Use <span translate=no>Blue <b>Sky</b></span> now", ["Use <x1/> now"]),
        ("<div translate=no title=a>b<p translate=yes>Yes</p><p>c</div>After", ["Yes", "After"]),
        ("<p class='a notranslate'>No<p>Yes<ul><li translate=no>No<li>Too</ul>", ["Yes", "Too"]),
        ("Say <i lang=fr>bonjour</i> <i lang=en-GB>now</i>", ["Say <x1/> <g2>now</g2>"]),
        ("Type &lt;g1&gt; or <b>&lt;br&gt;</b>", ["Type <x1/> or <g2><x3/></g2>"]),
        ("One<!-- c --> two", ["One<g1></g1> two"]),
        ("{% if a > b %}Hi {{ a|b }}{% endif %}<?php a->b ?>", ["Hi <x1/>"]),
        ("Use &product; now", ["Use <x1/> now"]),
        ("<b>One <i>two</b> three</i>", ["One", "two", "three"]),
        ("<input type=submit value=Go><input value=a placeholder=Name>", ["Go", "Name"]),
        ("<td>12.5</td><![if x]><textarea><b>a</textarea>a < b &c", ["a < b &c"]),
    ],
)
def test_what_is_translated(page, expected):
    assert sources("html", page) == expected


def test_an_attribute_moves_with_its_tag_and_survives_its_sentence():
    page = "<p>See <a title=Tip>this</a> now</p>"
    moved = {"Tip": "'a' \"b\"", "See <g1>this</g1> now": "<g1>Das</g1> <g2>hier"}
    title = "title=\"'a' &quot;b&quot;\""
    assert translated("html", page, moved.get) == f"<p><a {title}>Das</a> &lt;g2&gt;hier</p>"
    for broken in ("Das", "</g1>Das<g1>", "<g1>a</g1><g1>b</g1>", "<g1></g1>"):
        moved["See <g1>this</g1> now"], refused = broken, []
        assert translated("html", page, moved.get, refused) == f"<p>See <a {title}>this</a> now</p>"
        assert len(refused) == 1


@pytest.mark.parametrize(
    ("head", "encoding", "written"),
    [
        ("<meta charset=latin1>", "cp1252", "ö„&#345;"),
        ('<meta content="text/html; charset=ISO-8859-2">', "iso8859-2", "ö&#8222;ř"),
        ("<!-- <meta charset=latin1> --><meta charset=utf-8>", "utf-8", "ö„ř"),
        ("<meta charset=latin1>é", "utf-8", "ö„ř"),
        ("\ufeff<meta charset=utf-8>", "utf-16-be", "ö„ř"),
        ("\ufeff", "utf-8", "ö„ř"),
        ('<html lang="de">', "ascii", "&#246;&#8222;&#345;"),
        ("", "utf-8", "ö„ř"),
    ],
)
def test_a_page_keeps_its_encoding(head, encoding, written):
    page = f"{head}<p>Text</p>".encode(encoding)
    output = translated("html", page, lambda text: text.replace("Text", "ö„ř"))
    assert output == f"{head}<p>{written}</p>".encode(encoding)


def test_a_page_without_a_language_gains_one():
    assert translated("html", "<HTML id=a>Hi", str) == '<HTML lang="de" id=a>Hi'


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a\n" + b"<div>" * 300, "in.html:2: nests over 256"),
        (b"a\n\n" + b"<a " * 9000, "in.html:3: a tag, comment or script starts"),
        (b"<!-- a", "never ends"),
        (b"&#" + b"1" * 9000, "in.html:1: has a character reference"),
        (b" " * (21 << 20), "is over 20 MB"),
        (codecs.BOM_UTF8 + b"a\0", "is not text"),
    ],
    ids=range(6),
)
def test_bad_pages_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        opened("html", data)


def test_deep_pages_and_omitted_end_tags_are_read():
    assert sources("html", "<i translate=no><b translate=yes>" * 125 + "Hi") == ["Hi"]
    assert len(sources("html", "<table>" + "<tr><td><p><font>a<td>b" * 400)) == 800


def _inline(rng, depth=0):
    parts = []
    for _ in range(rng.randint(1, 4)):
        name = rng.choice(["b", "i", "span", "em"])
        parts += rng.choice(
            [["word "], ["a &lt;b&gt;\n"], ["<br>"], ["<code>x&lt;y</code>"], ["<!-- c -->"]]
            + [["<img alt='A cat' src=a>"], ["<u translate=no>kept</u>"], ["more"]]
            + [[f"<{name} title=Tip>", _inline(rng, depth + 1), f"</{name}>"]] * 3
            if depth < 3
            else [["word"]]
        )
    return "".join(parts)


def _structure(page):
    """Each element with its ancestors, its attributes' names, and its text if that is kept."""
    return collections.Counter(
        (
            *(node.tag for node in (element, *element.iterancestors())),
            *element.attrib,
            element.text if element.tag in ("code", "u") else "",
        )
        for element in lxml.html.fromstring(page).iter()
    )


@pytest.mark.parametrize("seed", range(30))
def test_hostile_translations_stay_text(seed):
    rng, written = random.Random(seed), []
    blocks = ["<p>{}</p>", "<ul><li>{}</ul>", "<table><tr><td>{}</td></tr></table>", "{}<hr>"]
    page = f"<div>{''.join(rng.choice(blocks).format(_inline(rng)) for _ in range(6))}</div>"
    assert translated("html", page, str) == page
    output = translated("html", page, hostile(rng, written))
    assert _structure(output) == _structure(page)
    root = lxml.html.fromstring(output)
    text = "".join("".join([*root.itertext(), *root.xpath("//@*")]).split())
    assert all("".join(words.replace("\0", "").split()) in text for words in written)
