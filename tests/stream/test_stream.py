import collections
import dataclasses
import itertools
import random

import numpy as np
import pytest
import tensorflow as tf

from data_pipeline.corpora.corpus import Corpus
from data_pipeline.corpora.demo.grammar import Grammar, nouns_of
from data_pipeline.encoding.integrations import INTEGRATIONS, Integration  # noqa
from data_pipeline.encoding.layout import SOURCE_TERM_ROLE, TERM_ROLE, InputTerm, Layout, lay_out
from data_pipeline.morphology.lemmatizers import Simplemma
from data_pipeline.morphology.stemmer import Stemmer
from data_pipeline.morphology.words import is_punctuation, respell, split_words
from data_pipeline.preparation.prepare import Preparation, PrepareSettings
from data_pipeline.stream.batches import Stream, read_shard
from data_pipeline.stream.sampling import sample_spans
from data_pipeline.stream.settings import ConstraintSettings, StreamSettings
from data_pipeline.terminology.glossary.loading import Glossary
from data_pipeline.terminology.pairs import PairFinder

PAPER = ConstraintSettings("random", "lemma", 0.5, 0.3, 0.85, 0.0, 0.0, 0.0, 1.0)
SETTINGS = StreamSettings(seed=0, rows=4, row_length=96, cycle_length=2, constraints=PAPER)
ODDITIES = [
    "(smlouva)",
    "<sep>",
    "<c>",
    "</s>",
    "Þórsmörk",
    "C++",
    "e-mail,",
    "„kočky“",
    "802.11n",
    "m²",
]


@pytest.fixture(scope="module")
def pairs():
    """Each source starts with its own number, so that it can be recognised."""
    grammar, chooser = Grammar(0), random.Random(0)
    sentences = [grammar.sentence() for _ in range(600)]
    return [
        (f"{n} {s.english}", f"{s.czech} {chooser.choice(ODDITIES)}")
        for n, s in enumerate(sentences)
    ]


@pytest.fixture(scope="module")
def corpus(pairs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for language, lines in zip(("en", "cs"), zip(*pairs, strict=True), strict=True):
        (folder / f"train.{language}").write_text("\n".join(lines), "utf-8")
    return Corpus("toy", folder, "en", "cs")


@pytest.fixture(scope="module")
def prepared(corpus, czech):
    settings = PrepareSettings(
        600, "bpe", False, 90, shard_size=200, target_swaps=True, source_swaps=True
    )
    return Preparation(corpus, (Simplemma("en"), czech), settings).finish()


def stream(prepared, cycle_length=2, **changes):
    settings = dataclasses.replace(
        SETTINGS, cycle_length=cycle_length, constraints=dataclasses.replace(PAPER, **changes)
    )
    return Stream(prepared.shards, prepared.vocabulary, settings)


def examples(batches):
    for batch, _ in batches:
        for row in range(len(batch["source"])):
            for number in range(1, batch["source_examples"][row].max() + 1):
                yield {
                    name: array[row][batch[f"{name[:6]}_examples"][row] == number].tolist()
                    for name, array in batch.items()
                }


def split(pieces, markers):
    groups = itertools.groupby(pieces, key=markers.__contains__)
    return [list(ids) for is_marker, ids in groups if not is_marker]


def read(example, vocabulary):
    """The source text, the constraints and the target text."""
    markers = (vocabulary.separator_id, vocabulary.between_terms_id)
    source, *terms = map(vocabulary.decode, split(example["source"], markers))
    return source, terms, vocabulary.decode(example["target"])


@pytest.mark.parametrize(
    ("form", "integration", "shift"),
    [("lemma", "suffix", True), ("surface", "suffix", False), ("surface", "prefix", True)],
)
def test_training_and_translation_lay_out_the_same_input(
    prepared, pairs, czech, form, integration, shift
):
    vocabulary, in_order = prepared.vocabulary, collections.Counter()
    changes = {
        "form": form,
        "integration": integration,
        "shift": shift,
        "end_rate": 0.5,
        "loss_weight": 2,
    }
    for example in itertools.islice(examples(stream(prepared, **changes).batches()), 1000):
        source, terms, target = read(example, vocabulary)
        if integration == "prefix":
            *terms, source = source, *terms
        assert (source, target) == pairs[int(source.split()[0])]
        assert lay_out(vocabulary, source, terms, Layout(integration, shift)) == tuple(
            example[f"source{part}"] for part in ("", "_positions", "_roles")
        )
        assert example["target_inputs"] == [vocabulary.start_id, *example["target"][:-1]]
        assert example["target_positions"] == list(range(len(example["target"])))

        words = split_words(target)
        spelled = (
            respell(words, czech.lemmatize([w.text for w in words], sentence=True))
            if form == "lemma"
            else target
        )
        assert all(term in spelled and term[0].isalnum() for term in terms)
        if len(terms) == 2:
            in_order[spelled.index(terms[0]) < spelled.index(terms[1])] += 1
        if form == "surface":
            weighted = [
                i
                for i, w in zip(example["target"], example["target_weights"], strict=True)
                if w == 2
            ]
            assert sorted("".join(vocabulary.decode(weighted).split())) == sorted(
                "".join("".join(terms).split())
            )
    assert in_order[True] / in_order.total() == pytest.approx(0.5, abs=0.12)


def test_the_suffix_counts_on_from_1024(prepared):
    vocabulary = prepared.vocabulary
    text, first, second = (vocabulary.encode(words) for words in ("a <sep> b", "obec", "les"))
    pieces, positions, roles = lay_out(vocabulary, "a <sep> b", ["obec", "les"])
    suffix = [
        vocabulary.separator_id,
        *first,
        vocabulary.between_terms_id,
        *second,
        vocabulary.end_id,
    ]
    assert pieces == text + suffix
    assert vocabulary.separator_id not in text
    assert positions == [*range(len(text)), *range(1024, 1024 + len(suffix))]
    assert roles == [0] * len(text) + [1] * len(suffix)


def test_the_other_layouts_worked_by_hand(prepared):
    vocabulary = prepared.vocabulary
    a, b, c, x, y = (
        [piece] for word in ("a", "the", "in", "v", "s") for [piece] in [vocabulary.encode(word)]
    )
    end, sep, comma, either = (
        [vocabulary.end_id],
        [vocabulary.separator_id],
        [vocabulary.between_terms_id],
        [vocabulary.or_id],
    )
    terms = [InputTerm(("v", "s"), range(1, 3)), InputTerm(("s",), range(1))]
    expected = {
        "suffix": (
            a + b + c + sep + x + either + y + comma + y + end,
            [0, 0, 0, 1, 1, 1, 1, 1, 1, 1],
        ),
        "prefix": (
            x + either + y + comma + y + sep + a + b + c + end,
            [1, 1, 1, 1, 1, 1, 0, 0, 0, 0],
        ),
        "factors": (a + y + b + c + x + either + y + end, [2, 1, 2, 2, 1, 1, 1, 0]),
    }
    for integration, (pieces, roles) in expected.items():
        laid_out = lay_out(vocabulary, "a the in", terms, Layout(integration, shift=False))
        assert laid_out == (pieces, list(range(len(pieces))), roles)


def test_each_pass_has_every_pair_once_with_fresh_constraints_and_little_padding(prepared):
    batches = list(itertools.islice(stream(prepared, cycle_length=1).batches(), 100))
    seen = [read(example, prepared.vocabulary) for example in examples(batches)]
    passes = [
        {source: terms for source, terms, _ in seen[start : start + 600]} for start in (0, 600)
    ]
    assert len(passes[0]) == len(passes[1]) == 600
    assert list(passes[0]) != list(passes[1])
    assert sum(passes[0][source] != passes[1][source] for source in passes[0]) > 300
    assert len({tuple(array.shape for array in batch.values()) for batch, _ in batches}) == 1
    for side in ("source_examples", "target_examples"):
        assert np.mean([batch[side] == 0 for batch, _ in batches]) < 0.1


def test_the_stream_resumes_exactly_and_is_the_same_on_two_hosts(prepared):
    source = stream(prepared, swap_rate=0.5)
    whole = list(itertools.islice(source.batches(), 60))
    position = whole[24][1]
    assert position[0][0] > 0, "it should have left its first shard"
    halves = zip(*(source.batches(position, host, hosts=2) for host in (0, 1)), strict=True)
    for (batch, after), parts in zip(whole[25:], halves, strict=False):
        assert after == parts[0][1] + parts[1][1]
        for name, array in batch.items():
            np.testing.assert_array_equal(array, np.concatenate([part[name] for part, _ in parts]))


def test_swaps_change_the_target_the_constraint_and_the_source_together(prepared, pairs, czech):
    swapping = stream(prepared, skip_rate=0.0, end_rate=1.0, swap_rate=1.0, swap_source_share=1.0)
    swapped = alike = plural = source_alone = 0
    for example in itertools.islice(examples(swapping.batches()), 500):
        source, terms, target = read(example, prepared.vocabulary)
        old_source, old_target = pairs[int(source.split()[0])]
        for old, new in zip(split_words(old_target), split_words(target), strict=True):
            if old.text != new.text:
                swapped += 1
                old_lemma, new_lemma = (czech.lemmatize([w.text.lower()])[0] for w in (old, new))
                alike += new_lemma[-2:] == old_lemma[-2:] and new.text[-1] == old.text[-1]
                assert any(term[:3] == new.text[:3].lower() for term in terms)
                assert old.text[0].isupper() == new.text[0].isupper()
        source_alone += source != old_source and target == old_target
        for old, new in zip(split_words(old_source), split_words(source), strict=True):
            plural += old.text != new.text and old.text.endswith("s")
            assert old.text[-1] == new.text[-1]
    assert alike > 0.95 * swapped > 200
    assert plural > 20
    assert source_alone < 0.03 * swapped, "only when a target word happens to draw itself"


def test_spans_start_and_end_at_the_papers_rates(prepared):
    shard = read_shard(str(prepared.shards[0]))
    is_word = shard.is_punctuation.numpy()[shard.target_words] == 0
    is_first = tf.ragged.range(shard.target_lengths).values.numpy() == 0
    counts = collections.Counter()
    for seed in range(60):
        spans = sample_spans(
            shard, dataclasses.replace(PAPER, skip_rate=0.0), tf.constant([seed, 0])
        )
        inside, opens = spans.inside.numpy(), spans.opens.numpy()
        after_open = np.roll(inside, 1) & ~is_first
        continues = inside & ~opens
        assert not (opens & ~is_word).any()
        assert not (continues & ~after_open).any()
        counts.update(
            free=(is_word & ~continues).sum(),
            opens=opens.sum(),
            open=after_open.sum(),
            continues=continues.sum(),
        )
        skipping = sample_spans(
            shard, dataclasses.replace(PAPER, start_rate=1.0), tf.constant([seed, 0])
        )
        counts.update(sentences=is_first.sum(), constrained=skipping.opens.numpy()[is_first].sum())
    assert counts["opens"] / counts["free"] == pytest.approx(0.3, abs=0.01)
    assert 1 - counts["continues"] / counts["open"] == pytest.approx(0.85, abs=0.01)
    assert counts["constrained"] / counts["sentences"] == pytest.approx(0.5, abs=0.02)


def test_constraints_begin_after_the_delay_wherever_the_stream_resumes(prepared):
    source = stream(prepared, swap_rate=0.5, skip_rate=0)
    whole = list(itertools.islice(source.batches(delay=10), 20))
    assert [batch["source_roles"].any() for batch, _ in whole] == [False] * 10 + [True] * 10
    for step in (4, 10, 13):
        resumed = source.batches(whole[step - 1][1], delay=max(0, 10 - step))
        np.testing.assert_equal(list(itertools.islice(resumed, 20 - step)), whole[step:])


def test_a_baseline_gets_no_constraints(prepared):
    for example in itertools.islice(examples(stream(prepared, source="none").batches()), 200):
        assert not any(example["source_roles"])


def test_a_mixed_form_gives_each_sentence_lemmas_or_surface_forms(prepared, czech):
    kinds = collections.Counter()
    mixing = stream(prepared, form="mixed", skip_rate=0.0, start_rate=1.0, end_rate=1.0)
    for example in itertools.islice(examples(mixing.batches()), 1200):
        _, terms, target = read(example, prepared.vocabulary)
        words = [word.text for word in split_words(target) if not is_punctuation(word.text)]
        as_lemmas = sorted(terms) == sorted(czech.lemmatize(words, sentence=True))
        kinds[as_lemmas, sorted(terms) == sorted(words)] += bool(terms)
    assert not kinds[False, False]
    assert kinds[True, False] / kinds.total() == pytest.approx(0.5, abs=0.05)


def test_a_bias_moves_the_starts_to_rare_words_and_keeps_their_number(prepared):
    shard = read_shard(str(prepared.shards[0]))
    is_word = shard.is_punctuation.numpy()[shard.target_words] == 0
    counts = np.bincount(shard.target_words)[shard.target_words]
    settings = dataclasses.replace(PAPER, skip_rate=0.0, end_rate=1.0, rare_bias=0.25)
    opens = np.mean(
        [sample_spans(shard, settings, tf.constant([n, 0])).opens for n in range(60)], 0
    )
    assert opens[is_word].mean() == pytest.approx(0.3, abs=0.01)
    assert opens[counts == 1].mean() / opens[is_word & (counts == 2)].mean() == pytest.approx(
        2**0.25, abs=0.06
    )


@pytest.fixture(scope="module")
def dictionary(czech, tmp_path_factory):
    """Every noun has two more translations, which the corpus never uses."""
    path = tmp_path_factory.mktemp("dictionary") / "nouns.tsv"
    rows = [
        f"{n.english}\t{t}"
        for n in nouns_of("common", "train")
        for t in (n.lemma, "jiný smysl", "omyl")
    ]
    path.write_text("\n".join(["en\tcs", *rows]), "utf-8")
    return PairFinder(Glossary.load(path, "en", "cs"), Simplemma("en"), czech)


@pytest.fixture(scope="module")
def matched(corpus, dictionary, czech):
    settings = PrepareSettings(
        600, "bpe", False, 90, 200, False, False, stems=True, encode_source_by_words=True
    )
    return Preparation(corpus, (Simplemma("en"), czech), settings, dictionary=dictionary).finish()


def test_factors_hold_every_dictionary_pair_of_the_sentences_not_skipped(
    matched, pairs, dictionary
):
    vocabulary, stemmer, skipped = matched.vocabulary, Stemmer("cs"), []
    factored = stream(matched, source="dictionary", form="stem", integration="factors")
    for example in itertools.islice(examples(factored.batches()), 1200):
        source, target = pairs[int(vocabulary.decode(example["source"]).split()[0])]
        found, words = dictionary.find(source, target), split_words(target)
        terms = [
            InputTerm((stemmer.stem(words[p.target_words.start].text),), p.source_words)
            for p in found
        ]
        skipped += [SOURCE_TERM_ROLE not in example["source_roles"]] * bool(found)
        terms = terms if TERM_ROLE in example["source_roles"] else []
        assert lay_out(vocabulary, source, terms, Layout("factors")) == tuple(
            example[f"source{part}"] for part in ("", "_positions", "_roles")
        )
    assert len(skipped) > 1000
    assert np.mean(skipped) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("source", ["dictionary", "random"])
def test_alternatives_hide_the_right_term_at_any_place(matched, source):
    vocabulary, sizes, places = matched.vocabulary, [], collections.Counter()
    offering = stream(matched, source=source, form="surface", end_rate=1.0, alternatives_rate=0.4)
    markers = (vocabulary.separator_id, vocabulary.between_terms_id)
    for example in itertools.islice(examples(offering.batches()), 1500):
        words = {word.text for word in split_words(vocabulary.decode(example["target"]))}
        _, *terms = split(example["source"], markers)
        for term in terms:
            options = list(map(vocabulary.decode, split(term, [vocabulary.or_id])))
            [right, *_] = [option for option in options if option in words]
            assert source == "random" or set(options) - {right} <= {"jiný smysl", "omyl"}
            assert source == "random" or len(set(options)) == len(options)
            sizes.append(len(options))
            places[options.index(right)] += len(options) == 2
    assert np.bincount(sizes)[1:] / len(sizes) == pytest.approx([0.6, 0.2, 0.2], abs=0.05)
    assert places[0] / places.total() == pytest.approx(0.5, abs=0.12)


def test_blocks_take_turns_with_their_weights_and_resume_in_the_middle(write, czech, tmp_path):
    for part, count in (("train", 80), ("backtranslated", 120)):
        write(f"{part}.en", "".join(f"{part[0]} {n:03}\n" for n in range(count)))
        write(f"{part}.cs", "Text.\n" * count)
    write("backtranslated.weights", "".join(f"0,{n:03}\n" for n in range(120)))
    settings = PrepareSettings(279, "bpe", False, 20, 20, False, False)
    corpus = Corpus("toy", tmp_path, "en", "cs")
    blocks = Preparation(corpus, (Simplemma("en"), czech), settings).finish()
    plain = dataclasses.replace(PAPER, source="none")
    one_a_row = StreamSettings(
        seed=0, rows=4, row_length=9, cycle_length=2, constraints=plain, block_size=40
    )
    source = Stream(blocks.shards, blocks.vocabulary, one_a_row, blocks.backtranslated_shards)
    batches = list(itertools.islice(source.batches(), 60))
    seen = [
        (*blocks.vocabulary.decode(e["source"]).split(), e["target_weights"])
        for e in examples(batches)
    ]
    assert "".join(kind for kind, *_ in seen) == ("t" * 40 + "b" * 40) * 3
    for kind, count in (("t", 80), ("b", 120)):
        assert sorted([int(n) for k, n, _ in seen if k == kind][:count]) == list(range(count))
    for kind, number, weights in seen:
        assert weights == pytest.approx([int(number) / 1000 if kind == "b" else 1] * len(weights))
    for (batch, _), (again, _) in zip(batches[14:], source.batches(batches[13][1]), strict=False):
        np.testing.assert_equal(again, batch)


def test_a_swapped_word_is_never_offered_among_alternatives(prepared, pairs):
    vocabulary, kinds = prepared.vocabulary, collections.Counter()
    changes = {"form": "surface", "end_rate": 1.0, "swap_rate": 0.5, "alternatives_rate": 1.0}
    for example in itertools.islice(examples(stream(prepared, **changes).batches()), 400):
        source, *terms = split(
            example["source"], (vocabulary.separator_id, vocabulary.between_terms_id)
        )
        original = pairs[int(vocabulary.decode(source).split()[0])][1]
        for term in terms:
            options = map(vocabulary.decode, split(term, [vocabulary.or_id]))
            kinds[vocabulary.or_id in term, any(option in original for option in options)] += 1
    assert not kinds[True, False]
    assert min(kinds[True, True], kinds[False, False]) > 30
