"""The registry of languages that have their own `Grammar` subclass."""

from data_pipeline.morphology.german.grammar import German
from data_pipeline.morphology.grammar import Grammar
from data_pipeline.morphology.inflector import Inflector
from data_pipeline.support.language_tags import base_language

GRAMMARS: dict[str, type[Grammar]] = {"de": German}


def grammar_for(inflector: Inflector) -> Grammar:
    return GRAMMARS.get(base_language(inflector.lemmatizer.language), Grammar)(inflector)
