"""Decides who may use the server: a client with the key or, without one, only a local client."""

import hashlib
import hmac
import ipaddress
import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lcmt_jax.server.errors import INTERNAL_ERROR, error_response, log_failure

API_PATHS = ("/v2/", "/v3/", "/lcmt/")
_SCHEMES = ("deepl-auth-key", "bearer")


def is_loopback(host: str) -> bool:
    """Any other name might resolve to another address tomorrow, so none is looked up."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class AccessControl:
    """Middleware that refuses a request before reading it, and logs errors without their text."""

    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app, self._digest = app, _digest(key.encode()) if key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if reason := self._refusal(scope["path"], Headers(scope=scope)):
            return await error_response(403, reason)(scope, receive, send)
        has_started = False

        async def watched(message: Message) -> None:
            nonlocal has_started
            has_started = True
            await send(message)

        try:
            await self._app(scope, receive, watched)
        except Exception as error:  # uvicorn would log its message.
            log_failure(error)
            if not has_started:
                await error_response(500, INTERNAL_ERROR)(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> str | None:
        is_api = path.startswith(API_PATHS)
        if self._digest:
            scheme, _, key = headers.get("authorization", "").partition(" ")
            # Comparing digests also hides the key's length.
            is_right = hmac.compare_digest(_digest(key.strip().encode("latin-1")), self._digest)
            if is_api and not (is_right and scheme.lower() in _SCHEMES):
                return "the key is missing or wrong; send `Authorization: DeepL-Auth-Key KEY`"
            return None
        # A foreign page can point its own name at loopback, and then only Host gives it away.
        host = headers.get("host", "")
        if not is_loopback(re.sub(r":\d+\Z", "", host).strip("[]")):
            return "without LCMT_API_KEY, the server answers only as localhost; set a key"
        is_foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
        if is_foreign or (is_api and headers.get("sec-fetch-site") in ("cross-site", "same-site")):
            return "without LCMT_API_KEY, another site's page may not use the server"
        return None


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
