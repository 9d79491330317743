import itertools

import numpy as np
import pytest
from HanTa import HanoverTagger

from data_pipeline.morphology.citation_forms import plain_parts_of_speech
from data_pipeline.morphology.lemmatizers import Simplemma
from data_pipeline.morphology.taggers import tagger_for
from data_pipeline.morphology.words import split_words


def test_probabilities_are_those_of_all_paths_summed():
    tagger, words = tagger_for(Simplemma("en")), ["Open", "files", "display", "text"]
    options = [list(zip(*tagger._emissions(word), strict=True)) for word in words]
    total = verb = 0
    for path in itertools.product(*options):
        tags = [HanoverTagger.EMPTY, HanoverTagger.START, *(tag for tag, _ in path)]
        steps = [tagger._trigrams[tuple(tags[i : i + 3])] for i in range(len(words))]
        probability = np.prod(steps) * np.prod([emission for _, emission in path])
        total += probability
        verb += probability * (tagger._part[path[2][0]] == "verb")
    assert tagger.tag(split_words(" ".join(words)))(2)["verb"] == pytest.approx(verb / total)


@pytest.mark.parametrize(
    "text", ["the dog " * 2000, "'t n't ' - a'-b'c's't 9" + "x" * 5000, "漢 🎉 _"]
)
def test_any_text_has_probabilities(text):
    words = split_words(text)
    for tags in filter(None, map(tagger_for(Simplemma("en")).tag(words), range(len(words)))):
        assert sum(tags.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("language", "part", "phrases"),
    [
        ("cs", "verb", "zapsat,zobrazit,stáhnout,přejít,zrušit označení,přeskládat"),
        ("cs", "noun", "sešit,formát,účet,součást,heslo,záložka,pracovní plocha"),
        ("cs", None, "zpět,opravdu,změněno,na disk,USB"),
        ("de", "verb", "speichern,auswählen,rückgängig machen"),
        ("de", "noun", "Anzeige,Datei"),
        ("de", None, "offen,eigen,Speichern"),
    ],
)
def test_the_part_of_speech_of_a_dictionary_form(language, part, phrases):
    for phrase in phrases.split(","):
        assert plain_parts_of_speech(phrase, Simplemma(language)) == (part,) * bool(part), phrase
