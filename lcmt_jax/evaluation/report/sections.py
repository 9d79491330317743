"""What a report says about each group of runs, whatever its format."""

from collections.abc import Collection
from typing import NamedTuple

from lcmt_jax.evaluation.report.comparisons import compare
from lcmt_jax.evaluation.report.runs import Group, System
from lcmt_jax.evaluation.report.tables import Table, full_tables
from lcmt_jax.evaluation.significance import RESAMPLES, SIGNIFICANCE

LEGEND = (
    "Cvg is the percentage of terms in the reference's form, and Cvg_L that in any form. Misfits "
    "estimates the percentage of the terms present that are wrongly inflected.",
    f"A * marks a difference from the table's first row on the same set (paired bootstrap, "
    f"{RESAMPLES:,} resamples, p < {SIGNIFICANCE}). It does not cover the noise between seeds. "
    "chrF, BLEU_L, Repeats and speed are not tested.",
    "Columns headed Paper are those of Jon et al. (ACL 2021): Transformer-base on CzEng, tested on "
    "news and Europarl. They show the pattern to look for, and are no result of these runs.",
)


class Section(NamedTuple):
    group: Group
    comparisons: list[Table]
    notes: list[str]

    def tables_without_repeats(self) -> list[Table]:
        """The comparisons, and then the runs that are in none."""
        shown = {system.run for table in self.comparisons for system in table.systems}
        skip: Collection[System] = [own for run in shown for own in run.systems.values()]
        return [*self.comparisons, *full_tables(self.group, skip)]


def section_of(group: Group) -> Section:
    tables, left_out = compare(group)
    # The runs come in the order in which the comparisons bring them up.
    order = dict.fromkeys([*(s.run for table in tables for s in table.systems), *group.runs])
    signatures = {item for run in group.runs for item in run.metrics["signatures"].items()}
    notes = [f"Not compared, for want of their runs: {'; '.join(left_out)}."] * bool(left_out)
    notes.append("Signatures: " + "; ".join(map(" ".join, sorted(signatures))))
    return Section(group._replace(runs=list(order)), tables, notes)
