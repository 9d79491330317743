"""The conditions of WMT25's terminology task: proper terms, random terms, or none."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sacrebleu.metrics import CHRF

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.wmt import WMT25_CONDITIONS
from lcmt_jax.evaluation.coverage import judge_all, percent
from lcmt_jax.evaluation.test_sets import Record, from_records


def has_conditions(records: Sequence[Record]) -> bool:
    return any("proper" in _conditions(fields) for fields, _ in records)


def condition_of(submissions: Sequence[Path]) -> str:
    """The condition in names like `TEAM.ende.random.jsonl` if all agree, or else `proper`."""
    names = [path.name.split(".") for path in submissions]
    return next((c for c in WMT25_CONDITIONS if all(c in name for name in names)), "proper")


def in_condition(records: Sequence[Record], condition: str) -> list[Record]:
    """The records with the terms to score. As at WMT, `noterm` is scored on the proper terms."""
    key = "random" if condition == "random" else "proper"
    if not any(key in _conditions(fields) for fields, _ in records):
        raise InputError(
            f'{records[0][1]}: has no "{key}" terms; for the condition {condition}, '
            "give WMT25's test set as --test"
        )
    return _with_terms(records, key)


def wmt25_scores(
    records: Sequence[Record],
    systems: Mapping[str, Sequence[str]],
    source_lang: str,
    lemmatizer: Lemmatizer,
) -> dict[str, dict[str, float | None]]:
    """Each system's chrF++, and its % of the proper and of the random terms, given or not."""
    scores: dict[str, dict[str, float | None]] = {name: {} for name in systems}
    for key in ("proper", "random"):
        test_set = from_records(key, _with_terms(records, key), source_lang)
        for name, outputs in systems.items():
            judged = judge_all(test_set, outputs, lemmatizer)
            scores[name][key] = percent(o.in_any_form for s in judged for o in s.outcomes)
    chrf = CHRF(word_order=2, references=[[example.reference for example in test_set.examples]])
    for name, outputs in systems.items():
        score = chrf.corpus_score(outputs, None).score
        scores[name]["chrf++"] = score if test_set.has_references else None
    return scores


def _with_terms(records: Sequence[Record], key: str) -> list[Record]:
    return [(row | {"terms": _conditions(row).get(key, [])}, place) for row, place in records]


def _conditions(fields: Mapping[str, object]) -> Mapping[str, object]:
    listed = fields.get("conditions")
    return listed if isinstance(listed, dict) else {}
