"""Downloads through sacreBLEU and TFDS that fail, are cut off or race. All come from files."""

import gzip
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sacrebleu

from data_pipeline.corpora.corpus import open_corpus
from data_pipeline.corpora.news import read
from data_pipeline.support.errors import InputError

LANGUAGES = ("en", "cs")
WMT20 = [("A helmet of wmt20.", "Přilba z wmt20.")]


def cut(paths):
    paths = list(paths)
    assert paths
    for path in paths:
        path.write_bytes(path.read_bytes()[:9])


@pytest.mark.parametrize("stage", ["download", "unpacking", "conversion"])
def test_a_news_set_survives_a_job_that_was_killed(news, tmp_path, stage):
    sacrebleu.DATASETS["wmt20"].get_files("en-cs")
    texts = list(tmp_path.glob("wmt20/wmt20.en-cs.*"))
    if stage == "conversion":
        cut(texts)
    else:
        for text in texts:
            text.unlink()
        cut(tmp_path.glob("wmt20/raw/**/*.sgm"))
    if stage == "download":
        cut(tmp_path.glob("wmt20/raw/*.tgz"))
    else:
        (tmp_path / "wmt20.tgz").unlink()  # A whole archive needs no network.
    assert read("wmt20", LANGUAGES) == WMT20


def test_a_download_that_was_cut_off_is_reported_and_then_fetched_again(news, tmp_path):
    whole = (archive := tmp_path / "wmt20.tgz").read_bytes()
    cut([archive])
    with pytest.raises(InputError, match=r"wmt20: cannot be downloaded .* try again"):
        read("wmt20", LANGUAGES)
    archive.write_bytes(whole)
    assert read("wmt20", LANGUAGES) == WMT20


def test_text_files_that_were_copied_without_their_archive_are_used(news, tmp_path):
    sacrebleu.DATASETS["wmt20"].get_files("en-cs")
    shutil.rmtree(tmp_path / "wmt20" / "raw")
    (tmp_path / "wmt20.tgz").unlink()
    assert read("wmt20", LANGUAGES) == WMT20


def test_jobs_that_start_together_convert_a_news_set_once(news, monkeypatch):
    dataset, together, conversions = sacrebleu.DATASETS["wmt20"], threading.Barrier(4), []
    convert = dataset.process_to_text

    def job(_):
        together.wait()
        return read("wmt20", LANGUAGES)

    monkeypatch.setattr(dataset, "process_to_text", lambda x: (conversions.append(x), convert(x)))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(4))) == [WMT20] * 4
    assert conversions == ["en-cs"]


@pytest.fixture
def tfds(tmp_path, monkeypatch):
    from data_pipeline.corpora.tfds_text import tfds

    # TFDS reads TFDS_DATA_DIR only when it is imported.
    monkeypatch.setattr("tensorflow_datasets.core.constants.DATA_DIR", str(tmp_path / "tfds"))
    return tfds


def message_of(name):
    with pytest.raises(InputError) as caught:
        open_corpus(f"tfds:{name}", *LANGUAGES)
    [line] = str(caught.value).splitlines()
    assert line.startswith(f"tfds:{name}: ")
    return line


def test_the_tfds_set_that_the_docs_offer_works(tfds, news, write, monkeypatch):
    config = tfds.builder_cls("para_crawl").builder_configs["encs"]
    download = write("en-cs.txt.gz", gzip.compress("A cat.\tKočka.\n".encode()))
    monkeypatch.setattr(config, "data_url", str(download))
    corpus = open_corpus("tfds:para_crawl/encs", *LANGUAGES, {"valid": "wmt19", "test": "wmt20"})
    assert list(corpus.pairs("train")) == [("A cat.", "Kočka.")]


def test_a_wrong_checksum_of_tfds_is_one_line(tfds, write, monkeypatch):
    monkeypatch.setattr(tfds.download.DownloadManager, "_download", None)  # Never the network.
    write("tfds/downloads/manual/en-cs.bicleaner07.txt.gz", b"cut off")
    assert "cut off or has changed" in message_of("para_crawl/encs")


def test_a_tfds_set_that_needs_a_manual_download_says_so(tfds, monkeypatch):
    monkeypatch.setattr(tfds.download.DownloadManager, "download_and_extract", lambda *_: [])
    assert "TFDS_DATA_DIR/downloads/manual" in message_of("wmt19_translate/cs-en")


@pytest.mark.parametrize(
    "name", ["para_crawl/cs", "para_crawl/encs:9.9.9", "para_crawl/a=1", "a b"]
)
def test_a_wrong_tfds_name_is_one_line(tfds, name):
    assert "See the TFDS catalogue" in message_of(name)


def test_whatever_a_tfds_builder_raises_is_one_line_with_a_remedy(tfds, monkeypatch):
    import requests

    for error, remedy in [
        (requests.ConnectionError("Max retries\nexceeded"), "check the network"),
        (tfds.download.DownloadError("HTTP code: 404"), "If the address is gone"),
        (ModuleNotFoundError("No module named 'apache_beam'"), "install the package"),
        (OSError("Not enough disk space. Needed: 1 GiB"), "free some space"),
        (KeyError("en"), "choose another set"),
    ]:

        def fail(*_, error=error):
            raise error

        monkeypatch.setattr(tfds.download.DownloadManager, "download_and_extract", fail)
        assert remedy in message_of("para_crawl/encs")
