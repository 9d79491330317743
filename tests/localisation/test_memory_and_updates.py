"""What a document reuses, redoes and keeps, with a model that only shouts."""

import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from data_pipeline.localisation.file_formats.reports import Counts
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax import Memory
from lcmt_jax.inference import pipeline
from lcmt_jax.inference.repeats import RecentSentences
from lcmt_jax.inference.translation import Translation


@pytest.fixture
def sent(monkeypatch):
    """The sources that reach the model. It refuses one with `refuse` in it."""
    sources = []

    def translate(context, requests, matcher):
        for request in requests:
            if "refuse" in request.source:
                raise InputError(f"{request.place}: is refused")
            sources.extend(filter(None, [request.source]))
            text = re.sub(
                r"<[^>]*>|%\w|(\w)", lambda m: m[0].upper() if m[1] else m[0], request.source
            )
            yield Translation(request.source, text, [], [], 0)

    monkeypatch.setattr(pipeline, "translate", translate)
    return sources


def tmx(*pairs, languages=("en-US", "cs")):
    variants = (
        "".join(
            f'<tuv xml:lang="{a}"><seg>{b}</seg></tuv>' for a, b in zip(languages, p, strict=True)
        )
        for p in pairs
    )
    return f"<tmx><body>{''.join(f'<tu>{v}</tu>' for v in variants)}</body></tmx>"


def xliff(*units, languages=("en", "cs")):
    body = "\n".join(
        f'<trans-unit id="{number}"{"" if unit[0] == " " else ">"}{unit}</trans-unit>'
        for number, unit in enumerate(units)
    )
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2"><file original="a" '
        f'source-language="{languages[0]}" target-language="{languages[1]}" datatype="xml">'
        f"<body>{body}</body></file></xliff>"
    )


def xliff_2(*units):
    body = "".join(f'<unit id="u{number}">{unit}</unit>' for number, unit in enumerate(units))
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" '
        'trgLang="cs" xmlns:mtc="urn:oasis:names:tc:xliff:matches:2.0">'
        f'<file id="f">{body}</file></xliff>'
    )


def targets(result):
    text = re.sub("(?s)<(alt-trans|mtc:matches).*?</\\1>", "", result.content.decode())
    etree.fromstring(result.content)
    return re.findall("<target[^>]*>(.*?)</target>", text)


def fill(translator, text, **options):
    return translator.translate_document(text.encode(), file_format="xliff", **options)


BOLD = '<bpt i="{0}" x="{1}">&lt;b&gt;</bpt>{2}<ept i="{0}">&lt;/b&gt;</ept>'
TAGGED = {
    "a.tmx": tmx(
        (
            f"{BOLD.format(1, 1, 'Dogs')} and {BOLD.format(2, 2, 'cats')}",
            f"{BOLD.format(1, 2, 'Kočky')} a {BOLD.format(2, 1, 'psi')}",
        )
    ),
    "a.xlf": xliff(
        '<source><g id="1">Dogs</g> and <g id="2">cats</g></source>'
        '<target><g id="2">Kočky</g> a <mrk mtype="x-note"><g id="1">psi</g></mrk></target>'
    ),
    "reverse.xlf": xliff(
        '<source><g id="2">Kočky</g> a <g id="1">psi</g></source>'
        '<target><g id="1">Dogs</g> and <g id="2">cats</g></target>',
        languages=("cs", "en"),
    ),
    "a.po": 'msgid "<a href=1>Dogs</a> and <a href=2>cats</a>"\n'
    'msgstr "<a href=2>Kočky</a> a <a href=1>psi</a>"\n',
}


@pytest.mark.parametrize("name", TAGGED)
def test_a_match_takes_the_tags_of_the_text_that_it_serves(translator, sent, write, name):
    memory = write(name, TAGGED[name])
    unit = '<source><g id="8">Dogs</g> and <bx id="9"/>cats<ex id="9"/></source>'
    result = fill(translator, xliff(unit), memory=memory)
    assert targets(result) == ['<bx id="9"/>Kočky<ex id="9"/> a <g id="8">psi</g>']
    assert b'state-qualifier="exact-match"' in result.content
    [line] = translator.translate(["<a id=x>Dogs</a> and <a id=y>cats</a> "], memory=memory)
    assert (line.text, line.reused) == ("<a id=y>Kočky</a> a <a id=x>psi</a> ", True)
    assert (sent, result.counts) == ([], Counts(reused=1))


@pytest.mark.parametrize(
    ("source", "stored", "is_reused"),
    [
        ("Wear a helmet.", "Noste přilbu.", True),
        ("Wear a helmet.", "Noste helmu.", False),
        ("Wear a helmet.", "Noste přilbu, ne čepici.", False),
        ("Open %s now", "Otevřít %s", True),
        ("Open %s now", "Otevřít hned", False),
        ("Open it", "Otevřít %s", False),
        ("Open <b>it</b> now", "Otevřít <b>to hned", False),
        ("Open <b>it</b> now", "Otevřít </b>to<b> hned", False),
        ("Take 25 steps", "Udělejte 52 kroků", False),
        ("Open the file", "Open the file", False),
        ("OK", "OK", True),
    ],
)
def test_a_match_must_pass_the_check(translator, sent, write, source, stored, is_reused):
    memory = write("a.po", f'msgid "{source}"\nmsgstr "{stored}"\n')
    glossary = write("g.csv", "en,cs,status\nhelmet,přilba,\n,čepice,forbidden\n")
    [line] = translator.translate([source], memory=memory, glossary=glossary)
    entry = f'msgid "{source}"\nmsgstr ""\n'.encode()
    result = translator.translate_document(entry, name="b.po", memory=memory, glossary=glossary)
    assert (line.reused, result.reports[0].reused) == (is_reused, is_reused)
    assert (line.text == stored, sent) == (is_reused, [source] * 2 * (not is_reused))


def test_the_later_memory_wins_unless_its_match_lacks_a_term(translator, sent, write):
    old, new = (write(f"{w}.tmx", tmx(("A helmet", w))) for w in ("Přilba", "Helma"))
    results = translator.translate(["A helmet"] * 2, [[], [Term("přilba")]], memory=[old, new])
    assert [result.text for result in results] == ["Helma", "Přilba"]


def test_a_context_chooses_between_matches_and_a_fuzzy_entry_is_none(translator, sent, write):
    entry = 'msgctxt "{}"\nmsgid "Open"\nmsgstr "{}"\n\n'
    stored = entry.format("menu", "Otevřít") + entry.format("state", "Otevřeno")
    memory = write("a.po", stored + '#, fuzzy\nmsgid "Shut"\nmsgstr "Zavřít"\n')
    wanted = entry.format("menu", "") + 'msgid "Shut"\nmsgstr ""\n'
    result = translator.translate_document(wanted.encode(), name="b.po", memory=memory)
    assert [report.translation for report in result.reports] == ["Otevřít", "SHUT"]


def test_the_sentences_of_a_paragraph_are_looked_up_singly(translator, sent, write):
    memory = write("a.tmx", tmx(("A dog runs.", "Pes běží."), ("Wear a helmet.", "Noste přilbu.")))
    lines = ["A dog runs.  It is new. Wear a helmet.", "Wear a helmet. A dog runs."]
    glossary = write("g.csv", "helmet,přilba")
    mixed, whole = translator.translate(lines, memory=memory, glossary=glossary)
    assert (mixed.marked(), mixed.reused) == ("Pes běží.  IT IS NEW. Noste [přilbu].", False)
    assert (whole.text, whole.reused, sent) == ("Noste přilbu. Pes běží.", True, ["It is new."])


def test_reused_lines_are_streamed_and_a_later_mistake_is_still_raised(translator, write):
    def requests():
        yield Request("")
        yield from (Request("A dog") for _ in range(70))
        raise InputError("line 72")

    memory, results = Memory.load(write("a.tmx", tmx(("A dog", "Pes"))), "en", "cs"), []
    with pytest.raises(InputError, match="line 72"):
        results.extend(result.text for result in translator.stream(requests(), memory=memory))
    assert results == [""] + ["Pes"] * 70


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tmx", tmx(("a", "b"), languages=("en", "fr")), "has en, fr, not both en and cs"),
        ("a.xlf", xliff("<source>a</source>", languages=("en", "fr")), "is from en to fr"),
        ("a.tmx", "<tmx><body>", "a.tmx:1: is not well-formed"),
        ("a.md", "text", "is not a translation memory"),
    ],
)
def test_a_memory_that_cannot_serve_is_refused(write, name, content, message):
    with pytest.raises(InputError, match=message):
        Memory.load(write(name, content), "en", "cs")


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (' approved="yes"><source>dog</source><target>pes</target>', "pes"),
        ('<source>dog</source><target state="final">pes</target>', "pes"),
        (' approved="no"><source>dog</source><target>pes</target>', "DOG"),
        ('<source>dog</source><target state="needs-review-translation">pes</target>', "DOG"),
        ("<source>Dog</source><target>pes</target>", "DOG"),
    ],
)
def test_the_files_own_approved_units_are_reused(translator, sent, other, expected):
    assert targets(fill(translator, xliff("<source>dog</source>", other))) == [expected, "pes"]


@pytest.mark.parametrize(
    ("attributes", "offer", "expected"),
    [
        ('match-quality="100%"', "<source>dog</source><target>pes</target>", "pes"),
        ('match-quality="101"', "<target>pes</target>", "pes"),
        ('match-quality="1.0"', "<target>pes</target>", "pes"),
        ('match-quality="99"', "<target>pes</target>", "DOG"),
        ("", "<source>dog</source><target>pes</target>", "DOG"),
        ('match-quality="100"', "<source>hound</source><target>pes</target>", "DOG"),
        ('match-quality="100"', '<target xml:lang="fr">chien</target>', "DOG"),
        ('match-quality="100"', '<target>pes<x id="1"/></target>', "DOG"),
        ('match-quality="100" origin="MT"', "<target>pes</target>", "DOG"),
        ('match-quality="100" alttranstype="rejected"', "<target>pes</target>", "DOG"),
    ],
)
def test_only_a_full_alternative_is_reused(translator, sent, attributes, offer, expected):
    unit = f"<source>dog</source><alt-trans {attributes}>{offer}</alt-trans>"
    assert targets(fill(translator, xliff(unit))) == [expected]


def test_a_full_match_of_xliff_2_keeps_the_mark_that_it_points_at(translator, sent):
    mark = '<mrk id="m" type="mtc:match">{}</mrk>'
    unit = (
        '<mtc:matches><mtc:match ref="#m" similarity="{}"><source>dog <ph id="1"/></source>'
        '<target><ph id="1"/> pes</target></mtc:match></mtc:matches>'
        f"""<segment><source>{mark.format('dog <ph id="1"/>')}</source></segment>"""
    )
    assert targets(fill(translator, xliff_2(unit.format(100), unit.format(80)))) == [
        mark.format('<ph id="1"/> pes'),
        mark.format('DOG <ph id="1"/>'),
    ]


def test_an_update_redoes_only_what_is_outdated(translator, sent):
    states = ("needs-translation", "new", "needs-review-translation", "translated")
    units = [f'<source>a {s}</source><target state="{s}">old</target>' for s in states]
    text = xliff(*units, ' translate="no"><source>a</source>')
    assert fill(translator, text).counts == Counts(skipped=5, flagged=2)
    result = fill(translator, text, update=True)
    assert targets(result) == ["A NEEDS-TRANSLATION", "A NEW", "old", "old"]
    assert result.counts == Counts(translated=2, skipped=3)
    assert fill(translator, result.content.decode(), update=True).content == result.content
    segment = '<segment state="{0}"><source>{0}</source><target>old</target></segment>'
    text = xliff_2(segment.format("initial"), segment.format("final"))
    assert targets(fill(translator, text, update=True)) == ["INITIAL", "old"]


START, END = '<sm id="m" translate="no"/>', '<em startRef="m"/>'


@pytest.mark.parametrize(
    "sources",
    [
        ['A <mrk id="m" translate="no">kept &amp; <pc id="1">kept</pc></mrk> B'],
        [f'A {START}kept &lt; <ph id="1"/> kept{END} B'],
        [f'A {START}kept <pc id="1">kept{END} B</pc> C'],
        [f"A {START}kept", "kept", f"kept{END} B"],
        [f'<sm id="c" type="comment"/>A<em startRef="c"/> {START}kept{END}'],
    ],
)
def test_a_span_that_is_not_to_be_translated_never_reaches_the_model(translator, sent, sources):
    def lower(text):
        return re.sub(r"\b[ABC]\b", lambda letter: letter[0].lower(), text)

    unit = "".join(f"<segment><source>{lower(text)}</source></segment>" for text in sources)
    assert targets(fill(translator, xliff_2(unit))) == sources
    assert "kept" not in "".join(sent)


def test_a_refused_unit_costs_no_other(translator, sent):
    words = ("refuse", "a", "refuse", "refuse", "b", "c" * 1_000_001, "d")
    result = fill(translator, xliff(*(f"<source>{word}</source>" for word in words)))
    assert (targets(result), result.counts) == (["A", "B", "D"], Counts(3, 0, 4, 4))
    assert result.problems[1] == "the document:3: left untranslated: is refused"


def test_a_unit_with_too_many_terms_costs_no_other(translator, write):
    text = xliff(f"<source>{'dog ' * 101}</source>", "<source>25</source>")
    result = fill(translator, text, glossary=write("g.csv", "dog,pes"))
    assert (targets(result), "over the limit" in result.problems[0]) == (["25"], True)


@settings(max_examples=50)
@given(st.lists(st.lists(st.sampled_from("abcdef"), max_size=6), max_size=6), st.integers(1, 6))
def test_a_recent_sentence_is_translated_once(windows, most):
    recent, computed = RecentSentences(most), []

    def compute(new):
        computed.append([request.source for request in new])
        return [request.source.upper() for request in new]

    for number, window in enumerate(windows):
        requests = [Request(source, place=f"{number}:{i}") for i, source in enumerate(window)]
        assert recent.results(requests, compute) == [source.upper() for source in window]
        assert len(set(computed[-1])) == len(computed[-1]) and len(recent._results) <= most
    if most == 6:
        assert sorted(s for new in computed for s in new) == sorted({s for w in windows for s in w})


def test_the_model_sees_a_sentence_again_only_with_other_terms(translator, monkeypatch):
    class Drafted(Exception):
        pass

    def draft(context, sentences):
        raise Drafted([(s.source, len(s.terms)) for s in sentences])

    monkeypatch.setattr(pipeline, "draft", draft)
    lines = ["A dog runs. A cat sits.", "A cat sits.", "A dog runs.", "A dog runs."]
    with pytest.raises(Drafted) as caught:
        translator.translate(lines, [[], [], [], ["pes"]])
    assert caught.value.args[0] == [("A dog runs.", 0), ("A cat sits.", 0), ("A dog runs.", 1)]


@pytest.mark.parametrize("name", ["focus.en-cs.xliff", "weblate-v2.en-cs.xliff"])
def test_a_real_file_is_refilled_from_itself(translator, sent, real_data, tmp_path, name):
    original, output = real_data / "memories" / name, tmp_path / name
    same = translator.translate_document(original)
    assert same.reports or same.content == original.read_bytes()
    emptied = re.sub(rb"(?s)<target\b.*?</target>", b"", original.read_bytes())
    result = translator.translate_document(emptied, output, name=name, memory=original)
    assert result.counts.reused > 0.7 * len(result.reports) or len(result.reports) < 10
    if not shutil.which("xmllint"):
        pytest.skip("xmllint is not installed")
    subprocess.run(["xmllint", "--noout", output], check=True)
