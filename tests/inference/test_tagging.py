"""Tags and placeholders through all stages, with a fake model that reorders and loses words."""

import collections
import itertools
import random
import re
import subprocess
from shutil import which
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

from data_pipeline.localisation.access_keys import take_access_key
from data_pipeline.localisation.protection import masked_with_terms
from data_pipeline.morphology.words import split_words
from lcmt_jax import Request, Term
from lcmt_jax.inference import pipeline
from lcmt_jax.inference.engine.alignment import Alignment, Pieces
from lcmt_jax.inference.engine.searcher import Candidate
from lcmt_jax.inference.engine.text_model import TextModel


def pieces_of(text):
    words = split_words(text)
    return Pieces([0] * len(words), [(word.start, word.end) for word in words])


@pytest.fixture
def with_model(translator, monkeypatch):
    """Translates each sentence with the given function. `noise` makes the attention random."""

    def translate(requests, model, noise=None, **options):
        def rescore(_, pairs):
            for source, text in pairs:
                same = [[a.text == b.text for a in split_words(source)] for b in split_words(text)]
                attention = noise.random(np.shape(same)) ** 8 if noise else np.array(same, float)
                aligned = Alignment(source, pieces_of(source), text, pieces_of(text), attention)
                yield SimpleNamespace(alignment=aligned)

        monkeypatch.setattr(TextModel, "rescore", rescore)
        monkeypatch.setattr(pipeline, "draft", lambda _, sentences: sentences)
        monkeypatch.setattr(
            pipeline, "repair", lambda _, drafts: [[Candidate(model(d), 0.0)] for d in drafts]
        )
        return list(translator.stream(requests, **options))

    return translate


def backwards(sentence):
    return " ".join(reversed(sentence.source.split()))


WORDS = ("she", "Reads", "the", "old", "book", "book.", "now,", "Stop!", "25", "X1", "cafe\u0301")
CODES = ("%s", "%d", "{name}", "&amp;", "a@b.org", "<code>a <b>b</b></code>")
TERMS = {"helmet": "přilba", "blue shirt": "modrá košile", "car": "BMW X2"}


def random_markup(chooser, numbers, depth=0):
    parts = []
    for _ in range(chooser.randint(0 if depth else 1, 5)):
        kind, name = chooser.random(), f"g{next(numbers)}"
        if kind < 0.3 and depth < 4:
            inner = random_markup(chooser, numbers, depth + 1)
            name = "li" if kind < 0.03 else name if inner else f"e{name}"
            parts.append(f"<{name}>{inner}</{name}>")
        elif kind < 0.4:
            parts.append(f"<x{name}/>")
        elif kind < 0.45:
            parts.append(f" <{name}>blue</{name}> shirt ")
        else:
            parts.append(f" {chooser.choice([*WORDS, *CODES, 'helmet', 'car'])} ")
    return "".join(part.strip() if "<" in part[:1] or depth == 3 else part for part in parts)


def parents(text):
    """Each element with its parent, by an XML parser. An empty one may be a word, and may move."""
    root = ElementTree.fromstring(f"<r>{text}</r>")
    edges = ((node.tag, child.tag) for node in root.iter() for child in node)
    return collections.Counter((a if b[0] == "g" else "", b) for a, b in edges)


@pytest.mark.parametrize("flag", ["c-format", "python-format"])
def test_no_tag_placeholder_or_term_is_lost_doubled_or_misnested(with_model, write, flag):
    chooser = random.Random(flag)
    sources = [random_markup(chooser, itertools.count()) for _ in range(100)]

    def shuffled(sentence):
        text = sentence.source
        for term in sentence.terms:
            text = re.sub(rf"\b{term.source}\b", term.targets[0].replace(" ", "~"), text, count=1)
        words = text.split()
        # A model may also drop a stand-in, or write it twice.
        words = [word for word in words if word not in sentence.stand_ins[:1]] or words
        words += sentence.stand_ins[-1:]
        return " ".join(chooser.sample(words, len(words))).replace("~", " ")

    glossary = write("g.csv", "".join(f"{source},{target}\n" for source, target in TERMS.items()))
    requests = [Request(source, format_flags=(flag,)) for source in sources]
    results = with_model(requests, shuffled, np.random.default_rng(0), glossary=glossary)
    for source, result in zip(sources, results, strict=True):
        assert not result.untranslated, result
        assert parents(result.text) == parents(source)
        text = re.sub(r"%\d+\$", "%", result.text)
        assert [text.count(code) for code in CODES] == [source.count(code) for code in CODES]
        if flag == "python-format":
            assert re.findall("%[sd]", result.text) == re.findall("%[sd]", source)
        assert not re.search(r"\b[YZ]\d", text)
        assert not set(result.unmet) & set(TERMS.values()), result
        for term in result.terms:
            assert result.text[slice(*term.span)] == term.form
            assert re.sub("<[^>]*>", "", term.form).lower().split() == term.target.lower().split()
    assert sum(len(result.terms) for result in results) > 50


def test_hundreds_of_tags_in_one_sentence(with_model):
    source = " ".join(f"<g{i}>w{i}</g{i}> <x{i}/>" for i in range(200)) + " end"
    [result] = with_model([Request(source)], backwards)
    assert (result.unmet, parents(result.text)) == ([], parents(source))
    assert all(f"<g{i}>w{i}</g{i}>" in result.text for i in range(200))


@pytest.mark.parametrize(
    ("source", "flag", "expected"),
    [
        ("%s of %d", "c-format", "%2$d of %1$s"),
        ("%s is %5.1f%%", "java-printf-format", "%2$5.1f%% is %1$s"),
        ("%s of %d", "go-format", "%[2]d of %[1]s"),
        ("{} of {:d}", "", "{1:d} of {0}"),
        ('<a href="%s">see</a> %d', "c-format", '%2$d <a href="%1$s">see</a>'),
        ("one\u200b%s two", "", "two %s one"),
        ("one %s", "c-format", "%s one"),
        ("a %s b c %d", "python-format", "%s a %d c b"),
        ("a %s b c %d", "", "%s a %d c b"),
        ("a %s b c %*d", "c-format", "%s a %*d c b"),
        ("run <x/> now <b>please</b>", "", "<b>please</b> now <x/> run"),
        ("- <b>one two 🎉</b><br/>", "", "- <b>two one 🎉</b><br/>"),
    ],
)
def test_arguments_are_numbered_or_else_keep_their_order(with_model, source, flag, expected):
    [result] = with_model([Request(source, format_flags=(flag,))], backwards)
    assert (result.source, result.text, result.unmet) == (source, expected, [])


def test_an_argument_in_a_tag_keeps_its_order_and_unmoved_ones_get_no_number(with_model):
    source = 'a <a href="%s">see</a> %d b'
    [result] = with_model([Request(source, format_flags=("python-format",))], backwards)
    assert re.findall("%.", result.text) == ["%s", "%d"]
    [result] = with_model([Request(source, format_flags=("c-format",))], lambda s: s.source)
    assert result.text == source


@pytest.mark.skipif(not which("msgfmt"), reason="gettext's msgfmt is not installed")
@pytest.mark.parametrize("flag", ["c", "php", "perl", "java-printf", "javascript", "python"])
def test_gettext_accepts_the_reordered_arguments(with_model, flag):
    source = "a %s b %5d%% c %.2f"
    [result] = with_model([Request(source, format_flags=(f"{flag}-format",))], backwards)
    entry = f'#, {flag}-format\nmsgid "{source}"\nmsgstr "{result.text}"\n'
    command = ["msgfmt", "--check-format", "--output-file=-", "-"]
    assert subprocess.run(command, input=entry.encode(), capture_output=True).returncode == 0
    assert result.text != source


@pytest.mark.parametrize(
    ("source", "count", "seen", "expected"),
    [
        ("%d files", ("%d", 5), "5 files", "Files %d"),
        ("# files in 2 or 2.5", ("#", 2), "2 files in X2 or X3", "2.5 or 2 in files #"),
        ("{{count}} and {{count}}", ("{{count}}", 1), "1 and 1", "{{count}} and {{count}}"),
        ("%d of %d files", ("%d", 5), "X1 of 5 files", "Files %2$d of %1$d"),
    ],
)
def test_the_model_sees_a_count_as_its_number(with_model, source, count, seen, expected):
    request = Request(source, counts=(count,), format_flags=("c-format",))
    assert masked_with_terms(request, None)[0].source == seen
    assert with_model([request], backwards)[0].text == expected


def test_no_stand_in_is_a_word_of_a_term_or_a_ban(with_model, write):
    glossary = write("g.csv", "X1,BMW X1\n")
    [result] = with_model([Request("see %s")], backwards, glossary=glossary)
    assert (result.text, result.terms, result.unmet) == ("%s see", [], [])
    request = Request("%d cars", (Term("Mazda 5"),), ("X1",), counts=(("%d", 5),))
    assert masked_with_terms(request, None)[0].source == "Y1 cars"


def test_a_placeholder_that_the_model_drops_is_put_in_and_reported(with_model):
    [result] = with_model([Request("Run <x/> now.")], lambda _: "Spusťte.")
    assert (result.text, result.unmet) == ("Spusťte <x/>.", ["out of place: <x/>"])


def test_a_number_is_not_the_first_part_of_a_compound(with_model):
    requests = [Request(f"{code} files") for code in ("%d", "{count}", "%s")]
    results = with_model(requests, lambda _: "X1-Dateien")
    assert [result.text for result in results] == ["%d Dateien", "{count} Dateien", "%s-Dateien"]


def test_an_ampersand_between_words_is_no_access_key():
    for text in ("Drag&drop", "Copy&paste", "Find&Replace"):
        assert take_access_key(text) == (text, None)
    assert [take_access_key(text)[0] for text in ("Book&marks", "E&xit")] == ["Bookmarks", "Exit"]


def test_a_real_model_translates_as_it_does_without_the_tags(translator):
    sources = ["She comes with a <b>helmet</b>.", "She comes with a helmet."]
    terms = [[Term("přilba", "helmet")]] * 2
    tagged, plain = translator.translate(sources, terms, batch_size=5)
    assert tagged.text == plain.text.replace("přilbou", "<b>přilbou</b>") != plain.text
    assert tagged.text[slice(*tagged.terms[0].span)] == "přilbou"
