"""What clients send. A field that is not named here is ignored."""

from typing import Annotated, Any, Literal

from fastapi import UploadFile
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from lcmt_jax.server import limits
from lcmt_jax.server.dictionaries import language_of

_REFUSED = ("style_id", "custom_instructions", "translation_memory_id")
"""Ignoring these would hide that a client's rules were not followed."""


def _listed(value: Any) -> Any:
    """A form has no list of one item."""
    return [value] if isinstance(value, str) else value


def _comma_separated(values: list[str]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def _formality(value: str) -> str:
    if value in ("more", "less"):
        raise ValueError(f"is not supported; leave it out, or send prefer_{value}")
    return value


Language = Annotated[
    str,
    Field(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,2}$", examples=["en", "de"]),
    AfterValidator(language_of),
]
Name = Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARACTERS)]
Texts = Annotated[list[str], Field(min_length=1, max_length=limits.TEXTS), BeforeValidator(_listed)]
Names = Annotated[
    list[str], Field(max_length=200), BeforeValidator(_listed), AfterValidator(_comma_separated)
]
Phrases = Annotated[list[str], Field(max_length=100)]
Formality = Annotated[
    Literal["default", "more", "less", "prefer_more", "prefer_less"], AfterValidator(_formality)
]


class Entry(BaseModel):
    """All that a glossary says about one source term. Without a source, `avoid` always holds."""

    source: str
    targets: Phrases = []
    avoid: Phrases = []
    inflect: bool = True
    preferred: Phrases = []
    parts_of_speech: dict[str, Phrases] = {}
    case_sensitive: bool | None = None

    def as_row(self) -> dict[str, Any]:
        """As a JSONL glossary has it."""
        return vars(self) | {"target": self.targets, "part_of_speech": self.parts_of_speech}


EntryList = Annotated[list[Entry], Field(max_length=limits.GLOSSARY_ENTRIES, fail_fast=True)]


class Options(BaseModel):
    """The options of a text and of a document alike."""

    target_lang: Language
    source_lang: Language | None = None
    glossary_id: str | None = None
    glossary_ids: Names = []
    formality: Formality = "default"

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        if refused := [name for name in _REFUSED if fields.get(name)]:
            raise ValueError(f"{refused[0]} is not supported; leave it out")
        # Clients send an option that is not set as null, or in a form as nothing.
        return {
            name: value
            for name, value in fields.items()
            if value is not None and (value != "" or name in ("text", "translation"))
        }


class TextOptions(Options):
    text: Texts
    glossary_entries: EntryList | None = Field(
        None, description="A glossary for this request alone. An empty list means no glossary."
    )


class TranslateParameters(TextOptions):
    tag_handling: Literal["xml", "html"] | None = None
    split_sentences: Annotated[Literal["0", "1", "nonewlines"], BeforeValidator(str)] | None = None
    ignore_tags: Names = []
    splitting_tags: Names = []
    non_splitting_tags: Names = []
    outline_detection: bool = True
    model_type: (
        Literal["quality_optimized", "prefer_quality_optimized", "latency_optimized"] | None
    ) = None


class ReviewParameters(TextOptions):
    translation: Texts = Field(description="The existing translation of each text.")


class DocumentParameters(Options):
    file: UploadFile
    filename: str | None = None
    output_format: str | None = None
    glossary_entries: UploadFile | str | None = Field(
        None, description="As for a text, written as JSON. If over 1 MiB, send it as a file."
    )


class DocumentKey(BaseModel):
    document_key: str


class LanguagePair(BaseModel):
    source_lang: Language
    target_lang: Language

    @property
    def pair(self) -> tuple[str, str]:
        return self.source_lang, self.target_lang


class GlossaryFile(LanguagePair):
    file: UploadFile


class Dictionary(LanguagePair):
    entries: str = Field(examples=["customer\tDebitor"])
    entries_format: Literal["tsv", "csv"] = "tsv"


Dictionaries = Annotated[list[Dictionary], Field(max_length=limits.DICTIONARIES)]


class NewGlossaryV2(Dictionary):
    name: Name


class NewGlossary(BaseModel):
    name: Name
    dictionaries: Annotated[Dictionaries, Field(min_length=1)]


class GlossaryChanges(BaseModel):
    name: Name | None = None
    dictionaries: Dictionaries = []


def base_name(path: str | None) -> str:
    """An uploaded file's name, without its folder or any control character."""
    name = (path or "").replace("\\", "/").rpartition("/")[2]
    return "".join(filter(str.isprintable, name))[-200:] or "the file"
