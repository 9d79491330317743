"""Every released name still imports from its old path, and takes its old arguments.

`fixtures/released-api.txt` lists them. Add to it at each release, and never remove a line.
"""

import dataclasses
import inspect
import pkgutil
import re
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from lcmt_jax import Term, TranslationOptions
from lcmt_jax.compat.moved import ARGUMENTS, ATTRIBUTES

RELEASED = (Path(__file__).parents[1] / "fixtures" / "released-api.txt").read_text().splitlines()


def check(line):
    name, arguments, on_instances = re.fullmatch(r"([^( ]+)(?:\((.*)\))?( .*)?", line).groups()
    if on_instances:
        owner, _, attribute = name.rpartition(".")
        classes = pkgutil.resolve_name(owner).__mro__
        sources = [inspect.getsource(cls) for cls in classes if "." in cls.__module__]
        assert re.search(rf"self\.{attribute}\b", "".join(sources))
        return
    found = pkgutil.resolve_name(name)
    if arguments is None:
        return
    renames = (ARGUMENTS | ATTRIBUTES).get(f"{found.__module__}:{found.__qualname__}", {})
    positional, _, keywords = (
        [renames.get(word, word) for word in re.findall(r"\w+", part)]
        for part in arguments.partition("*")
    )
    parameters = [p for p in inspect.signature(found).parameters.values() if p.name != "self"]
    assert [p.name for p in parameters[: len(positional)]] == positional
    taken = [p.name for p in parameters]
    if "changes" in taken:
        taken += [field.name for field in dataclasses.fields(TranslationOptions)]
    assert set(keywords) <= set(taken)
    required = [p for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]
    assert {p.name for p in required} <= {*positional, *keywords}


def test_every_released_name_takes_its_released_arguments():
    broken = []
    for line in RELEASED:
        try:
            check(line)
        except (AssertionError, AttributeError, ImportError) as error:
            # XManager is an extra.
            if getattr(error, "name", None) != "xmanager":
                broken.append(f"{line}: {error}")
    assert not broken, "\n".join(broken)


def test_old_fields_and_arguments_reach_the_new_ones():
    from data_pipeline.localisation.masking import Masked
    from data_pipeline.localisation.units import Unit
    from data_pipeline.stream.ragged import join, merge, take

    unit = Unit("a", "b", flaw="fuzzy")
    assert (unit.flaw, unit.skip_reason, unit._replace(flaw="old").flaw) == ("fuzzy",) * 2 + (
        "old",
    )
    assert dataclasses.replace(Masked("a", "a"), fault="lost").problem == "lost"
    rows = ([1, 2, 3], [1, 2])
    results = [take(rows, [1, 0]), merge(rows, [1, 1], 2), join(rows, rows)]
    assert [[part.numpy().tolist() for part in result] for result in results] == [
        [[2, 3, 1], [2, 1]],
        [[1, 2, 3], [0, 3]],
        [[1, 1, 2, 3, 2, 3], [2, 4]],
    ]
    with pytest.raises(ImportError):
        from data_pipeline.files import never_released  # noqa: F401


def test_a_limit_that_is_patched_at_its_old_path_takes_effect():
    from data_pipeline.support import files

    with mock.patch("data_pipeline.files.MAX_LINE_CHARACTERS", 5):
        assert files.MAX_LINE_CHARACTERS == 5
    assert files.MAX_LINE_CHARACTERS == 1_000_000


def test_lines_and_modes_translate_as_the_translator_does(translator, phrases):
    from lcmt_jax.hints import Hints
    from lcmt_jax.lines import Line, Lines
    from lcmt_jax.modes import Modes
    from lcmt_jax.searcher import Searcher

    from data_pipeline.terminology.terms import Request

    model, request = translator.model, Request("I see the house.", (Term("hrad"),))
    searcher = Searcher(
        model.transformer, model.params, model.vocabulary, model.layout, model.output_limit
    )
    hints = Hints("lemma", model.layout, phrases, model.source_lemmatizer, "cs")
    modes = Modes(searcher, phrases, hints, model.decode, 1)
    [expected] = translator.stream([request])
    [line] = Lines(model, modes, False).translate("hybrid", [Line.of(request, verbatim=False)])
    [[best]] = modes.run("hybrid", [request])
    assert line.text == expected.text
    assert best.text.lower() == expected.text.lower()


def test_an_old_path_works_as_the_first_import_and_loads_no_jax():
    program = (
        "from data_pipeline.errors import *; import sys; print(InputError, 'jax' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output == "<class 'data_pipeline.support.errors.InputError'> False\n"
