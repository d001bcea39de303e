"""Connections between the processes that TF_CONFIG names. They carry bytes, and never code.

TensorFlow's own server is not used, since it listens on every interface, whatever address it is
given, and runs any graph that it is sent.
"""

import hashlib
import json
import logging
import socket
import struct
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from threading import Lock
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np

from nematus.errors import NematusError

logger = logging.getLogger(__name__)

_HEADER = struct.Struct("!?Q")  # whether the message is the sender's last, and its size
_GREETING_SECONDS = 5
_RETRY_SECONDS = 0.2
# A machine that vanishes closes no connection. These give it up after a minute.
_LIVENESS = {"TCP_KEEPIDLE": 20, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 4, "TCP_USER_TIMEOUT": 60_000}


class Task(NamedTuple):
    job: str
    number: int
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.job} {self.number} ({self.host}:{self.port})"


def read_tasks(tf_config: str) -> tuple[list[Task], int]:
    """All the tasks, with the chief first, and the place of this one. No cluster gives none."""
    try:
        config = json.loads(tf_config)
        if not (jobs := config.get("cluster")):
            return [], 0
        if others := jobs.keys() - {"chief", "worker"}:
            raise NematusError(f"TF_CONFIG may name only a chief and workers, not {min(others)}")
        tasks = [
            _task(job, number, address)
            for job in sorted(jobs)
            for number, address in enumerate(jobs[job])
        ]
        own = (config["task"]["type"], int(config["task"].get("index", 0)))
    except ValueError, TypeError, KeyError, AttributeError:
        raise NematusError(
            'TF_CONFIG must be JSON like {"cluster": {"worker": ["HOST:PORT", "HOST:PORT"]}, '
            '"task": {"type": "worker", "index": 0}}'
        ) from None
    if own not in (names := [task[:2] for task in tasks]):
        raise NematusError(f"TF_CONFIG's cluster has no {own[0]} {own[1]}")
    if len({task[2:] for task in tasks}) < len(tasks):
        raise NematusError("TF_CONFIG gives two tasks the same address")
    return tasks, names.index(own)


def _task(job: str, number: int, address: str) -> Task:
    parts = urlsplit(f"//{address}")
    if not (parts.hostname and parts.port):
        raise ValueError(address)
    return Task(job, number, parts.hostname, parts.port)


class Link:
    """One thread may send while another receives."""

    def __init__(self, connection: socket.socket, task: Task) -> None:
        self._socket, self._task, self._sending = connection, task, Lock()
        connection.settimeout(None)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in {"TCP_NODELAY": 1, **_LIVENESS}.items():
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)

    def send(self, message: memoryview) -> None:
        with self._sending, suppress(OSError):  # `receive` finds out why
            self._socket.sendall(_HEADER.pack(False, message.nbytes))
            if message.nbytes:
                self._socket.sendall(message)

    def receive(self) -> np.ndarray:
        """The next message's bytes. If the other end has stopped, this one does for its reason."""
        is_last, size = _HEADER.unpack(self._read(_HEADER.size).data)
        message = self._read(size)
        if not is_last:
            return message
        reason = json.loads(message.tobytes())
        if isinstance(reason, int):
            logger.warning("Stopping with %s, after signal %d", self._task, reason)
            raise KeyboardInterrupt(reason)
        raise NematusError(f"{self._task} stopped: {reason}")

    def _read(self, size: int) -> np.ndarray:
        message, done = np.empty(size, np.uint8), 0
        with suppress(OSError):
            while done < size and (count := self._socket.recv_into(message[done:].data)):
                done += count
        if done < size:
            raise NematusError(
                f"lost {self._task}; to go on from the chief's last checkpoint, start all the "
                "workers again with --reload"
            )
        return message

    def close(self, reason: str | int | None) -> None:
        """`reason` is an error's message or a signal's number."""
        with self._socket, suppress(OSError):
            try:
                if reason is not None and self._sending.acquire(timeout=1):
                    text = json.dumps(reason).encode()
                    self._sending.release()
                    self._socket.send(_HEADER.pack(True, len(text)) + text, socket.MSG_DONTWAIT)
            finally:
                self._socket.shutdown(socket.SHUT_RDWR)  # wakes the threads that wait on it


def connect(tasks: Sequence[Task], rank: int, seconds: float) -> dict[int, Link]:
    """Each task calls those before it, and listens only until those after it have called."""
    deadline, found = time.monotonic() + seconds, dict[int, socket.socket]()
    greetings = [hashlib.sha256(repr((tasks, task)).encode()).digest() for task in tasks]
    with ExitStack() as unless_complete, _listen(tasks[rank]) as listener:
        while missing := [each for each in range(len(tasks)) if each not in {rank, *found}]:
            if time.monotonic() > deadline:
                raise NematusError(
                    f"no answer in {seconds:g} seconds from "
                    f"{', '.join(str(tasks[each]) for each in missing)}; each worker must be "
                    "started with the same cluster in TF_CONFIG"
                )
            for other in range(rank):
                if other in missing and (connection := _call(tasks[other], greetings[rank])):
                    found[other] = unless_complete.enter_context(connection)
            expected = {greetings[each]: each for each in missing if each > rank}
            if caller := _answer(listener, expected):
                found[caller[0]] = unless_complete.enter_context(caller[1])
        unless_complete.pop_all()
    return {other: Link(found[other], tasks[other]) for other in sorted(found)}


def _listen(task: Task) -> socket.socket:
    family = socket.AF_INET6 if ":" in task.host else socket.AF_INET
    try:
        listener = socket.create_server((task.host, task.port), family=family)
    except OSError as error:
        raise NematusError(f"cannot listen as TF_CONFIG's {task}: {error.strerror}") from None
    listener.settimeout(_RETRY_SECONDS)
    return listener


def _call(task: Task, greeting: bytes) -> socket.socket | None:
    with suppress(OSError), socket.create_connection(task[2:], _GREETING_SECONDS) as connection:
        connection.sendall(greeting)
        return connection.dup()
    return None


def _answer(
    listener: socket.socket, expected: dict[bytes, int]
) -> tuple[int, socket.socket] | None:
    """Anything else that calls, such as a health check or another job's worker, is dropped."""
    with suppress(OSError, KeyError), listener.accept()[0] as connection:
        connection.settimeout(_GREETING_SECONDS)
        return expected[connection.recv(32, socket.MSG_WAITALL)], connection.dup()
    return None
