import os
import signal
import subprocess
import sys
from functools import partial

import psutil
import pytest

from nematus.errors import NematusError
from nematus.text.background import in_background


@pytest.fixture
def start(tmp_path):
    return partial(in_background, file=tmp_path / "job")


def test_the_job_runs_in_another_process(start):
    with start(os.getppid) as wait:
        assert wait() == os.getpid()


def test_a_dead_worker_is_reported(start):
    with start(partial(os._exit, 1)) as wait, pytest.raises(NematusError, match="died"):
        wait()


def test_leaving_the_block_stops_the_job(start):
    others = set(psutil.Process().children())
    with start(signal.pause):
        (worker,) = set(psutil.Process().children()) - others
    assert not worker.is_running()


def test_errors_come_back_and_printing_does_no_harm(start, tmp_path):
    with start((tmp_path / "absent").read_text) as wait, pytest.raises(FileNotFoundError):
        wait()
    with start(partial(print, "text")) as wait:
        assert wait() is None


def test_the_worker_imports_from_where_its_parent_does(start, tmp_path, monkeypatch):
    (folder := tmp_path / "a:b").mkdir()
    (folder / "only_here.py").write_text("def job():\n    return 7\n")
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path, str(folder)])
    with start(__import__("only_here").job) as wait:
        assert wait() == 7


def test_a_script_needs_no_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import pathlib\n"
        "from nematus.text.background import in_background\n"
        "print('once')\n"
        "with in_background(int, pathlib.Path('job')) as wait:\n"
        "    print(wait())\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("once\n0\n", "")


def test_a_progress_bar_starts_no_tracker_of_semaphores(start):
    job = "__import__('tqdm').tqdm().close() or len(__import__('psutil').Process().children())"
    with start(partial(eval, job)) as wait:
        assert wait() == 0
