"""`lcmt test-set`, and FreeDict's files."""

import gzip
import json
import string

import pytest

from lcmt_jax import Glossary, InputError

PAIRS = [
    ("The tenant signs the contract.", "Nájemce podepisuje smlouvu."),
    ("Ice cream melts on ice.", "Zmrzlina taje na ledu."),
    ("The contract is short.", "Dohoda je krátká."),
    ("", ""),
    ("Contracts bind a robot.", "Smlouvy vážou robota."),
    ("A contract is a contract.", "Smlouva platí."),
]
DICTIONARY = """en,cs
tenant,nájemce
tenant,nájemník
sign,podepisovat
contracts,smlouvy
contract,smlouva
contract,kontrakt
ice,led
ice cream,zmrzlina
cream,zmrzlina
on,na
robot,robot
"""


@pytest.fixture
def build(lcmt, write, tmp_path):
    def build(kind, *flags, pairs=PAIRS):
        text = [write(f"text.{n}", "".join(f"{pair[n]}\n" for pair in pairs)) for n in (0, 1)]
        flags = [write("d.csv", DICTIONARY) if flag == "D" else flag for flag in flags]
        languages = ("--source-lang=en", "--target-lang=cs")
        status, _, err = lcmt(
            "test-set", kind, *text, *flags, *languages, "--output", tmp_path / "o.jsonl"
        )
        return err if status else read(tmp_path / "o.jsonl")

    return build


def read(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def terms(records, key="terms"):
    return [[tuple(term.values()) for term in record[key]] for record in records]


def test_oracle_terms_are_on_both_sides_and_share_no_word(build):
    records = build("oracle", "--dictionary", "D")
    assert [(record["source"], record["reference"]) for record in records] == PAIRS
    assert terms(records) == [
        [
            ("tenant", "nájemce", "Nájemce"),
            ("signs", "podepisovat", "podepisuje"),
            ("contract", "smlouva", "smlouvu"),
        ],
        [("Ice cream", "zmrzlina", "Zmrzlina"), ("ice", "led", "ledu")],
        [],
        [],
        [("Contracts", "smlouva", "Smlouvy"), ("robot", "robot", "robota")],
        [("contract", "smlouva", "Smlouva")],
    ]


def test_a_glossary_set_has_the_terms_that_the_reference_lacks_too(build):
    [term] = build("glossary", "--dictionary", "D")[2]["terms"]
    assert term == {"source": "contract", "target": ["smlouva", "kontrakt"]}


def test_a_sample_of_a_glossary_is_a_glossary_and_a_split_is_text(lcmt, write, corpus, tmp_path):
    languages, small = ("--source-lang=en", "--target-lang=cs"), tmp_path / "small.jsonl"
    rows = [f"{a}{b}x,{b}{a}y\n" for a in string.ascii_lowercase for b in string.ascii_lowercase]
    samples = []
    for order in (rows, rows[::-1]):
        glossary = write("large.csv", "en,cs\n" + "".join(order))
        lcmt("terms", "--glossary", glossary, "--one-in=4", "--output", small, *languages)
        samples.append(
            {own.source: own.targets for own in Glossary.load(small, "en", "cs").entries}
        )
    assert samples[0] == samples[1]
    assert 0.2 < len(samples[0]) / len(rows) < 0.3
    assert all(targets == [f"{own[1]}{own[0]}y"] for own, targets in samples[0].items())
    with pytest.raises(InputError, match=r'bad.jsonl:2: "target" must be text'):
        Glossary.load(write("bad.jsonl", '\n{"source": "a", "target": 1}'), "en", "cs")

    sources = (corpus / "valid.en").read_text("utf-8").splitlines()
    word = sources[0].strip(".").split()[-1]  # A noun, like its translation.
    flags = ("--dictionary", write("d.csv", f"en,cs\n{word},slovo"), "--output", small)
    assert lcmt("test-set", "glossary", f"valid:{corpus}", *flags, *languages)[0] == 0
    assert [record["source"] for record in read(small)] == sources


def test_terminology_has_one_term_an_example_and_splits_by_form(build, write, tmp_path):
    trivial = write("trivial.txt", "Sign\nice\n")
    records = build("terminology", "--termbase", "D", "--per-term=2", "--trivial", trivial)
    forms = [[form for *_, form in listed] for listed in terms(records)]
    assert forms == [["Nájemce"], ["smlouvu"], ["Zmrzlina"], ["Smlouvy"]]
    assert read(tmp_path / "o.same.jsonl") == records[::2]
    assert read(tmp_path / "o.diff.jsonl") == records[1::2]


def test_terminology_keeps_ten_distinct_sentences_and_ignores_common_terms(build):
    pairs = [(f"Tenant {n // 2}.", "Nájemce.") for n in range(40)]
    pairs += [(f"Contract {n}.", "Smlouva.") for n in range(101)]
    records = build("terminology", "--termbase", "D", pairs=pairs)
    assert [record["source"] for record in records] == [f"Tenant {n}." for n in range(10)]


def test_dictionary_terms_are_given_but_only_the_term_is_scored(build, write, lcmt, tmp_path):
    flags = ("--termbase", write("t.csv", "en,cs\ncontract,smlouva"), "--dictionary", "D")
    [alone] = build("terminology", *flags, "--dictionary-only", pairs=PAIRS[:1])
    [both] = build("terminology", *flags, pairs=PAIRS[:1])
    assert [term["target"] for term in alone["terms"]] == ["nájemce", "podepisovat", "smlouva"]
    assert [term["target"] for term in both["terms"]] == ["smlouva", "nájemce", "podepisovat"]
    hypotheses = write("h.txt", "Mám smlouvu.")
    _, out, _ = lcmt(
        "evaluate",
        "--test",
        tmp_path / "o.jsonl",
        "--hypotheses",
        hypotheses,
        "--target-lang=cs",
        "--json",
    )
    [scores] = json.loads(out)["systems"].values()
    assert (scores["terms"], scores["cvg"]) == (1, 100)


def test_rare_words_are_counted_by_lemma_in_the_training_sources(build, write):
    training = write(
        "train.en",
        "Contracts, ice and robots.\nA contract: he signed, she signs.\nIce.\nRobot. A tenant.",
    )
    flags = ("--dictionary", "D", "--train", training, "--max-count=1")
    expected = [[("tenant", "nájemce", "Nájemce")], [("Ice cream", "zmrzlina", "Zmrzlina")]]
    assert terms(build("rare", *flags)) == expected
    records = build("rare", *flags, "--translation=random", pairs=PAIRS[:1] * 40)
    assert terms(records, "expected") == expected[:1] * 40
    assert {record["terms"][0]["target"] for record in records} == {"nájemce", "nájemník"}
    assert records == build("rare", *flags, "--translation=random", pairs=PAIRS[:1] * 40)


def test_text_with_no_term_is_an_error(build, tmp_path):
    assert "order of the files" in build(
        "oracle", "--dictionary", "D", pairs=[p[::-1] for p in PAIRS[:3]]
    )
    assert not (tmp_path / "o.jsonl").exists()


ARTICLES = {
    "00databaseshort": "A toy dictionary\n",
    "bank": "bank /bæŋk/ <n>\n 1. banka, spořitelna (a (b))\n 2. [geo] břeh\n   Note: řeky\n",
    "bank ": "bank <v>\n 1. uložit\n 2. bank on (:bank :on)\n - spoléhat na\n",
    "kmh": "km/h\nkm/hod\n",
}


@pytest.fixture
def freedict(write):
    digits = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
    body, index = b"", ""
    for word, article in ARTICLES.items():
        numbers = (len(body), len(article.encode()))
        index += "\t".join([word, *(digits[n // 64] + digits[n % 64] for n in numbers)]) + "\n"
        body += article.encode()
    return write("freedict-eng-ces.index", index), write(
        "freedict-eng-ces.dict.dz", gzip.compress(body)
    )


def test_a_freedict_dictionary_loads_from_either_of_its_files(freedict):
    for path in freedict:
        assert [(e.source, e.targets) for e in Glossary.load(path, "en", "cs-CZ").entries] == [
            ("bank", ["banka", "spořitelna", "břeh", "uložit"]),
            ("km/h", ["km/hod"]),
        ]


def test_a_freedict_dictionary_that_is_reversed_damaged_or_half_there_says_so(freedict):
    index, articles = freedict
    with pytest.raises(InputError, match="translates eng to ces; use a dictionary from cs to en"):
        Glossary.load(index, "cs", "en")
    index.write_text(index.read_text() + "zoo\tzzz\tB\n")
    with pytest.raises(InputError, match=r"index:5: points to no article"):
        Glossary.load(index, "en", "cs")
    articles.unlink()
    with pytest.raises(InputError, match=r"dict\.dz: cannot be read"):
        Glossary.load(index, "en", "cs")
