"""The server's limits. docs/server.md lists them."""

BODY_BYTES = 16 * 2**20
UPLOAD_BYTES = 32 * 2**20
"""For a multipart body, which has a file and its options."""
BODY_SECONDS = 300
"""A client that stalls while it sends must not keep the server from stopping."""
REQUEST_BYTES = 128 * 2**10
"""Of all the texts of one request."""
TEXTS = 1000
SEGMENT_CHARACTERS = 20_000
"""A segment is translated in one batch, which all other requests wait for."""

GLOSSARY_BYTES = 10 * 2**20
GLOSSARY_ENTRIES = 100_000
"""For one language pair."""
GLOSSARIES = 1000
DICTIONARIES = 200
NAME_CHARACTERS = 1024

DOCUMENT_BYTES = 30 * 2**20
TEXT_FILE_BYTES = 2 * 2**20
WAITING_DOCUMENTS = 8
STORED_DOCUMENTS = 100
DOCUMENT_SECONDS = 3600
"""How long a translated document is kept, unless it is downloaded sooner."""

WAITING_REQUESTS = 256
WAITING_CHARACTERS = 500_000
