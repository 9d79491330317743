"""Reads a piece of XML or HTML leniently, as a flat list of text and markup."""

import collections
import dataclasses
import html
from collections.abc import Collection, Iterator

import regex

from data_pipeline.localisation.markup import keeps_content

_TOKEN = regex.compile(
    r"""<(?P<closes>/)?(?P<name>[\w:][\w:.-]*+)(?:"[^"]*+"|'[^']*+'|[^<>"']){0,5000}?"""
    r"(?P<alone>/)?>"
    r"|(?P<other><!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<[?!][^<>]*+>)"
    r"|(?P<entity>&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w{1,40});)",
    regex.DOTALL,
)
_RAW_TEXT = ("script", "style")


@dataclasses.dataclass
class Token:
    """A run of text, an entity, a tag, or a whole element that is not to be translated.

    Attributes:
        start: Where it starts in the fragment.
        end: Where it ends.
        text: What a reader sees. It is empty for markup.
        name: A tag's name.
        partner: The index of the other tag of its pair, if it has one.
    """

    start: int
    end: int
    text: str = ""
    name: str = ""
    partner: int | None = None


def tokens_of(text: str, is_html: bool, ignored: Collection[str]) -> list[Token]:
    """The tokens in order. Pairs are well nested, and a tag that has no partner stands alone."""
    tokens, waiting, names = list[Token](), list[int](), collections.Counter[str]()
    for token, match in _scanned(text, is_html):
        tokens.append(token)
        if not (match and token.name) or match["alone"]:
            continue
        if not match["closes"]:
            waiting.append(len(tokens) - 1)
            names[token.name] += 1
        elif names[token.name]:
            while tokens[first := waiting.pop()].name != token.name:
                names[tokens[first].name] -= 1
            names[token.name] -= 1
            opening = tokens[first]
            if token.name in ignored or keeps_content(text[opening.start : opening.end]):
                tokens[first:] = [Token(opening.start, token.end, name=token.name)]
            else:
                opening.partner, token.partner = len(tokens) - 1, first
    return tokens


def _scanned(text: str, is_html: bool) -> Iterator[tuple[Token, regex.Match[str] | None]]:
    done = 0
    while match := _TOKEN.search(text, done):
        if match.start() > done:
            yield Token(done, match.start(), text[done : match.start()]), None
        name = (match["name"] or "").lower() if is_html else match["name"] or ""
        seen = html.unescape(match[0]) if match["entity"] else ""
        # An entity that only the document's DTD knows is markup.
        yield Token(match.start(), match.end(), seen if len(seen) <= 2 else "", name), match
        done = match.end()
        if is_html and name in _RAW_TEXT and not (match["closes"] or match["alone"]):
            closing = regex.compile(rf"(?i)</{name}|\Z").search(text, done)
            if closing and closing.start() > done:
                yield Token(done, done := closing.start()), None
    if done < len(text):
        yield Token(done, len(text), text[done:]), None
