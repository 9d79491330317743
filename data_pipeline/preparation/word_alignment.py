"""Links target words to source words by how often they occur together."""

import collections
import itertools
from collections.abc import Iterator, Sequence

MIN_DICE = 0.1

Lemmas = Sequence[str]


def align(
    pairs: Sequence[tuple[Lemmas, Lemmas]], min_dice: float = MIN_DICE
) -> Iterator[dict[int, int]]:
    """For each pair, from source index to target index, where each is the other's best match."""
    sources = collections.Counter(lemma for source, _ in pairs for lemma in set(source))
    targets = collections.Counter(lemma for _, target in pairs for lemma in set(target))
    together = collections.Counter(
        itertools.chain.from_iterable(itertools.product(set(s), set(t)) for s, t in pairs)
    )
    for source, target in pairs:
        dice = [[2 * together[s, t] / (sources[s] + targets[t]) for s in source] for t in target]
        best_targets = [column.index(max(column)) for column in zip(*dice, strict=True)]
        best_sources = [row.index(max(row)) for row in dice if row]
        yield {
            s: t
            for t, s in enumerate(best_sources)
            if best_targets[s] == t and dice[t][s] >= min_dice
        }
