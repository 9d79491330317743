"""Paragraphs, placeholders, and filling XLIFF and PO files."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from translate.storage import pypo, xliff, xliff2

from data_pipeline.localisation.access_keys import take_access_key
from data_pipeline.localisation.file_formats.po import open_po
from data_pipeline.localisation.file_formats.xliff_targets import open_xliff
from data_pipeline.localisation.placeholders import Masked, masked_alike
from data_pipeline.terminology.splitting import split_sentences
from lcmt_jax.compat.documents import fill
from lcmt_jax.inference.translation import Translation

PLACEHOLDERS = [
    "%s",
    "%1$d",
    "%(n).2f",
    "%@",
    "%1",
    "{name}",
    "{0}",
    "{{ a }}",
    "${x}",
    "<br/>",
    "&amp;",
]


RARER = [
    "%Ln",
    "%1$S",
    "%'d",
    "$1",
    "%Y",
    "%2$#@n@",
    "%<PRIu64>",
    "%<n>s",
    "%1!s!",
    "{{{a}}}",
    "[b]",
    "%NAME%",
]


def test_sentences_end_where_a_reader_ends_them():
    sentences = [
        "Dr. Brown met Tom.",
        "See Art. III, e.g. its end!",
        "Use .NET 2.0.",
        "“Why?”",
        "No.",
    ]
    assert split_sentences(" ".join(sentences), "en-GB") == sentences


@given(st.lists(st.sampled_from([*PLACEHOLDERS, "<b>", "</b>", "X1", " ", " ", "word", ".", "("])))
def test_a_model_that_copies_gives_back_the_text(parts):
    source = " ".join("".join(parts).split())
    masked = Masked.of(source)
    assert masked.restore(" ".join(masked.text.split())) == (source, [])


@pytest.mark.parametrize(
    "placeholder", [*PLACEHOLDERS, *RARER, "https://a.example/b?c=d", '<a href="x y">']
)
def test_the_model_never_sees_a_placeholder(placeholder):
    assert (
        Masked.of(f"Save 5%off {placeholder}, now 100% sure.").text
        == "Save 5%off X1, now 100% sure."
    )


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("a <b>big</b> cat", "X1 velká X2 kočka", "<b>velká</b> kočka"),
        ("%s invited %s", "X2 byl pozván X1", ["%s out of place"] * 2),
        ("%d%% done", "X1 hotovo", "%d%% hotovo"),
        ("Page %1", "Strana %d X1", ["%d"]),
        ("%dpx", "X1 px", "%dpx"),
        ("%sX1", "Y1 X1", "%sX1"),
        ("{a} of {b}", "X2 z X1 X1 X7", "{b} z {a}"),
        ("%1$s of %2$d", "X2 z X1", "%2$d z %1$s"),
        ("%dpx", "X1 bodů", "%d bodů"),
        ("%s of %d", "X2 z X1", ["%s out of place", "%d out of place"]),
        ("a <b>big</b> cat", "X2 velká X1", ["<b> out of place", "</b> out of place"]),
        ("Hello {name}", "Ahoj X12", ["{name}"]),
        ("{n, plural, one {# file} other {# files}}", "", ["an ICU plural message"]),
    ],
)
def test_placeholders_come_back_whole_or_not_at_all(source, output, expected):
    restored = Masked.of(source).restore(output)
    assert restored == ((expected, []) if isinstance(expected, str) else (source, expected))


def test_a_placeholder_that_a_term_holds_too_is_not_lost():
    masked = Masked.of("Open %s and close %s", ["soubor %s"])
    assert masked.restore("Otevřít soubor %s") == (masked.source, ["%s"])
    assert masked.restore("Otevřít soubor %s a zavřít %s").problems == []


def test_prose_holds_neither_code_nor_an_access_key():
    assert Masked.of("20%-off").text == "20%-off"
    assert take_access_key("Use the _id field.") == ("Use the _id field.", None)
    assert take_access_key("Save _As...")[0] == "Save As..."


def test_a_paragraph_is_translated_sentence_by_sentence_with_its_terms(translator, write):
    paragraph = "He buys a book. She comes with a helmet."
    glossary = write("g.csv", "helmet,přilba\nname,jméno")
    options = {"glossary": glossary, "batch_size": 5}
    split, code, named = translator.translate(
        [paragraph, " %d / %d", "He buys a {name}."], **options
    )
    assert split.text == "Kupuje knihu. Přichází s přilbou."
    assert split.text[slice(*split.terms[0].span)] == "přilbou"
    assert code.text == "%d / %d"
    assert (named.text.count("{name}"), named.terms, named.unmet) == (1, [], [])
    assert translator.translate([paragraph] * 2, verbatim=True, **options)[0].text != split.text


@pytest.mark.parametrize("mode", ["none", "learned", "forced"])
def test_every_mode_keeps_placeholders(translator, mode):
    for result in translator.translate(["He buys a %s."] * 2, mode=mode, batch_size=5):
        assert (result.text.count("%s"), result.untranslated) == (1, False)


def shout(requests):
    """Translates into capitals, and loses the placeholders of any text with `lose` in it."""
    for request in requests:
        masked = Masked.of(request.source)
        text, problems = masked.restore("" if "lose" in masked.text else masked.text.upper())
        yield Translation(request.source, text, [], problems, 0, untranslated=bool(problems))


def before_and_after(template):
    """`⟦old¦new⟧` marks a change."""
    parts = [part.split("¦") for part in template.replace("⟧", "⟦").split("⟦")]
    return "".join(part[0] for part in parts), "".join(part[-1] for part in parts)


REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
XLIFF_1 = f"""<?xml version='1.0' encoding='ENCODING' ?>
<!-- <target/> --><xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version='1.2'>
<file source-language="en" original="a>b"  datatype="x"><body>
  <trans-unit id='1'>
    <source>a <g id='1'>č</g> &amp; <x id="2" /> &#x1F600; %s
 next</source>⟦¦
    <target {REVIEW}>A <g id='1'>Č</g> &amp; <x id="2" /> SMILE %s
 NEXT</target>⟧
    <note></note></trans-unit>
  <trans-unit id='2'><source><![CDATA[<b>a</b> < b]]></source>⟦<target state='new' x='1'/>¦<target x='1' {REVIEW}>&lt;b&gt;A&lt;/b&gt; &lt; B</target>⟧</trans-unit>
  <trans-unit id='3'><source>kept</source><target>as &#105;t was</target></trans-unit>
  <trans-unit id='4' translate="no"><source>kept</source></trans-unit>
  <trans-unit id='5'><source>lose <ph id="1">%s</ph></source><target> </target>⟦¦<note from="lcmt">left untranslated: &lt;ph id="1"&gt;%s&lt;/ph&gt;</note>⟧</trans-unit>
  <trans-unit id='6'><source>a <bpt id="1">{{</bpt>b<ept id="1">}}</ept></source>⟦<target></target>¦<target {REVIEW}>A <bpt id="1">{{</bpt>B<ept id="1">}}</ept></target>⟧</trans-unit>
</body></file></xliff>
"""
XLIFF_2 = """<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"⟦¦ trgLang="cs"⟧>
<x:file id="f"><x:unit id="u"><x:segment⟦ state="initial"¦ state="translated" subState="lcmt:needs-review"⟧><x:source xml:space="preserve"> a <x:pc id="1">b</x:pc>
</x:source>⟦¦<x:target xml:space="preserve"> A <x:pc id="1">B</x:pc>
</x:target>⟧</x:segment><x:segment⟦¦ state="translated" subState="lcmt:needs-review"⟧><x:source>c</x:source>⟦¦<x:target>C</x:target>⟧</x:segment></x:unit></x:file></x:xliff>"""
PO = r'''msgid ""
msgstr ""
"Content-Type: text/plain; charset=ENCODING\n"
⟦¦#, fuzzy
⟧msgid "say \"č\"\n"
msgstr "⟦¦SAY \"Č\"\n⟧"


#: a.c:1
#,⟦¦ fuzzy,⟧ c-format
msgctxt ""
"long"
msgid   "%d file"
msgid_plural "%d files"
msgstr[0] "⟦¦%d FILE⟧"
msgstr[1] "⟦¦%d FILES⟧"
msgstr[2] "⟦¦%d FILES⟧"

⟦¦# lcmt: left untranslated: %s
⟧msgid "lose %s"
msgstr ""

msgid "kept"
msgstr "as "
  "it was"

#~ msgid "old"
#~ msgstr ""

# note
⟦¦#, fuzzy
⟧#| msgid "first"
msgid "last"
msgstr "⟦"
"¦LAST⟧"'''


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "windows-1250"])
def test_filling_xliff_changes_nothing_else(encoding, newline, tmp_path):
    smile = "&#128512;" if encoding == "windows-1250" else "😀"
    text = XLIFF_1.replace("ENCODING", encoding).replace("SMILE", smile).replace("\n", newline)
    before, after = (version.encode(encoding) for version in before_and_after(text))
    content, filled, [problem] = fill(open_xliff(before, tmp_path / "a", ("en", "cs")), shout)
    assert (content, filled) == (after, 3)
    assert problem.endswith('a:11: left untranslated: <ph id="1">%s</ph>')
    assert xliff.xlifffile.parsestring(content).units[1].target == "<b>A</b> < B"


TRADOS = f"""<xliff xmlns:sdl="sdl"><file><body><trans-unit id="1"><source>a. b. c.</source>
<seg-source><mrk mtype="seg" mid="1">a.</mrk> <mrk mtype="seg" mid="2">b.</mrk><mrk mtype="seg" mid="3">c.</mrk></seg-source>
<target⟦¦ {REVIEW}⟧><mrk mtype="seg" mid="1">x</mrk> <mrk mtype="seg" mid="2"⟦/>¦>B.</mrk>⟧<mrk mtype="seg" mid="3"/></target>
<sdl:seg-defs><sdl:seg id="3" locked="true"/></sdl:seg-defs></trans-unit>
<trans-unit id="2"><source>a. b</source><seg-source><x id="1"/><mrk mtype="seg" mid="1">a.</mrk> <mrk mtype="seg" mid="2">b
    c</mrk></seg-source>⟦¦<target {REVIEW}><x id="1"/><mrk mtype="seg" mid="1">A.</mrk> <mrk mtype="seg" mid="2">B C</mrk></target>⟧</trans-unit>
<trans-unit id="3"><source>e&amp;xit &lt;br&gt; &lt;a
href="b"&gt;c&lt;/a&gt;</source>⟦¦<target {REVIEW}>E&amp;XIT &lt;br&gt; &lt;a
href="b"&gt;C&lt;/a&gt;</target>⟧</trans-unit>
<trans-unit id="4"><source>copy</source><target state="new">copy</target></trans-unit></body></file></xliff>"""


def test_marked_sentences_are_filled_one_by_one_and_access_keys_return(tmp_path):
    before, after = (version.encode() for version in before_and_after(TRADOS))
    document = open_xliff(before, tmp_path / "a", ("en", "cs"))
    assert fill(document, shout) == (after, 3, [])
    assert document.skipped == [f"{tmp_path}/a:9"]


def test_unfinished_targets_are_named_and_left_alone(tmp_path):
    one, two = (f'<mrk mtype="seg" mid="{n}">Text {n}.</mrk>' for n in (1, 2))
    text = f"""<xliff><file>
    <trans-unit><source>a</source><target state="needs-translation">TODO</target></trans-unit>
    <trans-unit><source>b</source><target>b</target></trans-unit>
    <trans-unit><source>c</source><seg-source>{one}{two}</seg-source><target>{one}</target></trans-unit>
    </file></xliff>"""
    document = open_xliff(text.encode(), tmp_path, ("en", "cs"))
    assert (document.empty_targets, document.skipped) == ([], [f"{tmp_path}:2", f"{tmp_path}:4"])


COPIES = [
    f"""<xliff><file>
    <trans-unit><source>a <x id="1"/></source><target ⟦state="new">a¦{REVIEW}>A⟧ <x id="1"/></target></trans-unit>
    <trans-unit><source>OK</source><target ⟦state="needs-translation"¦{REVIEW}⟧>OK</target></trans-unit>
    <trans-unit><source>c</source><target state="translated">c</target></trans-unit>
    <trans-unit><source>d</source><target state="new">someone's draft</target></trans-unit>
    </file></xliff>""",
    """<xliff trgLang="cs"><file><unit>
    <segment state=⟦"initial"¦"translated" subState="lcmt:needs-review"⟧><source>a</source><target>⟦a¦A⟧</target></segment>
    <segment state=⟦"initial"¦"translated" subState="lcmt:needs-review"⟧><source>OK</source><target>OK</target></segment>
    <segment state="final"><source>c</source><target>c</target></segment>
    </unit></file></xliff>""",
]


@pytest.mark.parametrize(("text", "drafts"), [(COPIES[0], 1), (COPIES[1], 0)])
def test_only_unconfirmed_copies_are_replaced_and_only_once(text, drafts, tmp_path):
    before, after = (version.encode() for version in before_and_after(text))
    assert open_xliff(before, tmp_path, ("en", "cs")).empty_targets == []
    document = open_xliff(before, tmp_path, ("en", "cs"), replace_copies=True)
    assert fill(document, shout) == (after, 2, [])
    again = open_xliff(after, tmp_path, ("en", "cs"), replace_copies=True)
    assert (again.empty_targets, len(again.skipped)) == ([], drafts)


def test_strict_fails_until_the_copies_are_replaced(lcmt, model_folder, write):
    text = "She comes with a helmet."
    unit = f'<trans-unit><source>{text}</source><target state="new">{text}</target></trans-unit>'
    path, glossary = write("a.xlf", f"<xliff><file>{unit}</file></xliff>"), "helmet,přilba"
    flags = ("--model", model_folder, "--batch-size=5", "--glossary", write("g.csv", glossary))
    status, _, err = lcmt("translate", *flags, path, "--strict")
    assert (status, "copies the source, --replace-copies" in err) == (1, True)
    status, out, _ = lcmt("translate", *flags, path, "--strict", "--replace-copies")
    assert (status, ">Přichází s přilbou.</target>" in out) == (0, True)


def test_terms_previews_a_files_empty_targets_and_names_an_entry_with_an_access_key(lcmt, write):
    path = write("a.po", 'msgid "New &helmet\\n"\nmsgstr ""\n\nmsgid "helmet"\nmsgstr "helma"\n')
    glossary = write("g.csv", "helmet,přilba\nR&D,výzkum\n&About,O &aplikaci\n")
    _, out, err = lcmt(
        "terms", "--source-lang=en", "--target-lang=cs", "--glossary", glossary, path
    )
    terms = [{"source": "helmet", "target": "přilba"}]
    assert json.loads(out) == {"source": "New helmet", "terms": terms, "avoid": []}
    assert ("g.csv:3: will not match a label" in err, "more: line" in err) == (True, False)


def test_terms_after_a_tab_in_plain_text_get_one_warning(lcmt, write):
    flags = ("--source-lang=en", "--target-lang=cs", "--glossary", write("g.csv", "dog,pes"))
    path = write("a.txt", "\tA dog.\nA cat.\tkočka\nA hen.\tslepice\n")
    err = lcmt("terms", *flags, path)[2]
    assert ("a.txt:2: has a tab" in err, "a.txt:3" in err) == (True, False)
    assert "has a tab" not in lcmt("terms", *flags, path, "--input-format=text")[2]


def test_a_template_gets_its_charset_and_the_languages_plural_forms(tmp_path):
    before, after = before_and_after(
        'msgid ""\nmsgstr "Content-Type: text/plain;charset=⟦CHARSET¦UTF-8⟧\\nPlural-Forms: nplurals=3;\\n"\n\n'
        '⟦¦#, fuzzy\n⟧msgid "ž"\nmsgid_plural "b"\nmsgstr[0] "⟦¦Ž⟧"\nmsgstr[1] "⟦¦B"\nmsgstr[2] "B⟧"\n\n'
        'msgid "bell\\a"\nmsgstr ""\n'
    )
    document = open_po(before.encode(), tmp_path, ("en", "cs"))
    assert (fill(document, shout).content.decode(), len(document.skipped)) == (after, 1)


def test_training_pairs_get_the_stand_ins_that_translation_uses():
    assert masked_alike("%1$s of {n}px", "{n}px z %1$s") == ("X1 of X2 px", "X2 px z X1")
    assert masked_alike("%s of %d", "z %d") == ("%s of %d", "z %d")


def test_filling_xliff_2(tmp_path):
    before, after = (version.encode() for version in before_and_after(XLIFF_2))
    assert fill(open_xliff(before, tmp_path, ("en", "cs")), shout) == (after, 2, [])
    assert [unit.target.strip() for unit in xliff2.Xliff2File.parsestring(after).units][-1] == "C"


@pytest.mark.parametrize(("encoding", "newline"), [("UTF-8", "\n"), ("CP1250", "\r\n")])
def test_filling_po_changes_nothing_else(encoding, newline, tmp_path):
    text = PO.replace("ENCODING", encoding).replace("\n", newline)
    before, after = (version.encode(encoding) for version in before_and_after(text))
    content, filled, [problem] = fill(open_po(before, tmp_path / "a", ("en", "cs")), shout)
    assert (content, filled) == (after, 3)
    assert problem.endswith("a:18: left untranslated: %s")
    as_utf8 = content.decode(encoding).replace(encoding, "UTF-8").encode()
    fuzzy = [unit.target for unit in pypo.pofile.parsestring(as_utf8).units if unit.isfuzzy()]
    assert fuzzy == ['SAY "Č"\n', "%d FILE", "LAST"]


def test_the_command_fills_a_file_in_place_with_the_glossary(lcmt, model_folder, write):
    entries = ["She comes with a helmet.", "{n, plural, one {#}}"]
    path = write("a.po", "".join(f'msgid "{text}"\nmsgstr ""\n\n' for text in entries))
    flags = (
        "--model",
        model_folder,
        "--batch-size=5",
        "--glossary",
        write("g.csv", "helmet,přilba"),
    )
    status, out, err = lcmt("translate", *flags, path, "--output", path, "--strict")
    assert (status, out) == (1, "")
    assert [u.target for u in pypo.pofile.parsefile(str(path)).units] == ["Přichází s přilbou.", ""]
    assert "a.po:4: left untranslated: the ICU message is not well-formed" in err
    assert "Filled 1 of 2" in err

    german = write("de.xlf", before_and_after(XLIFF_2)[1].replace('"cs"', '"de"'))
    before = german.read_bytes()
    status, _, err = lcmt("translate", *flags, german, "--output", german)
    assert (status, "de.xlf:2: is from en to de" in err, german.read_bytes()) == (2, True, before)
