"""Translates each example sentence with t5-small, without the glossary and with it."""

from pathlib import Path

from lcmt_jax import Translator
from lcmt_jax.commands.cli import status_of
from lcmt_jax.commands.runtime import set_up_jax

FOLDER = Path(__file__).parent / "german"


def main() -> int:
    set_up_jax()
    # The default, int8, is faster, but may break a near tie differently on another CPU.
    translator = Translator.load("google-t5/t5-small", target_lang="de", dtype="float32")
    sentences = (FOLDER / "sentences.txt").read_text("utf-8").splitlines()
    plain = translator.translate(sentences)
    constrained = translator.translate(sentences, glossary=FOLDER / "glossary.csv")
    for without, with_glossary in zip(plain, constrained, strict=True):
        print(without.source)
        print("  without:", without.text)
        print("  with:   ", with_glossary.marked())
    return 0


if __name__ == "__main__":
    raise SystemExit(status_of(main))
