"""How well inline tags are put back, and what they cost the translation.

python -m benchmarks.tags SET.jsonl [--model google-t5/t5-small] [--target-lang de]

Each line of the set has a `source` and a `reference` with the same XML tags.
"""

import argparse
import collections
import json
import re
from collections.abc import Sequence
from pathlib import Path

from lxml import etree
from sacrebleu.metrics import CHRF

TAG = re.compile(r"</?[A-Za-z][^<>]*>")


def elements(text: str) -> dict[str, list[str]]:
    """The texts of the elements, by their name and attributes. Empty if it is not well-formed."""
    found = collections.defaultdict(list)
    try:
        root = etree.fromstring("<line>" + re.sub(r"&(?!#?\w+;)", "&amp;", text) + "</line>")
    except etree.XMLSyntaxError:
        return {}
    for element in root.iterdescendants():
        found[f"{element.tag} {element.items()}"].append(element.xpath("string()").strip())
    return found


def scores(rows: Sequence[dict[str, str]], texts: Sequence[str]) -> dict[str, float]:
    """The share of texts with all their tags, chrF inside the tags, and chrF++ without them."""
    intact, inside = 0, []
    for row, text in zip(rows, texts, strict=True):
        given, written, right = map(elements, (row["source"], text, row["reference"]))
        intact += {k: len(v) for k, v in given.items()} == {k: len(v) for k, v in written.items()}
        for key, own in given.items():
            padded = [*written.get(key, []), *[""] * len(own)][: len(own)]
            inside += [pair for pair in zip(padded, right.get(key, []), strict=False) if pair[1]]
    ours, theirs = zip(*inside, strict=True)
    bare = [
        [TAG.sub("", text) for text in side] for side in (texts, [r["reference"] for r in rows])
    ]
    return {
        "intact": round(intact / len(rows), 3),
        "inside": round(CHRF().corpus_score(ours, [theirs]).score, 1),
        "chrF++": round(CHRF(word_order=2).corpus_score(bare[0], bare[1:]).score, 1),
    }


def main() -> None:
    from lcmt_jax import Translator
    from lcmt_jax.commands.runtime import set_up_jax

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--target-lang", default="de")
    arguments = parser.parse_args()
    set_up_jax()
    rows = [json.loads(line) for line in arguments.set.read_bytes().splitlines()]
    sources = [row["source"] for row in rows]
    translator = Translator.load(arguments.model, target_lang=arguments.target_lang)
    texts = [r.text for r in translator.translate(sources + [TAG.sub("", s) for s in sources])]
    without_tags = scores(rows, texts[len(rows) :])["chrF++"]
    print(json.dumps(scores(rows, texts[: len(rows)]) | {"chrF++ without tags": without_tags}))


if __name__ == "__main__":
    main()
