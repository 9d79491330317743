"""The test sentences for the self-test of a newly converted model."""

from data_pipeline.support.language_tags import base_language
from data_pipeline.support.package_data import read_table


def probe_for(source_lang: str) -> tuple[str, list[str]]:
    """A source sentence, and the names and numbers that any translation of it has to contain."""
    table = read_table(__package__, "probes")
    return table["sources"].get(base_language(source_lang), table["otherwise"]), table["wanted"]
