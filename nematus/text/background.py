"""Runs one function on another core, in a new interpreter.

The standard pools either cannot stop a running job, or wait for ever on a killed one. And a worker
of `multiprocessing` runs the caller's script again, unless that has a guard.
"""

import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, Popen
from typing import Any

from nematus.errors import NematusError

_START = f"import sys; file, *sys.path = sys.argv[1:]; from {__name__} import work; work(file)"


@contextmanager
def in_background[Result](job: Callable[[], Result], file: Path) -> Iterator[Callable[[], Result]]:
    """Start the job and give a function that waits for it. Leaving the block stops the job.

    `file` carries the job there and its answer back.
    """
    file.write_bytes(pickle.dumps(job))
    command = [sys.executable, "-P", "-c", _START, str(file), *map(str, sys.path)]
    # In a session of its own, so that the parent alone answers Ctrl-C.
    process = Popen(command, stdin=DEVNULL, stdout=DEVNULL, start_new_session=True)

    def wait() -> Result:
        if process.wait():
            raise NematusError("a worker process died; did memory or disk space run out?")
        result, error = pickle.loads(file.read_bytes())
        if error:
            raise error
        return result

    try:
        yield wait
    finally:
        process.kill()
        process.wait()


def work(file: str) -> None:
    from tqdm import tqdm

    # subword-nmt uses tqdm, whose own lock is a semaphore that a killed worker would leak.
    tqdm.set_lock(threading.RLock())
    answer: tuple[Any, Exception | None]
    try:
        answer = pickle.loads(Path(file).read_bytes())(), None
    except (NematusError, OSError) as error:
        answer = None, error
    Path(file).write_bytes(pickle.dumps(answer))
