"""Write the tables, plots and sentences of finished runs as one HTML file."""

import argparse
import logging
from pathlib import Path

from data_pipeline.support.errors import InputError
from data_pipeline.support.files import write_atomically
from lcmt_jax.config import PATH_KEYS

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "workdirs", type=Path, nargs="+", metavar="WORKDIR", help="a run's folder, or a sweep's"
    )
    parser.add_argument("--output", type=Path, metavar="FILE.html")
    parser.add_argument(
        "--markdown", type=Path, metavar="FILE.md", help="the tables, and a plot in FILE.svg"
    )
    parser.add_argument("--latex", type=Path, metavar="FILE.tex", help="the tables")
    parser.add_argument(
        "--save-scores",
        type=Path,
        metavar="DIR",
        help="copy each run's scores, without text or paths, to DIR/RUN; DIR is a WORKDIR too",
    )


def run(arguments: argparse.Namespace) -> int:
    from lcmt_jax.evaluation.report.exports import as_latex, as_markdown
    from lcmt_jax.evaluation.report.page import as_page
    from lcmt_jax.evaluation.report.plots import coverage_by_frequency
    from lcmt_jax.evaluation.report.run_folders import find_groups, save_scores
    from lcmt_jax.evaluation.report.sections import section_of

    endings = {"output": (".html", ".htm"), "markdown": (".md",), "latex": (".tex",)}
    files = {flag: path for flag in endings if (path := vars(arguments)[flag])}
    if not (files or arguments.save_scores):
        raise InputError("give --output FILE.html, --markdown, --latex or --save-scores")
    for flag, path in files.items():
        if path.suffix.lower() not in endings[flag]:
            raise InputError(f"{path}: end the file of --{flag} in {endings[flag][0]}")
    groups = find_groups(arguments.workdirs)
    if arguments.save_scores:
        if len(groups) > 1:
            raise InputError("--save-scores takes one sweep, or single runs; save each sweep apart")
        if twin := next((own.folder for own in groups[0].runs if "/" in own.name), None):
            raise InputError(f"{twin}: another run has its name; rename one, or save it apart")
        for own in groups[0].runs:
            save_scores(own, arguments.save_scores / own.name, PATH_KEYS)
        logger.info("Saved the scores of %d runs in %s", len(groups[0].runs), arguments.save_scores)

    sections = list(map(section_of, groups)) if files else []
    contents = {}
    if arguments.output:
        contents[arguments.output] = as_page(sections, PATH_KEYS)
    if arguments.markdown:
        plot = arguments.markdown.with_suffix(".svg")
        contents[plot] = coverage_by_frequency(sections[0].group.runs[:1]).svg
        contents[arguments.markdown] = as_markdown(sections, plot.name)
    if arguments.latex:
        contents[arguments.latex] = as_latex(sections)
    for path, content in contents.items():
        write_atomically(path, content)
        logger.info("Wrote %s", path)
    return 0
