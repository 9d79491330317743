"""What a server needs of a translator: shared batches, threads, and a warm-up that lasts."""

import contextlib
import random
from concurrent.futures import ThreadPoolExecutor

import jax
import pytest

from lcmt_jax import Glossary, InputError, Request, Translator
from lcmt_jax.inference.engine.searcher import Searcher

WORDS = "He buys a new book and she comes with an old helmet to the doctor".split()  # noqa: SIM905
HELMET = "She comes with a new helmet."


def glossary_of(**targets):
    rows = [{"source": source, "target": target} for source, target in targets.items()]
    return Glossary.from_rows(rows, "en", "cs")


def test_requests_with_different_glossaries_share_a_search(translator, monkeypatch):
    glossaries = [glossary_of(helmet="přilba"), None, glossary_of(helmet="kniha"), None]
    requests = [Request(HELMET), Request("A \ud800 comes."), Request(HELMET), Request(HELMET)]
    alone = [translator.translate([HELMET], glossary=glossaries[i])[0] for i in (0, 2, 3)]
    sizes, search = [], Searcher.search
    monkeypatch.setattr(
        Searcher, "search", lambda *a, **k: sizes.append(len(a[1])) or search(*a, **k)
    )
    first, bad, *others = translator.translate_together(requests, glossaries)
    assert [result.text for result in (first, *others)] == [result.text for result in alone]
    assert [first.terms[0].target, others[0].terms[0].target] == ["přilba", "kniha"]
    assert max(sizes) == 3
    assert bad.untranslated and "lone surrogate" in bad.unmet[0]


def test_a_line_that_only_the_search_refuses_fails_alone(translator, monkeypatch):
    encode = Searcher._encode

    def refusing(self, query):
        if "doctor" in query.source:
            raise InputError("the sentence: is too much")
        return encode(self, query)

    monkeypatch.setattr(Searcher, "_encode", refusing)
    requests = [Request(HELMET), Request("The <b>doctor</b> sees %s.")]
    good, bad = translator.translate_together(requests, [None, None])
    assert good.text.startswith("Přichází")
    assert (bad.text, bad.unmet) == (requests[1].source, ["is too much"])


def test_terms_are_matched_with_their_entries_on_both_sides(translator):
    glossary = glossary_of(helmet="přilba", book="kniha")
    source = "{helmet}: she buys  <b>hel</b>mets and a book."
    checked = translator.check_translation(source, "{helmet}: kupuje <b>přilby</b>.", glossary)
    helmet, book = translator.match_terms(checked, glossary)
    assert (helmet.entry.source, source[slice(*helmet.source_span)]) == ("helmet", "hel</b>mets")
    assert checked.text[slice(*helmet.span)] == "přilby"
    assert (source[slice(*book.source_span)], book.target, book.span) == ("book", "kniha", None)


def test_threads_that_share_a_translator_get_what_each_would_alone(translator):
    nouns = ("book", "helmet", "doctor", "castle")
    jobs = [
        ([f"She comes with a <b>{noun}</b>.", f"He buys a {noun}."], glossary_of(**{noun: target}))
        for noun in nouns
        for target in ("přilba", "kniha", "hrad")
    ]
    expected = [translator.translate(texts, glossary=glossary) for texts, glossary in jobs]
    shared = Translator(translator.model)  # Nothing of it is loaded or cached yet.
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda job: shared.translate(job[0], glossary=job[1]), jobs))
    assert found == expected


@contextlib.contextmanager
def compilations():
    found = []

    def listen(event, seconds, **details):
        if event.endswith("backend_compile_duration"):
            found.append(details)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield found
    jax.monitoring.unregister_event_duration_listener(listen)


@pytest.mark.slow
def test_nothing_compiles_after_the_warm_up_and_the_results_stay(translator):
    jax.clear_caches()
    chance, warm = random.Random(1), Translator(translator.model)
    with compilations() as compiled:
        warm.warm_up()
    assert compiled
    numbered = [f"hrad{number}" for number in range(40)]
    with compilations() as compiled:
        for count in (1, 2, 150, 5):
            lengths = [chance.choice([2, 5, 9, 9, 9, 60]) for _ in range(count)]
            sources = [" ".join(chance.choices(WORDS, k=length)) for length in lengths]
            terms = [
                [{"source": s.split()[-1], "target": "hrad"}, "les"][: len(s) % 3] for s in sources
            ]
            found = warm.translate(sources, terms)
        long = " ".join(f"<i>{word}</i>" for word in chance.choices(WORDS, k=400))
        warm.translate([long, "<b>%s</b> buys %d books.", "{n, plural, other {# books}}"])
        warm.translate([HELMET] * 2, [numbered, []], avoid=[[], ["přichází", *numbered]])
        glossary = glossary_of(helmet="kniha")
        [repaired] = warm.repair([HELMET], ["Přichází s novou přilbou."], glossary=glossary)
        warm.translate_document(f"# {HELMET}\n\n{long}".encode(), name="a.md", glossary=glossary)
        with pytest.raises(InputError, match="sentence 1: is too long with its terms"):
            warm.translate([HELMET], [[f"{term} " * 9 for term in numbered]])
    assert not compiled
    assert repaired.changed
    assert [r.text for r in found] == [r.text for r in translator.translate(sources, terms)]
