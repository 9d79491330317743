"""Serves the browser page."""

from fastapi import FastAPI
from fastapi.responses import RedirectResponse


def add_page(app: FastAPI) -> None:
    app.get("/", include_in_schema=False)(lambda: RedirectResponse("/docs"))
