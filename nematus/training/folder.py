"""A run's place among the files of its folder: one run to a prefix, and what it may remove."""

import fcntl
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from nematus.checkpoint import files
from nematus.errors import NematusError

logger = logging.getLogger(__name__)


@contextmanager
def sole_use(prefix: str) -> Iterator[None]:
    """Keep other runs off the prefix, and finish what a killed one left half done."""
    lock = files.hidden(prefix, "lock")
    new_folders = [folder for folder in lock.parents if not os.path.exists(folder)]
    try:
        file = _locked(lock)
    except BlockingIOError:
        raise NematusError(f"another run is training --model {prefix} right now") from None
    except OSError as error:
        raise NematusError(f"cannot save --model {prefix}: {error.strerror}") from None
    with file:
        try:
            files.recover(prefix)
            yield
        finally:
            with suppress(OSError):  # a folder stays unless it is empty
                lock.unlink()
                for folder in new_folders:
                    folder.rmdir()


def _locked(path: Path) -> IO[bytes]:
    """The system drops the lock when its process ends, in whatever way."""
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise
        except OSError as error:
            logger.warning("Cannot keep a second run off this prefix: %s", error.strerror)
        if os.fstat(file.fileno()).st_nlink:
            return file
        file.close()  # its last holder has just removed it


def remove_old_checkpoints(prefix: str, keep: int, spared: str | None) -> None:
    """Leave the last `keep`. The progress file goes last, and so marks a removal cut short."""
    kept = files.checkpoint_updates(prefix)[-keep:]
    for update in files.checkpoint_updates(prefix, files.PROGRESS):
        name = f"{prefix}-{update}"
        if kept and update < kept[0] and not (spared and same_path(name, spared)):
            for path in files.parts(name):
                path.unlink()
            logger.info("Removed %s", name)


def same_path(first: str, second: str) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)
