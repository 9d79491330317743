"""How often addresses, format strings, numbers and symbols come through a translation.

python -m benchmarks.protection [--sentences 400] [--seed 1]

The sentences are generated. Each has one to three items, and a glossary term that some of the items
contain too.
"""

import argparse
import random
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lcmt_jax import Request, Translation, Translator
from lcmt_jax.commands.runtime import set_up_jax

GLOSSARY = "en,de\nhelmet,Schutzhelm\ntenant,Mandant\nbook,Band\nfile,Akte\n"
NAMES = (
    *("helmet@example.org", "www.helmet.com", "https://helmet.example/a?b=1", "file.txt"),
    *("/etc/file", "~/book/a.md", "C:\\Temp\\file", "`helmet --fit`", "helmet_size", "%arg", "%s"),
    *(":tenant", "$t(book)", "{name}", "%(file)s", "%1$s", "{{tenant}}"),
)
AMOUNTS = ("25", "137", "4096", "1,000.5", "3.75", "%d%%", "{share}%", "{n:>{width}}", "% d", "40%")
TEMPLATES = (
    "Send the helmet to {name}.",
    "The tenant cannot open {name} at the moment.",
    "We found {amount} books in {name}.",
    "{name} was deleted by the administrator.",
    "If you need help, write to {name} before the end of the month.",
    "The price of the helmet rose by {amount} last year.",
    "Only {amount} of the tenants have answered.",
    "Copy {name} to the server and restart it.",
    "The limit is {amount}, but you can change it in {name}.",
    "Do you want to remove {name}?",
    "She bought {amount} books and a new helmet.",
)
OPENINGS = ("", "", "", "- ", "## ", "1. ", '<x id="1"/>', "⚠️ ")
CLOSINGS = ("", "", "", '<x id="2"/>', " 👍🏽")


class Case(NamedTuple):
    """A generated sentence, and the expressions that its translation has to match."""

    source: str
    patterns: list[str]

    def is_intact(self, text: str) -> bool:
        return all(re.search(pattern, text) for pattern in self.patterns)


def generate(count: int, seed: int) -> list[Case]:
    chooser, cases = random.Random(seed), []
    for _ in range(count):
        template, opening, closing = map(chooser.choice, (TEMPLATES, OPENINGS, CLOSINGS))
        items = {"name": chooser.choice(NAMES), "amount": chooser.choice(AMOUNTS)}
        patterns = [f"^{re.escape(opening)}", f"{re.escape(closing)}$"]
        patterns += [
            _in_any_format(item) for key, item in items.items() if f"{{{key}}}" in template
        ]
        text = template.format(**items)
        if chooser.random() < 0.2:
            text = f"{text[:-1]} 🎉{text[-1]}"
            patterns.append("🎉")
        cases.append(Case(opening + text + closing, patterns))
    return cases


def _in_any_format(item: str) -> str:
    if not item[0].isdigit():
        return re.escape(item)
    return r"[.,\s]?".join(re.findall(r"\d", item)) + r" ?(%|Prozent)" * item.endswith("%")


def translate(translator: Translator, cases: Sequence[Case], **options: int) -> list[Translation]:
    requests = [Request(case.source, format_flags=("c-format",)) for case in cases]
    with tempfile.TemporaryDirectory() as folder:
        (glossary := Path(folder, "glossary.csv")).write_text(GLOSSARY)
        return list(translator.stream(requests, options=None, glossary=glossary, **options))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    set_up_jax()
    cases = generate(arguments.sentences, arguments.seed)
    results = translate(Translator.load("google-t5/t5-small", target_lang="de"), cases)
    reported = silent = 0
    for case, result in zip(cases, results, strict=True):
        is_silent = not result.unmet and not case.is_intact(result.text)
        reported, silent = reported + bool(result.unmet), silent + is_silent
        print(case.source, result.text, "LOST" if is_silent else ", ".join(result.unmet), sep="\t")
    print(
        f"Of {len(cases)} sentences, {reported} were reported, and {silent} lost an item unnoticed"
    )


if __name__ == "__main__":
    main()
