"""Real servers on loopback, in a thread of the tests' own process."""

import contextlib
import threading
from pathlib import Path

import pytest
import requests

from lcmt_jax import Glossary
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
