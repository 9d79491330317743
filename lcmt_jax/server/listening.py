"""Binds the server's address, and runs the application on it."""

import socket
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI

from lcmt_jax import InputError
from lcmt_jax.server.access import is_loopback


def bind(host: str, port: int, *, has_key: bool) -> socket.socket:
    """Takes the address, so that a mistake shows before the models load. Port 0 is any free one."""
    if not (has_key or is_loopback(host)):
        raise InputError(f"--host {host} is open to other machines; set LCMT_API_KEY to a secret")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # asyncio turns off Nagle's algorithm only if the protocol is named. It would add 40 ms.
    bound = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind((host, port))
    except (OSError, OverflowError) as error:
        bound.close()
        raise InputError(f"{host}:{port}: {error}; give another --host or --port") from None
    return bound


def url_of(bound: socket.socket) -> str:
    host, port, *_ = bound.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(uvicorn.Server):
    """uvicorn, which calls `on_ready` once it listens. A signal lets accepted requests finish."""

    def __init__(self, app: FastAPI, on_ready: Callable[[], object]) -> None:
        # There is no access log, as a query may hold a user's text.
        config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="on", ws="none")
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()
