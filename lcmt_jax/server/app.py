"""Puts the application together: its middleware, its routes and its page."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.security import APIKeyHeader
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from lcmt_jax.server.access import AccessControl
from lcmt_jax.server.bodies import BodyReader
from lcmt_jax.server.database import Database
from lcmt_jax.server.engines import Engine
from lcmt_jax.server.errors import add_error_handlers
from lcmt_jax.server.page_routes import add_page
from lcmt_jax.server.responses import Error
from lcmt_jax.server.routes import (
    documents,
    glossaries,
    glossary_export,
    glossary_files,
    information,
    texts,
)
from lcmt_jax.server.service import Service

_SECONDS_BETWEEN_SWEEPS = 60
# Only for the OpenAPI page. `AccessControl` checks the key.
_KEY = APIKeyHeader(name="Authorization", description="`DeepL-Auth-Key KEY`", auto_error=False)


def create_app(engines: Sequence[Engine], database: Database, key: str | None = None) -> FastAPI:
    """Without a `key`, it answers only clients that name it as localhost."""

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        service = app.state.service = Service(engines, database)
        sweeping = asyncio.create_task(_sweep(service))
        yield
        sweeping.cancel()
        await run_in_threadpool(service.close)

    app = FastAPIOffline(
        title="lcmt-jax",
        summary="DeepL's API, with each term's form and span, and routes to check and repair.",
        description="A body may be JSON or a form.",
        version=version("lcmt-jax"),
        lifespan=lifespan,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.needs_key = bool(key)
    errors: dict[int | str, dict[str, Any]] = {"4XX": {"model": Error}}
    for module in (texts, glossaries, glossary_files, glossary_export, documents, information):
        app.include_router(module.router, dependencies=[Security(_KEY)], responses=errors)
    add_page(app)
    add_error_handlers(app)
    app.add_middleware(BodyReader)
    app.add_middleware(AccessControl, key=key)
    return app


async def _sweep(service: Service) -> None:
    while True:
        with contextlib.suppress(HTTPException):  # The disk may have room again next time.
            await run_in_threadpool(service.documents.delete_expired)
        await asyncio.sleep(_SECONDS_BETWEEN_SWEEPS)
