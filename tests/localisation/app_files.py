"""Translates an app's file with a function in place of the model."""

from pathlib import Path

from data_pipeline.localisation.file_formats import registry
from data_pipeline.morphology.lemmatizers import AsTyped
from lcmt_jax.inference.branches import translate_branches
from lcmt_jax.inference.documents import translate_units
from lcmt_jax.inference.translation import Translation


def with_counts(request):
    """Shows which numbers the model would see: `%d files` becomes `%d files [5]`."""
    return request.source + "".join(f" [{number}]" for _, number in request.counts)


def stream(function, language="cs"):
    """Like `Translator.stream`."""

    def plain(requests):
        for request in requests:
            text = function(request) if request.source else ""
            yield Translation(request.source, text, [], [], 0.0)

    return lambda requests: translate_branches(requests, plain, ("en", language), AsTyped("en"))


def kind_of(name):
    return registry.FILE_FORMATS[registry.format_of(Path(name))]


def opened(name, content, language="cs", existing=None, **options):
    data, earlier = (
        text.encode() if isinstance(text, str) else text for text in (content, existing)
    )
    earlier = earlier and registry.ExistingOutput(earlier, Path(f"old-{name}"))
    return kind_of(name).open_document(
        data, Path(name), ("en", language), existing=earlier, **options
    )


def translated(name, content, function=with_counts, language="cs", **options):
    """The new file: text for text, and bytes for bytes."""
    document = opened(name, content, language, **options)
    units = translate_units(document, stream(function, language))
    data = document.edited(edit for unit in units for edit in unit.edits)
    return data.decode() if isinstance(content, str) else data
