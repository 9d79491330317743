"""Turns every failure into DeepL's form of error, `{"message": ...}`."""

import logging
import traceback

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from lcmt_jax import InputError

logger = logging.getLogger(__name__)

INTERNAL_ERROR = "an internal error, which the server's log describes"
_LONGEST_MESSAGE = 1000
_PLAINER = {
    "string_pattern_mismatch": "is not a language code; give one such as DE or EN-GB",
    "model_attributes_type": "must be a JSON object, or a form that is not multipart",
}
"""In place of pydantic's message, by its type of error. Only a language has a pattern."""


def error_response(status: int, message: str) -> JSONResponse:
    text = message[:_LONGEST_MESSAGE].encode(errors="backslashreplace").decode()
    return JSONResponse({"message": text}, status, {"Retry-After": "1"} if status == 429 else None)


def too_large(what: str, most_bytes: int, remedy: str) -> HTTPException:
    size = f"{most_bytes >> 20} MiB" if most_bytes >> 20 else f"{most_bytes >> 10} KiB"
    return HTTPException(413, f"{what} is over {size}; {remedy}")


def log_failure(error: BaseException) -> None:
    """Logs where an error arose, but not its message, which may quote a user's text."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("A request failed with %s at\n%s", type(error).__name__, frames)


def reason_for(error: Exception) -> str:
    """What a client is told. An error that is not its own mistake is logged."""
    if isinstance(error, InputError):
        return str(error)
    log_failure(error)
    return INTERNAL_ERROR


def add_error_handlers(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        response = error_response(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> JSONResponse:
        return error_response(400, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"][1:])) or "the body"
        message = _PLAINER.get(first["type"]) or first["msg"].removeprefix("Value error, ")
        return error_response(400, f"{name}: {message}")
