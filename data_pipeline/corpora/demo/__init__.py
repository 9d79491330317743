"""The demo corpus. A small grammar generates it; it is not real text."""

import dataclasses
import hashlib
import json
from pathlib import Path

from data_pipeline.corpora.demo.grammar import Grammar, Noun, Sentence, nouns_of
from data_pipeline.support.cache import cached

LANGUAGES = ("en", "cs")
SIZES = {"train": 12_000, "valid": 200, "test": 360}


def unseen_words() -> frozenset[str]:
    """The validation and test nouns, in both languages, which training must not see.

    Every form is listed, because a lemmatiser may assign a form to a different lemma.
    """
    nouns = nouns_of("valid", "test")
    return frozenset(word for noun in nouns for word in (noun.english, *noun.forms()))


def folder() -> Path:
    sources = sorted(path for path in Path(__file__).parent.iterdir() if path.is_file())
    key = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:24]
    return cached(f"corpora/demo-{key}", _write)


def _write(destination: Path) -> None:
    entries = [f"{noun.english}\t{noun.lemma}\n" for noun in nouns_of("common", "train")]
    (destination / "dictionary.tsv").write_text("".join(["en\tcs\n", *entries]), "utf-8")
    for seed, (split, size) in enumerate(SIZES.items()):
        grammar = Grammar(seed)
        if split == "train":
            sentences = [grammar.sentence() for _ in range(size)]
        else:
            terms = (nouns_of(split) * size)[:size]
            sentences = [grammar.sentence(term) for term in terms]
            lines = [_test_line(*pair) for pair in zip(sentences, terms, strict=True)]
            (destination / f"{split}.terms.jsonl").write_text("".join(lines), "utf-8")
        for side, language in enumerate(LANGUAGES):
            text = "".join(f"{sentence[side]}\n" for sentence in sentences)
            (destination / f"{split}.{language}").write_text(text, "utf-8")


def _with_wrong_animacy(noun: Noun) -> list[str]:
    """The noun's forms, declined both as animate and as inanimate.

    `nosníkovi` ("beam" with an animate ending) then counts as the term in a wrong form, and not as
    a missing term.
    """
    other = dataclasses.replace(noun, kind="thing" if noun.kind == "person" else "person")
    return sorted({*noun.forms(), *other.forms()})


def _test_line(sentence: Sentence, noun: Noun) -> str:
    [use] = [use for use in sentence.nouns if use.noun == noun]
    term = {
        "source": use.english,
        "target": noun.lemma,
        "form": use.czech,
        "paradigm": _with_wrong_animacy(noun),
    }
    line = {
        "source": sentence.english,
        "reference": sentence.czech,
        "terms": [term],
        "generated": True,
    }
    return json.dumps(line, ensure_ascii=False) + "\n"
