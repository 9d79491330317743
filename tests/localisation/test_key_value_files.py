"""JSON, Android strings and Java properties."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from app_files import kind_of, opened, stream, translated, with_counts
from hypothesis import given, settings
from hypothesis import strategies as st

from data_pipeline.localisation.file_formats import registry
from data_pipeline.localisation.file_formats.key_value import tree
from data_pipeline.support.errors import InputError
from lcmt_jax.inference.documents import translate_units

XLIFF = 'xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2"'
ANDROID = rf"""<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE resources [<!ENTITY app "Notes">]>
<resources {XLIFF}>
  <string name="name" translatable="false">My notes</string>
  <string name="link">@string/name</string>
  <string name="tags">Don\'t <b>mix</b> &amp; match &app;\u2026</string>
  <string name="quoted">"It's  \"here\""</string>
  <string name="html"><![CDATA[See <a href="x">this</a> & that]]></string>
  <string name="kept">Open <xliff:g>%1$s</xliff:g> in <xliff:g id="app">Files</xliff:g></string>
  <color name="red">#f00</color>
  <string-array name="sizes">
    <item>Small</item>
    <item>@string/name</item>
  </string-array>
  <plurals name="files">
    <item quantity="one">%1$s has a file</item>
    <item quantity="other">%1$s has <xliff:g id="c">%2$d</xliff:g> files</item>
  </plurals>
</resources>
"""
PROPERTIES = r"""# A comment
a = Can''t open ''{0}'' or '{'this'}'
b:Don't \
    go\u2026
long\ key  Save
c=It has {0,choice,0#no files|1#one file|1<{0} files}.
open.mnemonic=O
flag=true
empty
"""
JSON = """{
  "menu": {"open": "Open \\"it\\"", "size": 1.50, "list": ["One", null, {"x": "\\u00e9"}]},
  "file_one": "{{count}} file",
  "colour": "#ff0000",
  "file_other": "{{count}} files"
}
"""
SAMPLES = {"strings.xml": ANDROID, "a.properties": PROPERTIES, "a.json": JSON}


def entries(name, content):
    data = content.encode() if isinstance(content, str) else content
    return kind_of(name).read_entries(data, Path(name), "en")


def texts(name, content):
    return {entry.key: entry.text for entry in entries(name, content)}


def exclaim(request):
    return with_counts(request) + "!"


def test_entries_have_a_key_a_plain_text_and_a_line():
    assert entries("strings.xml", ANDROID) == [
        ("tags", "Don't <b>mix</b> & match {app}…", 6),
        ("quoted", 'It\'s  "here"', 7),
        ("html", 'See <a href="x">this</a> & that', 8),
        ("kept", "Open %1$s in {app}", 9),
        ("sizes[0]", "Small", 12),
        ("files[one]", "%1$s has a file", 16),
        ("files[other]", "%1$s has %2$d files", 17),
    ]
    assert entries("a.properties", PROPERTIES) == [
        ("a", "Can't open '{0}' or {'0}this{'1}", 2),
        ("b", "Don't go…", 3),
        ("long key", "Save", 5),
        ("c", "It has no files.\nIt has one file.\nIt has {0} files.", 6),
        ("empty", "", 9),
    ]
    assert entries("a.json", JSON)[:3] == [
        ("menu.open", 'Open "it"', 2),
        ("menu.list[0]", "One", 2),
        ("menu.list[2].x", "é", 2),
    ]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_a_file_keeps_its_bytes_and_means_the_same_however_it_is_saved(name, encoding, newline):
    text = SAMPLES[name].replace("utf-8", encoding.removesuffix("-sig"))
    data = text.replace("\n", newline).encode(encoding)
    assert translated(name.upper(), data, lambda request: request.source, "de") == data
    assert entries(name, translated(name, data, exclaim)) == entries(
        name, translated(name, SAMPLES[name], exclaim)
    )


def test_android_strings_are_escaped_and_gain_the_targets_plurals():
    lines = translated("strings.xml", ANDROID, exclaim).splitlines()
    assert [line.strip() for line in lines if line not in ANDROID.splitlines()] == [
        r"""<string name="tags">Don\'t <b>mix</b> &amp; match &app;…!</string>""",
        r"""<string name="quoted">It\'s \u0020\"here\"!</string>""",
        '<string name="html"><![CDATA[See <a href="x">this</a> & that!]]></string>',
        '<string name="kept">Open <xliff:g>%1$s</xliff:g> in '
        '<xliff:g id="app">Files</xliff:g>!</string>',
        "<item>Small!</item>",
        '<item quantity="one">%1$s has a file!</item>',
        '<item quantity="few">%1$s has <xliff:g id="c">%2$d</xliff:g> files [2]!</item>',
        '<item quantity="many">%1$s has <xliff:g id="c">%2$d</xliff:g> files [2]!</item>',
        '<item quantity="other">%1$s has <xliff:g id="c">%2$d</xliff:g> files [5]!</item>',
    ]


@pytest.mark.parametrize(
    ("source", "translation", "written"),
    [
        ("Home", "@home <b>", r'<string name="a">\@home &lt;b&gt;'),
        ("%s percent", "%s % der", '<string name="a">%s %% der'),
        ("Some", "5 % bis 9 %", '<string name="a" formatted="false">5 % bis 9 %'),
        ("<![CDATA[End]]>", "a]]>", '<string name="a"><![CDATA[a]]]]><![CDATA[>]]>'),
    ],
)
def test_a_translation_stays_text_in_android(source, translation, written):
    file = f'<resources><string name="a">{source}</string></resources>'
    expected = f"<resources>{written}</string></resources>"
    assert translated("strings.xml", file, lambda _: translation) == expected


@pytest.mark.parametrize(
    ("source", "written"),
    [
        ("a=Open {0}", r"a=l''\u017e Open {0}"),
        ("a=Open", r"a=l'\u017e Open"),
        ("# é\na=Open", "# é\na=l'ž Open"),
        ("a=Can't open {0}", r"a=l'\u017e Can't open {0}"),
        ("a=Don''t\nb=Go", "a=l''\\u017e Don''t\nb=l''\\u017e Go"),
        (
            "a={0,choice,1#a|1<{0} b}",
            r"a={0,choice,1#l''\u017e a|1<l''''\u017e {0} b [2]}",
        ),
    ],
)
def test_properties_follow_the_files_own_apostrophes_and_encoding(source, written):
    assert translated("a.properties", source, lambda r: f"l'ž {with_counts(r)}") == written


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("{0,choice,0#a|1#b} " * 5, "has over 4 choices"),
        ("{0,choice,0#a|1#b|2#c|3#d|4#e} " * 4, "has over 256 branches"),
    ],
)
def test_a_property_with_too_many_choices_is_reported(value, reason):
    first, second = translate_units(opened("a.properties", f"a={value}\nb=Go"), stream(with_counts))
    assert first.problems == [f"a.properties:1: left untranslated: {reason}; split it"]
    assert (first.edits, second.targets) == ([], 1)


def test_latin_1_properties_stay_latin_1():
    new = translated("a.properties", b"# caf\xe9\na=Caf\xe9\n", lambda r: r.source + "ř")
    assert new == b"# caf\xe9\na=Caf\\u00e9\\u0159\n"


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.text("a ž\U0001f600'\"\\@?&<>]=:#!\n\t\x01\u2003\u2028", min_size=1).filter(str.strip))
def test_any_translation_is_read_back_as_it_was_given(text):
    android = '<resources><string name="a">{}</string></resources>'
    files = [("a.json", '{"a": "x"}'), ("a.properties", "a=x")]
    files += [("strings.xml", android.format(value)) for value in ("x", "<![CDATA[x]]>")]
    for name, content in files:
        if not (name == "a.properties" and "''" in text) and "<a" not in text:
            assert texts(name, translated(name, content, lambda _: text)) == {"a": text}


@pytest.mark.parametrize(
    ("source", "language", "expected"),
    [
        (
            {"n_zero": "None", "n_one": "{{count}} x", "n_other": "{{count}} xs"},
            "cs",
            {"n_zero": "None", "n_one": "{{count}} x [1]", "n_few": "{{count}} xs [2]"}
            | {"n_many": "{{count}} xs [2]", "n_other": "{{count}} xs [5]"},
        ),
        ({"n_one": "An x", "n_other": "{{count}} xs"}, "ja", {"n_other": "{{count}} xs [2]"}),
        (
            {"n": "{{count}} x", "n_plural": "{{count}} xs"},
            "cs",
            {"n_0": "{{count}} x [1]", "n_1": "{{count}} xs [2]", "n_2": "{{count}} xs [5]"},
        ),
        (
            {"p_ordinal_one": "{{count}}st", "p_ordinal_other": "{{count}}th"},
            "de",
            {"p_ordinal_other": "{{count}}th [24]"},
        ),
        ({"sex_other": "Other", "step_one": "A", "step_two": "B"}, "cs", None),
    ],
)
def test_i18next_gets_the_targets_plural_keys(source, language, expected):
    new = translated("a.json", json.dumps(source), language=language)
    assert json.loads(new) == (expected or source)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            {"@@locale": "en", "a": "Hi", "@a": {"description": "Why"}},
            {"@@locale": "cs", "a": "Hi!", "@a": {"description": "Why"}},
        ),
        (
            {"a": {"message": "Hi", "description": "Why", "placeholders": {"p": {"content": "x"}}}},
            {
                "a": {
                    "message": "Hi!",
                    "description": "Why",
                    "placeholders": {"p": {"content": "x"}},
                }
            },
        ),
        (
            {"ok": "OK", "dialog": {"message": "Hi", "description": "Why"}},
            {"ok": "OK!", "dialog": {"message": "Hi!", "description": "Why!"}},
        ),
        ([{"id": "a", "defaultMessage": "Hi"}], [{"id": "a", "defaultMessage": "Hi!"}]),
    ],
)
def test_what_describes_a_message_is_not_translated(source, expected):
    assert json.loads(translated("a.json", json.dumps(source), exclaim)) == expected


def test_an_elision_does_not_quote_an_argument():
    assert translated("a.arb", '{"a": "the {x}"}', lambda _: "l'{x}", "fr") == '{"a": "l’{x}"}'


@pytest.mark.parametrize(
    ("name", "source", "existing", "expected"),
    [
        (
            "a.json",
            '{"a": "A", "b": {"c": "C", "d": ["D", "E"]}, "f": "F", "g": {"h": "H"}}',
            '{\r\n\t"own": "x",\r\n\t"a": "á",\r\n\t"b": {"d": ["ď"]},\r\n\t"f": ""\r\n}',
            '{\r\n\t"own": "x",\r\n\t"a": "á",\r\n\t"b": {"d": ["ď","E!"],"c": "C!"},'
            '\r\n\t"f": "F!",\r\n\t"g": {"h": "H!"}\r\n}',
        ),
        (
            "a.arb",
            '{"a": "A", "@a": {}, "b": "B", "@b": {}}',
            '{ "a": "á"}',
            '{ "a": "á", "b": "B!", "@b": {}}',
        ),
        (
            "a.properties",
            "a=A\nb=Bž\nc=C",
            "# x\nc\na=\\u00e1\\",
            "# x\nc=C!\na=\\u00e1\\\n\nb=B\\u017e!",
        ),
        ("a.properties", "a=1st\na=2nd\n", "a=kept\n", "a=kept\n"),
        (
            "strings.xml",
            f'<resources {XLIFF}><string name="n" translatable="false">N</string>'
            '<string name="a">A <xliff:g>%s</xliff:g></string></resources>',
            "<resources/>",
            f'<resources {XLIFF}><string name="a">A <xliff:g>%s</xliff:g>!</string></resources>',
        ),
    ],
    ids=range(5),
)
def test_an_existing_output_gains_only_its_missing_keys(name, source, existing, expected):
    assert translated(name, source, exclaim, existing=existing) == expected
    assert not opened(name, source, existing=expected).empty_targets


def test_a_kept_copy_is_replaced_on_request_and_a_changed_shape_is_reported():
    source, existing = '{"a": "A",\n"b": "B"}', '{"a": "A", "b": {"c": "C"}}'
    assert opened("a.json", source, existing=existing).skipped == ["a.json:2"]
    new = translated("a.json", source, exclaim, existing=existing, replace_copies=True)
    assert new == '{"a": "A!", "b": {"c": "C"}}'


def test_a_place_is_a_line_of_the_source_although_plural_forms_were_added():
    source = '{"n_one": "x",\n"n_other": "xs",\n"last": "y"}'
    places = [target.place[-1] for target in opened("a.json", source).empty_targets]
    assert places == ["1", "2", "2", "2", "3"]


@pytest.mark.parametrize(
    ("name", "content", "existing", "message"),
    [
        ("a.json", '{"a": "x",\n"b": }', None, "a.json:2: is not valid JSON"),
        ("a.json", "", None, "a.json:1: is not valid JSON"),
        ("a.json", '"text"', None, "a.json:1: has no keys"),
        ("a.json", "[" * 100_000, None, "a.json:1: nests over 100 levels"),
        ("a.json", "{}", "{", "old-a.json:1: is not valid JSON"),
        ("a.json", "{}", "[]", "old-a.json:1: is not a translation of a.json"),
        ("a.arb", "{}", '{"@@locale": "de"}', "old-a.arb:1: is for de, and not cs"),
        ("a.xml", "<resources>\n<string></resources>", None, "a.xml:2: is not well-formed"),
        ("a.xml", "<layout/>", None, "a.xml:1: is <layout> XML"),
        ("a.xml", "<resources>" + "<b>" * 5000, None, "a.xml:1: "),
        ("a.properties", "a=1\nb=C:\\users", None, "a.properties:2: has the broken escape"),
        ("a.properties", b"\x89PNG\r\n", None, "a.properties:1: is an image"),
    ],
    ids=range(12),
)
def test_bad_input_is_refused_with_its_line(name, content, existing, message):
    with pytest.raises(InputError) as error:
        opened(name, content, existing=existing)
    assert str(error.value).startswith(message)


def test_an_oversized_file_is_refused_before_it_is_parsed():
    with pytest.raises(InputError, match="is over 32 MB"):
        opened("a.json", bytes(tree.MAX_BYTES + 1))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.json", '{"source": "A dog."}\n{"source": "A cat."}\n', None),
        ("a.json", '{"source": "A dog.", "terms": ["pes"]}', None),
        ("a.json", '{"en": "A dog.", "proper": {"dog": "pes"}}', None),
        ("a.term.json", '[{"en": "dog", "cs": "pes"}]', None),
        ("a.json", '{\n"source": "Source"\n}', "json"),
        ("a.json", '{"en": "English", "open": "Open"}', "json"),
        ("a.xml", '<!-- <a> --><resources><string name="a"/></resources>', "android"),
        ("colors.xml", '<resources><color name="a"/></resources>', None),
        ("strings.xml", "<LinearLayout/>", None),
    ],
)
def test_other_files_with_these_endings_are_told_apart(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content)
    assert registry.format_of(tmp_path / name) == expected


def awkward(request):
    return f"@l'{request.source} \"ř\\ <& ]]> 9 % d |#"


@pytest.mark.skipif(not shutil.which("aapt2"), reason="needs Android's aapt2")
def test_aapt_reads_the_translation_as_it_was_given(tmp_path):
    (tmp_path / "values").mkdir()
    (tmp_path / "values/strings.xml").write_text(translated("strings.xml", ANDROID, awkward))
    subprocess.run(["aapt2", "compile", "values/strings.xml", "-o", "."], cwd=tmp_path, check=True)
    command = ["aapt2", "dump", "apc", *tmp_path.glob("*.flat")]
    dump = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    assert '"@l\'It\'s  "here" "ř\\ <& ]]> 9 % d |#"' in dump
    assert 'few="@l\'%1$s has %2$d files "ř\\ <& ]]> 9 %% d |#"' in dump


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("javac"), reason="needs a Java development kit")
def test_java_formats_the_translation_as_it_was_given(tmp_path):
    (tmp_path / "a.properties").write_text(translated("a.properties", PROPERTIES, awkward))
    (tmp_path / "Show.java").write_text(
        """class Show { public static void main(String[] keys) throws Exception {
          var values = new java.util.Properties();
          values.load(new java.io.FileInputStream("a.properties"));
          var out = new java.io.PrintStream(System.out, true, "UTF-8");
          for (var key : keys) for (int n : new int[] {1, 5})
            out.println(java.text.MessageFormat.format(values.getProperty(key), n));
        } }"""
    )
    shown = subprocess.check_output(["java", "Show.java", "a", "c"], cwd=tmp_path, text=True)
    sentences = [f"Can't open '{n}' or {{this}}" for n in (1, 5)]
    sentences += ["It has one file.", "It has 5 files."]
    assert shown.splitlines() == [f"@l'{text} \"ř\\ <& ]]> 9 % d |#" for text in sentences]
