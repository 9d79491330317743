"""The report as one HTML file that needs nothing else."""

import base64
from collections.abc import Collection, Sequence

import jinja2

from lcmt_jax.evaluation.report.browser import browsable_sets
from lcmt_jax.evaluation.report.plots import all_plots
from lcmt_jax.evaluation.report.sections import LEGEND, Section
from lcmt_jax.evaluation.report.tables import full_tables, settings_table


def as_page(sections: Sequence[Section], private: Collection[str]) -> str:
    """`private` names the settings to leave out."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    parts = [
        {
            **section._asdict(),
            "plots": all_plots(section.group),
            "details": [*full_tables(section.group), settings_table(section.group, private)],
        }
        for section in sections
    ]
    sets = [test for section in sections for test in browsable_sets(section.group)]
    return environment.get_template("page.html").render(legend=LEGEND, sections=parts, sets=sets)
