"""Texts of several lines, and pieces of XML and HTML, as a server is sent them."""

import html
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcmt_jax import Fragment, Splitting

XML, HTML = Splitting("xml"), Splitting("html", at_newlines=False)


@pytest.mark.parametrize(
    ("text", "splitting", "segments"),
    [
        (" One &amp; two\r\n\n12\tThree ", Splitting(), ["One &amp; two", "Three"]),
        ("One\ntwo", Splitting(at_newlines=False), ["One\ntwo"]),
        ("{n, plural,\n one {a}\n other {b}}", Splitting(), ["{n, plural,\n one {a}\n other {b}}"]),
        ("<d><h>Fees</h><p>They <b>rise</b>.</p></d>", XML, ["Fees", "They <g1>rise</g1>."]),
        ("<g>Click </g><g>Save</g>", XML, ["<g1>Click </g1><g2>Save</g2>"]),
        ("<h>A</h><p>B</p>", XML._replace(outline_detection=False), ["<g1>A</g1><g2>B</g2>"]),
        ("<p>A</p><p>B</p>", XML._replace(non_splitting_tags=["p"]), ["<g1>A</g1><g2>B</g2>"]),
        ("a <i>b<n/>c</i> d", XML._replace(splitting_tags=["n"]), ["a", "b", "c", "d"]),
        ('It&#x27;s <x i="1">a <b>b</b></x>', XML._replace(ignore_tags=["x"]), ["It's <x1/>"]),
        ("Use &lt;x1/&gt; in &product;", XML, ["Use <x1/> in <x2/>"]),
        ("<P>One\n<a title='>'>two</a><br>Three", HTML, ["One\n<g1>two</g1>", "Three"]),
        ("<script>a<b && c('</p>')</script>Run <code>it</code>", HTML, ["Run <x1/>"]),
    ],
)
def test_segments(text, splitting, segments):
    assert Fragment(text, splitting).segments == segments


def test_translations_are_escaped_and_get_the_original_tags():
    text = '<p>R&amp;D is <a href="?a&amp;b">here</a>.</p>\n<p>Bye</p>'
    fragment = Fragment(text, HTML)
    joined, starts = fragment.joined(["<g1>Zde</g1> je V&V <b>.", "Ahoj"])
    assert joined == '<p><a href="?a&amp;b">Zde</a> je V&amp;V &lt;b&gt;.</p>\n<p>Ahoj</p>'
    assert starts == [3, joined.index("Ahoj")]
    assert text[slice(*fragment.source_span(0, (0, 3)))] == "R&amp;D"


def test_a_long_line_is_split_between_sentences():
    segments = Fragment("The doctor comes with a helmet. " * 300).segments
    assert len(segments) == 10 and all(segment.endswith("helmet.") for segment in segments)


TEXT = st.text("aB .\n<&>g1", max_size=6).map(lambda text: html.escape(text, quote=False))
TREE = st.recursive(
    TEXT | st.just("<br/>"),
    lambda inner: st.builds(
        "<{0}>{1}</{0}>".format, st.sampled_from("pbx"), st.lists(inner, max_size=4).map("".join)
    ),
)


@given(TREE, st.sampled_from([XML, HTML, XML._replace(ignore_tags="x", splitting_tags="p")]))
def test_each_segment_is_balanced_and_copying_them_changes_nothing(text, splitting):
    fragment = Fragment(text, splitting)
    assert fragment.joined(fragment.segments)[0] == text
    for segment in fragment.segments:
        ElementTree.fromstring(f"<root>{fragment.written(segment)}</root>")


@given(st.text('a <>/&;!-\n"x', max_size=30), st.sampled_from([Splitting(), XML, HTML]))
def test_malformed_markup_loses_nothing(text, splitting):
    fragment = Fragment(text, splitting)
    assert html.unescape(fragment.joined(fragment.segments)[0]) == html.unescape(text)
