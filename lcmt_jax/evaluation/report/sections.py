"""What a report says about each group of runs, whatever its format."""

from typing import NamedTuple

from lcmt_jax.evaluation.report.comparisons import compare
from lcmt_jax.evaluation.report.runs import Group
from lcmt_jax.evaluation.report.tables import Table, full_tables
from lcmt_jax.evaluation.significance import RESAMPLES, SIGNIFICANCE

LEGEND = (
    "Cvg is the percentage of terms in the reference's form, and Cvg_L that in any form; BLEU_L "
    "is BLEU on lemmas. A term is diff if the reference inflects it, same if not, and rare if the "
    "training text has it at most five times. Placement correlates a term's position with that in "
    "the reference. Repeats is the percentage of sentences that repeat a word more than the "
    "reference does. Inflection errors estimates how many in 100 terms present are wrongly "
    "inflected.",
    f"A * marks a difference from the table's first row on the same set (paired bootstrap over "
    f"sentences, {RESAMPLES:,} resamples, p < {SIGNIFICANCE}). It does not cover the noise between "
    "seeds, so a small effect needs more runs. chrF, BLEU_L, Cvg_L rare, Repeats and speed are not "
    "tested.",
    "Columns headed Paper are those of Jon et al. (ACL 2021): Transformer-base on CzEng, tested on "
    "news and Europarl. They show the pattern to look for, and are no result of these runs.",
)
BY_LEMMA = (
    "In {}, a term was found by its lemma, as in the paper (but a German one by its forms). New "
    "scores find it by the forms that the search accepts, so their Cvg_L, and whatever depends on "
    "where the terms are, can differ."
)


class Section(NamedTuple):
    """The part of a report about one group of runs: its comparison tables and notes."""

    group: Group
    comparisons: list[Table]
    notes: list[str]

    def tables_without_repeats(self) -> list[Table]:
        """The comparisons, and then the runs that are in none."""
        shown = {system.run for table in self.comparisons for system in table.systems}
        return [*self.comparisons, *full_tables(self.group, shown)]


def section_of(group: Group) -> Section:
    tables, left_out = compare(group)
    # The runs come in the order in which the comparisons bring them up.
    order = dict.fromkeys([*(s.run for table in tables for s in table.systems), *group.runs])
    signatures = {item for run in group.runs for item in run.metrics["signatures"].items()}
    notes = [f"Not compared, for want of their runs: {'; '.join(left_out)}."] * bool(left_out)
    if by_lemma := [run for run in group.runs if "terms" not in run.metrics["signatures"]]:
        which = "these runs" if len(by_lemma) == len(group.runs) else f"{len(by_lemma)} of the runs"
        notes.append(BY_LEMMA.format(which))
    notes.append("Signatures: " + "; ".join(map(" ".join, sorted(signatures))))
    return Section(group._replace(runs=list(order)), tables, notes)
