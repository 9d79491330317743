"""Uploading a document, asking for its status, and downloading its translation."""

import urllib.parse
from typing import Annotated

import pydantic
from fastapi import APIRouter, File, Response, UploadFile

from lcmt_jax import InputError
from lcmt_jax.server import limits
from lcmt_jax.server.document_formats import FORMATS, Upload, ending_of
from lcmt_jax.server.errors import too_large
from lcmt_jax.server.parameters import DocumentKey, DocumentParameters, Entry, EntryList, base_name
from lcmt_jax.server.responses import DocumentHandle, DocumentStatus
from lcmt_jax.server.service import CurrentService

router = APIRouter(tags=["Documents"])

_ENTRIES = pydantic.TypeAdapter[list[Entry]](EntryList)


class FileResponse(Response):
    media_type = "application/octet-stream"


@router.post("/v2/document")
def upload_document(
    given: Annotated[DocumentParameters, File()], service: CurrentService
) -> DocumentHandle:
    name = base_name(given.filename or given.file.filename)
    if (ending := ending_of(name)) not in FORMATS:
        raise InputError(f"{name}: cannot be translated; upload one of {', '.join(FORMATS)}")
    if given.output_format and FORMATS.get(f".{given.output_format.lower()}") != FORMATS[ending]:
        raise InputError("output_format: a document keeps its format; leave it out")
    most = limits.TEXT_FILE_BYTES if ending == ".txt" else limits.DOCUMENT_BYTES
    if len(content := given.file.file.read(most + 1)) > most:
        raise too_large(name, most, "split it")
    engine = service.engine(given.source_lang, given.target_lang)
    glossary = service.glossary(engine, given, _entries(given.glossary_entries))
    return service.documents.add(Upload(name, content, engine, glossary))


@router.post("/v2/document/{document_id}", response_model_exclude_none=True)
def document_status(
    document_id: str, given: DocumentKey, service: CurrentService
) -> DocumentStatus:
    return service.documents.status(document_id, given.document_key)


@router.post(
    "/v2/document/{document_id}/result",
    response_class=FileResponse,
    responses={503: {"description": "It is not translated yet."}},
)
def download_document(document_id: str, given: DocumentKey, service: CurrentService) -> Response:
    """The translated document, which is then deleted."""
    name, content = service.documents.take(document_id, given.document_key)
    disposition = f"attachment; filename*=UTF-8''{urllib.parse.quote(name, safe='')}"
    return FileResponse(content, headers={"Content-Disposition": disposition})


@router.delete("/lcmt/document/{document_id}", status_code=204)
def delete_document(document_id: str, given: DocumentKey, service: CurrentService) -> None:
    """Stops translating a document, or deletes its result."""
    service.documents.delete(document_id, given.document_key)


def _entries(given: UploadFile | str | None) -> list[Entry] | None:
    if given is None:
        return None
    text = given if isinstance(given, str) else given.file.read(limits.BODY_BYTES + 1)
    if len(text) > limits.BODY_BYTES:  # As much as a text may bring.
        raise too_large("the glossary", limits.BODY_BYTES, "give it to the server as --glossary")
    try:
        return _ENTRIES.validate_json(text)
    except pydantic.ValidationError as error:
        raise InputError(f"glossary_entries: {error.errors()[0]['msg']}") from None
