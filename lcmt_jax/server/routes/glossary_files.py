"""The entries of the default glossary, and of a glossary file that a client uploads."""

import contextlib
import logging
import re
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, File, Query

from lcmt_jax import Glossary, InputError
from lcmt_jax.server import limits
from lcmt_jax.server.dictionaries import require_size
from lcmt_jax.server.document_formats import ending_of
from lcmt_jax.server.parameters import Entry, GlossaryFile, LanguagePair, base_name
from lcmt_jax.server.responses import GlossaryContent
from lcmt_jax.server.service import CurrentService

router = APIRouter(tags=["Glossaries"])

ENDINGS = (".csv", ".tsv", ".tab", ".txt", ".utf8", ".xlsx", ".tbx", ".xml", ".jsonl")


@router.get("/lcmt/glossary/default")
def default_glossary(
    given: Annotated[LanguagePair, Query()], service: CurrentService
) -> GlossaryContent:
    """The entries of the `--glossary` files."""
    return GlossaryContent(entries=_entries(service.engine(*given.pair).default_glossary))


@router.post("/lcmt/glossary/parse")
def parse_glossary(given: Annotated[GlossaryFile, File()]) -> GlossaryContent:
    """The entries of a CSV, TSV, XLSX, TBX or JSONL file. Nothing is stored."""
    name, content = base_name(given.file.filename), given.file.file.read(limits.GLOSSARY_BYTES + 1)
    if (ending := ending_of(name)) not in ENDINGS:
        raise InputError(f"{name}: is not a glossary; upload one of {', '.join(ENDINGS)}")
    require_size(len(content), 0)
    with tempfile.TemporaryDirectory() as folder, _collected_warnings() as warnings:
        path = Path(folder) / f"glossary{ending}"
        path.write_bytes(content)

        def renamed(message: str) -> str:
            # A client has no --encoding to give.
            message = re.sub("(give|name)[^;,]* --encoding", "save it as UTF-8", message)
            return message.replace(str(path), name)

        try:
            glossary = Glossary.load(path, *given.pair)
        except InputError as error:
            raise InputError(renamed(str(error))) from None
    require_size(0, len(glossary.entries))
    return GlossaryContent(entries=_entries(glossary), warnings=list(map(renamed, warnings)))


def _entries(glossary: Glossary | None) -> list[Entry]:
    if not glossary:
        return []
    bans = [Entry(source="", avoid=[ban]) for ban in glossary.avoid]
    return [*(Entry.model_validate(vars(entry)) for entry in glossary.entries), *bans]


@contextlib.contextmanager
def _collected_warnings() -> Iterator[list[str]]:
    """What the glossary's reader warns of on this thread."""
    messages, thread = list[str](), threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                messages.append(record.getMessage())

    logger, handler = logging.getLogger("data_pipeline"), Collector(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield messages
    finally:
        logger.removeHandler(handler)
