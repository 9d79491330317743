"""The requests of the server's benchmark: a seeded mix, of which every tenth is bad."""

import html
import os
import random
import time
from collections.abc import Sequence
from typing import Any

import requests

Example = dict[str, Any]

PAIR = {"source_lang": "en", "target_lang": "de"}
WEIGHTS = {
    **{"text": 45, "xml": 12, "entries": 10, "stored": 5, "check": 10, "repair": 3},
    **{"document": 2, "languages": 13},
}
_BAD: list[tuple[str, dict[str, Any]]] = [
    ("/v2/translate", {"data": b'{"text": ['}),
    ("/v2/translate", {"data": b"\xff\xfe"}),
    ("/v2/translate", {"data": b"[" * 50_000}),
    ("/v2/translate", {"json": {"text": ["Hello"], "target_lang": "ja"}}),
    ("/v2/translate", {"json": {"text": [7], **PAIR}}),
    ("/v2/translate", {"json": {"text": ["\ud800"], **PAIR}}),
    ("/v2/translate", {"json": {"text": ["word " * 30_000], **PAIR}}),
    ("/v2/translate", {"json": {"text": ["Hello"], "glossary_id": "none", **PAIR}}),
    ("/v2/glossaries", {"json": {"name": "Bad", "entries": "no tab", **PAIR}}),
    ("/v2/document", {"data": PAIR, "files": {"file": ("a.pdf", b"%PDF")}}),
    ("/v2/document/none/result", {"json": {"document_key": "none"}}),
    ("/lcmt/glossary/parse", {"data": PAIR, "files": {"file": ("a.xlsx", b"PK\3\4")}}),
]


class Client:
    """Opens a connection for each request, so that threads can share it."""

    def __init__(self, url: str) -> None:
        self._url = url

    def send(self, path: str, method: str = "POST", **options: Any) -> requests.Response:
        headers = {"Authorization": f"DeepL-Auth-Key {os.environ.get('LCMT_API_KEY', 'none')}"}
        with requests.Session() as session:
            session.trust_env = False  # No proxy.
            return session.request(method, self._url + path, headers=headers, **options)

    def translate(self, texts: Sequence[str]) -> None:
        self.send("/v2/translate", json={"text": texts, **PAIR}).raise_for_status()


def mixed_request(client: Client, examples: Sequence[Example], number: int) -> str:
    """Sends the request with this number. Returns its kind and its worst status, as `xml 200`."""
    chance = random.Random(number)
    if number % 10 == 9:
        path, options = chance.choice(_BAD)
        return f"bad {client.send(path, **options).status_code}"
    [kind] = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
    responses = _good_request(client, kind, chance.choice(examples), chance.choice(examples))
    return f"{kind} {max(response.status_code for response in responses)}"


def _good_request(
    client: Client, kind: str, example: Example, other: Example
) -> list[requests.Response]:
    source, terms = example["source"], {t["source"]: t["target"] for t in example["terms"]}
    fields: dict[str, Any] = {"text": [source], **PAIR}
    if kind == "languages":
        return [client.send("/v2/languages", "GET")]
    if kind == "document":
        return _document(client, f"# {other['source']}\n\n{source}\n")
    if kind == "stored":
        entries = "\n".join(map("\t".join, terms.items()))
        created = client.send("/v2/glossaries", json={"name": "G", "entries": entries, **PAIR})
        id_ = created.json().get("glossary_id")
        translated = client.send("/v2/translate", json=fields | {"glossary_id": id_})
        return [created, translated, client.send(f"/v2/glossaries/{id_}", "DELETE")]
    if kind == "xml":
        first, _, rest = html.escape(source).partition(" ")
        fields |= {"text": [f"<p><b>{first}</b> {rest}</p>"], "tag_handling": "xml"}
    elif kind != "text":
        if kind == "repair":  # The reference has its own terms already.
            terms = dict.fromkeys(terms, other["terms"][0]["target"])
        fields["glossary_entries"] = [{"source": s, "targets": [t]} for s, t in terms.items()]
    if kind in ("check", "repair"):
        return [client.send(f"/lcmt/{kind}", json=fields | {"translation": [example["reference"]]})]
    return [client.send("/v2/translate", json=fields)]


def _document(client: Client, markdown: str) -> list[requests.Response]:
    responses = [client.send("/v2/document", data=PAIR, files={"file": ("a.md", markdown)})]
    path = f"/v2/document/{(handle := responses[0].json()).get('document_id')}"
    while responses[-1].ok and responses[-1].json().get("status") not in ("done", "error"):
        time.sleep(0.1)
        responses.append(client.send(path, json=handle))
    return [*responses, client.send(f"{path}/result", json=handle)]
