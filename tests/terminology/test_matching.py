import json

import pytest

from data_pipeline.morphology.lemmatizers import Simplemma
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax import Glossary, InputError

GLOSSARY = """en,cs,status
helmet,přilba
helmet,helma,forbidden
visor,helma
ice,led
ice cream,zmrzlina
cream cake,krémový dort
client,objednatel
US,USA
NIC,síťová karta
C++,C++
.NET,.NET
e-mail,e-mail
802.11n,802.11n
glass,sklo
glasses,brýle
mouse,myš
WINDOW,OKNO
meeting,schůze
cities,města
Edit,Upravit
Prague,Praha
"""


@pytest.fixture(scope="module")
def matcher(tmp_path_factory, czech, phrases):
    path = tmp_path_factory.mktemp("glossary") / "terms.csv"
    path.write_text(GLOSSARY, "utf-8")
    return Matcher(Glossary.load(path, "en", "cs"), Simplemma("en"), czech, phrases)


@pytest.mark.parametrize(
    ("sentence", "found"),
    [
        ("Helmets are required.", ["přilba"]),
        ("Wear a helmet.", ["přilba"]),
        ("WEAR A HELMET.", ["přilba"]),
        ("Ice cream melts on ice.", ["zmrzlina", "led"]),
        ("The client says that the client pays.", ["objednatel", "objednatel"]),
        ("Tell us more.", []),
        ("Two NICs in the US.", ["síťová karta", "USA"]),
        ("Use C++, .NET or e-mails over 802.11n.", ["C++", ".NET", "e-mail", "802.11n"]),
        ("It is over. NET is C + +.", []),
        ("Glasses of glass for mice.", ["brýle", "sklo", "myš"]),
        ("Prague edits. Click Edit.", ["Praha", "upravit", "Upravit"]),
        ("We meet in a city.", ["města"]),
        ("A window.", ["okno"]),
        ("", []),
    ],
)
def test_terms_match_by_lemma_and_longest_first(matcher, sentence, found):
    assert [term.label for term in matcher.apply(Request(sentence)).terms] == found


def test_a_ban_holds_where_its_concept_occurs_unless_the_word_is_required(matcher, caplog):
    assert matcher.apply(Request("A helmet.")).avoid == ("helma",)
    assert matcher.apply(Request("A mouse.")).avoid == ()
    assert not caplog.text
    assert matcher.apply(Request("A helmet with a visor.", place="in.txt:7")).avoid == ()
    assert "in.txt:7: the glossary bans 'helma'" in caplog.text


def test_a_sentences_own_terms_come_first(matcher):
    own = (Term("zákazník", "client"), Term("led"))
    assert matcher.apply(Request("The client has ice.", own)).terms == own


def test_swapped_columns_are_noticed(write, czech, phrases, caplog):
    Matcher(
        Glossary.load(write("g.csv", "přilba,helmet\nmyš,mouse\n"), "en", "cs"),
        Simplemma("en"),
        czech,
        phrases,
    )
    assert "columns are swapped" in caplog.text


def test_hundreds_of_terms_are_refused(matcher):
    with pytest.raises(InputError, match=r"in\.txt:2: has 300 terms, over the limit of 100"):
        matcher.apply(Request("ice " * 300, place="in.txt:2"))


def test_the_command_finds_nothing_inside_placeholders(lcmt, write):
    source = "Hi {name}, the dog is at https://example.org/file"
    glossary = write("g.csv", "en,cs\nname,jméno\nfile,soubor\ndog,pes\n")
    languages = ("--source-lang=en", "--target-lang=cs")
    found = json.loads(
        lcmt("terms", write("in.txt", source), "--glossary", glossary, *languages)[1]
    )
    assert (found["source"], [term["source"] for term in found["terms"]]) == (source, ["dog"])
