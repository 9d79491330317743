"""The ways of giving terms to a model, which the paper calls integrating them (3.1, B.1, B.5).

Each is a few templates, which both training and translation fill in. To add one, add an entry to
`INTEGRATIONS`, here or in your own config file, and name it in `constraints.integration`:

    INTEGRATIONS["pairs"] = Integration(after="<sep> {terms}", term="{source} = {target}")

A model folder keeps its templates, so the model translates without that file.
"""

from dataclasses import dataclass

from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.support.errors import InputError

TERMS, SOURCE, TARGET = "{terms}", "{source}", "{target}"
SYMBOLS = ("<sep>", "<c>", "<or>")


@dataclass(frozen=True)
class Integration:
    """A set of templates that say where a sentence's terms go in the encoder's input.

    A template is a list of items separated by spaces: fields in braces, the symbols `<sep>`, `<c>`
    and `<or>`, and plain words. A sentence without terms is given as its text alone.
    """

    before: str = ""
    """Written before the text. `{terms}` lists the terms, with `<c>` between them."""
    after: str = ""
    """The same after the text. Its positions start at 1024, unless `constraints.shift` is off."""
    term: str = TARGET
    """One term of that list. `{target}` is its translation, `{source}` its words in the text."""
    inline: str = ""
    """Written in place of each term's words in the text, with the same two fields."""
    factors: bool = False
    """The model gets an embedding for each role: text, a term's source, and its translation."""

    def __post_init__(self) -> None:
        for name in ("before", "after", "term", "inline"):
            fields = (TERMS,) if name in ("before", "after") else (SOURCE, TARGET)
            items = getattr(self, name).split()
            if unknown := [item for item in items if "{" in item and item not in fields]:
                raise InputError(
                    f"the template '{name}' of an Integration has {unknown[0]}; "
                    f"use {' or '.join(fields)}, between spaces"
                )
            if unknown := [i for i in items if i[0] + i[-1] == "<>" and i not in SYMBOLS]:
                raise InputError(
                    f"the template '{name}' of an Integration has {unknown[0]}, which has no piece "
                    f"in the vocabulary; use {', '.join(SYMBOLS)} or a plain word"
                )
        has_list = TERMS in self.before + self.after
        if not has_list and self.term not in ("", TARGET):
            raise InputError(f"an Integration's 'term' is unused; put {TERMS} before or after")
        if TARGET not in self.inline and not (has_list and TARGET in self.term):
            raise InputError(f"an Integration must write {TARGET}, inline or in a list of {TERMS}")

    @property
    def needs_sources(self) -> bool:
        """Whether each term has to be found in the source sentence."""
        return bool(self.inline) or SOURCE in self.term


INTEGRATIONS = {
    "suffix": Integration(after="<sep> {terms}"),
    "prefix": Integration(before="{terms} <sep>"),
    "factors": Integration(inline="{source} {target}", factors=True),
    "inline": Integration(inline="{source} <sep> {target} <c>", factors=True),
}


def literal_pieces(item: str, vocabulary: Vocabulary) -> list[int]:
    """The pieces of a template's item that is a symbol or a plain word."""
    ids = (vocabulary.separator_id, vocabulary.between_terms_id, vocabulary.or_id)
    return [ids[SYMBOLS.index(item)]] if item in SYMBOLS else vocabulary.encode_phrase(item)
