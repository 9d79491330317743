"""Trains every shipped config on a toy corpus whose source leaves the nouns open."""

import functools
import itertools
import json
import random

import pytest

from data_pipeline.stream.batches import Stream
from lcmt_jax import InputError, Translator
from lcmt_jax.commands.cli import main
from lcmt_jax.commands.load_config import SHIPPED
from lcmt_jax.experiment import fit

pytestmark = pytest.mark.slow

PEOPLE = ["žena", "sestra", "matka"]
OBJECTS = {("reads", "Čte"): ["kniha", "zpráva"], ("eats", "Jí"): ["ryba", "houska"]}
READS, EATS, SEES = "He reads the item.", "He eats the item.", "The host sees the guest."
TOY = {
    "data.vocabulary_size": 400,
    "data.max_length": 15,
    "batch.rows": 4,
    "batch.row_length": 24,
    "batch.lanes": 1,
    "constraints.swap_rate": 0,
    "model.width": 32,
    "model.feed_forward": 32,
    "model.encoder_layers": 1,
    "model.decoder_layers": 1,
    "model.copy_head": False,
    "train.optimizer": "adam",
    "train.learning_rate": 0.01,
    "train.warmup_steps": 20,
    "train.steps": 500,
    "decode.beam": 1,
    "decode.repair_beam": 4,
    "decode.batch_size": 8,
    "test.modes": "none,learned",
}
INFLECTING = [
    *("lemma_suffix", "stem_suffix", "mixed_suffix", "dict_lemma", "dict_lemma_skip"),
    *("lemma_factors", "lemma_inline", "lemma_alternatives"),
]
COPYING = [
    *("surface_suffix", "surface_suffix_unshifted", "surface_prefix", "mixed_suffix"),
    *("dict_surface", "dict_surface_skip", "surface_factors"),
]
BASELINES = ["baseline", "baseline_suffix"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder, chooser = tmp_path_factory.mktemp("toy"), random.Random(0)
    pairs = [
        (f"He {english} the item.", f"{czech} {noun[:-1]}{ending}.")
        for (english, czech), nouns in OBJECTS.items()
        for noun in nouns
        for ending in "uuuy"
    ]
    pairs += [
        (SEES, f"{a.title()} vidí {b[:-1]}u.") for a, b in itertools.permutations(PEOPLE, 2)
    ] * 2
    for split, lines in (("train", pairs * 200), ("valid", pairs[:2]), ("test", pairs[:6])):
        lines = chooser.sample(lines, len(lines))
        for side, language in enumerate(("en", "cs")):
            (folder / f"{split}.{language}").write_text("\n".join(p[side] for p in lines), "utf-8")
    entries = [f"item\t{noun}" for nouns in OBJECTS.values() for noun in nouns]
    entries += [f"{word}\t{noun}" for word in ("host", "guest") for noun in PEOPLE]
    (folder / "dictionary.tsv").write_text("\n".join(["en\tcs", *entries]), "utf-8")
    return folder


@pytest.fixture(scope="module")
def run_of(corpus, tmp_path_factory):
    @functools.cache
    def train(name):
        workdir = tmp_path_factory.mktemp(name)
        flags = [f"--config.{key}={value}" for key, value in {**TOY, "data.corpus": corpus}.items()]
        assert main(["train", f"--config={name}", f"--workdir={workdir}", *flags]) == 0
        return workdir

    # With rows of one shape, the systems share a compiled step.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stream, "_balanced_row_lengths", lambda _: (48, 24))
        patch.setattr(fit, "make_train_step", functools.cache(fit.make_train_step))
        patch.setattr("lcmt_jax.evaluation.inflection_errors.MAX_WORDS", 1)
        yield train


@pytest.fixture(scope="module")
def translate(run_of):
    load = functools.cache(lambda name: Translator.load(run_of(name) / "model"))

    def translate(name, *cases, mode="learned", **options):
        sources, terms = zip(*cases, strict=True)
        return [r.text for r in load(name).translate(sources, terms, mode=mode, **options)]

    return translate


def item(target, **more):
    return [{"source": "item", "target": target, **more}]


def test_every_shipped_config_is_trained_here():
    assert {path.stem for path in SHIPPED.glob("*.py")} == {*INFLECTING, *COPYING, *BASELINES}


@pytest.mark.parametrize("name", INFLECTING)
def test_a_dictionary_form_chooses_the_word_and_is_inflected(translate, name):
    cases = [
        (READS, item("kniha")),
        (READS, item("zpráva")),
        (EATS, item("ryba")),
        (EATS, item("houska")),
    ]
    assert translate(name, *cases) == ["Čte knihu.", "Čte zprávu.", "Jí rybu.", "Jí housku."]


@pytest.mark.parametrize("name", COPYING)
def test_a_surface_form_is_copied(translate, name):
    forms = ["knihu", "knihy", "zprávu", "zprávy"]
    cases = [(READS, item(f"{form[:-1]}a", form=form)) for form in forms]
    assert translate(name, *cases, term_form="reference") == [f"Čte {form}." for form in forms]


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_reads_terms_only_on_request_and_does_not_obey_them(translate, name):
    cases = [(READS, item("kniha")), (READS, item("zpráva"))]
    with pytest.raises(InputError, match="trained without constraints"):
        translate(name, *cases)
    assert translate(name, *cases, term_form="canonical") != ["Čte knihu.", "Čte zprávu."]
    assert len(set(translate(name, *cases, term_form="none"))) == 1


def test_the_form_at_test_time_adds_rows_to_the_table(run_of):
    for name, rows in (
        ("dict_surface", ["none", "learned", "learned-lemma", "learned-reference"]),
        ("baseline_suffix", ["none", "learned-reference"]),
    ):
        assert list(json.loads((run_of(name) / "metrics.json").read_text())["systems"]) == rows
    scores = json.loads((run_of("dict_surface") / "metrics.json").read_text())["systems"]
    assert scores["learned-reference"]["cvg"] == 100 > scores["none"]["cvg"]


def test_factors_put_each_term_where_its_source_is(translate):
    cases = [
        (SEES, [{"source": "guests", "target": guest}, {"source": "Host", "target": host}])
        for host, guest in (("žena", "matka"), ("matka", "žena"))
    ]
    assert translate("lemma_factors", *cases) == ["Žena vidí matku.", "Matka vidí ženu."]


def test_factors_are_not_given_a_term_whose_source_is_absent(translate):
    absent = {"source": "book", "target": "kniha"}
    without, given = translate("lemma_factors", (EATS, []), (EATS, [absent]))
    assert given == without
    assert "knih" in translate("lemma_factors", (EATS, [absent]), mode="hybrid")[0].lower()


def test_factors_refuse_a_term_with_no_source_unless_the_search_enforces_it(translate):
    cases = [(EATS, []), (EATS, ["kniha"])]
    with pytest.raises(InputError, match="sentence 2: 'kniha' has no source in the sentence"):
        translate("lemma_factors", *cases)
    assert "knih" in translate("lemma_factors", *cases, mode="hybrid")[1].lower()


def test_a_model_trained_with_alternatives_picks_the_one_that_fits(translate, monkeypatch):
    monkeypatch.setattr("lcmt_jax.decoding.tables.Compiler.compile", None)  # No search may help.
    offers = (["ryba", "kniha"], ["zpráva", "houska"])
    cases = [(source, item(offer)) for offer in offers for source in (READS, EATS)]
    expected = ["Čte knihu.", "Jí rybu.", "Čte zprávu.", "Jí housku."]
    assert translate("lemma_alternatives", *cases) == expected
