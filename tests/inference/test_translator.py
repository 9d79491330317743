"""Translation with the committed tiny model, through the Python API and the command."""

import dataclasses
import gzip
import io
import itertools
import json
import re
import shutil
import subprocess
import sys

import pytest

from data_pipeline.terminology.splitting import share_terms, split_to_fit
from data_pipeline.terminology.terms import Request
from lcmt_jax import InputError, Term, Translator
from lcmt_jax.decoding.settings import OutputLimit

BOOK = "He buys a book."


def translate(translator, sentences, *arguments, **options):
    """Two sentences or more share one compiled shape."""
    return translator.translate(sentences, *arguments, **{"batch_size": 5, **options})


def test_the_first_model_format_still_translates_and_inflects(translator):
    sources = [BOOK, "She comes with a helmet."]
    plain, learned = translate(translator, sources, [[], ["přilba"]], mode="learned")
    assert (plain.text, learned.text) == ("Kupuje knihu.", "Přichází s přilbou.")
    assert learned.as_json() == {
        "source": sources[1],
        "translation": "Přichází s přilbou.",
        "terms": [{"target": "přilba", "form": "přilbou", "span": [11, 18]}],
        "unmet": [],
    }


def test_none_ignores_terms_and_forced_writes_them_as_typed(translator):
    sources, terms = ["She comes with a helmet.", BOOK], [["přilba"], []]
    assert translate(translator, sources, terms, mode="none")[0].unmet == ["přilba"]
    assert translate(translator, sources, terms, mode="forced")[0].terms[0].form in (
        "přilba",
        "Přilba",
    )


@pytest.mark.parametrize("mode", ["forced", "hybrid"])
def test_odd_terms_come_through_intact(translator, mode):
    terms = ["Þórsmörk", "C++", ".NET", "e-mail", "802.11n", "<sep>", "</s>", "Foo™", "日本"]
    fixed = [[Term(term, inflect=False)] for term in terms]
    for term, result in zip(
        terms, translate(translator, ["He buys a <c>."] * 9, fixed, mode=mode), strict=True
    ):
        assert not result.unmet
        assert term in result.text or result.text.startswith(term.capitalize())


@pytest.mark.parametrize("mode", ["forced", "hybrid"])
def test_each_sentence_keeps_its_terms_in_any_order_and_batch(translator, mode):
    sources = [
        BOOK,
        "A dog runs.",
        "An old woman reads a long book.",
        "They work in a bank.",
        "A cook sits.",
    ]
    terms = [[], ["pes"], ["kniha", "žena", "dlouhý"], [], ["les", "obec"]]
    together = translate(translator, sources, terms, mode=mode)
    assert [[term.target for term in result.terms] for result in together] == terms
    backwards = translate(translator, sources[::-1], terms[::-1], mode=mode)[::-1]
    alone = translate(translator, sources, terms, mode=mode, batch_size=1)
    assert [r.text for r in together] == [r.text for r in backwards] == [r.text for r in alone]


def test_hybrid_meets_repeats_phrases_alternatives_and_bans(translator):
    twice, phrase, chosen, banned, other = translate(
        translator,
        [
            "The client helps the client.",
            BOOK,
            "He buys a map.",
            "Books are in a bank.",
            "He buys a red ball.",
        ],
        [
            ["objednatel"] * 2,
            ["smlouva o podnájmu", "nebezpečný odpad"],
            [["kniha", "mapa"]],
            [],
            [],
        ],
        avoid=[[], [], [], ["kniha"], ["červené auto"]],
    )
    assert not any(result.unmet for result in (twice, phrase, chosen, banned, other))
    assert len(re.findall("objednatel", twice.text.lower())) == 2
    assert re.search(r"smlouv\w+ o podnájmu", phrase.text.lower())
    assert re.search(r"nebezpečn\w+ odpad", phrase.text.lower())
    assert chosen.text == "Kupuje mapu."
    assert not re.search(r"\bknih(a|y|u|ou)\b", banned.text.lower())
    assert "červen" in other.text


def test_hybrid_works_on_a_model_that_never_learned_constraints(translator):
    baseline = Translator(dataclasses.replace(translator.model, term_form="none"))
    assert [r.unmet for r in translate(baseline, [BOOK] * 2, [["podnájemkyně"], ["obec"]])] == [
        [],
        [],
    ]
    with pytest.raises(InputError, match="trained without constraints"):
        baseline.translate([BOOK], mode="learned")


def test_n_best_outputs_are_distinct_and_hold_the_term_once(translator):
    result, _ = translate(translator, [BOOK] * 2, [["kniha"]] * 2, n_best=4)
    ranked = [result, *result.runners_up]
    assert len({r.text for r in ranked}) == 4
    assert result.text == "Kupuje knihu."
    assert [(r.unmet, r.text.lower().count("knih")) for r in ranked] == [([], 1)] * 4


def test_a_long_line_is_translated_in_parts_with_each_term_in_its_own(translator):
    line = f"{BOOK} " * 8 + "She comes with a helmet. " + BOOK
    _, result = translate(translator, ["", line], [[], [{"source": "helmet", "target": "přilba"}]])
    assert result.text == "Kupuje knihu. " * 8 + "Přichází s přilbou. Kupuje knihu."


@pytest.mark.parametrize(
    "text", ["One two. Three, four five six seven eight", "x" * 50, "ž " * 30 + "ž"]
)
def test_splitting_loses_nothing(text):
    parts = split_to_fit(text, lambda part: len(part) <= 12)
    assert max(map(len, parts)) <= 12
    assert "".join(parts).replace(" ", "") == text.replace(" ", "")


def test_a_term_without_a_source_goes_to_the_part_that_suits_it():
    cat, book, dog = Term("kočka"), Term("kniha", "book"), Term("pes")
    shares = share_terms(
        [cat, book, book, dog],
        "A book. A cat. A book.",
        ["A book.", "A cat.", "A book."],
        lambda: ["Pes.", "Kočky.", "Knihy."],
    )
    assert shares == [[book, dog], [cat], [book]]


def test_a_term_goes_where_its_own_source_stands():
    parts = ["Dr. Brown has ice cream.", "Tell us about cream.", "The US agrees."]
    terms = [Term("smetana", "cream"), Term("USA", "US"), Term("zmrzlina", "ice cream")]
    assert share_terms(terms, " ".join(parts), parts, list) == [terms[2:], terms[:1], terms[1:2]]


def test_a_sentence_that_is_cut_off_says_so(translator):
    short = Translator(dataclasses.replace(translator.model, output_limit=OutputLimit(0, 1)))
    result, _ = translate(short, [BOOK] * 2, mode="none")
    assert "Kupuje knihu".startswith(result.text)
    assert result.unmet == ["cut off at the length limit"]


def test_input_is_streamed(translator):
    endless = (Request(BOOK) for _ in itertools.count())
    assert next(translator.stream(endless, batch_size=5)).text == "Kupuje knihu."


def test_a_glossary_by_path(translator, write):
    results = translate(
        translator, ["Helmets are in a bank.", BOOK], glossary=write("g.csv", "helmet,přilba")
    )
    assert results[0].text.startswith("Přilb")
    assert [len(result.terms) for result in results] == [1, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sentences": BOOK}, "give a list"),
        ({"terms": [["a"], ["b"]]}, "one list for each"),
        ({"terms": ["kniha"]}, "sentence 1: .* must be lists"),
        ({"terms": [[""]]}, "not empty"),
        (
            {"terms": [["pes"]], "avoid": [["psi"]]},
            "sentence 1: 'pes' is required but 'psi' is banned",
        ),
        ({"mode": "best"}, "no mode 'best'"),
        ({"beam": 0}, "beam"),
    ],
)
def test_mistakes_in_a_call(translator, arguments, message):
    with pytest.raises(InputError, match=message):
        translator.translate(**{"sentences": [BOOK], **arguments})


@pytest.fixture
def command(lcmt, model_folder):
    return lambda *arguments: lcmt(
        "translate", "--model", model_folder, "--batch-size=5", *arguments
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_odd_line_ends_never_shift_a_line(command, write, encoding):
    text = f"{BOOK}\r\n\r\nHe buys\u2028a\x85book.\r\n \x0c\nHe buys\ra book."
    status, out, _ = command(write("in.txt", text, encoding))
    assert (status, out) == (0, "Kupuje knihu.\n\nKupuje knihu.\n\nKupuje knihu.\n")


def test_tsv_from_standard_input_and_strict(command, monkeypatch):
    for mode, expected in (("none", 1), ("hybrid", 0)):
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BytesIO(f"{BOOK}\n{BOOK}\tobec\t\n".encode()))
        )
        status, out, err = command(
            "--input-format=tsv", "--output-format=jsonl", "--strict", "--mode", mode
        )
        assert status == expected
        assert json.loads(out.splitlines()[1])["unmet"] == ["obec"] * expected
        assert ("standard input:2: unmet: obec" in err) == bool(expected)


def test_a_file_translated_in_place_stays_gzipped_and_private(command, write, monkeypatch):
    path = write("in.txt.gz", gzip.compress(BOOK.encode()))
    path.chmod(0o600)
    monkeypatch.setenv("HOME", str(path.parent))
    assert command(path, "--output=~/in.txt.gz")[0] == 0
    assert gzip.decompress(path.read_bytes()).decode() == "Kupuje knihu.\n"
    assert path.stat().st_mode & 0o777 == 0o600


def test_every_line_has_the_n_best_list_that_was_asked_for(command, write):
    _, out, _ = command(write("in.txt", f"{BOOK}\n\n"), "--n-best=4", "--output-format=jsonl")
    book, blank = (json.loads(line)["n_best"] for line in out.splitlines())
    assert (book[0]["translation"], len(book) > 1, len(blank)) == ("Kupuje knihu.", True, 1)


def test_a_term_on_a_blank_line_is_reported(command, write):
    _, out, err = command(write("in.txt", '{"source": " ", "terms": ["pes"]}\n'))
    assert out == "\n"
    assert "in.txt:1: unmet: pes" in err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{broken", "is not valid JSON"),
        ("[" * 5000, "is not valid JSON"),
        ('{"text": "a"}', 'has no "source"'),
        ('{"source": "a", "terms": [{"source": "a"}]}', "has no target"),
        (
            '{"source": "a", "terms": ["pes"], "avoid": ["pes"]}',
            "'pes' is required but 'pes' is banned",
        ),
        (json.dumps({"source": "a", "terms": ["pes"] * 300}), "over the limit of 100"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_one_message_that_names_it(command, write, line, message):
    status, out, err = command(write("in.jsonl", f"{json.dumps({'source': BOOK})}\n" * 2 + line))
    assert (status, out) == (2, "Kupuje knihu.\n" * 2)
    assert re.search(rf"^error: \S*in\.jsonl:3: .*{message}.*$", err, re.MULTILINE)


def test_a_newer_damaged_or_missing_model_is_a_clear_error(model_folder, tmp_path):
    with pytest.raises(InputError, match="is not a model folder"):
        Translator.load(tmp_path)
    copy = shutil.copytree(model_folder, tmp_path / "copy")
    (copy / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="is damaged"):
        Translator.load(copy)
    (copy / "settings.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="upgrade"):
        Translator.load(copy)


def test_translating_never_loads_tensorflow(model_folder):
    script = f"""import sys, lcmt_jax
print(lcmt_jax.Translator.load({str(model_folder)!r}).translate([{BOOK!r}])[0].text)
print("tensorflow" in sys.modules)"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True)
        == "Kupuje knihu.\nFalse\n"
    )
