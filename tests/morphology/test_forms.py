"""Which forms count as a term."""

import pytest

from data_pipeline.corpora.demo.grammar import nouns_of
from data_pipeline.morphology.casing import with_opening_capital, without_opening_capital
from data_pipeline.morphology.hunspell import Hunspell
from data_pipeline.morphology.inflector import Inflector
from data_pipeline.morphology.lemmatizers import Simplemma, load_lemmatizer
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.patterns import locate, without_guesses
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.inference.translation import Translation


def check(phrases, text, *terms, avoid=()):
    request = Request("", tuple(t if isinstance(t, Term) else Term(t) for t in terms), avoid)
    return Translation.checked(request, phrases.constraints(request, inflected=True), text, 0.0)


@pytest.mark.parametrize(
    ("term", "counts", "does_not"),
    [
        ("obec", ["obcích", "Obce", "OBEC"], ["obecný"]),
        ("pes", ["psa", "psům"], ["pesa", "peso"]),
        ("les", ["lesem"], ["lesní"]),
        ("podnájemkyně", ["podnájemkyni", "podnájemkyní", "podnájemkyněmi"], ["nájemkyně"]),
        ("kadeřnice", ["kadeřnicí"], ["kadeřník"]),
        ("sluchátka", ["sluchátky"], ["sluchátkový"]),
        ("nebezpečný odpad", ["nebezpečného odpadu"], ["bezpečný odpad", "odpad nebezpečný"]),
        ("bezpečný", ["bezpečnějšího"], ["nebezpečný"]),
        ("nejvyšší soud", ["nejvyššího soudu"], ["vysoký soud", "vyšší soud"]),
        ("není", ["nejsou"], ["je"]),
        ("sedět", ["sedí", "nesedí"], ["sedlo"]),
        (
            "smlouva o podnájmu",
            ["smlouvy o podnájmu"],
            ["smlouva o podnájem", "smlouvy o podnájmech"],
        ),
        ("modrá košile", ["modrou košili", "Modrých košilích"], ["modrou, košili"]),
        ("kyselina sírová", ["kyselinou sírovou"], ["kyselinou sírou"]),
        ("osobní údaje", ["osobních údajů"], ["osobní"]),
        ("odbor životního prostředí", ["odboru životního prostředí"], ["odbor životní prostředí"]),
        ("daň z příjmu", ["daně z příjmu"], ["daň z příjmua"]),
        ("vysoká škola", ["vysoké škole"], ["vyšší škola"]),
        ("čip", ["čipem"], ["čipový"]),
        ("Praha", ["Praze"], ["praze"]),
        ("USA", ["USA"], ["usa", "USY"]),
        ("C++", ["C++"], ["C + +", "C+", "c++"]),
        (".NET", [".NET"], ["NET", ". NET"]),
        ("e-mail", ["e-mailem", "E-mail"], ["e - mail", "email"]),
        ("802.11n", ["802.11n"], ["802.11ng"]),
        (Term("obec", inflect=False), ["obec", "Obec"], ["obce"]),
    ],
    ids=str,
)
def test_the_forms_that_are_still_the_users_term(phrases, term, counts, does_not):
    for form in counts:
        [placed] = check(phrases, f"Ano ({form}).", term).terms
        assert (placed.form, placed.span) == (form, (5, 5 + len(form)))
    for form in does_not:
        assert check(phrases, f"Ano ({form}).", term).unmet


@pytest.mark.parametrize(
    ("typed", "given"),
    [
        ("nebezpečného odpadu", "nebezpečný odpad"),
        ("modrá košile", "modrý košile"),
        ("nejvyšší", "nejvyšší"),
        ("Þórsmörk", "Þórsmörk"),
        ("C++", "C++"),
    ],
)
def test_the_model_is_given_lemmas_that_keep_the_meaning(phrases, typed, given):
    assert phrases.lemmas(typed) == given


def test_every_term_needs_an_occurrence_of_its_own(phrases):
    assert check(phrases, "Objednatel platí.", "objednatel", "objednatel").unmet == ["objednatel"]
    assert check(phrases, "Lovecký pes.", "pes", "lovecký pes").unmet == ["pes"]
    result = check(
        phrases, "Loveckého psa vidí pes i kočka.", ("pes", "kočka"), "pes", "lovecký pes"
    )
    assert [term.target for term in result.terms] == ["kočka", "pes", "lovecký pes"]
    assert result.marked() == "[Loveckého psa] vidí [pes] i [kočka]."


def test_bans_hold_in_every_form_and_only_for_the_whole_phrase(phrases):
    for text in ("Dvě kočky spí.", "Kočka spí."):
        assert check(phrases, text, avoid=("kočka",)).unmet == ["avoid: kočka"]
    assert check(phrases, "V červeném autě.", avoid=("červené auto",)).unmet
    assert not check(phrases, "Má červené dveře a auto.", avoid=("červené auto",)).unmet


def test_analogy_finds_the_forms_that_the_grammar_declines(czech):
    inflector = Inflector(czech, {})
    pairs = [(noun.lemma, form) for noun in nouns_of("train") for form in noun.forms()]
    found = sum(form in inflector.paradigm(lemma).forms for lemma, form in pairs)
    assert found / len(pairs) > 0.99


def test_forms_come_from_the_corpus_and_from_hunspell(czech, write):
    write("cs.aff", "SET UTF-8\nSFX A Y 1\nSFX A k ččí k\nPFX N Y 1\nPFX N 0 ne .\n")
    hunspell = Hunspell(write("cs.dic", "1\nflumk/AN\n"))
    inflector = Inflector(czech, {"flumk": ["flimci"]}, hunspell)
    assert {"flimci", "flumččí"} <= set(inflector.paradigm("flumk").forms)
    assert "neflumk" not in inflector.paradigm("flumk").forms
    assert hunspell.forms("flumččí") == {"flumk", "flumččí"}
    with pytest.raises(InputError, match=r"de\.dic: is missing"):
        Hunspell(write("de.aff", ""))


def test_a_language_without_rules_inflects_too():
    german = Phrases(Inflector(Simplemma("de"), {}))
    assert not check(german, "mit dem roten Hunde", "rote Hund").unmet
    assert check(german, "Haus der Kind", "Haus der Kinder").unmet


@pytest.mark.parametrize(
    ("source", "target", "trained"),
    [
        ("A man runs.", "Muž běží.", "muž běží."),
        ("Prague is big.", "Praha je velká.", "Praha je velká."),
        ("a man", "Muž", "Muž"),
        ("iPhone", "iPhone", "iPhone"),
        ("Men.", "MUŽI.", "MUŽI."),
    ],
)
def test_truecasing_is_undone(czech, source, target, trained):
    assert without_opening_capital(target, source, czech) == trained
    assert with_opening_capital(trained, source) == target


def test_udpipe_lemmatises_behind_the_same_interface(real_data):
    tagger = load_lemmatizer("cs", real_data / "ud-czech" / "czech-small.udpipe")
    lemmas = tagger.lemmatize(
        ["Smlouvy", "jsou", "v", "nebezpečných", "zemích", "."], sentence=True
    )
    assert lemmas == ["smlouva", "být", "v", "nebezpečný", "země", "."]
    assert tagger.lemmatize([]) == []


def test_a_bad_lemmatiser_is_a_clear_error(write):
    with pytest.raises(InputError, match=r"x\.udpipe: is missing or is not a UDPipe model"):
        load_lemmatizer("cs", write("x.udpipe", "text"))
    with pytest.raises(InputError, match="does not know the language 'zz'"):
        load_lemmatizer("zz")


def test_a_guessed_form_of_a_well_known_word_needs_a_draft_that_uses_it(phrases):
    constraints = phrases.constraints(
        Request("", (Term("hrana"), Term("podnájemkyně"))), inflected=True
    )

    def met(text, draft):
        return [bool(found) for found in locate(without_guesses(constraints, draft).required, text)]

    assert met("Hranou podnájemkyni", draft="") == [False, True]
    assert (
        met("Hranou podnájemkyni", draft="s hranou") == met("hrany podnájemkyně", "") == [True] * 2
    )
