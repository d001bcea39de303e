import queue
import threading

import pytest

from nematus.serving.batcher import Batcher


@pytest.fixture
def busy():
    """A batcher whose worker has started on a lone item, and waits; and the batches since then."""
    started, go_on, batches = queue.Queue(), threading.Event(), []

    def work(factor, items):
        started.put(items)
        go_on.wait()
        batches.append(items)
        return [factor // item for item in items]

    batcher = Batcher(work, capacity=4, workers=1)
    batcher.submit(1, [1], [1])
    assert started.get(timeout=60) == [1]

    def run(*jobs):
        futures = [batcher.submit(*job) for job in jobs]
        go_on.set()
        return [future.exception(60) or future.result() for future in futures], batches[1:]

    yield run
    go_on.set()
    batcher.close()


def test_waiting_jobs_with_equal_settings_share_a_batch(busy):
    results, batches = busy((60, [2, 3], [2, 1]), (12, [4], [1]), (60, [], []), (60, [5], [1]))
    assert results == [[30, 20], [3], [], [12]]
    assert batches == [[3, 2, 5], [4]]


def test_a_large_job_takes_turns_with_a_small_one(busy):
    _, batches = busy((60, [2, 3, 4], [9, 9, 9]), (60, [5], [1]))
    assert batches == [[2], [5], [3], [4]]


def test_a_failure_stays_with_its_job(busy):
    (first, failed, last), _ = busy((60, [2], [1]), (60, [0, 3], [1, 9]), (60, [5], [1]))
    assert (first, type(failed), last) == ([30], ZeroDivisionError, [12])
