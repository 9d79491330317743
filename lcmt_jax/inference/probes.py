"""The test sentences for the self-test of a newly converted model, and for the warm-up."""

from data_pipeline.support.language_tags import base_language
from data_pipeline.support.package_data import read_table
from data_pipeline.terminology.glossary.loading import Glossary


def probe_for(source_lang: str) -> tuple[str, list[str]]:
    """A source sentence, and the names and numbers that any translation of it has to contain."""
    table = read_table(__package__, "probes")
    return table["sources"].get(base_language(source_lang), table["otherwise"]), table["wanted"]


def warming_input(pair: tuple[str, str]) -> tuple[list[str], Glossary]:
    """Lines and a glossary that need every stage: terms to tag and edit in, tags, and plurals."""
    sources = [probe_for(language)[0] for language in pair]
    words = [[word for word in text.split() if word.islower()] or ["test"] for text in sources]
    rows = [
        {"source": words[0][0], "target": words[1][0]},
        {
            "source": max(words[0][1:] or words[0], key=len),
            "target": "Probetext",
            "part_of_speech": "noun",
        },
    ]
    line = f"{sources[0]} <b>{' '.join(words[0])}</b> %s"
    return [line, f"{{n, plural, other {{# {sources[0]}}}}}"], Glossary.from_rows(rows, *pair)
