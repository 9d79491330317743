import pytest

from data_pipeline.corpora.corpus import open_corpus
from data_pipeline.corpora.translation_memory import TranslationMemory

PH = "<ph>%s</ph>"


def tmx(*pairs):
    units = "".join(
        f'<tu><tuv xml:lang="en"><seg>{a}</seg></tuv><tuv xml:lang="de"><seg>{b}</seg></tuv></tu>'
        for a, b in pairs
    )
    return f'<tmx version="1.4"><header/><body>{units}</body></tmx>'


@pytest.mark.parametrize(
    ("unit", "read"),
    [
        ((f"Hello {PH}, you", f"Hallo {PH}, du"), ("Hello {1}, you", "Hallo {1}, du")),
        ((f"{PH} is open", f"{PH} ist offen"), ("{1} is open", "{1} ist offen")),
        ((f"Open “{PH}”.", f"Öffne „{PH}“."), ("Open “{1}”.", "Öffne „{1}“.")),
        ((f"Add {{1}} to {PH}", f"Lege {{1}} in {PH}"), ("Add {1} to {2}", "Lege {1} in {2}")),
        ((f"Hello {PH}, you", "Hallo du"), ("Hello, you", "Hallo du")),
        ((f"Stop ({PH})!", "Halt!"), ("Stop!", "Halt!")),
        ((f"One.{PH}Two", f"Eins. {PH} Zwei"), ("One. Two", "Eins. Zwei")),
        ((f"{PH} Save", f"{PH} Sichern"), ("Save", "Sichern")),
        (("Hi <hi>you </hi>, go", "Hi du <ept>x</ept>."), ("Hi you, go", "Hi du.")),
        (("Use .NET", "Nimm .NET"), ("Use .NET", "Nimm .NET")),
    ],
)
def test_inline_elements_leave_no_gap(write, unit, read):
    assert TranslationMemory(write("m.tmx", tmx(unit)), ("en", "de")).read()[0] == [read]


def test_the_model_trains_on_the_stand_in_that_it_meets_in_translation(write):
    units = [(f"Hello {PH}, {word}", f"Hallo {PH}, {word}!") for word in ("a", "b", "c")]
    [(source, target)] = open_corpus(str(write("m.tmx", tmx(*units))), "en", "de").pairs("train")
    assert (source[:9], target[:9]) == ("Hello X1,", "Hallo X1,")
