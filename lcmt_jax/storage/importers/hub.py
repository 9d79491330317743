"""Downloads a model's files from the Hugging Face hub, and never its code."""

import re
from collections.abc import Sequence
from pathlib import Path

from data_pipeline.support.errors import NO_ROOM, InputError
from lcmt_jax.storage.importers.tensor_files import WEIGHT_FILES, weight_files

SMALL_FILES = ("config.json", "*_config.json", "vocab.json", "*.spm")
"""These and `spiece.model` are enough to tell whether we support a model."""

_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def is_hub_name(source: str) -> bool:
    """Whether it has the form owner/model, and could not be a mistyped path."""
    path = Path(source)
    return bool(_NAME.fullmatch(source)) and not path.exists() and not path.parent.is_dir()


def download_config(name: str) -> Path:
    return _download(name, [*SMALL_FILES, "spiece.model"], quietly=True)


def download_weights(name: str) -> Path:
    """Fetches one copy of the weights, though a repository may hold them in several formats."""
    for patterns in WEIGHT_FILES:
        folder = _download(name, [*SMALL_FILES, *patterns])
        if weight_files(folder):
            break
    return folder


def _download(name: str, patterns: Sequence[str], *, quietly: bool = False) -> Path:
    import huggingface_hub
    from huggingface_hub import errors, utils

    hides_bars = quietly and not utils.are_progress_bars_disabled()
    try:
        if hides_bars:
            utils.disable_progress_bars()
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=list(patterns)))
    except Exception as error:  # The errors of huggingface_hub have no common base class.
        cause = error.__cause__ or error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if isinstance(error, errors.RepositoryNotFoundError) or status in (401, 403, 404):
            problem = "has no such model or refuses it; check the name, and HF_TOKEN if it is gated"
        elif getattr(error, "errno", None) in NO_ROOM:
            raise
        else:
            problem = (
                f"did not give it ({type(cause).__name__}); check the network and HF_HUB_OFFLINE, "
                "or download the model by hand and give its folder"
            )
        raise InputError(f"{name}: is no folder, and the Hugging Face hub {problem}") from error
    finally:
        if hides_bars:
            utils.enable_progress_bars()
