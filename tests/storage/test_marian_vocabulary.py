"""Pieces that YAML, or a reader of lines, could take for something else."""

import json

import pytest
import yaml

from lcmt_jax.storage.importers.marian.native_vocabulary import read_vocabulary

BREAKS = ["\x85", "a\x85", "\x85b", "a\x85b", "\u2028", "a\u2028b", "\u2029\u2029", "\x85\u2028"]
OTHERS = ["no", "null", "1", "1e3", "=", "<<", "\xa0", "\ufeffno", "\x1c", "\x0b", "\x84", "a:b"]
PIECES = ["</s>", "<unk>", *BREAKS, *OTHERS]
TABLE = {piece: id_ for id_, piece in enumerate(PIECES)}
FILES = {
    "plain": ("vocab.yml", "".join(f"{piece}: {id_}\n" for piece, id_ in TABLE.items())),
    "quoted": ("vocab.yml", "".join(f'"{piece}": {id_}\r\n' for piece, id_ in TABLE.items())),
    "escaped": ("vocab.yml", yaml.dump(TABLE)),
    "PyYAML's own": ("vocab.yml", yaml.dump(TABLE, allow_unicode=True)),
    "JSON": ("vocab.json", json.dumps(TABLE, ensure_ascii=False)),
    "lines": ("model.vocab", "\r\n".join(PIECES) + "\r\n"),
}


@pytest.mark.parametrize("style", FILES)
def test_every_piece_keeps_its_text_and_its_id(write, style):
    vocabulary = read_vocabulary(write(*FILES[style]).parent, [], len(PIECES))
    assert vocabulary.pieces == [f"▁{piece}" for piece in PIECES]
