"""The report's tables as Markdown and as LaTeX."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from lcmt_jax.evaluation.report.sections import LEGEND, Section
from lcmt_jax.evaluation.report.tables import Table

_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<>|#&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)


def _markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX_SIGNS)


def as_markdown(sections: Sequence[Section], plot_file: str) -> str:
    """The plot, of the first run, follows the first table."""
    blocks = ["# Results", "`lcmt report` wrote this from the runs' scores."]
    blocks += map(_markdown, LEGEND)
    plot = [f"![Coverage by term frequency]({quote(plot_file)})"]
    for section in sections:
        blocks.append(f"## {_markdown(section.group.name)}")
        for table in section.tables_without_repeats():
            blocks += [*_markdown_blocks(table), *plot]
            plot = []
        blocks += ["### Notes", *map(_markdown, section.notes)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _markdown_blocks(table: Table) -> Iterator[str]:
    yield f"### {_markdown(table.title)}"
    yield _markdown(table.note)
    header, *rows = (list(map(_markdown, row)) for row in (table.header, *table.rows))
    rule = ["---" if index < table.labels else "---:" for index in range(len(header))]
    yield "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    yield "\n".join(
        f"- **{outcome.capitalize()}:** {_markdown(claim)}"
        + "".join(f"\n  - {_markdown(line)}" for line in evidence)
        for claim, outcome, evidence in table.verdicts
    )


def as_latex(sections: Sequence[Section]) -> str:
    comments = ("It needs the packages booktabs and graphicx.", *LEGEND)
    blocks = ["\n".join(f"% {line}" for line in comments)]
    for section in sections:
        for table in section.tables_without_repeats():
            blocks.append(_latex_table(section.group.name, table))
    return "\n\n".join(blocks) + "\n"


def _latex_table(group: str, table: Table) -> str:
    ours = len(table.header) - table.labels - table.paper
    names = [title.removeprefix("Paper: ") for title in table.header]
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (names, *table.rows))
    sides = (
        rf"& \multicolumn{{{ours}}}{{c}}{{Ours}} & \multicolumn{{{table.paper}}}{{c}}{{Paper}} \\"
    )
    columns = "l" * table.labels + "r" * ours + "|" * bool(table.paper) + "r" * table.paper
    lines = [
        *(r"\begin{table}", r"\centering\small"),
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", *[sides] * bool(table.paper), header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        rf"\caption{{{_latex(f'{group}: {table.title}. {table.note}')}}}",
        r"\end{table}",
    ]
    return "\n".join(lines)
