import dataclasses
import random

import pytest
import tensorflow as tf

from data_pipeline.encoding.integrations import INTEGRATIONS, Integration
from data_pipeline.encoding.layout import InputTerm, Layout, lay_out
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.preparation.annotation import AnnotatedPair, Match
from data_pipeline.preparation.shards import serialize_shard
from data_pipeline.preparation.swaps import WordType
from data_pipeline.stream.attach import attach
from data_pipeline.stream.batches import read_shard
from data_pipeline.stream.sampling import sample_spans
from data_pipeline.stream.settings import ConstraintSettings
from data_pipeline.support.errors import InputError
from lcmt_jax.storage.model_folder import load_model, save_model

WORDS = ["price", "rises", "in", "town", "cena", "roste", "obec", "means"]
UNSEEN_WORD = "čaj"
EVERY_MATCH = ConstraintSettings("dictionary", "surface", 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
PAIRS = Integration(after="<sep> {terms}", term="{source} means {target}")


@pytest.fixture(scope="module")
def vocabulary():
    """Each of `WORDS` is one piece, and `UNSEEN_WORD` is several."""
    return Vocabulary.train([" ".join(WORDS)] * 20, 400, "bpe")


def random_integration(chooser):
    def template(*fields):
        items = [*fields, *fields, "<sep>", "<c>", "<or>", "means", UNSEEN_WORD]
        return " ".join(chooser.choices(items, k=chooser.choice([0, 0, 1, 2, 4])))

    while True:
        lists = [template("{terms}") for _ in range(2)]
        terms = [template("{source}", "{target}") for _ in range(2)]
        try:
            return Integration(*lists, *terms)
        except InputError:
            continue


def random_pair(chooser, term_count):
    """Terms have one or two words, may be adjacent, and are in another order in the target."""

    def sentence():
        words, spans = [], []
        for _ in range(term_count):
            start = len(words) + chooser.randint(0, 2)
            spans.append(range(start, start + chooser.randint(1, 2)))
            words += chooser.choices([*WORDS, UNSEEN_WORD], k=spans[-1].stop - len(words))
        words += chooser.choices(WORDS, k=chooser.randint(not words, 2))
        return [WordType(word, word, True) for word in words], spans

    (source, source_spans), (target, target_spans) = sentence(), sentence()
    chooser.shuffle(target_spans)
    matches = [Match(*spans, []) for spans in zip(source_spans, target_spans, strict=True)]
    return AnnotatedPair(source, target, matches, 1.0)


def text_of(words):
    return " ".join(word.form for word in words)


def terms_of(pair, ranks):
    """In the order in which training lists them, given the rank of each target word."""
    return [
        InputTerm(
            (text_of(pair.target[index] for index in match.target_words),), match.source_words
        )
        for match in sorted(pair.matches, key=lambda match: ranks[match.target_words.start])
    ]


def assert_same_layout(pairs, vocabulary, settings, path):
    path.write_bytes(serialize_shard(pairs, vocabulary, (None, None)))
    shard, seed = read_shard(str(path)), tf.constant([0, 1], tf.int64)
    spans = sample_spans(shard, settings, seed)
    side, _ = attach(shard, spans, vocabulary, settings, seed)
    ranks = tf.RaggedTensor.from_row_lengths(spans.rank, shard.target_lengths).to_list()
    columns = [
        tf.RaggedTensor.from_row_lengths(side.arrays[name], side.lengths).to_list()
        for name in ("source", "source_positions", "source_roles")
    ]
    for pair, word_ranks, *in_training in zip(pairs, ranks, *columns, strict=True):
        terms = terms_of(pair, word_ranks)
        in_translation = lay_out(vocabulary, text_of(pair.source), terms, settings.layout)
        assert list(in_translation) == in_training, settings.layout.templates


@pytest.mark.parametrize("seed", range(30))
def test_training_and_translation_agree_on_any_templates(vocabulary, seed, monkeypatch, tmp_path):
    chooser = random.Random(seed)
    monkeypatch.setitem(INTEGRATIONS, "random", random_integration(chooser))
    settings = dataclasses.replace(EVERY_MATCH, integration="random", shift=seed % 2 == 0)
    pairs = [random_pair(chooser, term_count) for term_count in (0, 1, 2, 3, 1, 0)]
    assert_same_layout(pairs, vocabulary, settings, tmp_path / "shard")


@pytest.mark.parametrize("term_counts", [(0, 0), (1, 2)])
@pytest.mark.parametrize(
    "integration",
    [*INTEGRATIONS.values(), PAIRS, Integration(after="<sep>", term="", inline="{target}")],
)
def test_they_agree_with_and_without_terms_in_the_shard(
    vocabulary, integration, term_counts, monkeypatch, tmp_path
):
    monkeypatch.setitem(INTEGRATIONS, "given", integration)
    settings, chooser = dataclasses.replace(EVERY_MATCH, integration="given"), random.Random(0)
    pairs = [random_pair(chooser, term_count) for term_count in term_counts]
    assert_same_layout(pairs, vocabulary, settings, tmp_path / "shard")


def test_a_list_of_pairs_as_worked_by_hand(vocabulary):
    terms = [InputTerm(("cena",), range(1)), InputTerm(("obec", "roste"), range(2, 4))]
    pieces, positions, roles = lay_out(
        vocabulary, "price rises in town", terms, Layout("pairs", stored=PAIRS)
    )
    ids = {word: vocabulary.encode(word)[0] for word in WORDS} | {
        "<sep>": vocabulary.separator_id,
        "<c>": vocabulary.between_terms_id,
        "<or>": vocabulary.or_id,
        "</s>": vocabulary.end_id,
    }
    expected = "price rises in town <sep> price means cena <c> in town means obec <or> roste </s>"
    assert pieces == [ids[item] for item in expected.split()]
    assert positions == [0, 1, 2, 3, *range(1024, 1036)]
    assert roles == [0, 0, 0, 0, 1, 2, 1, 1, 1, 2, 2, 1, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("templates", "message"),
    [
        ({"after": "<sep> {target}"}, "'after' of an Integration has {target}; use {terms}"),
        ({"inline": "{source}={target}"}, "between spaces"),
        ({"after": "<SEP> {terms}"}, "has <SEP>, which has no piece"),
        ({"inline": "{target}", "term": "= {target}"}, "'term' is unused"),
        ({"after": "<sep>"}, "must write {target}"),
        ({"after": "{terms}", "term": "{source}"}, "must write {target}"),
    ],
)
def test_unusable_templates_are_refused(templates, message):
    with pytest.raises(InputError, match=message):
        Integration(**templates)


@pytest.mark.parametrize("name", ["pairs", "suffix"])
def test_a_model_folder_keeps_a_custom_integration(model_folder, name, tmp_path):
    """Whether it had a new name or replaced one of ours, its config file is no longer needed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(INTEGRATIONS, name, PAIRS)
        model = dataclasses.replace(load_model(model_folder), layout=Layout(name, shift=False))
        save_model(model, tmp_path / "first")
    save_model(load_model(tmp_path / "first"), tmp_path / "second")
    assert load_model(tmp_path / "second").layout == Layout(name, shift=False, stored=PAIRS)
