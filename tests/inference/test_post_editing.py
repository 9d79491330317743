"""`Translator.repair`, with the tiny Czech model."""

import random
import re

import pytest

from data_pipeline.corpora.demo.grammar import Grammar, nouns_of
from lcmt_jax import InputError, Term
from lcmt_jax.inference.post_editing import NO_PLACE, TOO_LONG, WOULD_BREAK

HELMET = Term("přilba", "cap")


def renamings(count):
    """A source, its translation, a term of another gender, and the translation with that term."""
    draw, nouns = random.Random(0), nouns_of("train")
    for seed in range(count):
        old = draw.choice(nouns)
        new = draw.choice([n for n in nouns if n.kind == old.kind and n.gender != old.gender])
        before, after = (Grammar(seed).sentence(noun) for noun in (old, new))
        if [use.english for use in before.nouns if use.noun != old] == [
            use.english for use in after.nouns if use.noun != new
        ] and len(before.english.split()) == len(after.english.split()):
            yield before.english, before.czech, [Term(new.lemma, old.english)], after.czech


def test_a_renamed_noun_gives_the_sentence_that_the_grammar_would(translator):
    sources, texts, terms, wanted = zip(*renamings(24), strict=True)
    results = translator.repair(sources, texts, terms)
    assert sum(not result.unmet for result in results) >= 0.9 * len(results)
    assert sum(r.text == text for r, text in zip(results, wanted, strict=True)) >= 0.7 * len(
        results
    )
    assert not any(result.changed for result in translator.repair(sources, wanted, terms))


def test_all_but_the_term_stays_character_for_character(translator):
    cases = {
        "She comes with a new <b>cap</b>.": " Přichází  s\u00a0novou <b>[čepicí|přilbou]</b> .\n",
        "She comes with %d caps.": "Pr\u030cichází s %d\n    [čepicemi|přilbami]…",
        "They see a doctor. She comes with a cap.": (
            "Vidí dok\u00adtora.\tPřichází s [čepicí|přilbou]."
        ),
        "She comes with {n, plural, one {a cap} other {caps}}.": (
            "Přichází s {n,plural, one {[čepicí|přilbou]}\n other {[čepicemi|přilbami]}}."
        ),
    }
    old, new = (
        [re.sub(r"\[(\w+)\|(\w+)\]", side, t) for t in cases.values()] for side in (r"\1", r"\2")
    )
    results = translator.repair(list(cases), old, [[HELMET]] * len(cases))
    assert [(result.text, result.unmet) for result in results] == [(text, []) for text in new]
    row = results[0].as_json()
    assert (row["original"], row["needs_review"]) == (old[0], True)
    assert row["translation"][slice(*row["terms"][0]["span"])] == "přilbou"


@pytest.mark.parametrize(
    ("source", "text", "reason"),
    [
        ("She has a cap.", "", NO_PLACE),
        ("She has a cap %s.", "%s", NO_PLACE),
        ("cap", "{n, plural, one {čepice} other {čepice}}", NO_PLACE),
        ("She has a cap.", "Má čepici " * 500, TOO_LONG),
        ("She has a cap.", "Má \ud800 čepici.", ""),
    ],
    ids=["empty", "placeholder", "ICU on one side", "too long", "surrogate"],
)
def test_a_text_with_no_place_for_the_term_is_left(translator, source, text, reason):
    [result] = translator.repair([source], [text], [[HELMET]])
    assert (result.text, result.changed, result.reason) == (text, False, reason)
    assert result.unmet


def test_a_change_that_breaks_a_ban_is_not_made(translator):
    text = "Přichází s novou čepicí."
    [result] = translator.repair(
        ["She comes with a new cap."], [text], [[HELMET]], avoid=[["nová přilba"]]
    )
    assert (result.text, result.unmet, result.reason) == (text, ["přilba"], WOULD_BREAK)


@pytest.mark.parametrize(
    ("texts", "changes"), [("a", {}), (["a", "b"], {}), ([None], {}), (["a"], {"n_best": 2})]
)
def test_bad_arguments_are_refused(translator, texts, changes):
    with pytest.raises(InputError):
        translator.repair(["a"], texts, **changes)
