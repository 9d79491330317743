"""Released constants that registries have replaced, in their old shapes."""

from data_pipeline.encoding import integrations
from data_pipeline.localisation.file_formats.registry import FILE_FORMATS, document_formats
from lcmt_jax.inference import modes

DOCUMENT_FORMATS = tuple(document_formats())
FORMATS = {ending: name for name, kind in FILE_FORMATS.items() for ending in kind.endings}
INTEGRATIONS = tuple(integrations.INTEGRATIONS)
MODES = tuple(modes.MODES)
