import functools
import gzip
import hashlib
import http.server
import json
import re
import threading

import pytest
import simplemma
from hypothesis import given
from hypothesis import strategies as st

from data_pipeline.corpora import multi30k
from data_pipeline.corpora.corpus import SPLITS, Corpus, open_corpus
from data_pipeline.corpora.demo.declension import CASES, Noun, decline_adjective
from data_pipeline.corpora.demo.grammar import nouns_of
from data_pipeline.morphology.words import clean
from data_pipeline.preparation.prepare import Preparation, PrepareSettings
from data_pipeline.preparation.word_alignment import align
from data_pipeline.support.errors import InputError

SETTINGS = PrepareSettings(400, "bpe", True, 30, 100, target_swaps=False, source_swaps=False)


def test_lines_stay_aligned_in_plain_and_gzipped_files(write, tmp_path):
    write("train.en", "one\r\n\r\ntwo\u2028more\r\nthree", "utf-8-sig")
    write("train.cs.gz", gzip.compress("jedna\nnic\ndvě\x85\x0c\ntři\n".encode()))
    pairs = list(Corpus("toy", tmp_path, "en", "cs").pairs("train"))
    assert pairs == [("one", "jedna"), ("", "nic"), ("two more", "dvě"), ("three", "tři")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("train.cs", "a\n", r"train\.cs has 1 lines but .*train\.en has 3"),
        ("train.cs", b"a\nb\0\nc\n", r"train\.cs:2: is not utf.8 text"),
        (
            "train.cs.gz",
            gzip.compress(b"a\nb\nc\n", mtime=0)[:-6],
            r"train\.cs\.gz: cannot be read",
        ),
        ("train.de", "", r"train\.cs: is missing"),
    ],
)
def test_bad_parallel_files(write, tmp_path, name, content, message):
    write("train.en", "a\nb\nc\n")
    write(name, content)
    with pytest.raises(InputError, match=message):
        list(open_corpus(str(tmp_path), "en", "cs").pairs("train"))


def test_a_single_file_is_split_without_overlap(write):
    pairs = [(f"sentence {n % 300}", f"věta {n}") for n in range(600)]
    corpus = open_corpus(
        str(write("pairs.tsv", "".join(f"{a}\t{b}\n" for a, b in pairs))), "en", "cs"
    )
    splits = [list(corpus.pairs(split)) for split in SPLITS]
    assert sorted(pair for split in splits for pair in split) == sorted(pairs)
    assert all(splits)
    assert sum(len({source for source, _ in split}) for split in splits) == 300


def test_preparation_counts_what_it_skips_and_notices_a_changed_corpus(write, tmp_path, czech):
    write("train.en", "A dog.\n\nCats.\n" + "x y " * 40)
    write("train.cs", "Psa.\nNic.\nKočky.\nDlouhá.")
    corpus = Corpus("toy", tmp_path, "en", "cs")

    def run():
        return Preparation(corpus, (czech, czech), SETTINGS).finish()

    first = run()
    assert first.counts == {"kept": 2, "empty": 1, "too_long": 1}
    assert first.forms == {"pes": ["psa"], "kočka": ["kočky"]}
    assert run() == first
    write("train.cs", "Psi.\nNic.\nKočky.\nDlouhá.")
    assert run().forms["pes"] == ["psi"]


@given(st.text(st.characters(codec="utf-8", exclude_characters="▁")) | st.just("m² … <sep> </s> Þ"))
def test_any_text_survives_the_vocabulary(translator, text):
    vocabulary = translator.model.vocabulary
    for ids in (vocabulary.encode(text), vocabulary.encode_phrase(text)):
        assert vocabulary.decode(ids) == clean(text)
        assert not {vocabulary.separator_id, vocabulary.end_id} & set(ids)


def test_alignment_links_words_that_occur_together():
    pairs = [
        ("the red dog", "pes rudý"),
        ("the red cat", "rudý kočka"),
        ("the dog", "pes"),
        ("the cat", "kočka"),
    ]
    assert list(align([(a.split(), b.split()) for a, b in pairs])) == [
        {1: 1, 2: 0},
        {1: 0, 2: 1},
        {1: 0},
        {1: 0},
    ]


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on loopback with files under Multi30k's published names."""
    checksums = {}
    for split, published in multi30k.PUBLISHED_NAMES.items():
        for language in multi30k.LANGUAGES:
            data = gzip.compress(f"{published} {language}\n".encode())
            (tmp_path / f"{published}.{language}.gz").write_bytes(data)
            checksums[f"{split}.{language}.gz"] = hashlib.sha256(data).hexdigest()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(multi30k, "SHA256", checksums)
        monkeypatch.setenv("LCMT_MULTI30K_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("LCMT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield tmp_path
        server.shutdown()


def test_multi30k_is_downloaded_once(mirror):
    assert list(open_corpus("multi30k", "en", "cs").pairs("valid")) == [("val en", "val cs")]
    (mirror / "val.en.gz").unlink()
    assert list(open_corpus("multi30k", "cs", "en").pairs("valid")) == [("val cs", "val en")]


def test_a_bad_download_is_refused(mirror):
    (mirror / "val.cs.gz").write_bytes(b"other")
    with pytest.raises(InputError, match=r"val\.cs\.gz: has the wrong checksum"):
        open_corpus("multi30k", "en", "cs")
    (mirror / "val.cs.gz").unlink()
    with pytest.raises(InputError, match="cannot be downloaded"):
        open_corpus("multi30k", "en", "cs")


@pytest.mark.parametrize(
    ("lemma", "kind", "singular", "plural"),
    [
        (
            "kniha",
            "thing",
            "kniha knihy knize knihu knize knihou",
            "knihy knihám knihy knihách knihami",
        ),
        (
            "sukně",
            "thing",
            "sukně sukně sukni sukni sukni sukní",
            "sukně sukním sukně sukních sukněmi",
        ),
        (
            "voják",
            "person",
            "voják vojáka vojákovi vojáka vojákovi vojákem",
            "vojáci vojákům vojáky vojácích vojáky",
        ),
        (
            "dárek",
            "thing",
            "dárek dárku dárku dárek dárku dárkem",
            "dárky dárkům dárky dárcích dárky",
        ),
        ("klíč", "thing", "klíč klíče klíči klíč klíči klíčem", "klíče klíčům klíče klíčích klíči"),
    ],
)
def test_the_demo_declines_as_a_textbook_does(lemma, kind, singular, plural):
    noun = Noun("", lemma, kind)
    assert [" ".join(filter(None, (noun.form(c, p) for c in CASES))) for p in (False, True)] == [
        singular,
        plural,
    ]
    assert decline_adjective("tichý", "animate", "nominative", plural=True) == "tiší"


def test_an_independent_lexicon_knows_most_of_the_demos_forms():
    pairs = [(noun.lemma, form) for noun in nouns_of("train") for form in noun.forms()]
    assert sum(simplemma.lemmatize(form, lang="cs") == lemma for lemma, form in pairs) > 0.92 * len(
        pairs
    )


@pytest.mark.parametrize("split", ["valid", "test"])
def test_the_demos_terms_are_unseen_but_their_endings_are_taught(split):
    corpus = open_corpus("demo", "en", "cs")
    seen = {
        word
        for pair in corpus.pairs("train")
        for word in re.findall(r"\w+", " ".join(pair).lower())
    }
    for line in corpus.terms_file(split).read_text("utf-8").splitlines():
        example = json.loads(line)
        [term] = example["terms"]
        assert term["form"] in example["reference"].lower()
        assert seen.isdisjoint([term["source"], *term["paradigm"]])
        assert corpus.unseen_words.issuperset([term["target"], term["form"]])
    taught = [(noun.lemma[-2:], noun.gender) for noun in nouns_of("common", "train")]
    assert all(taught.count((noun.lemma[-2:], noun.gender)) >= 3 for noun in nouns_of(split))
