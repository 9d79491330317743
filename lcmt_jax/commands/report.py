"""Write the tables, plots and sentences of finished runs as one HTML file."""

import argparse
import logging

from data_pipeline.support.errors import InputError
from data_pipeline.support.files import write_atomically
from lcmt_jax.commands.options import add_path
from lcmt_jax.commands.outputs import check_outputs
from lcmt_jax.config import PATH_KEYS

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path(parser, "workdirs", "WORKDIR", nargs="+", help="a run's folder, or a sweep's")
    add_path(parser, "--output", "FILE.html")
    add_path(parser, "--markdown", "FILE.md", help="the tables, and a plot in FILE.svg")
    add_path(parser, "--latex", "FILE.tex", help="the tables")
    add_path(
        parser,
        "--save-scores",
        "DIR",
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
    if arguments.markdown:
        check_outputs(arguments, arguments.markdown.with_suffix(".svg"))
    groups = find_groups(arguments.workdirs)
    if arguments.save_scores:
        if len(groups) > 1:
            raise InputError("--save-scores takes one sweep, or single runs; save each sweep apart")
        runs = groups[0].runs
        if twin := next((result.folder for result in runs if "/" in result.name), None):
            raise InputError(f"{twin}: another run has its name; rename one, or save it apart")
        for result in runs:
            if (arguments.save_scores / result.name).resolve() == result.folder.resolve():
                raise InputError(
                    f"{result.folder}: is a run's own folder; save the scores somewhere else"
                )
        for result in runs:
            save_scores(result, arguments.save_scores / result.name, PATH_KEYS)
        logger.info("Saved the scores of %d runs in %s", len(runs), arguments.save_scores)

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
