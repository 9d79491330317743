"""Opening a model by its folder or hub name: the cache, the languages, and the errors."""

import fnmatch
import json
import os
import shutil
from pathlib import Path

import processes
import pytest
from huggingface_hub import errors

from lcmt_jax import InputError, Translator
from lcmt_jax.storage import pretrained
from lcmt_jax.storage.language_pairs import choose_pair
from lcmt_jax.storage.pretrained import default_model, open_model

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Converted models start afresh, while the lexicons of the shared cache stay."""
    shutil.rmtree(Path(os.environ["LCMT_CACHE"], "models"), ignore_errors=True)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves copies of the fixtures, and lists each file that it was asked for."""
    served = []
    models = {"owner/t5": "t5/t5", "owner/madlad": "t5/madlad", "owner/bart": "t5/t5"}
    models["owner/marian"] = "marian/transformers"

    def download(name, allow_patterns):
        if name == "owner/offline":
            raise errors.LocalEntryNotFoundError("") from ConnectionError()
        if name not in models:
            error = OSError()
            error.response = type("Response", (), {"status_code": 404})
            raise error
        folder = tmp_path / "hub" / name
        folder.mkdir(parents=True, exist_ok=True)
        for file in (FIXTURES / models[name]).iterdir():
            if any(fnmatch.fnmatch(file.name, pattern) for pattern in allow_patterns):
                served.append(shutil.copy(file, folder))
        if name == "owner/bart":
            (folder / "config.json").write_text('{"model_type": "bart"}')
        return folder

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    return served


@pytest.mark.parametrize("name", ["owner/t5", "owner/madlad", "owner/marian"])
def test_a_hub_model_is_converted_once_and_then_needs_no_hub(hub, name):
    assert open_model(name, None, "cs").is_new
    hub.clear()
    model, is_new = open_model(name, "en", "cs-CZ")
    assert (is_new, hub, model.target_lemmatizer.language) == (False, [], "cs-CZ")


def test_one_conversion_serves_every_pair_even_without_a_lemmatiser(hub):
    czech, (yoruba, is_new) = (
        open_model("owner/madlad", None, "cs").model,
        open_model("owner/madlad", "de", "yo"),
    )
    assert not is_new
    assert czech.vocabulary.opening_ids != yoruba.vocabulary.opening_ids
    assert yoruba.target_lemmatizer.lemmatize(["ilé"]) == ["ilé"]


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("owner/t5", ["--target-lang=fi"], "does not translate to fi; it knows en to cs;"),
        ("owner/t5", ["--source-lang=de"], "does not translate from de; it knows en to cs;"),
        ("owner/madlad", [], "translates any language to cs, de, yo; choose with --target-lang"),
        ("owner/marian", ["--target-lang=de"], "it knows any language to sk, cs;"),
        ("owner/bart", [], "architecture is 'bart', which is not supported"),
        ("owner/typo", [], "has no such model"),
        ("owner/offline", [], "did not give it (ConnectionError); check the network"),
    ],
)
def test_a_mistake_is_one_line_before_any_weights(lcmt, hub, write, name, flags, message):
    status, out, err = lcmt("translate", "--model", name, *flags, write("in.txt", "Hello."))
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err
    assert not any("safetensors" in str(file) for file in hub)


def test_a_folder_is_converted_again_when_its_files_change(tmp_path):
    folder = shutil.copytree(FIXTURES / "t5" / "t5", tmp_path / "t5")
    assert [open_model(str(folder), None, None).is_new for _ in range(2)] == [True, False]
    (folder / "notes.txt").write_text("An output file is no part of the model.")
    assert not open_model(str(folder), None, None).is_new
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"layer_norm_epsilon": 1e-5}))
    assert open_model(str(folder), None, None).model.settings.norm_epsilon == 1e-5


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", b"cut", "is damaged"),
        ("config.json", b"{", "is damaged"),
        ("spiece.model", None, "spiece.model: is missing"),
        ("model.safetensors", None, "has no model.safetensors"),
    ],
)
def test_a_broken_folder_is_named_and_leaves_nothing_in_the_cache(tmp_path, file, content, message):
    folder = shutil.copytree(FIXTURES / "t5" / "t5", tmp_path / "t5")
    (folder / file).write_bytes(content) if content else (folder / file).unlink()
    with pytest.raises(InputError, match=message):
        Translator.load(folder)
    assert not any(path.is_dir() for path in Path(os.environ["LCMT_CACHE"]).glob("models/*"))


@pytest.mark.slow
def test_two_processes_convert_a_model_once(write, tmp_path):
    arguments = ["translate", f"--model={FIXTURES / 't5' / 't5'}", str(write("in.txt", ""))]
    logs = [tmp_path / f"{number}.log" for number in range(2)]
    running = [processes.start(arguments, log) for log in logs]
    assert list(map(processes.status_of, running)) == [0, 0]
    text = "".join(log.read_text() for log in logs)
    assert (text.count("this is done once"), text.count("failed its self-test")) == (1, 1)


def test_import_writes_a_folder_that_names_its_architecture(lcmt, tmp_path):
    source, output = FIXTURES / "t5" / "madlad", tmp_path / "out"
    status, _, err = lcmt("import", source, "--output", output, "--target-lang=cs")
    settings = json.loads((output / "settings.json").read_text())
    assert (status, settings["format_version"], settings["architecture"]) == (0, 5, "t5")
    # Random weights cannot copy a name.
    assert "failed its self-test" in err
    assert Translator.load(output).languages == ("en", "cs")
    assert Translator.load(output, target_lang="de").languages == ("en", "de")
    assert "is not empty" in lcmt("import", source, "--output", output, "--target-lang=cs")[2]


def test_our_own_model_knows_one_pair(model_folder):
    assert Translator.load(model_folder, target_lang="cs").languages == ("en", "cs")
    with pytest.raises(InputError, match="from en to de; it knows en to cs"):
        Translator.load(model_folder, target_lang="de")


def test_a_region_chooses_its_own_tag_or_else_any():
    pairs = {"en>fr": [1], "en>fr-ca": [2], "en>pt-br": [3]}
    chosen = [choose_pair(pairs, None, own, "")[2] for own in ("fr", "fr_CA", "pt", "fra")]
    assert chosen == [[1], [2], [3], [1]]


def test_without_a_model_the_table_chooses_and_says_so(caplog, lcmt):
    caplog.set_level("INFO", pretrained.__name__)
    assert default_model(None, "de-AT") == "google-t5/t5-base"
    assert default_model("eng", "cs") == "Helsinki-NLP/opus-mt-en-cs"
    said = [(record.levelname, "never measured" in record.message) for record in caplog.records]
    assert said == [("INFO", False), ("WARNING", True)]
    assert "give --model, or --target-lang" in lcmt("translate")[2]
