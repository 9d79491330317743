"""Our list of simplemma's languages, against its own documentation."""

import importlib.metadata
import re

from data_pipeline.morphology import simplemma_tables


def test_every_language_that_we_list_is_in_simplemmas_readme():
    readme = importlib.metadata.metadata("simplemma").json["description"]
    assert set(simplemma_tables.LANGUAGES) <= set(re.findall(r"^\| `(\w+)` ", readme, re.MULTILINE))


def test_a_listed_language_is_known_without_loading_its_dictionary(monkeypatch):
    monkeypatch.setattr(simplemma_tables, "lemmas_by_form", None)
    assert simplemma_tables.supports("fi")


def test_simplemma_is_asked_about_any_other_language(monkeypatch):
    monkeypatch.setattr(simplemma_tables, "LANGUAGES", [])
    assert list(map(simplemma_tables.supports, ["gv", "zh", ""])) == [True, False, False]
