"""Serve DeepL's API and a page for the browser, with models on this machine."""

import argparse
import gc
import logging
import os
import signal
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from data_pipeline.support.errors import InputError
from lcmt_jax.commands import options
from lcmt_jax.commands.runtime import set_up_jax
from lcmt_jax.model.settings import INFERENCE_DTYPES

if TYPE_CHECKING:
    from data_pipeline.terminology.glossary.loading import Glossary
    from lcmt_jax.server.engines import Engine

logger = logging.getLogger(__name__)

_PACKAGES = ("fastapi", "fastapi_offline", "python_multipart", "uvicorn")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        dest="models",
        action="append",
        metavar="DIR_OR_HUB_NAME",
        help="repeat it to serve several (default: chosen by the languages)",
    )
    for flag in ("--source-lang", "--target-lang"):
        parser.add_argument(
            flag, action="append", metavar="CODE", help="once for all models, or once for each"
        )
    options.add_glossary_arguments(parser, required=False)
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="any but loopback needs LCMT_API_KEY (default: 127.0.0.1)",
    )
    parser.add_argument(
        "--port", type=int, default=8000, metavar="N", help="0 takes a free one (default: 8000)"
    )
    options.add_path(
        parser, "--data", "DIR", help="for clients' glossaries (default: the user's data folder)"
    )
    parser.add_argument("--dtype", choices=INFERENCE_DTYPES, help="default: auto")
    parser.add_argument(
        "--no-warm-up", action="store_true", help="start at once, and compile as requests need it"
    )


def run(arguments: argparse.Namespace) -> int:
    if not all(map(find_spec, _PACKAGES)):
        raise InputError("the server's packages are missing; run `pip install 'lcmt-jax[serve]'`")
    set_up_jax()
    from lcmt_jax.server.app import create_app
    from lcmt_jax.server.database import Database
    from lcmt_jax.server.listening import Server, bind, url_of

    key = os.environ.get("LCMT_API_KEY", "").strip()
    with bind(arguments.host, arguments.port, has_key=bool(key)) as bound:
        database = Database(arguments.data or Path(platformdirs.user_data_dir("lcmt-jax")))
        app = create_app(_engines(arguments), database, key)
        _log_no_text()
        gc.freeze()  # All that is loaded lives until exit, so the collector can skip it.
        # uvicorn raises the signal again once it has finished, which is no failure.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        Server(app, lambda: print(url_of(bound), flush=True)).run([bound])
    return 0


def _engines(arguments: argparse.Namespace) -> list["Engine"]:
    from lcmt_jax.server.engines import Engine
    from lcmt_jax.translator import Translator

    flags = (arguments.models, arguments.source_lang, arguments.target_lang)
    columns = [values or [None] for values in flags]
    count = max(map(len, columns))
    if any(len(column) not in (1, count) for column in columns):
        raise InputError(f"give each of --model and the languages once, or {count} times")
    translators = [
        Translator.load(model, source_lang=source, target_lang=target, dtype=arguments.dtype)
        for model, source, target in zip(*((c * count)[:count] for c in columns), strict=True)
    ]
    glossaries = _default_glossaries(arguments, [own.languages for own in translators])
    engines = list(map(Engine, translators, glossaries))
    if len({engine.pair for engine in engines}) < count:
        raise InputError("two models translate between the same languages; leave one out")
    for engine in () if arguments.no_warm_up else engines:
        logger.info("Warming up %s to %s; the first time, this takes minutes", *engine.pair)
        engine.translator.warm_up()
        if engine.default_glossary:
            engine.translator.index(engine.default_glossary)
    return engines


def _default_glossaries(
    arguments: argparse.Namespace, pairs: list[tuple[str, str]]
) -> list["Glossary | None"]:
    """For each pair, the files that have its languages. A file that suits no pair is a mistake."""
    from data_pipeline.terminology.glossary.loading import Glossary

    files = {pair: list(arguments.glossary or ()) for pair in pairs}
    for path in arguments.glossary or () if pairs[1:] else ():
        for pair in pairs:
            try:
                Glossary.load(path, *pair, arguments.encoding)
            except InputError as error:
                files[pair].remove(path)
                if not any(path in own for own in files.values()):
                    raise
                logger.warning("not used from %s to %s: %s", *pair, error)
    return [Glossary.load(files[p], *p, arguments.encoding) if files[p] else None for p in pairs]


def _log_no_text() -> None:
    """The warnings of translation quote terms and file names, which are now the clients'."""
    for name in ("data_pipeline", "lcmt_jax.inference"):
        logging.getLogger(name).propagate = False
        logging.getLogger(name).addHandler(logging.NullHandler())
