"""Reads a run's curves back from its TensorBoard files."""

import collections
import math
from pathlib import Path

from tensorboardX.proto.event_pb2 import Event


def read_curves(folder: Path) -> dict[str, list[tuple[int, float]]]:
    """Each curve's finite (step, value) points. A resumed run's replace those written before."""
    from data_pipeline.support.tensorflow_setup import tf

    curves: dict[str, dict[int, float]] = collections.defaultdict(dict)
    for path in sorted(folder.glob("events*")):
        # A crash may have cut the last record short.
        for record in tf.data.TFRecordDataset(str(path)).ignore_errors().as_numpy_iterator():
            event = Event.FromString(record)
            for value in event.summary.value:
                if math.isfinite(value.simple_value):
                    curves[value.tag][event.step] = float(f"{value.simple_value:.5g}")
    return {name: sorted(points.items()) for name, points in curves.items()}
