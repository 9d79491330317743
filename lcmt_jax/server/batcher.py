"""Runs the waiting requests' segments in shared batches, on one thread."""

import collections
import contextlib
import dataclasses
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from typing import Any, NamedTuple

from starlette.exceptions import HTTPException

from lcmt_jax.server import limits
from lcmt_jax.server.errors import reason_for

SHARE = 4000
"""The most characters that one request adds to a batch, so that a long one delays no other much."""
BATCH = 24_000
SEGMENT_COST = 20
"""Counted for each segment beside its characters, as even a single word takes some steps."""
GATHER_SECONDS = 0.03
"""How long to wait for the clients of the last batch, who often send their next request at once."""


class Work(NamedTuple):
    """What is done to a batch of items. Requests whose `Work` is equal share a batch.

    Attributes:
        run: From items to a result for each.
        failed: The result for an item on which `run` raises an error, given the reason.
    """

    run: Callable[[Sequence[Any]], Sequence[Any]]
    failed: Callable[[Any, str], Any]


@dataclasses.dataclass(eq=False)
class _Job:
    work: Work
    waiting: collections.deque[tuple[Any, int]]
    """The items that are in no batch yet, each with its size."""
    size: int
    results: list[Any] = dataclasses.field(default_factory=list)
    future: Future[list[Any]] = dataclasses.field(default_factory=Future)

    def take(self) -> tuple[list[Any], int]:
        items, total = list[Any](), 0
        while self.waiting and (not items or total + self.waiting[0][1] <= SHARE):
            item, size = self.waiting.popleft()
            items.append(item)
            total += size
        self.size -= total
        return items, total


class Batcher:
    """A queue of requests, which take turns. Cancelling a request's future drops what is left."""

    def __init__(self) -> None:
        self._jobs, self._changed = list[_Job](), threading.Condition()
        self._is_closed = False
        self._thread = threading.Thread(target=self._serve, name="batcher", daemon=True)
        self._thread.start()

    def submit(
        self, work: Work, items: Sequence[Any], sizes: Sequence[int], *, may_refuse: bool = True
    ) -> Future[list[Any]]:
        """A future of the items' results. `sizes` are their lengths in characters."""
        costs = [size + SEGMENT_COST for size in sizes]
        job = _Job(work, collections.deque(zip(items, costs, strict=True)), sum(costs))
        if not items:
            job.future.set_result([])
            return job.future
        with self._changed:
            jobs = self._live_jobs()
            is_full = len(jobs) >= limits.WAITING_REQUESTS
            if may_refuse and (is_full or sum(j.size for j in jobs) >= limits.WAITING_CHARACTERS):
                raise HTTPException(429, "too many requests are waiting; try again shortly")
            jobs.append(job)
            self._changed.notify()
        return job.future

    def close(self) -> None:
        """Finishes what was accepted, and ends the thread."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def _live_jobs(self) -> list[_Job]:
        self._jobs = [job for job in self._jobs if not job.future.done()]
        return self._jobs

    def _serve(self) -> None:
        expected = 0
        while batch := self._next_batch(expected):
            work = next(iter(batch)).work
            results = iter(_outliving_errors(work, [i for items in batch.values() for i in items]))
            with self._changed:
                expected = len(self._live_jobs())
                # Those that have had their turn go behind those that came in meanwhile.
                self._jobs.sort(key=batch.__contains__)
            for job, items in batch.items():
                job.results += [next(results) for _ in items]
                if not job.waiting:
                    with contextlib.suppress(InvalidStateError):  # Its client has left.
                        job.future.set_result(job.results)

    def _next_batch(self, expected: int) -> dict[_Job, list[Any]]:
        """Some items of the first job, and of others with its work. Empty once it is closed."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._live_jobs()) >= expected, GATHER_SECONDS)
            self._changed.wait_for(lambda: self._live_jobs() or self._is_closed)
            batch, room = {}, BATCH
            for job in self._jobs:
                if room > 0 and job.work == self._jobs[0].work:
                    batch[job], size = job.take()
                    room -= size
            return batch


def _outliving_errors(work: Work, items: Sequence[Any]) -> Sequence[Any]:
    """If an item raises an error, halving the batch finds it and saves the others."""
    try:
        return work.run(items)
    except Exception as error:
        if not (half := len(items) // 2):
            return [work.failed(items[0], reason_for(error))]
    return [*_outliving_errors(work, items[:half]), *_outliving_errors(work, items[half:])]
