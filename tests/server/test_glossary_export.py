"""A downloaded glossary is safe in a spreadsheet, and uploads as it was."""

import io

import openpyxl
import pytest

PAIR = {"source_lang": "en", "target_lang": "cs"}
USUAL = {"targets": [], "avoid": [], "inflect": True, "preferred": [], "parts_of_speech": {}}
ENTRIES = [
    USUAL | {"case_sensitive": None} | entry
    for entry in [
        {"source": "=SUM(A1)", "targets": ["=cmd|' /C calc'!A0", "+420", "@vše"]},
        {"source": "# hash", "targets": ["'t", "007", 'a "b", c']},
        {"source": "en", "targets": ["cs"], "inflect": False, "case_sensitive": True},
        {"source": "helmet", "targets": ["helma", "přilba 🪖"], "preferred": ["přilba 🪖"]},
        {"source": "hat", "avoid": ["čepice", "ten, kdo platí"], "case_sensitive": False},
        {
            "source": "book",
            "targets": ["kniha", "rezervovat"],
            "avoid": ["bukovat"],
            "parts_of_speech": {"kniha": ["adjective", "noun"], "rezervovat": ["verb"]},
        },
        {"source": "unknown", "targets": ["TBD"]},
        {"source": "none", "targets": ["N/A", "#N/A", "-", "žádný"], "preferred": ["N/A"]},
        {
            "source": "task",
            "targets": ["TODO"],
            "avoid": ["tbd"],
            "parts_of_speech": {"TODO": ["noun"]},
        },
        {"source": "", "avoid": ["jakoby"]},
        {"source": "", "avoid": ["n/a"]},
    ]
]


def test_the_workbook_has_only_text_and_reads_back_the_same(server):
    content = server.post("/lcmt/glossary/export", PAIR | {"entries": ENTRIES}).content
    cells = [
        c for row in openpyxl.load_workbook(io.BytesIO(content)).active for c in row if c.value
    ]
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}
    assert {"=SUM(A1)", "007"} < {cell.value for cell in cells}
    parsed = server.post("/lcmt/glossary/parse", data=PAIR, files={"file": ("g.xlsx", content)})
    assert parsed.json()["entries"] == ENTRIES


@pytest.mark.parametrize(
    ("entry", "reason"),
    [({"targets": ["a\uffff"]}, "cannot hold"), ({"targets": ["a"], "avoid": ["a"]}, "banned")],
)
def test_an_entry_that_cannot_be_written_is_refused(server, entry, reason):
    response = server.post("/lcmt/glossary/export", PAIR | {"entries": [{"source": "x", **entry}]})
    assert (response.status_code, reason in response.json()["message"]) == (400, True)
