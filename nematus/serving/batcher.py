"""Sharing batches among concurrent requests."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any


class _Job:
    def __init__(self, settings: Any, items: Sequence[Any], weights: Sequence[float]) -> None:
        self.settings, self.items, self.weights = settings, items, weights
        self.waiting = deque(sorted(range(len(items)), key=weights.__getitem__))
        self.results: dict[int, Any] = {}
        self.future: Future[list[Any]] = Future()
        self.future.set_running_or_notify_cancel()


_Batch = list[tuple[_Job, list[int]]]


class Batcher[Settings, Item, Result]:
    """A free worker starts at once on whatever is waiting with equal settings, so nothing is held
    back to fill a batch. Jobs take turns, so a large one does not shut out a small one.

    A batch weighs at most `capacity`, unless it is a single item.
    """

    def __init__(
        self, work: Callable[[Settings, list[Item]], list[Result]], capacity: float, workers: int
    ) -> None:
        self._work, self._capacity = work, capacity
        self._jobs: deque[_Job] = deque()
        self._change = threading.Condition()
        self._is_open = True
        self._workers = [threading.Thread(target=self._serve, daemon=True) for _ in range(workers)]
        for worker in self._workers:
            worker.start()

    def submit(
        self, settings: Settings, items: Sequence[Item], weights: Sequence[float]
    ) -> Future[list[Result]]:
        job = _Job(settings, items, weights)
        if not items:
            job.future.set_result([])
        with self._change:
            self._jobs.append(job)
            self._change.notify_all()
        return job.future

    def close(self) -> None:
        """Finish the batches in hand, and start no more."""
        with self._change:
            self._is_open = False
            self._change.notify_all()
        for worker in self._workers:
            worker.join()

    def _serve(self) -> None:
        while True:
            with self._change:
                self._change.wait_for(lambda: self._jobs or not self._is_open)
                if not self._is_open:
                    return
                batch = self._take()
            if batch:
                self._run(batch)

    def _take(self) -> _Batch:
        batch: _Batch = []
        first, room = self._jobs[0], self._capacity
        for job in self._jobs:
            if job.settings != first.settings:
                continue
            taken: list[int] = []
            while job.waiting and (job.weights[job.waiting[0]] <= room or not (batch or taken)):
                taken.append(job.waiting.popleft())
                room -= job.weights[taken[-1]]
            if taken:
                batch.append((job, taken))
        self._jobs.rotate(-1)
        self._jobs = deque(job for job in self._jobs if job.waiting)
        return batch

    def _run(self, batch: _Batch) -> None:
        items = [job.items[index] for job, taken in batch for index in taken]
        try:
            results = iter(self._work(batch[0][0].settings, items))
        except Exception as error:
            if len(batch) > 1:  # apart, so that only the job at fault fails
                for part in batch:
                    self._run([part])
            else:
                self._fail(batch[0][0], error)
            return
        with self._change:
            for job, taken in batch:
                job.results.update(zip(taken, results, strict=False))
                if len(job.results) == len(job.items):
                    job.future.set_result([job.results[index] for index in sorted(job.results)])

    def _fail(self, job: _Job, error: Exception) -> None:
        with self._change:
            job.waiting.clear()
            if not job.future.done():
                job.future.set_exception(error)
