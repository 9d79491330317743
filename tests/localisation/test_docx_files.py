import collections
import io
import random
import re
import shutil
import subprocess
import zipfile

import pytest
from lxml import etree
from prose_checks import hostile, opened, sources, translated, upper

from data_pipeline.support.errors import InputError

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
ROOTS = {"document": "document", "header": "hdr", "footer": "ftr"}


def docx(body, extra=(), prolog="", **parts):
    parts, stream = {"document": f"<w:body>{body}</w:body>", **parts}, io.BytesIO()
    types = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="application/vnd.openxmlformats-'
        f'officedocument.wordprocessingml.{name.replace("document", "document.main")}+xml"/>'
        for name in parts
    )
    files = {
        "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">{types}</Types>',
        "_rels/.rels": f'<Relationships xmlns="{PACKAGE}/relationships"><Relationship Id="a" '
        f'Type="{OFFICE}/officeDocument" Target="word/document.xml"/></Relationships>',
        **dict(extra),
    }
    for name, content in parts.items():
        root = ROOTS.get(name, name)
        files[f"word/{name}.xml"] = f'{prolog}<w:{root} xmlns:w="{W}">{content}</w:{root}>'
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def parts_of(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def run(text, style=""):
    style = style and f"<w:rPr>{style}</w:rPr>"
    return f'<w:r>{style}<w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*content):
    return f"<w:p>{''.join(content)}</w:p>"


def field(code, *result):
    begin, middle, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{middle}{''.join(result)}{end}"


def link(*content):
    return f'<w:hyperlink w:anchor="a">{"".join(content)}</w:hyperlink>'


def box(*content):
    return f"<w:r><w:pict><w:txbxContent>{''.join(content)}</w:txbxContent></w:pict></w:r>"


BOLD, ITALIC, TAB = "<w:b/>", "<w:i/>", "<w:r><w:tab/></w:r>"
NOTE = '<w:r><w:footnoteReference w:id="1"/></w:r>'
START, END = '<w:bookmarkStart w:id="0" w:name="a"/>', '<w:bookmarkEnd w:id="0"/>'
DELETED = "<w:del><w:r><w:delText>old</w:delText></w:r></w:del>"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ([run("Op"), "<w:proofErr/>", run("en it", '<w:lang w:val="en-GB"/>')], ["Open it"]),
        (
            [run("Open the "), run("bi", BOLD), run("g ", BOLD), run("f")],
            ["Open the <g1>big</g1> f"],
        ),
        ([run("All of this ", BOLD), run("but")], ["<g1>All of this</g1> but"]),
        ([START, run("Title", BOLD), END], ["Title"]),
        ([run("Name"), TAB, run("Date: ____ Place")], ["Name", "Date:", "Place"]),
        ([run("Page "), field("PAGE", run("one"))], ["Page <x1/>"]),
        ([run("See "), field('HYPERLINK "a"', run("this"))], ["See <g1>this</g1>"]),
        ([link(run("Intro"), TAB, field("PAGEREF a", run("ii")))], ["Intro"]),
        ([run("A"), NOTE, run(" cat"), field('XE "cat"')], ["A<g1></g1> cat"]),
        ([run("A "), DELETED, f"<w:ins>{run('new')}</w:ins>"], ["A <g1></g1><g2>new</g2>"]),
        ([run("Run "), run("ls", '<w:rStyle w:val="VerbatimChar"/>')], ["Run <x1/>"]),
        (['<w:pPr><w:pStyle w:val="SourceCode"/></w:pPr>', run("print")], []),
        ([run("Type &lt;g1&gt; here")], ["Type <x1/> here"]),
        ([run("Out "), box(p(run("In"))), run(" side")], ["Out <x1/> side", "In"]),
        (['<w:r><w:drawing><w:docPr name="a" descr="A cat"/></w:drawing></w:r>'], ["A cat"]),
    ],
)
def test_what_is_translated(content, expected):
    assert sources("docx", docx(p(*content))) == expected


def test_formatting_links_and_text_boxes_move_with_their_words():
    style = '<w:pPr><w:jc w:val="center"/></w:pPr>'
    body = p(
        style,
        run("Open the "),
        run("big", BOLD),
        link(run("file", ITALIC)),
        box(p(run("In"))),
        run("."),
    )
    answers = {
        "Open the <g1>big</g1><g2>file</g2><x3/>.": "<x3/><g2>Datei</g2> &amp <g1>groß</g1>",
        "In": "Innen",
    }
    expected = p(
        style,
        box(p(run("Innen"))),
        link(run("Datei", ITALIC)),
        run(" &amp;amp "),
        run("groß", BOLD),
    )
    assert parts_of(translated("docx", docx(body), answers.get)) == parts_of(docx(expected))


def test_every_part_with_text_is_translated_and_the_rest_is_kept():
    def manual(change, language):
        text = p(run(change("Some text")))
        return docx(
            f"<w:tbl><w:tr><w:tc>{text}</w:tc></w:tr></w:tbl>",
            {"word/media/a.png": b"\x89PNG\0\xff"},
            **dict.fromkeys(("header", "footer", "footnotes", "endnotes", "comments"), text),
            styles=f'<w:lang w:eastAsia="en-US" w:val="{language}"/><w:lang w:val="fr-FR"/>',
        )

    for change in (str, upper):
        output = translated("docx", manual(str, "en-US"), change)
        assert list(parts_of(output).items()) == list(parts_of(manual(change, "de-DE")).items())


def _inline(rng, depth=0):
    choices = [run("word "), run("bold", BOLD), run("a &amp; b", ITALIC), TAB, NOTE, DELETED]
    choices += [field("PAGE", run("7")), START + run("marked") + END]
    if depth < 2:
        inner = _inline(rng, depth + 1)
        choices += [link(inner), f"<w:ins>{inner}</w:ins>", box(p(inner))]
        choices += [field("HYPERLINK a", run("here"))]
    return "".join(rng.choices(choices, k=rng.randint(1, 6)))


def _structure(xml):
    """Each element with its ancestors, but for runs and their text and formatting."""
    return collections.Counter(
        (*(node.tag for node in (element, *element.iterancestors())), *element.values())
        for element in etree.fromstring(xml).iter()
        if etree.QName(element).localname not in ("r", "t", "rPr", "b", "i")
    )


@pytest.mark.parametrize("seed", range(30))
def test_hostile_translations_stay_text(seed):
    rng, written = random.Random(seed), []
    data = docx("".join(p(_inline(rng)) for _ in range(4)))
    assert parts_of(translated("docx", data, str)) == parts_of(data)
    output = translated("docx", data, hostile(rng, written))
    before, after = (parts_of(file)["word/document.xml"] for file in (data, output))
    assert _structure(after) == _structure(before)
    depth = 0
    for edge in re.findall(rb"bookmark(Start|End)", after):
        assert (depth := depth + (1 if edge == b"Start" else -1)) >= 0
    text = "".join("".join(etree.fromstring(after).itertext()).split())
    assert all("".join(words.replace("\0", "").split()) in text for words in written)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"\xd0\xcf\x11\xe0 WordDocument", "old .doc format"),
        (lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
        (lambda: b"", "not an intact DOCX"),
        (lambda: docx(p(run("a")))[:-30], "not an intact DOCX"),
        (lambda: docx("", {"bomb": bytes(30 << 20)}), "unpacks to 30 MB"),
        (lambda: docx("<w:p>"), "in.docx/word/document.xml:1: is not well-formed"),
        (lambda: docx("<w:sdt>" * 300 + "</w:sdt>" * 300), "nests over|depth"),
        (lambda: docx(p(run("&a;")), prolog='<!DOCTYPE a [<!ENTITY a "b">]>'), "has a DTD"),
        (lambda: docx("", {"[Content_Types].xml": "<Types/>"}), "not a Word document"),
    ],
)
def test_bad_files_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        opened("docx", make())


def test_a_damaged_file_is_read_or_refused():
    rng, data = random.Random(0), docx(p(run("Some text")))
    for _ in range(200):
        damaged = bytearray(data)
        damaged[rng.randrange(len(data))] = rng.randrange(256)
        try:
            assert sources("docx", bytes(damaged)) == ["Some text"]
            translated("docx", bytes(damaged), upper)
        except InputError as error:
            assert str(error).startswith("in.docx")


def test_the_deepest_nesting_that_is_allowed_is_read():
    body = p("<w:ins>" * 250 + run("Deep") + "</w:ins>" * 250)
    assert b"DEEP" in parts_of(translated("docx", docx(body), upper))["word/document.xml"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_reads_a_translation(tmp_path):
    data = docx(p(run("Open "), run("a &lt; b", BOLD), TAB, link(run("here"))))
    (tmp_path / "a.docx").write_bytes(translated("docx", data, upper))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "txt", "a.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "a.txt").read_text("utf-8-sig").strip() == "OPEN A < B\tHERE"
