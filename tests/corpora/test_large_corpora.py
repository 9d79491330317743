"""CzEng, TFDS and the news test sets in their real formats, and preparing in many processes."""

import dataclasses
import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest
from tiny_runs import contents

from data_pipeline.corpora.corpus import Corpus, open_corpus
from data_pipeline.morphology.lemmatizers import Simplemma, UDPipe
from data_pipeline.preparation.prepare import Preparation, PrepareSettings
from data_pipeline.preparation.shard_maker import ShardMaker
from data_pipeline.preparation.text_shards import split_into_shards
from data_pipeline.support.cache import cache_folder
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.glossary.loading import Glossary
from data_pipeline.terminology.pairs import PairFinder

SETTINGS = PrepareSettings(400, "bpe", True, 40, 40, False, False)
AUTHENTIC = (
    "europarl-b1-s1\t0.25\t0.9\t1.0\tPes  spí.\tA dog sleeps.\n"
    "europarl-b1-s2\t1.0000\t1\t1\t„Kočka“\u2028jí.\tA cat eats.\n\n"
    "news-b2-s1\t0.5\t1\t1\tDům.\tA house.\n\n"
)


@pytest.fixture
def czeng(write, news):
    write("czeng/czeng20-csmono.gz", gzip.compress(b"mono-1\t1\t1\t1\tLes.\tA forest.\n"))
    return write("czeng/czeng20-train.gz", gzip.compress(AUTHENTIC.encode())).parent


def test_czeng_gives_both_parts_their_scores_and_the_papers_news_sets(czeng):
    corpus = open_corpus(f"czeng:{czeng}", "en", "cs")
    assert list(corpus.weighted_pairs("train")) == [
        ("A dog sleeps.", "Pes spí.", 0.25),
        ("A cat eats.", "„Kočka“ jí.", 1.0),
        ("A house.", "Dům.", 0.5),
    ]
    assert list(corpus.weighted_pairs("backtranslated")) == [("A forest.", "Les.", 1.0)]
    assert list(corpus.pairs("valid")) == [("A helmet of wmt19.", "Přilba z wmt19.")]
    assert list(corpus.pairs("test")) == [("A helmet of wmt20.", "Přilba z wmt20.")]

    (czeng / "czeng20-train.gz").write_bytes(gzip.compress(b"x\t1\t1\t1\tAno.\tYes.\n"))
    (czeng / "czeng20-csmono.gz").unlink()
    changed = open_corpus(f"czeng:{czeng}", "en", "cs", backtranslated=False)
    assert (list(changed.pairs("train")), changed.training_parts) == ([("Yes.", "Ano.")], ["train"])
    with pytest.raises(InputError, match=r"has no czeng20-csmono\.gz.*data\.backtranslated=false"):
        open_corpus(f"czeng:{czeng}", "en", "cs")


def test_czeng_keeps_every_pair_in_order_across_tfds_shards(czeng, monkeypatch, tmp_path):
    monkeypatch.setattr("data_pipeline.corpora.czeng.PAIRS_IN_A_SHARD", 3)
    monkeypatch.setenv("LCMT_CACHE", str(tmp_path / "cache"))
    pairs = [(f"Yes {n}.", f"Ano {n}.") for n in range(60)]
    lines = (f"x\t1\t1\t1\t{cs}\t{en}\n" + "\n" * (n % 7 < 3) for n, (en, cs) in enumerate(pairs))
    (czeng / "czeng20-train.gz").write_bytes(gzip.compress("".join(lines).encode()))
    corpus = open_corpus(f"czeng:{czeng}", "en", "cs", backtranslated=False)
    assert list(corpus.pairs("train")) == pairs
    assert len(list((tmp_path / "cache").rglob("*.tfrecord*"))) > 10


@pytest.mark.parametrize("line", ["x\t1\t1\tPes.\tA dog.", "x\tnan\t1\t1\tPes.\tA dog."])
def test_a_bad_line_of_czeng_is_named(czeng, line):
    (czeng / "czeng20-train.gz").write_bytes(gzip.compress(f"{AUTHENTIC}{line}\n".encode()))
    with pytest.raises(InputError, match=r"czeng20-train\.gz:6: is not an id"):
        open_corpus(f"czeng:{czeng}", "en", "cs")


def test_a_tfds_translation_set_is_found_by_its_name(news, tmp_path, monkeypatch):
    from data_pipeline.corpora.tfds_text import tfds

    monkeypatch.setattr("tensorflow_datasets.core.constants.DATA_DIR", str(tmp_path))

    class TinyTranslate(tfds.core.GeneratorBasedBuilder):
        VERSION = tfds.core.Version("1.0.0")

        def _info(self):
            features = tfds.features.Translation(languages=["cs", "en"])
            return tfds.core.DatasetInfo(builder=self, features=features)

        def _split_generators(self, dl_manager):
            return {split: self._generate_examples(split) for split in ("train", "validation")}

        def _generate_examples(self, split):
            yield from ((n, {"en": f"{split}\n{n}", "cs": f"č. {n}"}) for n in range(3))

    with pytest.raises(InputError, match=r"no split 'test'.*data\.test=wmt20"):
        open_corpus("tfds:tiny_translate", "en", "cs")
    with pytest.raises(InputError, match="has cs, en, not en and de"):
        open_corpus("tfds:tiny_translate", "en", "de")
    corpus = open_corpus("tfds:tiny_translate", "en", "cs", {"test": "wmt20"})
    assert sorted(corpus.pairs("train")) == [(f"train {n}", f"č. {n}") for n in range(3)]
    assert min(corpus.pairs("valid")) == ("validation 0", "č. 0")
    assert len(list(corpus.pairs("test"))) == 1


def test_a_test_set_is_built_from_several_news_sets(lcmt, news, write, tmp_path):
    dictionary, output = write("d.tsv", "helmet\tpřilba\n"), tmp_path / "set.jsonl"
    flags = ("--source-lang=en", "--target-lang=cs", "--dictionary", dictionary, "--output", output)
    assert lcmt("test-set", "oracle", "sacrebleu:wmt19,wmt20", *flags)[0] == 0
    assert output.read_text("utf-8").count('"form": "Přilba"') == 2


@pytest.fixture
def preparation(corpus, czech, write, tmp_path, monkeypatch):
    """Each cache is new, but for the tables that are slow to make."""

    def preparation(cache="cache", terms="doctor\tdoktor\n", target=czech, **changes):
        finder = PairFinder(Glossary.load(write("d.tsv", terms), "en", "cs"), english, target)
        monkeypatch.setattr(
            "data_pipeline.preparation.prepare.cache_folder", lambda: tmp_path / cache
        )
        settings = dataclasses.replace(SETTINGS, **changes)
        text = Corpus("toy", corpus, "en", "cs")
        return Preparation(text, (english, target), settings, dictionary=finder)

    english = Simplemma("en")
    return preparation


def shards_of(prepared):
    files = {path.name: content for path, content in contents(prepared.folder).items()}
    return {
        name: content for name, content in files.items() if "train" not in name or "shard" in name
    }


def test_workers_shares_and_two_runs_at_once_give_the_same_shards(preparation, monkeypatch):
    expected = shards_of(preparation("alone").finish(workers=1))
    assert len(expected) == 5 + 3
    assert shards_of(preparation("workers").finish(workers=2)) == expected

    made, make = [], ShardMaker._make
    monkeypatch.setattr(
        ShardMaker, "_make", lambda m, text: made.append(text.name) or make(m, text)
    )
    preparation("shares").make_shards(1, 3, workers=1)
    assert made == ["train-000001.tsv", "train-000004.tsv"]
    with ThreadPoolExecutor(2) as threads:
        both = threads.map(lambda own: own.finish(1), [preparation("shares") for _ in range(2)])
    assert list(map(shards_of, both)) == [expected] * 2
    assert len(made) == 5


def test_a_changed_dictionary_or_lemmatiser_is_prepared_again(preparation, czech, monkeypatch):
    first = preparation().finish(1)
    assert preparation().finish(1) == first
    more = preparation(terms="doctor\tdoktor\nnew\tnový\n").finish(1)
    assert more.counts["matches"] > first.counts["matches"]

    class Newer(Simplemma):
        signature = "a later release"

        def _tag(self, words):
            return [word[:6] for word in words]

    assert preparation(target=Newer("cs")).finish(1).forms.keys() != first.forms.keys()


def test_udpipe_works_in_worker_processes(preparation, real_data):
    udpipe = UDPipe("cs", real_data / "ud-czech" / "czech-small.udpipe")
    alone, workers = (preparation(str(n), target=udpipe).finish(n) for n in (1, 2))
    assert shards_of(alone) == shards_of(workers)


def test_the_vocabularys_sample_is_bounded_and_spans_the_corpus(write, tmp_path, monkeypatch):
    monkeypatch.setattr("data_pipeline.preparation.text_shards.OPEN_AT_ONCE", 3)
    for language in ("en", "cs"):
        write(f"train.{language}", "".join(f"{n}\n" for n in range(1000)))
    sample = [
        int(p.source)
        for p in split_into_shards(Corpus("toy", tmp_path, "en", "cs"), 300).sample(90)
    ]
    whole = split_into_shards(Corpus("toy", tmp_path, "en", "cs"), 300).sample(1000)
    assert sorted(int(pair.source) for pair in whole) == list(range(1000))
    assert 80 <= len(sample) <= 90
    assert {number // 100 for number in sample} == set(range(10))


def test_files_that_vanish_from_the_cache_are_made_again(preparation):
    expected = shards_of(prepared := preparation().finish(1))
    for path in (prepared.shards[1], *cache_folder().glob("text/*/train-000001.tsv")):
        path.unlink()
    prepared.shards[0].write_bytes(b"cut short")
    assert shards_of(preparation().finish(1)) == expected
