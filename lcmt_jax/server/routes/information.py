"""What the server offers: its languages, usage, limits and health."""

import json
from collections.abc import Iterable
from typing import Any, Literal

import babel
from fastapi import APIRouter, Request

from lcmt_jax import InputError
from lcmt_jax.server import limits
from lcmt_jax.server.document_formats import FORMATS
from lcmt_jax.server.service import CurrentService

router = APIRouter(tags=["Information"])

CHARACTER_LIMIT = 10**12
"""There is no quota, but clients expect a number."""
_REGIONS = {"en": ("GB", "US"), "pt": ("BR", "PT")}
"""DeepL's clients refuse these languages as targets unless a region is given."""
_RESOURCES = ("translate_text", "translate_document", "glossary")


@router.get("/health")
async def health(request: Request) -> dict[str, Any]:
    """It answers only once the models are ready, and needs no key."""
    return {"status": "ok", "key_required": request.app.state.needs_key}


@router.get("/lcmt/info")
async def info(service: CurrentService) -> dict[str, Any]:
    pairs = [
        {
            "source_lang": engine.pair[0],
            "target_lang": engine.pair[1],
            "source_name": _name(engine.pair[0]),
            "target_name": _name(engine.pair[1]),
            "default_entries": len(own.entries) if (own := engine.default_glossary) else 0,
        }
        for engine in service.engines
    ]
    sizes = {
        "request_bytes": limits.REQUEST_BYTES,
        "glossary_bytes": limits.GLOSSARY_BYTES,
        "document_bytes": limits.DOCUMENT_BYTES,
    }
    return {"pairs": pairs, "document_endings": [*FORMATS], "limits": sizes}


@router.get("/v2/usage")
@router.post("/v2/usage")
async def usage(service: CurrentService) -> dict[str, int]:
    """The characters that were translated since the server started."""
    count = service.characters + service.documents.characters
    return {"character_count": count, "character_limit": CHARACTER_LIMIT}


@router.get("/v2/languages")
@router.post("/v2/languages")
async def languages_v2(
    request: Request, service: CurrentService, type: Literal["source", "target"] = "source"
) -> list[dict[str, Any]]:
    # DeepL's own client sends the type in the body of a GET.
    is_json = request.headers.get("content-type") == "application/json"
    fields = json.loads(await request.body() or "{}") if is_json else {}
    side = fields.get("type", type) if isinstance(fields, dict) else None
    if side == "source":
        codes = dict.fromkeys(engine.pair[0] for engine in service.engines)
        return [{"language": code.upper(), "name": _name(code)} for code in codes]
    if side != "target":
        raise InputError("type: give source or target")
    return [
        {"language": code.upper(), "name": _name(code), "supports_formality": False}
        for code in _with_regions(engine.pair[1] for engine in service.engines)
    ]


@router.get("/v3/languages")
async def languages(resource: str, service: CurrentService) -> list[dict[str, Any]]:
    """The languages for `translate_text`, `translate_document` or `glossary`; else none."""
    sources, targets = ([engine.pair[side] for engine in service.engines] for side in (0, 1))
    features = {name: {"status": "stable"} for name in ("glossary", "tag_handling")}
    if resource == "glossary":
        features = {}
    else:
        targets = _with_regions(targets)
    return [
        {
            "lang": code,
            "name": _name(code),
            "status": "stable",
            "usable_as_source": code in sources,
            "usable_as_target": code in targets,
            "features": features,
        }
        for code in dict.fromkeys([*sources, *targets] if resource in _RESOURCES else ())
    ]


@router.get("/v2/glossary-language-pairs")
async def glossary_language_pairs(service: CurrentService) -> dict[str, list[dict[str, str]]]:
    pairs = (engine.pair for engine in service.engines)
    return {"supported_languages": [{"source_lang": s, "target_lang": t} for s, t in pairs]}


def _with_regions(codes: Iterable[str]) -> list[str]:
    return [
        tag
        for code in dict.fromkeys(codes)
        for tag in (code, *(f"{code}-{region}" for region in _REGIONS.get(code, ())))
    ]


def _name(tag: str) -> str:
    try:
        return babel.Locale.parse(tag, sep="-").english_name or tag
    except (ValueError, babel.UnknownLocaleError):
        return tag
