"""Compares the tags and placeholders of a translation with those of its source."""

import collections
from collections.abc import Sequence

from data_pipeline.localisation.arguments import numbering_for, positional_arguments
from data_pipeline.localisation.markup import Delimiter, nested_pairs, placeholders_in, tags_in
from data_pipeline.localisation.tags.tagged_text import TaggedText


def markup_problems(
    source: TaggedText, text: str, format_flags: Sequence[str] = (), targets: Sequence[str] = ()
) -> list[str]:
    """A message for each lifted tag that is lost, and for whatever is added or out of place.

    `text` has its tags. It may add a placeholder that is part of one of the terms' `targets`.
    Other things that are lost are found by `lost_items`.
    """
    given, plain = source.tagged, text
    if syntax := numbering_for(given, format_flags):
        plain = syntax.unnumbered(text)
    if not (source.tags or placeholders_in(source.tagged) or placeholders_in(text)):
        return []
    wanted = collections.Counter(source.pieces[index].text for index in source.tags)
    problems = [f"lost: {tag}" for tag, count in wanted.items() if plain.count(tag) < count]
    added = collections.Counter(placeholders_in(plain)) - collections.Counter(
        placeholders_in(given)
    )
    prescribed = {code for target in targets for code in placeholders_in(target)} - {
        *placeholders_in(given)
    }
    problems += [
        f"added: {code}" for code in added if code[0] not in "&\\" and code not in prescribed
    ]
    if problems:
        return problems
    misplaced = list(_paired(given) - _paired(plain))
    if syntax and plain != text:
        # Each number must still go with its own type, and no argument may lack a number.
        numbered = [match[0] for match in syntax.arguments(syntax.numbered(given))]
        written = [match[0] for match in syntax.arguments(text)]
        is_complete = len(written) == len(numbered)
        misplaced += [syntax.unnumbered(a) for a in numbered if is_complete and a not in written]
    else:
        before, after = positional_arguments(given), positional_arguments(text)
        misplaced += before if before != after and sorted(before) == sorted(after) else []
    return [f"out of place: {code}" for code in dict.fromkeys(misplaced)]


def _paired(text: str) -> collections.Counter[str]:
    """The opening tags that have a closing tag, and nest."""
    tags = tags_in(text)
    return collections.Counter(tags[i][0] for i in nested_pairs(list(map(Delimiter.of, tags))))
