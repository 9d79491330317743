"""Serves the browser page, whose files are in `page/`."""

from pathlib import Path

from fastapi import FastAPI, HTTPException, Response

_FOLDER = Path(__file__).with_name("page")
# The system's table of types is not used: some call a script plain text, which browsers refuse.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    # Only this server's files run, no string can become HTML, and no other site can frame it.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # After an upgrade, a browser must not mix old modules with new ones.
    "Cache-Control": "no-cache",
}


def add_page(app: FastAPI) -> None:
    files = {
        path.name: (path.read_bytes(), _MEDIA_TYPES[path.suffix])
        for path in _FOLDER.iterdir()
        if path.suffix in _MEDIA_TYPES
    }

    @app.get("/page/{name}", include_in_schema=False)
    async def page_file(name: str) -> Response:
        if name not in files:
            raise HTTPException(404, "the page has no such file")
        content, media_type = files[name]
        return Response(content, headers=_HEADERS, media_type=media_type)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return await page_file("index.html")
