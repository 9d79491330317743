import io
import json
import zipfile

import openpyxl
import pytest

from data_pipeline.support.sheets import workbook
from data_pipeline.terminology.glossary import loading
from lcmt_jax import Glossary, InputError

TERMS = {"helmet": ["přilba"], "ice cream": ["zmrzlina"], "owl": ["sýček"]}
ROWS = "helmet,přilba\nice cream,zmrzlina\nowl,sýček\n"
REVERSED = "přilba,helmet\nzmrzlina,ice cream\nsýček,owl\n"


def load(path, target="cs", **options):
    return {e.source: e.targets for e in Glossary.load(path, "en", target, **options).entries}


def tbx(body, doctype=""):
    return f'<?xml version="1.0"?>\n{doctype}<martif><text><body>\n{body}</body></text></martif>'


def entry(**terms):
    sets = (
        f'<langSet xml:lang="{lang}"><tig><term>{t}</term></tig></langSet>'
        for lang, t in terms.items()
    )
    return f"<termEntry>{''.join(sets)}</termEntry>"


def xlsx(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        ROWS.replace(",", "\t"),
        ROWS.replace(",", " , ").replace("\n", "\r\n"),
        ROWS.replace("\n", "\r"),
        "en-US;cs-CZ\n" + ROWS.replace(",", ";"),
        "eng,ces\n" + ROWS,
        "CZ,EN\n" + REVERSED,
        ROWS.replace("owl", "owl (bird; small)"),
        "Czech,English\n" + REVERSED,
        "ČEŠTINA,Anglicky\n" + REVERSED,
        "Target,Source\n" + REVERSED,
        "Term [cs],English (US)\n" + REVERSED,
        "Our terms,,\n,,\n\nEnglish,Translation,Note\n" + ROWS + ",,\n",
        "Our terms\n\n" + ROWS,
        "Czech word,English word,Czech (notes)\n" + REVERSED.replace("\n", ",note\n"),
        "en,Status,cs,Status\n" + ROWS.replace(",", ",deprecated,").replace("\n", ",approved\n"),
        ROWS.replace("přilba", "při\xadlba") + "lost,#N/A\nnone,-\n",
        "sep=;\n" + ROWS.replace(",", ";"),
        "# a comment, with a comma\n" + ROWS.replace(",", "\t").replace("\n", '\t"a note\n'),
        '#,de,en,cs\n1,Helm,helmet,přilba\n2,"Eis, süß","ice\ncream",zmrzlina\n3,,owl,sýček\n',
        "1,helmet,přilba\n2,ice cream,zmrzlina\n3,owl,sýček\n",
        ROWS.upper(),
        ROWS.replace("ř", "r\u030c").replace("e c", "e\xa0c"),
        ROWS.replace("přilba", "přilba (ne helma)") + "owl,sýček\n",
    ],
)
def test_tables_as_people_save_them(write, text):
    assert load(write("terms.csv", text)) == TERMS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1250"])
def test_the_usual_encodings_are_recognised(write, encoding):
    assert load(write("terms.txt", "en,cs\n" + ROWS, encoding)) == TERMS
    assert load(write("one.txt", "bed,lůžko", encoding)) == {"bed": ["lůžko"]}


def test_another_encoding_can_be_named(write):
    path = write("terms.csv", "horse,kůň žlutý", "iso-8859-2")
    assert load(path, encoding="iso-8859-2") == {"horse": ["kůň žlutý"]}
    with pytest.raises(InputError, match="is not utf-8 text"):
        load(path, encoding="utf-8")


@pytest.mark.parametrize(
    "first", ["dog,pes", "cat,kočka", "source,zdroj", "English,angličtina", "it,ono"]
)
def test_a_first_row_of_terms_is_no_header(write, first):
    assert len(load(write("terms.csv", f"{first}\n{ROWS}"))) == 4


def test_statuses_bans_and_fixed_terms(write, lcmt):
    rows = "en;cs;Status;Avoid;Inflect\nhelmet;přilba;;kokos;\nhelmet;helma;Deprecated;;\n"
    rows += "helmet;přílba\nEU;Unie;;;no"
    _, out, _ = lcmt(
        "terms", "--glossary", write("g.csv", rows), "--source-lang=en", "--target-lang=cs"
    )
    assert list(map(json.loads, out.splitlines())) == [
        {"source": "helmet", "target": ["přilba", "přílba"], "avoid": ["kokos", "helma"]},
        {"source": "EU", "target": ["Unie"], "avoid": [], "inflect": False},
    ]


def test_lists_in_a_cell_and_columns_that_mention_a_language(write, caplog):
    rows = 'en,cs,Forbidden (Czech),Status (cs)\ndog,pes; hafan,"čokl, psisko",pending\n'
    [only] = Glossary.load(write("g.csv", rows), "en", "cs").entries
    assert (only.targets, only.avoid) == (["pes", "hafan"], ["čokl", "psisko"])
    assert "g.csv:2: has a status that is not known" in caplog.text


def test_lists_of_synonyms_are_split_but_phrases_are_not(write):
    text = tbx(
        entry(en="issue; ticket", cs="požadavek (podst.) / úkol")
        + entry(en="on / off", cs="zap / vyp")
    )
    both = ["požadavek", "úkol"]
    assert load(write("g.tbx", text)) == {"issue": both, "ticket": both, "on / off": ["zap / vyp"]}


def test_a_semicolon_needs_no_space_unless_it_is_part_of_the_term(write):
    rows = "car;automobile\tauto;vůz\nEU;Union\tunie\nsummary\tTL;DR\nbold\t&lt;b\n"
    both = ["auto", "vůz"]
    others = {"EU": ["unie"], "Union": ["unie"], "summary": ["TL;DR"], "bold": ["&lt;b"]}
    assert load(write("g.tsv", "en\tcs\n" + rows)) == {"car": both, "automobile": both, **others}


def test_a_status_holds_for_the_terms_below_it(write, caplog):
    def noted(text, after, status):
        return text.replace(after, f'{after}<descrip type="Status">{status}</descrip>')

    text = tbx(
        noted(entry(en="dog", cs="čokl"), 'lang="cs">', "forbidden")
        + noted(entry(en="owl", cs="sýček"), "<termEntry>", "do not inflect")
        + noted(entry(en="cat", cs="kočka"), 'lang="en">', "deprecated")
        + noted(entry(en="fox", cs="liška"), "liška</term>", "pending")
    )
    dog, owl, cat, fox = Glossary.load(write("g.tbx", text), "en", "cs").entries
    assert (dog.targets, dog.avoid, owl.inflect) == ([], ["čokl"], False)
    assert (cat.targets, fox.targets) == (["kočka"], ["liška"])
    assert "g.tbx:3: has a status that is not known" in caplog.text


def test_terms_that_look_like_a_header_or_like_shouting(write):
    assert len(load(write("g.csv", ROWS + "original,překlad\n"))) == 4
    assert list(load(write("g.csv", "US,USA\nUNESCO,UNESCO\n"))) == ["US", "UNESCO"]


def test_a_row_without_a_translation_is_reported(write, caplog):
    assert load(write("terms.csv", ROWS + "lonely,\n")) == TERMS
    assert "terms.csv:4: skipped" in caplog.text


def test_workbooks(write, caplog):
    rows = [[None, *line.split(",")] for line in ROWS.splitlines()]
    data = xlsx(
        About=[["Read me", "first"]],
        A=[["Title"], [], [None, "EN", "CS"], *rows],
        B=[["cs", "en"], ["sto", 100]],
    )
    assert load(write("terms.xlsx", data)) == TERMS | {"100": ["sto"]}
    assert "[About]: is not read" in caplog.text
    assert load(write("plain.xlsx", xlsx(A=rows))) == TERMS


@pytest.mark.parametrize(
    "status",
    [
        '<termNote type="administrativeStatus">{}</termNote>',
        "<m:administrativeStatus>{}</m:administrativeStatus>",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_tbx_3_in_both_styles(write, status, encoding):
    kinds = {"přílba": "admitted", "<hi>při</hi>lba": "preferred", "helma": "deprecated"}
    terms = "".join(
        f"<termSec><term>{t}</term>{status.format(k + 'Term-admn-sts')}</termSec>"
        for t, k in kinds.items()
    )
    text = f"""<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:m="urn:m"><text><body><conceptEntry>
        <langSec xml:lang="EN-us"><termSec><term>helmet</term></termSec></langSec>
        <langSec xml:lang="ces">{terms}</langSec></conceptEntry></body></text></tbx>"""
    [only] = Glossary.load(write("terms.tbx", text, encoding), "en", "cs").entries
    assert (only.source, only.targets, only.avoid) == ("helmet", ["přilba", "přílba"], ["helma"])


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "g.csv",
            "de,French\nHelm,casque\n",
            "g.csv:1: has no entry with both en and cs; its languages are de, fr",
        ),
        ("g.csv", "English,German\nhelmet,Helm\n", "its languages are de, en"),
        ("g.csv", "Term,German\nhelmet,Helm\n", "its languages are de"),
        ("g.csv", "en,cs\n", "no term with a translation into cs"),
        ("g.csv", "", "no row with a term and its translation"),
        ("g.csv", 'a,b\nc,"d\ne,f\n', "g.csv:2: .* quotation mark"),
        ("g.csv", "en,cs,avoid\ndog,pes,pes\n", "g.csv:2: 'pes' is both required and banned"),
        ("g.csv", "en,cs,inflect\ndog,pes,maybe\n", "g.csv:2: 'maybe'"),
        ("g.csv", "dog," + "x" * 300, "g.csv:1: .* over 200 characters"),
        ("g.csv", b"\x89PNG\x00\x01\x02", "is not text"),
        ("g.xls", b"\xd0\xcf\x11\xe0", "save it as plain XLSX"),
        ("g.xlsx", b"PK\x03\x04 broken", "not a readable XLSX"),
        ("g.tbx", tbx(entry(en="dog", de="Hund")), "its languages are de, en"),
        ("g.tbx", tbx("<termEntry></langSet>"), "g.tbx:3: is not well-formed"),
        ("g.tbx", tbx("<a>" * 5000), "is not well-formed"),
        (
            "g.tbx",
            tbx(entry(en="a", cs="&e10;"), f'<!DOCTYPE martif [<!ENTITY e0 "x">{LAUGHS}]>'),
            "not well-formed",
        ),
        ("g.tmx", '<?xml version="1.0"?><tmx/>', "is <tmx> XML, not TBX"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        load(write(name, content))


def test_external_entities_and_dtds_are_never_read(write):
    secret, dtd = write("secret.txt", "tajemství"), write("terms.dtd", '<!ENTITY x "tajemství">')
    for doctype in (f'[<!ENTITY x SYSTEM "{secret.as_uri()}">]', f'SYSTEM "{dtd.as_uri()}"'):
        with pytest.raises(InputError, match="'x' not defined"):
            load(write("g.tbx", tbx(entry(en="dog", cs="&x;"), f"<!DOCTYPE martif {doctype}>")))
    assert load(
        write("g.tbx", tbx(entry(en="dog", cs="&x;"), '<!DOCTYPE martif [<!ENTITY x "pes">]>'))
    ) == {"dog": ["pes"]}


def test_oversized_files_and_zip_bombs_are_refused(write, monkeypatch):
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b"0" * 2**21)
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 2**20)
    monkeypatch.setattr(loading, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        load(write("g.xlsx", bomb.getvalue()))
    with pytest.raises(InputError, match="is over 1 MB"):
        load(write("g.csv", ROWS * 30_000))


@pytest.mark.parametrize(
    ("name", "language", "source", "targets"),
    [
        ("weblate.en-cs.tbx", "cs", "administrator", ["správce"]),
        ("weblate.en-cs.csv", "cs", "Loading, please wait...", ["Načítá se, prosím čekejte"]),
        ("omegat.en-cs.txt", "cs", "options", ["možnosti", "volby"]),
        ("omegat-utf16.txt", "cs", "LE", ["Little Endian"]),
        ("suse.en-cs.tbx", "cs", "backend", ["serverová část"]),
        ("tbx3-dca.en-es.tbx", "es", "open cluster", ["cúmulo abierto"]),
        ("iate.xml", "cs", "competence of the Member States", ["příslušnost členských států"]),
    ],
)
def test_real_termbases(real_data, name, language, source, targets):
    assert load(real_data / "glossaries" / name, language)[source] == targets


def test_real_tbx_styles_agree_and_faults_are_named(real_data):
    folder = real_data / "glossaries"
    dca, dct = (
        Glossary.load(folder / f"tbx3-{s}.en-es.tbx", "en", "es").entries for s in ("dca", "dct")
    )
    assert dca == dct
    assert any(entry.avoid for entry in dca)
    with pytest.raises(InputError, match=r"its languages are .*es"):
        load(folder / "tbx3-dca.en-es.tbx")
    with pytest.raises(InputError, match=r"not-well-formed\.tbx:42: "):
        load(folder / "not-well-formed.tbx")
