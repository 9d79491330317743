import hashlib
import os
import shutil
import tarfile
import tempfile
from pathlib import Path

import jax
import pytest
from hypothesis import settings

jax.config.update("jax_num_cpu_devices", 2)
# Compiling takes far longer than running these tiny models.
jax.config.update("jax_disable_most_optimizations", True)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

MODEL = Path(__file__).parent / "fixtures" / "model-format-1"


@pytest.fixture(scope="session", autouse=True)
def private_cache():
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("LCMT_CACHE", folder)
        yield


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("LCMT_TEST_DATA"):
        pytest.skip("LCMT_TEST_DATA does not name a folder of real corpora and glossaries")
    return Path(os.environ["LCMT_TEST_DATA"])


@pytest.fixture(scope="session")
def model_folder():
    """A tiny model of the demo grammar in format 1. It must keep opening, so never resave it."""
    return MODEL


@pytest.fixture(scope="session")
def translator():
    from lcmt_jax import Translator

    return Translator.load(MODEL)


@pytest.fixture(scope="session")
def czech():
    from data_pipeline.morphology.lemmatizers import Simplemma

    return Simplemma("cs")


@pytest.fixture(scope="session")
def phrases(czech):
    from data_pipeline.morphology.inflector import Inflector
    from data_pipeline.terminology.phrases import Phrases

    return Phrases(Inflector(czech, {}))


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def lcmt(capsys, caplog, monkeypatch):
    """Runs a command in this process: its status, its output, and its errors and log."""
    from lcmt_jax.commands.cli import main

    def run(*arguments):
        caplog.clear()
        status = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return status, captured.out, captured.err + caplog.text

    return run


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Short sentences of the demo grammar, for whole runs."""
    from data_pipeline.corpora.demo.grammar import Grammar

    folder, grammar = tmp_path_factory.mktemp("corpus"), Grammar(0)
    for split, size in (("train", 200), ("valid", 4), ("test", 4)):
        sentences = [s for _ in range(size * 9) if len((s := grammar.sentence()).english) < 24][
            :size
        ]
        for side, language in enumerate(("en", "cs")):
            (folder / f"{split}.{language}").write_text(
                "\n".join(s[side] for s in sentences), "utf-8"
            )
    return folder


@pytest.fixture
def news(tmp_path, monkeypatch):
    """sacreBLEU downloads and unpacks archives like the real ones, but from a folder."""
    import sacrebleu

    monkeypatch.setattr(sacrebleu, "SACREBLEU_DIR", str(tmp_path))
    for name in (f"wmt{year:02}" for year in range(8, 21)):
        dataset, archive = sacrebleu.DATASETS[name], tmp_path / f"{name}.tgz"
        with tarfile.open(archive, "w:gz") as tar:
            texts = (f"A helmet of {name}.", f"Přilba z {name}.")
            for member, text in zip(dataset.langpairs["en-cs"], texts, strict=False):
                document = f'<doc docid="1">\n<p>\n<seg id="1">{text}</seg>\n</p>\n</doc>\n'
                (tmp_path / "sgm").write_text(document, "utf-8")
                tar.add(tmp_path / "sgm", member)
        changes = {
            "data": [archive.as_uri()],
            "md5": [hashlib.md5(archive.read_bytes()).hexdigest()],
            "_outdir": str(tmp_path / name),
            "_rawdir": str(tmp_path / name / "raw"),
        }
        for key, value in changes.items():
            monkeypatch.setattr(dataset, key, value)


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, which stays off the network."""
    from selenium import webdriver

    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --window-size=1300,900"
    )
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*flags.split(), *["--no-sandbox"] * is_root):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver
