"""Runs train.py in a fresh child for each line of JSON, so that TensorFlow is imported only once.

A request has the arguments, a log file, and optionally a point at which the child is killed or a
limit on the size of its files. The answer is the child's exit code.
"""

import json
import logging
import os
import resource
import signal
import sys
from itertools import count

FILE_EVENTS = ("os.rename", "os.remove", "os.rmdir")


def die_at(kind, number):
    """At the n-th change to a `file` name or `log` line from the first update, or, for `start`, at
    the n-th of either from the beginning."""
    steps, started = count(1), []

    def step(its_kind):
        if (kind == "start" or (started and its_kind == kind)) and next(steps) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    class Watcher(logging.Handler):
        def emit(self, record):
            if "Update: " in record.msg:
                started.append(True)
            step("log")

    logging.getLogger("nematus").addHandler(Watcher())
    sys.addaudithook(lambda event, _: step("file") if event in FILE_EVENTS else None)


def train(request):
    os.dup2(os.open(request["log"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    # A test suite that runs under nohup or in the background has these ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    if point := request.get("kill_at"):
        die_at(*point)
    if size := request.get("largest_file"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    launch("train", request["arguments"])


if __name__ == "__main__":
    os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="1")
    import nematus.training.loop  # noqa: F401
    from nematus.cli.launcher import launch

    for line in sys.stdin:
        if not (child := os.fork()):
            try:
                train(json.loads(line))
            except SystemExit as end:
                os._exit(end.code or 0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
