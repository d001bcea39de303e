"""Runs one command line and records its time, its memory and its log."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, NamedTuple

import psutil

from nematus.errors import NematusError
from nematus.text.files import PathLike

SCRATCH = "{scratch}"
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_SAMPLE_SECONDS = 0.2
_TAIL_LINES = 20
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Command:
    name: str
    arguments: Sequence[str]
    environment: Mapping[str, str]

    @classmethod
    def parse(cls, name: str, line: str) -> Command:
        """Split a line as a shell would; leading `VAR=value` words set the environment."""
        try:
            words = shlex.split(line.replace("\\\n", ""))
        except ValueError as error:
            raise NematusError(f"cannot split the command of {name}: {error}") from None
        environment = {}
        while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
            environment[assignment[1]] = assignment[2]
            del words[0]
        if not words:
            raise NematusError(f"the command of {name} names no program")
        if operators := {"<", ">", ">>", "2>", "2>&1", "|", "&&", ";"}.intersection(words):
            raise NematusError(
                f"the command of {name} holds {min(operators)!r}, but no shell runs it; "
                "use --stdin, or put the line in a script"
            )
        return cls(name, words, environment)


class LogLine(NamedTuple):
    arrival: float  # seconds since the command was started
    text: str


@dataclass(frozen=True)
class Execution:
    seconds: float
    peak_bytes: int
    log: Sequence[LogLine]


def execute(command: Command, stdin: PathLike = os.devnull) -> Execution:
    """Run to the end in a fresh scratch folder, discarding stdout. A failure raises."""
    with (
        tempfile.TemporaryDirectory(prefix="nematus-benchmark-") as scratch,
        open(stdin, "rb") as source,
        ThreadPoolExecutor(1) as pool,
    ):
        start = time.perf_counter()
        process = _start(command, scratch, source)
        following = pool.submit(_follow, process, start)
        sampled = 0
        try:
            while not wait([following], _SAMPLE_SECONDS).done:
                sampled = max(sampled, _resident_bytes(process.pid))
        except BaseException:
            kill_family(process.pid)
            raise
        ended = following.result()
    if status := process.returncode:
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        tail = "".join(f"\n  {line.text}" for line in ended.log[-_TAIL_LINES:])
        raise NematusError(f"{command.name} {how}; the end of its log:{tail or ' (empty)'}")
    # The kernel knows the exact peak of the largest process; only sampling sees their sum.
    return Execution(ended.seconds, max(sampled, ended.peak_bytes), ended.log)


def _start(command: Command, scratch: str, source: IO[bytes]) -> subprocess.Popen[bytes]:
    arguments = [word.replace(SCRATCH, scratch) for word in command.arguments]
    settings = {key: value.replace(SCRATCH, scratch) for key, value in command.environment.items()}
    try:
        return subprocess.Popen(
            arguments,
            env={**os.environ, **settings},
            stdin=source,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
    except OSError as error:
        raise NematusError(f"{command.name}: cannot run {arguments[0]}: {error.strerror}") from None


def _follow(process: subprocess.Popen[bytes], start: float) -> Execution:
    assert process.stderr
    with process.stderr:
        log = [
            LogLine(time.perf_counter() - start, raw.decode(errors="replace").rstrip())
            for raw in process.stderr
        ]
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Execution(time.perf_counter() - start, usage.ru_maxrss * _MAXRSS_BYTES, log)


def kill_family(pid: int) -> None:
    for member in _family(pid):
        with suppress(psutil.Error):
            member.kill()


def _family(pid: int) -> list[psutil.Process]:
    try:
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.Error:
        return []


def _resident_bytes(pid: int) -> int:
    total = 0
    for member in _family(pid):
        with suppress(psutil.Error):  # it has just ended
            total += member.memory_info().rss
    return total
