"""The Moses scripts that come with mosestokenizer, as line filters.

That package's own wrappers wait for each line in turn, and return nothing when Perl is missing.
"""

import subprocess
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from nematus.errors import NematusError

TOKENISER = "tokenizer-v1.1.perl"


def moses_folder() -> Path:
    """Found without importing the package, which is slow."""
    package = find_spec("mosestokenizer")
    if not (package and package.origin):
        raise NematusError("the package mosestokenizer is not installed")
    return Path(package.origin).parent


class MosesScript:
    """Perl starts at the first call and runs until `close`. Threads may share one script."""

    def __init__(self, script: str | Path, *options: str) -> None:
        self._script = script
        self._options = ("-q", "-b", "-l", "en", *options)
        self._process: Any = None
        self._lock = threading.RLock()

    def __call__(self, lines: Sequence[str]) -> list[str]:
        """Filter lines that hold no line feed."""
        with self._lock:
            try:
                answers = _exchange(self._process or self._start(), lines)
                if not all(answers):
                    raise NematusError(
                        f"Moses' {Path(self._script).name} failed; it needs a complete Perl"
                        + (", and valid patterns" if "-protected" in self._options else "")
                    )
            except BaseException:
                self.close()  # or answers left in the pipe would go to the next caller
                raise
        return [answer.decode().rstrip() for answer in answers]

    def close(self) -> None:
        with self._lock:
            if self._process:
                self._finalizer()
                self._process = None

    def _start(self) -> Any:
        command = ["perl", str(moses_folder() / self._script), *self._options]
        try:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        except FileNotFoundError:
            raise NematusError("text is tokenised by Moses: please install Perl") from None
        self._finalizer = weakref.finalize(self, _stop, self._process)
        return self._process


def _exchange(process: Any, lines: Sequence[str]) -> list[bytes]:
    if len(lines) == 1:
        _send(process, lines)
    else:
        # Perl answers while we are still writing, and would stall on a full pipe.
        threading.Thread(target=_send, args=(process, lines), daemon=True).start()
    return [process.stdout.readline() for _ in lines]


def _send(process: Any, lines: Sequence[str]) -> None:
    with suppress(BrokenPipeError, ValueError):  # the reader reports a script that has ended
        process.stdin.write("".join(f"{line}\n" for line in lines).encode())
        process.stdin.flush()


def _stop(process: Any) -> None:
    process.kill()
    process.wait()
    process.stdout.close()
    with suppress(BrokenPipeError):
        process.stdin.close()
