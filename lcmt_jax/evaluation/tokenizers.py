"""Chooses sacreBLEU's tokenizer for a language."""

import logging

from sacrebleu.metrics import BLEU

from data_pipeline.morphology.language_rules import rules_for
from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import standard_language

logger = logging.getLogger(__name__)

_BY_LANGUAGE = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
"""sacreBLEU's own choices."""


def tokenizer_for(language: str, wanted: str | None = None) -> str:
    """The name of `wanted` if it is installed, or else of the usual one for the language."""
    code = standard_language(language)
    name = wanted or _BY_LANGUAGE.get(code, "char" if rules_for(code).unspaced else "13a")
    try:
        BLEU(tokenize=name)
    except RuntimeError:  # MeCab is an extra of sacreBLEU.
        missing = f"the tokenizer {name} needs: pip install 'sacrebleu[{name[:2]}]'"
        if wanted:
            raise InputError(missing) from None
        logger.warning("BLEU is of characters, as %s", missing)
        return "char"
    return name
