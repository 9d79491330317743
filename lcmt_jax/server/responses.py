"""What the server answers. Spans count Unicode code points, and exclude their end."""

from typing import Literal

from pydantic import BaseModel, Field

from lcmt_jax.server.parameters import Entry, LanguagePair

Span = tuple[int, int]


class Error(BaseModel):
    message: str


class TermResult(BaseModel):
    """A glossary's term in the source. `form` and `span` are null if the translation lacks it."""

    entry: Entry | None
    source: str
    source_span: Span | None
    target: str
    form: str | None
    span: Span | None


class Skipped(BaseModel):
    """An entry whose source is in the text, but is not meant there."""

    source: str
    target: str
    reason: str


class TextResult(BaseModel):
    text: str
    detected_source_language: str
    billed_characters: int
    model_type_used: str | None = None
    terms: list[TermResult]
    unmet: list[str] = Field(description="What is wrong with the text. Empty if all is well.")
    skipped: list[Skipped]
    changed: bool | None = Field(default=None, description="Of a repair: whether the text is new.")


class TextResults(BaseModel):
    translations: list[TextResult]


class DictionaryInfo(LanguagePair):
    entry_count: int


class GlossaryInfo(BaseModel):
    glossary_id: str
    name: str
    creation_time: str
    dictionaries: list[DictionaryInfo]


class GlossaryInfoV2(DictionaryInfo):
    glossary_id: str
    name: str
    creation_time: str
    ready: bool = True


class GlossaryContent(BaseModel):
    entries: list[Entry]
    warnings: list[str] = []


class DocumentHandle(BaseModel):
    document_id: str
    document_key: str


class DocumentStatus(BaseModel):
    document_id: str
    status: Literal["queued", "translating", "done", "error"] = "queued"
    billed_characters: int | None = None
    error_message: str | None = None
    units_done: int = 0
    units: int = 0
    problems: list[str] = Field(default=[], description="For each unit with something unmet.")
    counts: dict[str, int] = {}
