"""ICU messages, and the plural forms, wrapped paragraphs and updates of PO files."""

import json
import shutil
import subprocess

import pytest
from app_files import opened, stream, translated, with_counts
from translate.storage import pypo

from data_pipeline.localisation.plurals import count_placeholder, target_forms
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.inference.documents import requests_of

needs_gettext = pytest.mark.skipif(not shutil.which("msgmerge"), reason="needs GNU gettext")


@pytest.mark.parametrize(
    ("language", "hides_count", "numbers"),
    [
        ("cs", False, {"one": 1, "few": 2, "many": 2, "other": 5}),
        ("de-AT", True, {"one": 1, "other": 2}),
        ("fr", True, {"one": 1, "many": 1_000_000, "other": 2}),
        ("ro", False, {"one": 1, "few": 2, "other": 20}),
        ("ru", True, {"one": 21, "few": 2, "many": 5, "other": 2}),
        ("ar", False, {"zero": 0, "one": 1, "two": 2, "few": 3, "many": 11, "other": 100}),
        ("ja", False, {"other": 2}),
    ],
)
def test_each_category_gets_a_number_that_selects_it(language, hides_count, numbers):
    forms = target_forms({"one", "other"}, ("en", language), singular_hides_count=hides_count)
    assert forms == {name: ("one" if n == 1 else "other", n) for name, n in numbers.items()}


@pytest.mark.parametrize(
    ("singular", "plural", "count"),
    [
        ("%1$s has %2$d file", "%1$s has %2$d files", "%2$d"),
        ("%1$d of %2$d file in %3$d", "%1$d of %2$d files in %3$d", "%2$d"),
        ("One file in {0}", "{1} files in {0}", "{1}"),
        ("%s new file", "%s new files", "%s"),
        ("{{country}}: {{count}}", "{{country}}: {{count}}", "{{count}}"),
        ("Delete the file in %s", "Delete the files in %s", None),
    ],
)
def test_the_count_is_told_from_other_arguments(singular, plural, count):
    assert count_placeholder(singular, plural) == count


def icu(message, function=with_counts, language="de", **fields):
    [result] = stream(function, language)([Request(message, **fields)])
    return result


@pytest.mark.parametrize(
    ("language", "source", "expected"),
    [
        (
            "cs",
            "You have {n, plural, =0 {nothing} one {# file} other {# files}}.",
            "{n, plural, =0 {You have nothing.} one {You have # file. [1]} "
            "few {You have # files. [2]} many {You have # files. [2]} "
            "other {You have # files. [5]}}",
        ),
        (
            "de",
            "{n, plural, offset:1 =1 {Me} one {Me and # of {n}} other {Me and # more}}",
            "{n, plural, offset:1 =1 {Me} one {Me and # of {n} [1] [2]} other {Me and # more [2]}}",
        ),
        (
            "de",
            "{n, selectordinal, one {#st} two {#nd} few {#rd} other {#th}} try",
            "{n, selectordinal, other {#th try [24]}}",
        ),
        (
            "ja",
            "{n, plural, other {# x}} for {g, select, f {her} other {them}}",
            "{g, select, f {{n, plural, other {# x for her [2]}}} "
            "other {{n, plural, other {# x for them [2]}}}}",
        ),
        (
            "ja",
            "No. #1: {a, plural, other {# x}} in {b, plural, other {# y}}",
            "{a, plural, other {{b, plural, other {No. '#'1: {a, number} x in # y [2] [3]}}}}",
        ),
        (
            "de",
            "{g, select, other {It''s '{g}', not {g}\n  Bye }}",
            "{g, select, other {It''s '{g}', not {g}\n  Bye }}",
        ),
    ],
    ids=range(6),
)
def test_branches_are_whole_sentences_in_the_targets_categories(language, source, expected):
    assert icu(source, language=language).text == expected


def test_a_translated_branch_is_escaped():
    result = icu("{n, plural, other {{x}}}", lambda _: "it's l'{x} # } '", "ja")
    assert result.text == "{n, plural, other {it's l''{x} '#' '}' ''}}"


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("{n, plural, one {x}}", "not well-formed"),
        ("{n, plural, other {x}", "not well-formed"),
        ("{n, select, other {" * 500 + "}}" * 500, "over 20 levels"),
        ("{n, select, a {x} other {y}}" * 11, "over 1024 branches"),
    ],
    ids=range(4),
)
def test_a_bad_message_is_reported_and_costs_no_other_line(message, reason):
    bad, good = stream(lambda request: request.source.upper())([Request(message), Request("a")])
    assert (bad.text, bad.untranslated, good.text) == (message, True, "A")
    assert reason in bad.unmet[0]


def test_a_term_goes_to_the_branches_that_have_its_source():
    terms = (Term("Datei", "file"), Term("Datei", "file"), Term("neu"))
    message = "{g, select, a {a file} b {no idea} other {file to file}}"
    result = icu(message, lambda r: " ".join(term.label for term in r.terms), terms=terms)
    assert result.text == "{g, select, a {Datei neu} b {neu} other {Datei Datei neu}}"


def test_a_mistake_in_the_input_comes_after_the_lines_before_it():
    def requests():
        yield Request("{g, select, other {a}}")
        raise InputError("bad")

    results = stream(with_counts)(requests())
    assert next(results).text == "{g, select, other {a}}"
    with pytest.raises(InputError):
        next(results)


def test_the_translator_reports_terms_at_their_place_in_the_message(translator):
    message = "{g, select, f {She} other {He}} comes with a helmet."
    request = Request(message, (Term("přilba", "helmet"),))
    [result] = translator.stream([request], batch_size=5)
    assert result.text == "{g, select, f {Přichází s přilbou.} other {Přichází s přilbou.}}"
    assert [term.span for term in result.terms] == [(26, 33), (54, 61)]
    assert result.unmet == []


def test_the_terms_command_looks_in_every_branch(lcmt, write):
    glossary = write("g.csv", "dog,pes\ncat,kočka")
    path = write("a.txt", "{n, plural, =0 {a cat} one {# dog} other {# dogs}}")
    out = lcmt("terms", "--source-lang=en", "--target-lang=cs", "--glossary", glossary, path)[1]
    assert {term["target"] for term in json.loads(out)["terms"]} == {"kočka", "pes"}


def catalogue(rule, entries):
    header = f"Content-Type: text/plain; charset=UTF-8\\nPlural-Forms: {rule}\\n"
    return f'msgid ""\nmsgstr "{header}"\n\n{entries}'


def targets(text):
    units = pypo.pofile.parsestring(text.encode()).units[1:]
    return [list(map(str, getattr(unit.target, "strings", [unit.target]))) for unit in units]


FILES = '#, c-format\nmsgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
CZECH = ["One file", "%d files [2]", "%d files [5]"]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("nplurals=3; plural=(n==1) ? 0 : (n>=2 && n<=4) ? 1 : 2;", CZECH),
        ("nplurals=INTEGER; plural=EXPRESSION;", CZECH),
        ("nplurals=3; plural=n/0;", CZECH),
        ("nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;", ["%d files [0]", *CZECH[:2]]),
        ("nplurals=2; plural=n%10!=1 || n%100==11;", ["%d files [21]", "%d files [2]"]),
        ("nplurals=1; plural=0;", ["%d files [2]"]),
    ],
)
def test_po_forms_follow_the_files_rule(rule, expected):
    new = translated("a.po", catalogue(rule, FILES))
    assert (targets(new), "INTEGER" in new) == ([expected], False)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (
            "Copy each file to the folder that the last\nargument names, or to the home folder of\n"
            "Alice.\n\nSee the manual.\n",
            [
                "Copy each file to the folder that the last argument names, or to the home "
                "folder of Alice.",
                "See the manual.",
            ],
        ),
        (
            "  -a, --all   do not ignore the entries that\n              start with a dot\n"
            "  -b          print escapes\n",
            ["do not ignore the entries that start with a dot", "print escapes"],
        ),
        ("cannot open the file\ncannot read the file", None),
        ("The name of the file: %s\nThe size of the file: %d", None),
        ("- remove all of the files\n- keep all of the folders", None),
        ("y - apply this change now\nn - skip this change now", None),
        ("Unsaved changes in this file\nDo you want to save them", None),
    ],
    ids=range(7),
)
def test_only_a_hard_wrap_is_joined(text, lines):
    source = catalogue("", f'msgid "{pypo.escapeforpo(text)}"\nmsgstr ""\n')
    seen = [request.source for request in requests_of(opened("a.po", source)) if request.source]
    assert seen == (lines or text.split("\n"))
    assert targets(translated("a.po", source)) == [[text]]


def test_a_paragraph_is_wrapped_again_at_its_own_width():
    entry = 'msgid "  This line has just forty letters in it and\\n  goes on.\\n"\nmsgstr ""\n'
    new = translated("a.po", catalogue("", entry), lambda _: "slovo " * 15 + "konec")
    row = "  " + " ".join(["slovo"] * 7) + "\n"
    assert targets(new) == [[f"{row}{row}  slovo konec\n"]]


def test_a_po_file_may_mix_its_line_endings():
    source = 'msgid ""\r\nmsgstr ""\r\n\r\nmsgid "a"\nmsgstr ""\n\nmsgid "b"\r\nmsgstr ""\r\n'
    assert targets(translated("a.po", source).replace("\r", "")) == [["a"], ["b"]]


def test_an_unchanged_label_keeps_its_access_key_in_place():
    assert targets(translated("a.po", 'msgid ""\nmsgstr ""\n\nmsgid "Con&nect"\nmsgstr ""\n')) == [
        ["Con&nect"]
    ]


@needs_gettext
@pytest.mark.parametrize("flags", [[], ["--previous"]])
def test_update_redoes_what_msgmerge_guessed_and_not_its_own_work(tmp_path, flags):
    def merged(text, *sources):
        (tmp_path / "a.po").write_text(text)
        entries = "".join(f'msgid "{source}"\nmsgstr ""\n\n' for source in sources)
        (tmp_path / "a.pot").write_text(catalogue("", entries))
        command = ["msgmerge", "-q", *flags, "a.po", "a.pot"]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    def updated(text):
        return translated("a.po", text, lambda request: request.source.upper(), update=True)

    old = catalogue("", 'msgid "Open the file"\nmsgstr "Otevřít"\n\nmsgid "Quit"\nmsgstr "Konec"\n')
    guessed = merged(old, "Open the files", "Quit", "Print it")
    assert targets(translated("a.po", guessed)) == [["Otevřít"], ["Konec"], ["Print it"]]
    first = updated(guessed)
    assert (targets(first), "#|" in first) == ([["OPEN THE FILES"], ["Konec"], ["PRINT IT"]], False)
    again = merged(first, "Open all the files", "Quit", "Print it")
    assert [t.sources for t in opened("a.po", again, update=True).empty_targets] == [
        ["Open all the files"]
    ]
    assert not opened("a.po", updated(again), update=True).empty_targets
    assert updated(again).count("lcmt-source") == 2


@needs_gettext
def test_msgfmt_accepts_a_percent_sign_that_the_model_wrote():
    source = catalogue("nplurals=INTEGER; plural=EXPRESSION;", FILES)
    new = translated("a.po", source, lambda request: f"{request.source} 5 % dat")
    assert targets(new)[0][1] == "%d files 5 %% dat"
    command = ["msgfmt", "--check-format", "--use-fuzzy", "-o", "-", "-"]
    subprocess.run(command, input=new.encode(), check=True, capture_output=True)
