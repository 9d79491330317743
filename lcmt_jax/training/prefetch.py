"""Keeps the next batches ready on the devices, so that a step never waits for the host."""

import collections
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import jax

from lcmt_jax.model.interface import Batch
from lcmt_jax.training.step import on_devices, split_batch

AHEAD = 2

Note = TypeVar("Note")


def prefetched(
    batches: Iterator[tuple[Batch, Note]], count: int, accumulate: int
) -> Generator[tuple[Batch, Note], None, None]:
    """The next `count` batches, split as the training step takes them."""
    devices = jax.local_devices()

    def fetch() -> tuple[Batch, Note]:
        batch, note = next(batches)
        return on_devices(split_batch(batch, len(devices), accumulate), devices, split=True), note

    with ThreadPoolExecutor(1) as thread:
        pending: collections.deque[Future[tuple[Batch, Note]]] = collections.deque()
        for _ in range(count):
            pending.append(thread.submit(fetch))
            if len(pending) > AHEAD:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
