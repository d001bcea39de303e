"""Runs one function on another core, in a new interpreter.

The standard pools either cannot stop a running job, or wait for ever on a killed one. And a worker
of `multiprocessing` runs the caller's script again, unless that has a guard.
"""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from subprocess import PIPE, Popen
from typing import Any

from nematus.errors import NematusError


@contextmanager
def in_background[Result](job: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Start the job and give a function that waits for it. Leaving the block stops the job."""
    command = [sys.executable, "-P", "-m", __name__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with Popen(command, stdin=PIPE, stdout=PIPE, env=environment) as process:

        def wait() -> Result:
            answer, _ = process.communicate()
            if process.returncode:
                raise NematusError("a worker process died; did memory run out?")
            result, error = pickle.loads(answer)
            if error:
                raise error
            return result

        try:
            assert process.stdin
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            yield wait
        finally:
            process.kill()


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for both
    answer: tuple[Any, Exception | None]
    try:
        with redirect_stdout(sys.stderr):
            answer = pickle.load(sys.stdin.buffer)(), None
    except (NematusError, OSError) as error:
        answer = None, error
    with suppress(BrokenPipeError), sys.stdout.buffer as parent:  # it may have been killed
        pickle.dump(answer, parent)


if __name__ == "__main__":
    _work()
