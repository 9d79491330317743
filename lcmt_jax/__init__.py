"""Machine translation that obeys a glossary and inflects the terms correctly."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from data_pipeline.localisation.fragments import Fragment, Splitting
    from data_pipeline.localisation.memory import Memory
    from data_pipeline.support.errors import InputError
    from data_pipeline.terminology.glossary.loading import Glossary
    from data_pipeline.terminology.terms import Request, Term
    from lcmt_jax.checker import Checker
    from lcmt_jax.inference.document_repair import RepairedDocument
    from lcmt_jax.inference.jobs import TranslatedDocument
    from lcmt_jax.inference.options import TranslationOptions
    from lcmt_jax.inference.term_matches import TermMatch
    from lcmt_jax.inference.translation import RepairedTranslation, Translation
    from lcmt_jax.translator import Translator

# Lets released programs import what has since moved. It loads neither JAX nor any other code.
importlib.import_module("lcmt_jax.compat")

__all__ = [
    "Checker",
    "Fragment",
    "Glossary",
    "InputError",
    "Memory",
    "RepairedDocument",
    "RepairedTranslation",
    "Request",
    "Splitting",
    "Term",
    "TermMatch",
    "TranslatedDocument",
    "Translation",
    "TranslationOptions",
    "Translator",
]

_MODULES = {
    "Checker": "lcmt_jax.checker",
    "Fragment": "data_pipeline.localisation.fragments",
    "Glossary": "data_pipeline.terminology.glossary.loading",
    "InputError": "data_pipeline.support.errors",
    "Memory": "data_pipeline.localisation.memory",
    "RepairedDocument": "lcmt_jax.inference.document_repair",
    "RepairedTranslation": "lcmt_jax.inference.translation",
    "Request": "data_pipeline.terminology.terms",
    "Splitting": "data_pipeline.localisation.fragments",
    "Term": "data_pipeline.terminology.terms",
    "TermMatch": "lcmt_jax.inference.term_matches",
    "TranslatedDocument": "lcmt_jax.inference.jobs",
    "Translation": "lcmt_jax.inference.translation",
    "TranslationOptions": "lcmt_jax.inference.options",
    "Translator": "lcmt_jax.translator",
}


def __getattr__(name: str) -> object:
    """Imports on first use, so that a command that needs no JAX starts at once."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)
