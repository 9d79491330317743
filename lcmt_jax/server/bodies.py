"""Limits a request's body, and turns a form into JSON, as DeepL's routes take either."""

import asyncio
import json
import urllib.parse
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lcmt_jax.server import limits
from lcmt_jax.server.errors import error_response, too_large

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
_MOST_FIELDS = 2 * limits.TEXTS


class BodyReader:
    """Middleware after which a body is within its limit, and is either multipart or JSON."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        try:
            most = limits.UPLOAD_BYTES if kind == MULTIPART else limits.BODY_BYTES
            body = await asyncio.wait_for(_read(request, most), limits.BODY_SECONDS)
            # Some clients put the options of a POST into its query.
            query = scope["query_string"] if scope["method"] == "POST" else b""
            if kind != MULTIPART and (body or query):
                body = _as_json(body, query, kind)
                MutableHeaders(scope=scope)["content-type"] = "application/json"
        except HTTPException as error:
            return await error_response(error.status_code, error.detail)(scope, receive, send)
        except TimeoutError:
            return await error_response(408, "the body took too long")(scope, receive, send)
        except ClientDisconnect:
            return None
        unread = [{"type": "http.request", "body": body}]

        async def replayed() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replayed, send)


async def _read(request: Request, most: int) -> bytes:
    body, declared = bytearray(), int(request.headers.get("content-length", 0))
    if declared <= most:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                break
    if max(declared, len(body)) > most:
        raise too_large("the body", most, "send less at once")
    return bytes(body)


def _as_json(body: bytes, query: bytes, kind: str) -> bytes:
    # `curl -d` calls JSON a form too.
    is_form = kind == FORM and not body.lstrip().startswith(b"{")
    try:
        fields = _form(body) if is_form or not body else json.loads(body)
        fields = _form(query) | fields if isinstance(fields, dict) else fields
        return json.dumps(fields, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeError:  # Also for a lone surrogate, which JSON can escape.
        raise HTTPException(400, "the body is not Unicode text; send it as UTF-8") from None
    except (ValueError, RecursionError):
        what = f"a form of at most {_MOST_FIELDS} fields" if is_form else "valid JSON"
        raise HTTPException(400, f"the body is not {what}; check it and its Content-Type") from None


def _form(data: bytes) -> dict[str, Any]:
    fields = urllib.parse.parse_qs(
        data.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS
    )
    return {name: values if values[1:] else values[0] for name, values in fields.items()}
