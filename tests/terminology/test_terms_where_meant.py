"""Terms apply where they are meant: parts of speech, names, letter case and bans."""

import json

import pytest

from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.lemmatizers import Simplemma, any_lemmatizer
from data_pipeline.terminology.anchors import anchor_terms
from data_pipeline.terminology.glossary.entries import Entry
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.splitting import share_terms, split_sentences
from data_pipeline.terminology.terms import Request, SkippedMatch, Term
from lcmt_jax import Glossary
from lcmt_jax.inference import retranslation
from lcmt_jax.inference.translation import Translation


@pytest.fixture
def matcher_of(write, czech, phrases):
    def build(rows, source="en"):
        glossary = Glossary.load(write("g.csv", rows), source, "cs")
        return Matcher(glossary, any_lemmatizer(source), czech, phrases)

    return build


def labels(matcher, sentence):
    return [term.label for term in matcher.apply(Request(sentence)).terms]


BOOK = "en,cs,Part of speech\nbook,rezervovat,verb\n"
COMMIT = "commit,revize (podst. jm.) / zapsat (sloveso)\n"
CASE = "en,cs,Case sensitive\nSpace,Prostor,yes\n"
FOUNDRY = "Blue Foundry,,read-only\nFirefox,,do not translate\nfoundry,slévárna\nblue,modrý\n"


@pytest.mark.parametrize(
    ("rows", "sentence", "expected"),
    [
        (BOOK, "She buys a book.", []),
        (BOOK, "She books a room.", ["rezervovat"]),
        (BOOK, "Book a room.", ["rezervovat"]),
        (BOOK, "The room was booked.", ["rezervovat"]),
        (BOOK, "Book", ["rezervovat"]),
        (BOOK + "book,kniha,noun\n", "We book a room and read a book.", ["rezervovat", "kniha"]),
        ("book,rezervovat\n", "She buys a book.", []),
        ("Book,Rezervovat\n", "She buys a book.", []),
        ("book (verb),bukování\n", "We will book it.", ["bukování"]),
        ("display,displej\n", "URLs to display", []),
        ("display,displej\n", "Displays the list.", []),
        ("display,displej\n", "The display is broken.", ["displej"]),
        ("display,displej\n", "Display brightness", ["displej"]),
        ("update,aktualizace\n", "Update available", ["aktualizace"]),
        ("update,aktualizace\n", "Update existing files", []),
        ("log,protokol\n", "Log in now.", []),
        ("log,protokol\n", "The log in the folder is empty.", ["protokol"]),
        ("open,otevřít\n", "Open Link", ["otevřít"]),
        ("open,otevřít\n", "It is an open question.", []),
        ("insert,vložit\n", "Go to the Insert menu, then click Insert.", ["vložit", "vložit"]),
        ("light,lehký,adjective\n", "Turn on the light.", []),
        ("light,lehký,adjective\n", "She has a very light bag.", ["lehký"]),
        ("billing,fakturace\n", "We are changing billing.", ["fakturace"]),
        ("modified,změněno\n", "We modify it.", []),
        (COMMIT, "You must commit the changes.", ["zapsat"]),
        (COMMIT, "The last commit is broken.", ["revize"]),
        ("can,plechovka\n", "I can't.", []),
        ("can,plechovka\n", "I can swim.", []),
        ("can,plechovka\n", "Open a can of beans.", ["plechovka"]),
        ("can,CAN\n", "I can\u2019t.", []),
        ("Windows,Windows\n", "Close the window.", []),
        ("Windows,Windows\n", "Window size", []),
        ("Windows,Windows\nwindow,okno\n", "Close the windows in Windows.", ["okno", "Windows"]),
        ("Word,Word\n", "Type a word.", []),
        ("Word,Word\n", "Word opens it.", ["Word"]),
        ("Weblate,Weblate\n", "We use weblate.", ["Weblate"]),
        ("URL,adresa URL\n", "Two URLs.", ["adresa URL"]),
        ("Server,Server\nDog,Pes\n", "Start the server.", ["server"]),
        (CASE, "Free some space.", []),
        (CASE, "Spaces are listed.", ["Prostor"]),
        (FOUNDRY, "Blue Foundry makes Firefox.", ["Blue Foundry", "Firefox"]),
        (FOUNDRY, "It is a blue foundry.", ["modrý", "slévárna"]),
        ("# of tenants,počet nájemníků\n", "Enter the # of tenants.", ["počet nájemníků"]),
        ("well-known,známý\n", "A well\u2011known dog.", ["známý"]),
        ("well\u2011known,známý\n", "A well-known dog.", ["známý"]),
        ("helmet,přilba\n", "⚠\ufe0fhelmet and \u2139\ufe0fhelmet", ["přilba", "přilba"]),
        ('private,"soukromý, privátní"\n', "A private room.", ["soukromý | privátní"]),
        ('payer,"ten, kdo platí"\n', "The payer.", ["ten, kdo platí"]),
        ("current,současný(-á)(-é)\n", "The current page.", ["současný"]),
    ],
)
def test_matches(matcher_of, rows, sentence, expected):
    assert labels(matcher_of(rows), sentence) == expected


def test_german_targets(write):
    german = Simplemma("de")
    glossary = Glossary.load(write("g.csv", "book,buchen\ndisplay,Anzeige\n"), "en", "de")
    matcher = Matcher(glossary, Simplemma("en"), german, Phrases(Inflector(german, {})))
    assert labels(matcher, "We want to display a book.") == []
    assert labels(matcher, "We want to book a display.") == ["buchen", "Anzeige"]


def test_a_german_source(matcher_of):
    matcher = matcher_of("reisen,cestovat\n", "de")
    assert labels(matcher, "Die Reisen sind teuer.") == []
    assert labels(matcher, "Wir reisen gern.") == ["cestovat"]


def test_udpipe_tags_if_it_is_the_lemmatiser(real_data, czech, phrases):
    source = any_lemmatizer("cs", real_data / "ud-czech" / "czech-small.udpipe")
    entry = Entry("smlouva", ["x", "y"], parts_of_speech={"x": ("verb",), "y": ("noun",)})
    matcher = Matcher(Glossary([entry], ("cs", "cs")), source, czech, phrases)
    assert labels(matcher, "Tato smlouva je nová.") == ["y"]


def test_without_a_tagger_every_term_applies(matcher_of):
    assert labels(matcher_of("kitabu,rezervovat,verb\n", "zu"), "A kitabu.") == ["rezervovat"]


def test_a_skipped_match_has_its_reason_unless_the_line_gives_the_term(matcher_of):
    matcher = matcher_of("en,cs,avoid\ndisplay,displej,zobrazit\n")
    request = matcher.apply(Request("URLs to display"))
    assert request.skipped == (
        SkippedMatch("display", "displej", "a verb here; the entry is a noun"),
    )
    assert request.avoid == ()
    own = Request("URLs to display", (Term("displej", "display"),))
    assert matcher.apply(own) == own


def test_a_name_to_keep_does_not_inflect(matcher_of):
    [term] = matcher_of(FOUNDRY).apply(Request("With Firefox.")).terms
    assert term == Term("Firefox", "Firefox", inflect=False)


def shares(terms, line):
    parts = split_sentences(line, "en")
    found = share_terms(terms, line, parts, lambda: pytest.fail("no anchor"), Simplemma("en"))
    return [[term.label for term in part] for part in found]


@pytest.mark.parametrize(
    ("source", "sentence"),
    [
        ("mouse", "The mice ran."),
        ("city", "Cities grow."),
        ("go", "She went home."),
        ("children", "A child sleeps."),
        ("running shoe", "He has running shoes."),
        ("terms of service", "Read the term of service."),
        ("well-known company", "Two well\u2011known companies."),
    ],
)
def test_a_term_goes_to_the_sentence_that_has_it_in_any_form(source, sentence):
    assert shares([Term("x", source)], f"It rains. {sentence} Stay here.") == [[], ["x"], []]


def test_each_occurrence_gets_its_own_term():
    terms = [Term("x", "running shoe")] * 2
    assert shares(terms, "A running shoe. No. Two running shoes.") == [["x"], [], ["x"]]
    assert shares([Term("x", "mice")] * 2, "Two mice. No. One mouse.") == [["x"], [], ["x"]]


def test_a_term_is_not_put_where_its_match_was_skipped(matcher_of):
    matcher = matcher_of("display,displej\n")
    line = "We want to display it. Clean the display."
    assert shares(matcher.apply(Request(line)).terms, line) == [[], ["displej"]]
    line = "We display it on the display."
    [anchor] = anchor_terms(matcher.apply(Request(line)).terms, line, Simplemma("en"))
    assert (anchor.span, anchor.repeats) == ((21, 28), ())


def test_a_ban_without_a_source_holds_everywhere_but_yields_to_a_term(matcher_of):
    matcher = matcher_of(",helma,forbidden\nvisor,helma\n")
    assert matcher.apply(Request("A dog.")).avoid == ("helma",)
    assert matcher.apply(Request("A visor.")).avoid == ()


MANY = "".join(f",slovo{number},forbidden\n" for number in range(3000))


def test_thousands_of_bans_are_found_in_any_form(matcher_of):
    matcher = matcher_of(MANY + ",pes,forbidden\n,kočka,forbidden\n,červené auto,forbidden\n")
    assert matcher.apply(Request("A dog.")).avoid == ()
    broken = matcher.global_bans.broken_by("Kočce se psem v červeném autě, slovo12.")
    assert set(broken) == {"kočka", "pes", "červené auto", "slovo12"}
    assert matcher.global_bans.broken_by("Pesimista má červené dveře.") == []


@pytest.mark.parametrize(
    ("usable", "result"), [(3, ("slovo3", [])), (99, ("slovo4", ["avoid: slovo4"]))]
)
def test_a_broken_ban_is_enforced_or_else_reported(matcher_of, monkeypatch, usable, result):
    matcher = matcher_of(MANY.replace(f",slovo{usable},forbidden\n", ""))

    def line_of(_, request, masked):
        return retranslation.Line(request, masked, [], [])

    def translate(_, lines):
        return [Translation("", f"slovo{len(line.request.avoid)}", [], [], 0) for line in lines]

    monkeypatch.setattr(retranslation, "split_line", line_of)
    lines = [line_of(None, Request("A word."), None)]
    [found] = retranslation.translate_with_global_bans(None, lines, matcher, translate)
    assert (found.text, found.unmet) == result


def test_translation_obeys_thousands_of_bans_and_lists_skipped_matches(translator, write):
    glossary = write("g.csv", MANY + ",kniha,forbidden\nbook,rezervovat\n")
    sources = ["He buys a book."] * 2
    found, _ = translator.translate(sources, glossary=glossary, batch_size=5, mode="forced")
    assert "knihu" not in found.text
    assert found.unmet == []
    assert json.dumps(found.as_json()["skipped"]).count("the entry is a verb") == 1
