"""DeepL's glossaries. Versions 2 and 3 of its API see the same ones."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse

from lcmt_jax import InputError
from lcmt_jax.server.dictionaries import Entries, Pair, as_glossary, parse_entries
from lcmt_jax.server.parameters import (
    Dictionary,
    GlossaryChanges,
    LanguagePair,
    NewGlossary,
    NewGlossaryV2,
)
from lcmt_jax.server.responses import DictionaryInfo, GlossaryInfo, GlossaryInfoV2
from lcmt_jax.server.service import CurrentService

router = APIRouter(tags=["Glossaries"])

PairInQuery = Annotated[LanguagePair, Query()]


class TsvResponse(PlainTextResponse):
    media_type = "text/tab-separated-values"


@router.post("/v3/glossaries", status_code=201)
def create_glossary(given: NewGlossary, service: CurrentService) -> GlossaryInfo:
    return service.glossaries.create(given.name, _parsed(given.dictionaries))


@router.get("/v3/glossaries")
def list_glossaries(service: CurrentService) -> dict[str, list[GlossaryInfo]]:
    return {"glossaries": service.glossaries.all()}


@router.get("/v3/glossaries/{glossary_id}")
def get_glossary(glossary_id: str, service: CurrentService) -> GlossaryInfo:
    return service.glossaries.info(glossary_id)


@router.patch("/v3/glossaries/{glossary_id}")
def edit_glossary(
    glossary_id: str, given: GlossaryChanges, service: CurrentService
) -> GlossaryInfo:
    """Renames it, or adds entries. One whose source is there already replaces the old one."""
    changes = _parsed(given.dictionaries)
    return service.glossaries.edit(glossary_id, given.name, changes, merges=True)


@router.delete("/v2/glossaries/{glossary_id}", status_code=204)
@router.delete("/v3/glossaries/{glossary_id}", status_code=204)
def delete_glossary(glossary_id: str, service: CurrentService) -> None:
    service.glossaries.delete(glossary_id)


@router.get("/v3/glossaries/{glossary_id}/entries")
def get_entries(
    glossary_id: str, given: PairInQuery, service: CurrentService
) -> dict[str, list[Dictionary]]:
    entries = service.glossaries.tsv(glossary_id, given.pair)
    return {"dictionaries": [Dictionary(**vars(given), entries=entries)]}


@router.put("/v3/glossaries/{glossary_id}/dictionaries")
def replace_dictionary(
    glossary_id: str, given: Dictionary, service: CurrentService
) -> DictionaryInfo:
    info = service.glossaries.edit(glossary_id, None, _parsed([given]), merges=False)
    return next(own for own in info.dictionaries if own.pair == given.pair)


@router.delete("/v3/glossaries/{glossary_id}/dictionaries", status_code=204)
def delete_dictionary(glossary_id: str, given: PairInQuery, service: CurrentService) -> None:
    service.glossaries.delete(glossary_id, given.pair)


@router.post("/v2/glossaries", status_code=201)
def create_glossary_v2(given: NewGlossaryV2, service: CurrentService) -> GlossaryInfoV2:
    return _as_v2(service.glossaries.create(given.name, _parsed([given])))


@router.get("/v2/glossaries")
def list_glossaries_v2(service: CurrentService) -> dict[str, list[GlossaryInfoV2]]:
    """Lists those that have exactly one dictionary."""
    infos = service.glossaries.all()
    return {"glossaries": [_as_v2(info) for info in infos if len(info.dictionaries) == 1]}


@router.get("/v2/glossaries/{glossary_id}")
def get_glossary_v2(glossary_id: str, service: CurrentService) -> GlossaryInfoV2:
    return _as_v2(service.glossaries.info(glossary_id))


@router.get("/v2/glossaries/{glossary_id}/entries", response_class=TsvResponse)
def get_entries_v2(glossary_id: str, service: CurrentService) -> str:
    return service.glossaries.tsv(glossary_id, _as_v2(service.glossaries.info(glossary_id)).pair)


def _parsed(dictionaries: Sequence[Dictionary]) -> dict[Pair, Entries]:
    parsed = {}
    for own in dictionaries:
        if own.pair in parsed:
            raise InputError(f"two dictionaries are from {' to '.join(own.pair)}; merge them")
        parsed[own.pair] = parse_entries(own.entries, own.entries_format, own.pair)
        as_glossary(parsed[own.pair], own.pair)  # It refuses now what a translation would.
    return parsed


def _as_v2(info: GlossaryInfo) -> GlossaryInfoV2:
    if len(info.dictionaries) != 1:
        raise InputError(f"the glossary has {len(info.dictionaries)} dictionaries; use /v3")
    return GlossaryInfoV2(**vars(info), **vars(info.dictionaries[0]))
