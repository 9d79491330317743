"""Measures how often `lcmt check` flags a term that is there, and misses one that is not.

    python -m benchmarks.checking TEST.terms.jsonl de

A term counts as there if the set gives its `form`, or if each of its words is in the reference: by
simplemma's lemma or, in German, as a part of a word. Those words are then replaced by another noun.
"""

import argparse
import json
import re
import tempfile
import time
from pathlib import Path

import simplemma

from lcmt_jax import Checker

NOUNS = {"de": ("Fahrrad", "Gurke", "Leuchtturm"), "cs": ("okurka", "maják", "velbloud")}


def words_of(term: dict[str, str], reference: str, language: str) -> set[str]:
    """The reference's words that spell the term. Empty if it is not there."""

    def is_same(word: str, wanted: str) -> bool:
        lemmas = {simplemma.lemmatize(text, language).lower() for text in (word, wanted)}
        return len(lemmas) == 1 or (language == "de" and wanted.lower() in word.lower())

    words = re.findall(r"\w+", reference)
    parts = re.findall(r"\w+", term["target"])
    found = [{word for word in words if is_same(word, part)} for part in parts]
    if "form" in term:
        return set(re.findall(r"\w+", term["form"])).union(*found)
    return set().union(*found) if all(found) else set()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", type=Path)
    parser.add_argument("language", choices=NOUNS)
    parser.add_argument("--show", action="store_true", help="print each mistake")
    arguments = parser.parse_args()
    language, checker = arguments.language, Checker("en", arguments.language)
    rows = list(map(json.loads, arguments.test.read_text("utf-8").splitlines()))
    present = false_alarms = caught = 0
    for row in rows:
        source, reference = row["source"], row["reference"]
        terms = [{"source": term["source"], "target": term["target"]} for term in row["terms"]]
        unmet = checker.check(source, reference, terms).unmet
        for term in row["terms"]:
            if not (words := words_of(term, reference, language)):
                continue
            noun, pattern = NOUNS[language][present % 3], rf"\b({'|'.join(sorted(words))})\b"
            wrong = re.sub(pattern, noun, reference)
            is_alarm = term["target"] in unmet
            is_caught = term["target"] in checker.check(source, wrong, terms).unmet
            present, false_alarms, caught = present + 1, false_alarms + is_alarm, caught + is_caught
            if arguments.show and (is_alarm or not is_caught):
                print("flagged" if is_alarm else "missed", term, reference if is_alarm else wrong)
    print(f"terms in the references: {present}")
    print(f"flagged as they are: {false_alarms} ({false_alarms / present:.1%})")
    print(f"flagged once replaced: {caught} ({caught / present:.1%})")

    with tempfile.TemporaryDirectory() as folder:
        units, glossary = Path(folder, "units.jsonl"), Path(folder, "glossary.jsonl")
        pairs = ({"source": row["source"], "translation": row["reference"]} for row in rows)
        units.write_text("\n".join(map(json.dumps, pairs)))
        entries = {term["source"].lower(): term["target"] for row in rows for term in row["terms"]}
        lines = (json.dumps({"source": key, "target": value}) for key, value in entries.items())
        glossary.write_text("\n".join(lines))
        checker = Checker("en", language, glossary=glossary)
        for label in ("first", "second"):
            start = time.process_time()
            count = sum(1 for _ in checker.check_file(units))
            rate = count / (time.process_time() - start)
            print(f"{label} pass with {len(entries)} entries: {rate:.0f} units a CPU second")


if __name__ == "__main__":
    main()
