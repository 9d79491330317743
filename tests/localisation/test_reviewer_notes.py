"""Size limits and notes in XLIFF and PO, and the marks that translation tools leave there."""

import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from translate.storage import pypo

from data_pipeline.localisation.file_formats.registry import FILE_FORMATS
from data_pipeline.localisation.file_formats.units import Document, Edit, EmptyTarget
from data_pipeline.support.errors import InputError
from lcmt_jax.compat.documents import fill
from lcmt_jax.inference.documents import requests_of
from lcmt_jax.inference.translation import Translation

PAIR = ("en", "cs")


def xliff_1(body, header=""):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:t="tool" version="1.2">'
        f'<file original="a" source-language="en" datatype="plaintext">{header}'
        f"<body>{body}</body></file></xliff>"
    )


def xliff_2(body):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" '
        'xmlns:slr="urn:oasis:names:tc:xliff:sizerestriction:2.0" xmlns:t="tool" trgLang="cs">'
        f'<file id="f">{body}</file></xliff>'
    )


def unit(content, attributes=""):
    return f'<trans-unit id="1" {attributes}>{content}</trans-unit>'


def kind_of(text):
    return FILE_FORMATS["xliff" if text.startswith("<") else "po"]


def opened(text):
    return kind_of(text).open_document(text.encode(), Path("a"), PAIR)


def pairs(text):
    units = kind_of(text).read_units(text.encode(), Path("a"), PAIR, set())
    return [(u.source, u.target) for u in units if u.target and not u.skip_reason]


def filled(text, why="why"):
    """Translates `a` as `ž`. A line with `miss` has something unmet, and one with `lose` fails."""

    def translate(requests):
        for request in requests:
            lost, source = "lose" in request.source, request.source
            unmet = [why] * (lost or "miss" in source)
            yield Translation(source, source.replace("a", "ž"), [], unmet, 0, untranslated=lost)

    content, _, problems = fill(opened(text), translate)
    return content.decode(), [problem.split(": ", 1)[1] for problem in problems]


def names(text, parent):
    [element] = etree.fromstring(text).iter(f"{{*}}{parent}")
    return [etree.QName(child).localname for child in element]


def notes(text):
    return [note.text for note in etree.fromstring(text).iter("{*}note")]


A4 = "<source>aaaa</source>"
ONE, TWO = (f'<mrk mtype="seg" mid="{n}">aa</mrk>' for n in (1, 2))
SPLIT = f"<source>aa aa</source><seg-source>{ONE} {TWO}</seg-source>"
HALF = f'{SPLIT}<target><mrk mtype="seg" mid="1">xyz</mrk> <mrk mtype="seg" mid="2"/></target>'
SEGMENT = f"<segment>{A4}</segment>"


@pytest.mark.parametrize(
    ("template", "name", "size", "measure"),
    [
        (xliff_1(unit(A4, 'maxwidth="@" size-unit="char"')), "maxwidth", 4, "characters"),
        (xliff_1(unit(A4, 'maxbytes="@"')), "maxbytes", 8, "bytes"),
        (xliff_1(unit(A4, 'weblate-flags="max-length:@"')), "max-length", 4, "characters"),
        (
            xliff_1(
                f'<group maxwidth="1" size-unit="byte"><group maxwidth="@">{unit(A4)}'
                "</group></group>"
            ),
            *("maxwidth", 8, "bytes"),
        ),
        (
            xliff_1(unit('<source>a <g id="1">&amp;</g><x id="2"/></source>', 'maxwidth="@"')),
            *("maxwidth", 3, "characters"),
        ),
        (xliff_1(unit(SPLIT, 'maxwidth="@"')), "maxwidth", 5, "characters"),
        (xliff_1(unit(HALF, 'maxwidth="@"')), "maxwidth", 6, "characters"),
        (
            xliff_2(
                f'<unit id="u" slr:sizeRestriction="1,@">{SEGMENT}'
                f"<ignorable><source> </source></ignorable>{SEGMENT}</unit>"
            ),
            *("sizeRestriction", 9, "characters"),
        ),
        (
            '#, max-length:@\nmsgid "a"\nmsgid_plural "aaa"\nmsgstr[0] ""\nmsgstr[1] ""\n',
            *("max-length", 3, "characters"),
        ),
    ],
    ids=range(9),
)
def test_a_target_may_reach_its_limit_but_not_pass_it(template, name, size, measure):
    text, problems = filled(template.replace("@", str(size)))
    assert (problems, "unmet" in text) == ([], False)
    text, problems = filled(template.replace("@", str(size - 1)))
    assert problems == [f"unmet: {name}: {size} {measure} where {size - 1} fit"]
    assert text.count(problems[0]) == 1


def test_a_limit_in_pixels_is_said_to_be_unchecked(caplog):
    assert filled(xliff_1(unit(A4, 'maxwidth="1" size-unit="pixel"')))[1] == []
    assert "a:1: has a size limit that is not in characters or bytes" in caplog.text


def test_a_note_comes_where_the_schema_of_xliff_1_wants_it():
    text, _ = filled(xliff_1(unit("<source>miss</source><t:extra/>")))
    assert names(text, "trans-unit") == ["source", "target", "note", "extra"]
    text, _ = filled(xliff_1(unit("<source>miss</source><note>theirs</note><t:extra/>")))
    assert notes(text) == ["theirs", "unmet: why"]


@pytest.mark.parametrize("theirs", ["", "<notes><note>theirs</note></notes>"])
def test_a_note_comes_where_the_schema_of_xliff_2_wants_it(theirs):
    data = '<originalData><data id="d">x</data></originalData>'
    body = f'<unit id="u"><t:extra/>{theirs}{data}<segment><source>miss</source></segment></unit>'
    text, _ = filled(xliff_2(body))
    assert names(text, "unit") == ["extra", "notes", "originalData", "segment"]
    assert notes(text) == ["theirs"] * bool(theirs) + ["unmet: why"]


LOST = [
    xliff_1(unit("\n  <source>lose</source>\n  <note>theirs</note>\n")),
    xliff_1(unit("<source>lose</source>")),
    xliff_2('<unit id="u">\n  <segment><source>lose</source></segment>\n</unit>'),
    xliff_2(
        '<unit id="u"><notes><note>x</note></notes><segment><source>lose</source></segment></unit>'
    ),
    '# theirs\n#: a.c:1\n#, c-format\nmsgctxt "c"\nmsgid "lose"\nmsgstr ""\n',
    '\ufeffmsgid "lose"\r\nmsgstr ""\r\n',
]


@pytest.mark.parametrize("text", LOST, ids=range(len(LOST)))
def test_a_second_run_replaces_the_note_and_a_success_removes_it(text):
    first, _ = filled(text, "first")
    assert first.count("left untranslated: first") == 1
    assert filled(first, "second")[0] == first.replace("first", "second")
    assert filled(first.replace("lose", "fine"))[0] == filled(text.replace("lose", "fine"))[0]


def test_a_second_run_keeps_the_note_on_a_segment_that_the_first_filled():
    segments = "".join(f"<segment><source>{s}</source></segment>" for s in ("miss", "lose"))
    text, _ = filled(filled(xliff_2(f'<unit id="u">{segments}</unit>'), "first")[0], "second")
    assert notes(text) == ["segment 1: unmet: first", "segment 2: left untranslated: second"]


SYNTAX = ["</note>", "]]>", "&", "\n", "\r", "\0", "\x85", "\\", '"', 'msgid "x"', "#, no-wrap"]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(SYNTAX), min_size=1).map("".join))
def test_a_note_stays_text(why):
    [note] = notes(filled(xliff_1(unit("<source>miss</source>")), why)[0])
    assert "".join(note.split()) == "unmet:" + "".join(why.replace("\0", "").split())
    text, _ = filled('msgid "miss"\nmsgstr ""\n', why)
    [entry] = pypo.pofile.parsestring(text.encode()).units
    assert (entry.source, entry.target, entry.typecomments) == ("miss", "miss", ["#, fuzzy\n"])


@pytest.mark.skipif(not shutil.which("msgattrib"), reason="gettext is not installed")
def test_gettext_reads_a_note_that_ends_in_a_backslash():
    text, _ = filled('msgid "miss"\nmsgstr ""\n', "C:\\")
    fuzzy = subprocess.check_output(["msgattrib", "--only-fuzzy"], input=text, text=True)
    assert fuzzy.splitlines()[:3] == ["# lcmt: unmet: C:\\.", "#, fuzzy", 'msgid "miss"']


def test_an_entrys_flags_reach_its_requests():
    text = '#, fuzzy, c-format\n#, no-wrap\nmsgid "% d"\nmsgstr ""\n\nmsgid "a"\nmsgstr ""\n'
    assert [r.format_flags for r in requests_of(opened(text))] == [("c-format", "no-wrap"), ()]


def test_a_format_needs_only_empty_targets():
    empty = EmptyTarget(["a"], "f:1", lambda texts: [Edit(4, 4, texts[0])])
    result = fill(
        Document("a =>", "utf-8", [empty], skipped=[]),
        lambda requests: (Translation(r.source, "b", [], ["c"], 0) for r in requests),
    )
    assert result == (b"a =>b", 1, ["f:1: unmet: c"])


@pytest.mark.parametrize(
    "text",
    [
        xliff_1(unit("<source>A bag</source><target>__A bag</target>")),
        'msgid "A bag"\nmsgstr "__A bag"',
    ],
    ids=["xliff", "po"],
)
def test_symfonys_stub_is_filled_and_never_trained_on(text):
    assert pairs(text) == []
    assert ("A bžg" in filled(text)[0], "__" in filled(text)[0]) == (True, False)
    assert pairs(text.replace("__A bag", "__Taška")) == [("A bag", "__Taška")]


def test_an_empty_target_gains_the_sources_xml_space():
    text, _ = filled(xliff_1(unit('<source xml:space="preserve">a  b</source><target/>')))
    [target] = etree.fromstring(text).iter("{*}target")
    assert (target.text, target.xpath("string(@xml:space)")) == ("ž  b", "preserve")


@pytest.mark.parametrize(
    ("attribute", "conf", "is_used"),
    [
        ('t:status="Rejected"', "", False),
        ('t:status="PartiallyEdited"', "", False),
        ('t:status="AssembledFromFragments"', "", False),
        ('t:status="ManuallyConfirmed"', "", True),
        ('t:confirmed="0"', "", False),
        ('t:confirmed="1"', "", True),
        ("", "RejectedSignOff", False),
        ("", "ApprovedSignOff", True),
    ],
)
def test_only_what_a_translator_accepted_is_training_text(attribute, conf, is_used):
    content = (
        f"<source>aa</source><seg-source>{ONE}</seg-source>"
        f"<target>{ONE.replace('aa', 'b')}</target>"
        f'<t:seg-defs><t:seg id="1" conf="{conf}"/></t:seg-defs>'
    )
    assert pairs(xliff_1(unit(content, attribute))) == [("aa", "b")] * is_used


@pytest.mark.parametrize("has_target", [True, False])
@pytest.mark.parametrize("locked", ["a", "b", "ab"])
def test_trados_locks_hold_on_split_segments_with_or_without_a_target(locked, has_target):
    marks = "".join(f'<mrk mtype="seg" mid="1_x0020_{half}">a</mrk>' for half in "ab")
    records = "".join(f'<t:seg id="1 {h}" locked="{str(h in locked).lower()}"/>' for h in "ab")
    target = f"<target>{marks.replace('>a<', '><')}</target>" * has_target
    before = xliff_1(
        unit(
            f"<source>aa</source><seg-source>{marks}</seg-source>{target}"
            f"<t:seg-defs>{records}</t:seg-defs>"
        )
    )
    text, _ = filled(before)
    written = [m.get("mid")[-1] for m in etree.fromstring(text).iter("{*}mrk") if m.text == "ž"]
    assert written == [half for half in "ab" if half not in locked]
    assert (text == before, filled(text)[0]) == (locked == "ab", text)


def test_an_embedded_original_of_20_mb_is_read_and_kept():
    original = f"<header><internal-file>{'QUJD' * 5_000_000}</internal-file></header>"
    text, _ = filled(xliff_1(unit(A4), original))
    assert (original in text, ">žžžž</target>" in text) == (True, True)


def test_nesting_and_entities_are_still_bounded():
    with pytest.raises(InputError, match="a:1: "):
        opened(xliff_1(unit(f"<source>{'<g>' * 1500}a{'</g>' * 1500}</source>")))
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(7))
    with pytest.raises(InputError, match="is not well-formed"):
        opened(f'<!DOCTYPE xliff [<!ENTITY e0 "aaaa">{entities}]><xliff>&e7;</xliff>')
