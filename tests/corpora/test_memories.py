"""Translation memories as corpora."""

import gzip
import itertools

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_pipeline.corpora.corpus import SPLITS, open_corpus
from data_pipeline.corpora.translation_memory import TranslationMemory, split_pairs
from data_pipeline.support.errors import InputError

PAIRS = [("Open the file, please.", "Otevřete soubor, prosím."), ('"Save" it', "„Uložit“ to")]
TMX = """<?xml version="1.0"?><!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx version="1.4"><body>
<tu><tuv xml:lang="CS-cz"><seg>Otevřete <hi>soubor</hi>, prosím.</seg></tuv>
<tuv lang="en"><seg>Op&#x1F;en<ph>&lt;br></ph>the <bpt i="1">&lt;a title="<sub>no</sub>"></bpt>file<ept i="1">&lt;/a></ept>,
 please.</seg></tuv></tu>
<tu><tuv lang="en"><seg>"&lt;b0>Save&lt;/b0>" it</seg></tuv><tuv lang="cs"><seg>„Uložit“ to&lt;x1/></seg></tuv></tu>
<tu><tuv lang="en"><seg>"Save" it</seg></tuv><tuv lang="cs"><seg>„Uložit“  to</seg></tuv></tu>
<tu><tuv lang="en"><seg>Cut</seg></tuv><tuv lang="de"><seg>Schneiden</seg></tuv></tu>
<tu><tuv lang="en"><seg>Copy</seg></tuv><tuv lang="cs"><seg>Copy</seg></tuv></tu>
<tu><tuv lang="en"><seg>Paste</seg></tuv></tu></body></tmx>"""
XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en-US" target-language="cs"><body>
<trans-unit id="1"><source>Open the <g id="1">file</g>, please.</source>
<target state="final">Otevřete <x id="2"/>soubor, prosím.</target>
<alt-trans><source>Other</source><target>Jiný</target></alt-trans></trans-unit>
<trans-unit id="2"><source>Cut</source><target state="needs-review-translation">Řez</target></trans-unit>
<group translate="no"><trans-unit id="3"><source>Key</source><target>Klíč</target></trans-unit></group>
<trans-unit id="4"><source>Paste</source><target/></trans-unit></body></file>
<file source-language="cs" target-language="en"><body>
<trans-unit id="1"><source>„Uložit“ to</source><target>"Save" it</target></trans-unit></body></file></xliff>"""
XLIFF_2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="cs">
<file id="f"><unit id="1"><segment><source>Open <pc id="1">the file</pc>, please.</source>
<target>Otevřete <sc id="2"/>soubor<ec startRef="2"/>, prosím.</target></segment>
<ignorable><source> </source></ignorable>
<segment state="final"><source>"Save" it</source><target>„Uložit“ to</target></segment>
<segment state="initial"><source>Cut</source><target>Řez</target></segment>
<segment><source>Paste</source></segment></unit></file></xliff>"""
PO = r"""msgid ""
msgstr "Language: cs_CZ\nContent-Type: text/plain; charset=ENCODING\n"

msgctxt "menu"
msgid "Open the <b>file</b>, "
"please."
msgid_plural "\"Save\" it"
msgstr[0] "Otevřete <b>soubor</b>, prosím."
msgstr[1] "„Uložit“ to"
msgstr[2] "Pět"

#, fuzzy
msgid "Cut"
msgstr "Řez"

msgid "Paste"
msgstr ""

#~ msgid "Old"
#~ msgstr "Starý"
"""
TSV = "".join(f"{a}\t{b}\n" for a, b in PAIRS)
QUOTED = '"Otevřete soubor, prosím.",1,"Open the file, please."\r\n„Uložit“ to,2,"""Save"" it"\r\n'


@pytest.mark.parametrize(
    ("name", "content", "encoding", "dropped"),
    [
        (
            "a.tmx",
            TMX,
            "utf-8",
            "1 repeated, 1 in other languages, 1 the same in both languages, 1 untranslated",
        ),
        ("A.TMX", TMX.replace("?>", ' encoding="UTF-16"?>'), "utf-16", "1 repeated"),
        ("a.xlf", XLIFF_1, "utf-8", "1 fuzzy, 1 obsolete or not to be translated, 1 untranslated"),
        ("a.xliff.gz", gzip.compress(XLIFF_2.encode(), mtime=0), None, "1 fuzzy, 1 untranslated"),
        (
            "a.po",
            PO.replace("ENCODING", "UTF-8"),
            "utf-8-sig",
            "1 fuzzy, 1 untranslated, 1 obsolete",
        ),
        ("a.po", PO.replace("ENCODING", "CP1250").replace("\n", "\r\n"), "cp1250", "1 fuzzy"),
        ("a.tsv", TSV, "utf-8", ""),
        ("a.txt", f"My memory\n\nEnglish\tCzech\n{TSV}\t\nPaste\n", "utf-16", "1 untranslated"),
        ("a.csv", f"cs,id,EN-us\r\n{QUOTED}", "cp1250", ""),
    ],
    ids=lambda value: str(value)[:10],
)
def test_every_format_gives_the_same_pairs_and_says_what_it_dropped(
    write, name, content, encoding, dropped
):
    pairs, [report] = TranslationMemory(write(name, content, encoding), ("en", "cs")).read()
    assert pairs == PAIRS
    assert "kept 2 of" in report
    assert dropped in report


def test_quotation_marks_never_join_two_lines_of_a_plain_tsv(write):
    path = write("a.tsv", '"It starts\t„Začíná\nand ends."\ta končí.“\nUse <file>\tUžij <soubor>\n')
    assert TranslationMemory(path, ("en", "cs")).read()[0] == [
        ('"It starts', "„Začíná"),
        ('and ends."', "a končí.“"),
        ("Use <file>", "Užij <soubor>"),
    ]


def test_trados_sentences_statuses_and_access_keys(write):
    sides = (
        ["&amp;Open", "Draft", "Empty"],
        ['O<mrk mtype="x-sdl-deleted">no</mrk>te&amp;vřít', "Náčrt", ""],
    )
    source, target = (
        "".join(f'<mrk mtype="seg" mid="{n}">{t}</mrk>' for n, t in enumerate(s)) for s in sides
    )
    text = f"""<xliff><file><trans-unit><source/><seg-source>{source}</seg-source><target>{target}</target>
    <seg-defs><seg id="0" conf="Translated"/><seg id="1" conf="Draft"/></seg-defs></trans-unit></file></xliff>"""
    pairs, [report] = TranslationMemory(write("a.sdlxliff", text), ("en", "cs")).read()
    assert (pairs, report.endswith("1 fuzzy, 1 untranslated")) == ([("Open", "Otevřít")], True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.tmx",
            '<tmx><tu><tuv lang="en"><seg>An&#x0B;e&#30;mail</seg></tuv><tuv lang="cs"><seg>E&#x1e;mail</seg></tuv></tu></tmx>',
        ),
        ("a.po", 'msgid ""\nmsgstr "Language: Czech\\n"\n\nmsgid "An e-mail"\nmsgstr "E-mail"\n'),
        (
            "a.xlf",
            '<xliff><file><trans-unit><source>An e-mail Two</source><seg-source><mrk mtype="seg" mid="1">An e-mail</mrk> <mrk mtype="seg" mid="2">Two</mrk></seg-source><target><mrk mtype="seg" mid="1">E-mail</mrk></target></trans-unit></file></xliff>',
        ),
    ],
)
def test_the_quirks_of_exports_change_no_pair(write, name, content):
    assert TranslationMemory(write(name, content), ("en", "cs")).read()[0] == [
        ("An e-mail", "E-mail")
    ]


def test_a_sheet_of_notes_is_counted_and_passed_over(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["A dog", "Pes"])
    book.create_sheet("Notes").append(["Checked in May"])
    book.save(tmp_path / "a.xlsx")
    pairs, [report] = TranslationMemory(tmp_path / "a.xlsx", ("en", "cs")).read()
    assert (pairs, "1 on a sheet of one column" in report) == ([("A dog", "Pes")], True)


def test_words_that_look_like_languages_are_pairs(write):
    pairs = [("No", "Ne"), ("R&D", "V&V"), ("One", "Jedna"), ("English", "Čeština")]
    assert (
        TranslationMemory(write("a.tsv", "\n".join(map("\t".join, pairs))), ("en", "cs")).read()[0]
        == pairs
    )


def test_a_folder_is_read_whole_and_a_change_is_noticed(write, tmp_path, caplog):
    caplog.set_level("INFO", "data_pipeline")
    write("a/b.tmx", TMX)
    write("c.xlf", XLIFF_1)
    write("de.po", 'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "Cut"\nmsgstr "Schnitt"\n')
    write(".git/x.tsv", "hidden\tskrytý\n")
    write("README.en.txt", "Read me")
    write("NOTES.EN-us", "Yes\nNo\n\n\n")
    for word in ("Ne", "Žádný"):
        write("notes.cs.txt", f"Ano\r\n{word}", "cp1250")
        corpus = open_corpus(str(tmp_path), "en", "cs")
        pairs = [pair for split in SPLITS for pair in corpus.pairs(split)]
        assert sorted(pairs) == sorted([*PAIRS, ("Yes", "Ano"), ("No", word)])
    assert "c.xlf: kept 0 of 5 units; dropped 2 repeated" in caplog.text
    assert "one of a file pair): README.en.txt" in caplog.text
    assert "Pairs: 2 train, 1 valid, 1 test" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tmx", TMX.replace("</hi>", ""), r"a\.tmx:2: is not well-formed"),
        ("a.tmx", TMX.replace("cs", "sk").replace("CS-cz", "sk"), "its languages are de, en, sk"),
        ("a.tmx", XLIFF_1, "is <xliff> XML"),
        ("a.tmx", '<!DOCTYPE tmx [<!ENTITY e SYSTEM "a.tmx">]><tmx>&e;</tmx>', "not well-formed"),
        ("a.po", 'msgid "a"\nmsgstr "b"\n\nnonsense\n', "line 4"),
        ("a.tsv", "one\tjedna\ntwo\tdvě\tzwei\n", r"a\.tsv:2: is not one pair"),
        ("a.tsv", "one\ntwo\n", r"a\.tsv:1: is not one pair"),
        ("a.tsv", "en\tde\none\teins\n", "its languages are de, en"),
        ("a.tsv", TSV, "too few different sentences"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_memory_is_named(write, name, content, message):
    with pytest.raises(InputError, match=message):
        open_corpus(str(write(name, content)), "en", "cs")


SENTENCES = st.builds(
    "{}{}".format, st.text("abcA", min_size=1, max_size=3), st.sampled_from(["", ".", " !"])
)


@given(st.lists(st.tuples(SENTENCES, SENTENCES), unique=True, max_size=40))
def test_no_held_out_sentence_is_in_another_split_and_no_pair_is_lost(pairs):
    pairs += [(word, word) for word in "xyz"]
    splits = split_pairs(pairs, "memory").values()
    assert all(splits)
    assert sorted(itertools.chain(*splits)) == sorted(pairs)
    for side, (one, other) in itertools.product((0, 1), itertools.combinations(splits, 2)):
        texts = [{pair[side].lower().rstrip(". !") for pair in split} for split in (one, other)]
        assert not texts[0] & texts[1]


@pytest.mark.parametrize(
    ("name", "language", "units", "line"),
    [
        ("omegat.en-cs.tmx", "cs", 309, "- Ctrl+M (nebo Command+M na Macu) nahradí"),
        (
            "inline-tags-utf16.en-fr.tmx",
            "fr",
            7,
            "The big black cat sleeps.\tLe gros chat noir dors.\n",
        ),
        ("focus.en-cs.xliff", "cs", 258, "About %@\tO aplikaci %@\n"),
        ("weblate-v2.en-cs.xliff", "cs", 4, "Hello, world!\tAhoj světe!\n"),
    ],
)
def test_real_memories(lcmt, real_data, name, language, units, line):
    _, out, err = lcmt(
        "pairs", real_data / "memories" / name, "--source-lang=en", "--target-lang", language
    )
    assert f"kept {len(out.splitlines())} of {units} units" in err
    assert line in out
    assert not any(tag in out for tag in ("<b>", "</", "/>"))
