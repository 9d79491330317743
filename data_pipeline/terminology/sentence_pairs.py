"""Divides a text and its translation into sentences that translate each other."""

import itertools

from data_pipeline.terminology.splitting import split_sentences

TOLERANCE = 0.2
"""Two sentence ends match if they are this near, as a share of the sentences on either side."""


def sentence_pairs(source: str, text: str, pair: tuple[str, str]) -> list[tuple[str, str]]:
    """Both texts must have been through `clean`. A side's parts, joined by spaces, are the whole.

    A translator may join or divide sentences, so both sides are cut only where they have a sentence
    end at about the same share of their length.
    """
    sides = list(map(split_sentences, (source, text), pair))
    if min(map(len, sides)) < 2:
        return [(source, text)]
    ends = [list(itertools.accumulate(len(part) + 1 for part in side)) for side in sides]
    shares = [[0.0, *(end / side[-1] for end in side)] for side in ends]
    cuts = [(0, 0)]
    for i in range(1, len(sides[0])):
        # Measure from the last cut, so that differences in length do not add up.
        done, (before, here, after) = shares[0][cuts[-1][0]], shares[0][i - 1 : i + 2]
        start = shares[1][cuts[-1][1]]
        expected = start + (here - done) * (1 - start) / (1 - done)
        later = range(cuts[-1][1] + 1, len(sides[1]))
        j = min(later, key=lambda j: abs(shares[1][j] - expected), default=None)
        if j and abs(shares[1][j] - expected) <= TOLERANCE * min(here - before, after - here) * 2:
            cuts.append((i, j))
    cuts.append((len(sides[0]), len(sides[1])))
    return [
        (" ".join(sides[0][a:c]), " ".join(sides[1][b:d]))
        for (a, b), (c, d) in itertools.pairwise(cuts)
    ]
