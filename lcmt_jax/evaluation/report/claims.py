"""Judges a claim of the paper by the checks that `comparisons.toml` lists for it."""

from collections.abc import Callable, Mapping
from typing import Any

from lcmt_jax.evaluation.report.runs import System
from lcmt_jax.evaluation.report.tables import Verdict, cell, compared, figure
from lcmt_jax.evaluation.significance import SIGNIFICANCE

HELD, FAILED, OPEN, PARTLY, NOT_RUN = "held", "failed", "not shown", "held in part", "not run"

Find = Callable[[str], System | None]


def judge(claim: Mapping[str, Any], find: Find) -> Verdict:
    results = [_check(check, find) for check in claim["checks"]]
    outcomes = {outcome for outcome, _ in results}
    if NOT_RUN in outcomes:
        return Verdict(claim["text"], NOT_RUN, [])
    if len(outcomes) > 1:
        outcomes = {FAILED if FAILED in outcomes else PARTLY}
    return Verdict(claim["text"], outcomes.pop(), [f"{text}: {result}" for result, text in results])


def _check(check: Mapping[str, Any], find: Find) -> tuple[str, str]:
    """The outcome of one check, and the evidence for it in words."""
    system, column = find(check["of"]), check["score"]
    if not system or (score := figure(system, column)) is None:
        return NOT_RUN, ""
    opening = f"{column} of {system.name} is {cell(system, column)}"
    if "at_least" in check:
        least = check["at_least"]
        return HELD if score >= least else FAILED, f"{opening}, for {least}"
    other = find(check.get("above") or check["near"])
    if not other or (other_score := figure(other, column)) is None:
        return NOT_RUN, ""
    if (p := compared(system, other, column)) is None:
        return NOT_RUN, ""
    if system.test != other.test and system.report["checksum"] != other.report["checksum"]:
        opening += f" on {system.test},"
    evidence = f"{opening} against {cell(other, column)} of {other.name} (p = {p:.3f})"
    if "near" in check and score >= other_score - check["margin"]:
        return HELD, evidence
    if p >= SIGNIFICANCE:
        return OPEN, evidence
    return HELD if score > other_score else FAILED, evidence
