import os
import signal
import subprocess
import sys
from functools import partial

import psutil
import pytest

from nematus.errors import NematusError
from nematus.text.background import in_background


def test_the_job_runs_in_another_process():
    with in_background(os.getppid) as wait:
        assert wait() == os.getpid()


def test_a_dead_worker_is_reported():
    with in_background(partial(os._exit, 1)) as wait, pytest.raises(NematusError, match="died"):
        wait()


def test_leaving_the_block_stops_the_job():
    others = set(psutil.Process().children())
    with in_background(signal.pause):
        (worker,) = set(psutil.Process().children()) - others
    assert not worker.is_running()


def test_errors_come_back_and_printing_does_no_harm(tmp_path):
    with in_background((tmp_path / "absent").read_text) as wait, pytest.raises(FileNotFoundError):
        wait()
    with in_background(partial(print, "text")) as wait:
        assert wait() is None


def test_a_script_needs_no_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from nematus.text.background import in_background\n"
        "print('once')\n"
        "with in_background(int) as wait:\n"
        "    print(wait())\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("once\n0\n", "")
