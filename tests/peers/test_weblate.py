"""Weblate's own DeepL class against our server on loopback, with t5-small."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import requests
from processes import serving

SOURCES = ["All customers of %(shop)s are listed.", "The customer's order & invoice are ready."]


def test_weblate_translates_with_its_glossary_and_updates_it(tmp_path, monkeypatch):
    if not Path(python := os.environ.get("LCMT_WEBLATE_PYTHON", "")).is_file():
        pytest.skip("LCMT_WEBLATE_PYTHON does not name a Python that has Weblate")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    flags = ("--model=google-t5/t5-small", "--target-lang=de")
    # Weblate waits five seconds, so this also shows that the warm-up leaves nothing to compile.
    with serving(tmp_path / "data", *flags, LCMT_API_KEY="secret") as (_, url):
        glossaries = ["customer\tDebitor", "customer\tAuftraggeber\ninvoice\tBeleg"]
        job = {"url": f"{url}/", "key": "secret", "sources": SOURCES, "glossaries": glossaries}
        command = [python, Path(__file__).with_name("run_weblate.py")]
        first, second = json.loads(subprocess.check_output(command, input=json.dumps(job).encode()))
        stored = requests.get(f"{url}/v3/glossaries", headers={"Authorization": "Bearer secret"})
    print(first, second)
    assert first[0].startswith("Alle Debitoren") and "%(shop)s" in first[0]
    assert "Debitor" in first[1] and not {"#", ";", "<"} & {*first[1]}
    assert second[0].startswith("Alle Auftraggeber") and "Beleg" in second[1]
    [glossary] = stored.json()["glossaries"]
    assert glossary["dictionaries"][0]["entry_count"] == 2
