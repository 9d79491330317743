"""Reads a run's curves back from its TensorBoard files, without TensorFlow."""

import collections
import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from google.protobuf.message import DecodeError
from tensorboardX.proto.event_pb2 import Event


def read_curves(folder: Path) -> dict[str, list[tuple[int, float]]]:
    """Each curve's finite points. Those of a later start replace an earlier one's."""
    curves: dict[str, dict[int, float]] = collections.defaultdict(dict)
    for path in sorted(folder.glob("events*")):
        for event in _events(path.read_bytes()):
            for value in event.summary.value:
                if math.isfinite(value.simple_value):
                    curves[value.tag][event.step] = float(f"{value.simple_value:.5g}")
    return {name: sorted(points.items()) for name, points in curves.items()}


def _events(data: bytes) -> Iterator[Event]:
    """A record is 8 bytes of length, 4 of checksum, the event and 4 more. A crash may cut one."""
    at = 0
    while (end := at + 12 + int.from_bytes(data[at : at + 8], "little")) + 4 <= len(data):
        with suppress(DecodeError):
            yield Event.FromString(data[at + 12 : end])
        at = end + 4
