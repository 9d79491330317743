"""DeepL's own client, unmodified, against the server on loopback."""

import io
import zipfile

import deepl
import pytest
from deepl.api_data import MultilingualGlossaryDictionaryEntries as Dictionary
from processes import wait_until

HELMET = "She comes with a new helmet."
LANGUAGES = {"source_lang": "EN", "target_lang": "CS"}
_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"


@pytest.fixture
def client(serve, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return deepl.DeepLClient("secret", server_url=serve(key="secret").url)


def docx(paragraph):
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">'
        '<Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-'
        'officedocument.wordprocessingml.document.main+xml"/></Types>',
        "_rels/.rels": f'<Relationships xmlns="{_PACKAGE}/relationships"><Relationship Id="r1" '
        f'Type="{_OFFICE}/relationships/officeDocument" Target="word/document.xml"/>'
        "</Relationships>",
        "word/document.xml": f'<w:document xmlns:w="{_WORD}"><w:body><w:p><w:r>'
        f"<w:t>{paragraph}</w:t></w:r></w:p></w:body></w:document>",
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_text_xml_and_docx_follow_a_glossary_that_it_creates_edits_and_deletes(client):
    def translated(text, **options):
        return client.translate_text(text, **LANGUAGES, glossary=glossary, **options).text

    entries = Dictionary("EN", "CS", {"helmet": "přilba", "forest": "les"})
    glossary = client.create_multilingual_glossary("Kit", [entries])
    assert translated(HELMET) == "Přichází s novou přilbou."
    xml = "<doc><p>She comes with a new <b>helmet</b>.</p>\n<raw>A helmet</raw></doc>"
    assert translated(xml, tag_handling="xml", ignore_tags="raw,other") == (
        "<doc><p>Přichází s novou <b>přilbou</b>.</p>\n<raw>A helmet</raw></doc>"
    )

    client.update_multilingual_glossary_dictionary(
        glossary, Dictionary("en", "cs", {"helmet": "kniha"})
    )
    client.update_multilingual_glossary_name(glossary, "Books")
    [listed] = client.list_multilingual_glossaries()
    assert (listed.name, listed.glossary_id) == ("Books", glossary.glossary_id)
    assert listed.creation_time == glossary.creation_time
    [stored] = client.get_multilingual_glossary_entries(glossary, "EN", "CS").dictionaries
    assert deepl.convert_tsv_to_dict(stored.entries) == {"helmet": "kniha", "forest": "les"}
    assert translated(HELMET) == "Přichází s novou knihou."

    handle = client.translate_document_upload(
        docx(HELMET), filename="kit.docx", glossary=glossary, **LANGUAGES
    )
    # The client's own wait sleeps five seconds at a time.
    wait_until(lambda: client.translate_document_get_status(handle).done)
    client.translate_document_download(handle, output := io.BytesIO())
    assert "Přichází s novou knihou." in zipfile.ZipFile(output).read("word/document.xml").decode()

    client.delete_multilingual_glossary(glossary)
    assert client.list_multilingual_glossaries() == []
    with pytest.raises(deepl.GlossaryNotFoundException):
        client.get_multilingual_glossary(glossary.glossary_id)
    with pytest.raises(deepl.DeepLException, match="no such glossary"):
        translated(HELMET)


def test_dictionaries_are_added_replaced_and_deleted(client):
    glossary = client.create_multilingual_glossary("G", [Dictionary("en", "cs", {"a": "b"})])
    for pair, entries in ((("en", "cs"), {"c": "d", "e": "f"}), (("de", "fr"), {"g": "h"})):
        info = client.replace_multilingual_glossary_dictionary(glossary, Dictionary(*pair, entries))
        assert info.entry_count == len(entries)
    assert client.list_glossaries() == []  # Version 2 has no glossary of two dictionaries.
    client.delete_multilingual_glossary_dictionary(glossary, source_lang="de", target_lang="fr")
    assert client.get_glossary_entries(glossary.glossary_id) == {"c": "d", "e": "f"}


def test_glossaries_of_version_2(client):
    rows = 'helmet,přilba,\n"a, b","c ""d""",en,cs\nHelm,casque,de,fr\n'
    glossary = client.create_glossary_from_csv("Old", "EN", "CS", rows)
    assert (glossary.ready, glossary.entry_count) == (True, 2)
    assert client.get_glossary_entries(glossary) == {"helmet": "přilba", "a, b": 'c "d"'}
    assert client.get_glossary(glossary.glossary_id).name == "Old"
    assert "přilbou" in client.translate_text_with_glossary(HELMET, glossary).text
    client.delete_glossary(glossary)
    assert client.list_glossaries() == []


def test_languages_usage_and_options(client):
    assert [(own.code, own.name) for own in client.get_source_languages()] == [("EN", "English")]
    [target] = client.get_target_languages()
    assert (target.code, target.supports_formality) == ("CS", False)
    [pair] = client.get_glossary_languages()
    assert (pair.source_lang, pair.target_lang) == ("en", "cs")
    ignored = {"context": "At work.", "formality": "prefer_more", "preserve_formatting": True}
    result = client.translate_text(
        HELMET,
        target_lang="CS",
        split_sentences="nonewlines",
        model_type="latency_optimized",
        **ignored,
    )
    assert (result.detected_source_lang, result.billed_characters) == ("EN", len(HELMET))
    assert result.model_type_used == "latency_optimized"
    assert client.get_usage().character.count == len(HELMET)
    with pytest.raises(deepl.DeepLException, match="formality: is not supported"):
        client.translate_text(HELMET, target_lang="CS", formality="more")
    with pytest.raises(deepl.AuthorizationException):
        deepl.DeepLClient("wrong", server_url=client.server_url).get_usage()
