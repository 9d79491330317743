"""Real servers on loopback, in a thread of the tests' own process."""

import contextlib
import threading
from pathlib import Path

import pytest
import requests

from lcmt_jax import Glossary, Translation, Translator
from lcmt_jax.server.app import create_app
from lcmt_jax.server.database import Database
from lcmt_jax.server.engines import Engine
from lcmt_jax.server.listening import Server, bind, url_of

GLOSSARY = Path(__file__).parents[2] / "examples" / "glossary.csv"
PATIENCE = 240


class RunningServer:
    def __init__(self, translator, data, key=None, glossary=None):
        glossary = glossary and Glossary.load(glossary, *translator.languages)
        self.app = create_app([Engine(translator, glossary)], Database(data), key)
        bound, ready = bind("127.0.0.1", 0, has_key=bool(key)), threading.Event()
        self.url, self.data, self._server = url_of(bound), data, Server(self.app, ready.set)
        self._thread = threading.Thread(target=self._server.run, args=([bound],), daemon=True)
        self._thread.start()
        assert ready.wait(PATIENCE)

    def request(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False  # No proxy.
            return session.request(method, self.url + path, **{"timeout": PATIENCE, **options})

    def post(self, path, json=None, **options):
        return self.request("POST", path, json=json, **options)

    def translate(self, *texts, **options):
        response = self.post("/v2/translate", {"text": texts, "target_lang": "cs", **options})
        assert response.status_code == 200, response.text
        return response.json()["translations"]

    def begin_to_close(self):
        """What SIGTERM does."""
        self._server.should_exit = True

    def close(self):
        self.begin_to_close()
        self._thread.join(PATIENCE)


@pytest.fixture(scope="session")
def server(translator, tmp_path_factory):
    """The tiny English to Czech model, with the example glossary as its default."""
    running = RunningServer(translator, tmp_path_factory.mktemp("data"), glossary=GLOSSARY)
    with contextlib.closing(running):
        yield running


@pytest.fixture
def serve(translator, tmp_path):
    """Starts another server, by default with the same model and no glossary."""
    with contextlib.ExitStack() as stack:

        def start(key=None, glossary=None, translator=translator, data=tmp_path / "data"):
            running = RunningServer(translator, data, key, glossary)
            return stack.enter_context(contextlib.closing(running))

        yield start


class GatedTranslator(Translator):
    """Copies its input in capitals, but only while its gate is open, and records each batch."""

    def __init__(self, model):
        super().__init__(model)
        self.gate, self.batches = threading.Semaphore(0), []

    def open(self):
        self.gate.release(10_000)

    def translate_together(self, requests, glossaries):
        self.batches.append([request.source for request in requests])
        assert self.gate.acquire(timeout=PATIENCE)
        if crashing := [source for source in self.batches[-1] if "crash" in source]:
            raise RuntimeError(crashing[0])
        return [Translation(r.source, r.source.upper(), [], [], 0.0) for r in requests]


@pytest.fixture
def gated(translator, serve):
    """A translator for `serve`. Its gate opens at the end, so that its server can close."""
    gated = GatedTranslator(translator.model)
    yield gated
    gated.open()
