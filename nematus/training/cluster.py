"""The processes that train one model together. Each must make the same calls in the same order."""

import json
import logging
import os
import signal
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from nematus.errors import NematusError

if TYPE_CHECKING:
    from nematus.training.network import Link

logger = logging.getLogger(__name__)


_JOIN_SECONDS = "NEMATUS_JOIN_SECONDS"
_NOTHING = np.empty(0, np.uint8)


class Cluster:
    """The chief has rank 0. A process that trains alone is a cluster too, and sends nothing."""

    def __init__(self, names: Sequence[str], rank: int, links: Mapping[int, Link]) -> None:
        self._names, self._links = names, links
        self.rank, self.size, self.is_chief = rank, len(names), rank == 0
        self._threads = ThreadPoolExecutor(2 * self.size)

    def gather[Value](self, value: Value) -> list[Value]:
        """Each worker's value, by way of JSON."""
        if not self._links:
            return [value]
        message = np.frombuffer(json.dumps(value).encode(), np.uint8)
        return [json.loads(each.tobytes()) for each in self._exchange([message] * self.size)]

    def wait(self) -> None:
        """Until all the workers are here."""
        self.gather(None)

    def require_same(self, facts: Mapping[str, Any]) -> None:
        chiefs, *others = self.gather(facts)
        for name, theirs in zip(self._names[1:], others, strict=True):
            if differing := [
                key for key in {**chiefs, **theirs} if chiefs.get(key) != theirs.get(key)
            ]:
                raise NematusError(f"{name} and the chief differ in {', '.join(differing)}")

    def chiefs_array(self, values: np.ndarray) -> np.ndarray:
        self.wait()
        sent = np.ravel(values) if self.is_chief else _NOTHING
        return self._exchange([sent] * self.size)[0].view(values.dtype).reshape(values.shape)

    def total(self, vector: np.ndarray) -> np.ndarray:
        """The sum of all the workers' vectors. Each adds up one part, so all get the same bits."""
        self.wait()  # a large message that lay unread for long would pass for a lost machine
        first, *rest = self._exchange(np.array_split(vector, self.size))
        own = sum((part.view(vector.dtype) for part in rest), first.view(vector.dtype))
        return np.concatenate(
            [part.view(vector.dtype) for part in self._exchange([own] * self.size)]
        )

    def _exchange(self, messages: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Send each worker its message, and give the one from each."""
        submit, links = self._threads.submit, self._links.items()
        sent: list[Future[Any]] = [submit(link.send, messages[rank].data) for rank, link in links]
        received = {rank: submit(link.receive) for rank, link in links}
        for each in as_completed([*sent, *received.values()]):
            each.result()
        return [
            received[rank].result() if rank in received else own
            for rank, own in enumerate(messages)
        ]

    def close(self, reason: str | int | None) -> None:
        for link in self._links.values():
            link.close(reason)
        self._threads.shutdown()


ALONE = Cluster(["this process"], 0, {})


@contextmanager
def join_cluster() -> Iterator[Cluster]:
    """The workers in TF_CONFIG. However this block ends in one of them, it does so in all."""
    if not (cluster := _connect()):
        yield ALONE
        return
    reason: str | int | None = None
    try:
        yield cluster
        cluster.wait()
    except KeyboardInterrupt as interrupt:
        (reason,) = interrupt.args or (signal.SIGINT,)
        raise
    except Exception as error:
        reason = "out of memory" if isinstance(error, MemoryError) else str(error)
        raise
    finally:
        cluster.close(reason)


def _connect() -> Cluster | None:
    if not (tf_config := os.environ.get("TF_CONFIG")):
        return None
    from nematus.training.network import connect, read_tasks

    tasks, rank = read_tasks(tf_config)
    if len(tasks) < 2:
        return None
    if not (seconds := os.environ.get(_JOIN_SECONDS, "300")).isdecimal():
        raise NematusError(f"{_JOIN_SECONDS} must be a whole number, not {seconds!r}")
    logger.info("This is %s. Waiting for all %d workers", tasks[rank], len(tasks))
    return Cluster(list(map(str, tasks)), rank, connect(tasks, rank, int(seconds)))
