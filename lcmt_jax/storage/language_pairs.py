"""Which languages a pretrained model translates, and how it is told which pair is wanted."""

from collections.abc import Mapping, Sequence

from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import same_language, standard_tag

ANY = "*"
USUAL_SOURCE = "en"

Pairs = Mapping[str, Sequence[int]]
"""Maps a pair like `en>de` to the ids that start its sources. `ANY` is an unspecified language."""


def pair_key(source: str, target: str) -> str:
    return f"{standard_tag(source)}>{standard_tag(target)}"


def choose_pair(
    pairs: Pairs, source: str | None, target: str | None, name: object
) -> tuple[str, str, Sequence[int]]:
    """The two languages and their opening ids. A language may be left out if only one fits."""
    known = [key.partition(">")[::2] for key in pairs]
    fitting = known
    for side, wanted in enumerate((source, target)):
        if wanted:
            tags = {pair[side] for pair in fitting}
            exact = {standard_tag(wanted)} & tags
            serving = exact or same_language(tags, wanted) or {ANY}
            fitting = [pair for pair in fitting if pair[side] in serving]
    if not fitting:
        asked = " ".join(f"{w} {code}" for w, code in (("from", source), ("to", target)) if code)
        raise InputError(
            f"{name}: does not translate {asked}; it knows {_listed(known)}; "
            "choose one of those, or another --model"
        )
    if len(fitting) > 1 or (fitting[0][1] == ANY and not target):
        targets_repeat = len({pair[1] for pair in fitting}) < len(fitting)
        flag = "--source-lang" if targets_repeat else "--target-lang"
        raise InputError(f"{name}: translates {_listed(fitting)}; choose with {flag}")
    pair_source, pair_target = fitting[0]
    usual = USUAL_SOURCE if pair_source == ANY else pair_source
    return source or usual, target or pair_target, pairs[f"{pair_source}>{pair_target}"]


def _listed(pairs: Sequence[tuple[str, str]]) -> str:
    targets: dict[str, list[str]] = {}
    for source, target in pairs:
        targets.setdefault(source, []).append(target)
    listed = "; ".join(f"{source} to {', '.join(codes)}" for source, codes in targets.items())
    return listed.replace(ANY, "any language")
