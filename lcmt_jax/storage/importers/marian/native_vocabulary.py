"""Finds and reads the vocabulary beside a Marian model: SentencePiece, or a table of pieces."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import sentencepiece
import yaml

from data_pipeline.encoding.vocabulary import SPACE_MARK
from data_pipeline.support.errors import InputError
from lcmt_jax.storage.importers.marian.foreign import pieces_by_id

_END, _UNKNOWN = "</s>", "<unk>"
_BREAKS = "\x85\u2028\u2029"
"""Line breaks to PyYAML, but ordinary characters to Marian's yaml-cpp."""
_SURROGATES = "\ud800\ud801\ud802"
"""They replace `_BREAKS` while PyYAML reads, as no UTF-8 file can hold them."""


class NativeVocabulary(NamedTuple):
    """The vocabulary beside a Marian model: `ForeignModel`'s fields `pieces` to `segmenters`."""

    pieces: list[str]
    silent_ids: set[int]
    end_id: int
    unknown_id: int
    segmenters: tuple[bytes | None, bytes | None]


class _PieceLoader(yaml.BaseLoader):
    """A YAML loader that keeps `no` and `1` as text, and accepts Marian's raw control codes."""

    NON_PRINTABLE = re.compile("\0")


def read_vocabulary(folder: Path, recorded: Sequence[str], size: int) -> NativeVocabulary:
    path = _find(folder, recorded)
    if path.suffix == ".spm":
        return _from_sentencepiece(path, size)
    pieces = pieces_by_id(_read_table(path), size, path)
    if missing := [symbol for symbol in (_END, _UNKNOWN) if symbol not in pieces]:
        raise InputError(
            f"{path}: has no {missing[0]}; give the vocabulary that Marian trained with"
        )
    silent = {id_ for id_, piece in enumerate(pieces) if piece in (_END, _UNKNOWN, "<s>", "<pad>")}
    ids = pieces.index(_END), pieces.index(_UNKNOWN)
    if any(piece.startswith(SPACE_MARK) for piece in pieces):
        return NativeVocabulary(pieces, silent, *ids, _segmenters(folder, path))
    if any(len(piece) > 2 and piece.endswith("@@") for piece in pieces):
        raise InputError(
            f"{path}: has subword-nmt's @@ pieces, which are not supported; "
            "give a model with SentencePiece"
        )
    words = [piece and SPACE_MARK + piece for piece in pieces]
    return NativeVocabulary(words, silent, *ids, (None, None))


def _find(folder: Path, recorded: Sequence[str]) -> Path:
    """A folder may have moved since its paths were recorded, so its own files come first."""
    named = [
        path
        for text in recorded
        for path in [*filter(Path.is_file, (folder / Path(text).name, folder / text))][:1]
    ]
    patterns = ("*vocab*.yml", "*vocab*.yaml", "*vocab*.json", "*.vocab")
    tables = [path for pattern in patterns for path in folder.glob(pattern)]
    paths = named or tables or sorted(folder.glob("*.spm"))
    if not paths:
        raise InputError(
            f"{folder}: has no vocabulary; put the model's .spm or vocab.yml beside it"
        )
    if len({path.read_bytes() for path in paths}) > 1:
        raise InputError(
            f"{folder}: has different vocabularies ({', '.join(path.name for path in paths)}); "
            "only a model whose languages share one is supported"
        )
    return paths[0]


def _from_sentencepiece(path: Path, size: int) -> NativeVocabulary:
    model = path.read_bytes()
    processor = sentencepiece.SentencePieceProcessor(model_proto=model)
    ids = range(processor.get_piece_size())
    if len(ids) != size:
        raise InputError(
            f"{path}: has {len(ids)} pieces for {size} embeddings; give this model's vocabulary"
        )
    silent = {id_ for id_ in ids if processor.is_control(id_) or processor.is_unknown(id_)}
    pieces = [processor.id_to_piece(id_) for id_ in ids]
    return NativeVocabulary(pieces, silent, processor.eos_id(), processor.unk_id(), (model, model))


def _read_table(path: Path) -> dict[str, object]:
    if path.suffix == ".json":
        return json.loads(path.read_bytes())
    text = path.read_bytes().decode("utf-8-sig")
    if path.suffix in (".yml", ".yaml"):
        return _from_yaml(text)
    lines = text.removesuffix("\n").split("\n")
    return {line.removesuffix("\r"): id_ for id_, line in enumerate(lines)}


def _from_yaml(text: str) -> dict[str, object]:
    # If PyYAML wrote the file, it indented after each of these. No piece holds a space.
    text = re.sub(f"(?<=[{_BREAKS}]) +", "", text)
    table = yaml.load(text.translate(str.maketrans(_BREAKS, _SURROGATES)), _PieceLoader)
    restored = str.maketrans(_SURROGATES, _BREAKS)
    return {piece.translate(restored): id_ for piece, id_ in table.items()}


def _segmenters(folder: Path, table: Path) -> tuple[bytes, bytes]:
    paths = [folder / "source.spm", folder / "target.spm"]
    if len(only := list(folder.glob("*.spm"))) == 1 and only[0] not in paths:
        paths = only * 2
    if not all(map(Path.is_file, paths)):
        raise InputError(
            f"{table}: lists SentencePiece pieces; put the SentencePiece models beside it, "
            "as source.spm and target.spm"
        )
    return paths[0].read_bytes(), paths[1].read_bytes()
