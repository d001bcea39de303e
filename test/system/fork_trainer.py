"""Runs train.py in fresh children, so that TensorFlow is imported only once.

Each line of input is a JSON list of requests, which run together. A request has the arguments, a
log file, and optionally a point at which the child is killed, a limit on the size of its files, a
number of logical devices, or more environment. The answer lists the children's exit codes.
"""

import json
import logging
import os
import resource
import signal
import sys
from itertools import count

FILE_EVENTS = ("os.rename", "os.remove", "os.rmdir")


def die_at(kind, number, signal_number=signal.SIGKILL):
    """At the n-th change to a `file` name, one within a `save`, or `log` line from the first
    update; or, for `start`, at the n-th change or line from the beginning."""
    steps, started = count(1), []

    def step(*its_kinds):
        if (kind == "start" or (started and kind in its_kinds)) and next(steps) == number:
            os.kill(os.getpid(), signal_number)

    class Watcher(logging.Handler):
        def emit(self, record):
            if "Update: " in record.msg:
                started.append(True)
            step("log")

    def audit(event, arguments):
        if event in FILE_EVENTS:
            step("file", "save" if ".saving-" in str(arguments) else None)

    logging.getLogger("nematus").addHandler(Watcher())
    sys.addaudithook(audit)


def train(request):
    os.dup2(os.open(request["log"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    # A test suite that runs under nohup or in the background has these ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    if point := request.get("kill_at"):
        die_at(*point)
    if size := request.get("largest_file"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    if devices := request.get("devices"):
        (cpu,) = tf.config.list_physical_devices("CPU")
        parts = [tf.config.LogicalDeviceConfiguration()] * devices
        tf.config.set_logical_device_configuration(cpu, parts)
    os.environ.update(request.get("environment", {}))
    signal.alarm(600)  # a worker that hangs fails its test
    launch("train", request["arguments"])


def start(request):
    if not (child := os.fork()):
        try:
            train(request)
        except SystemExit as end:
            os._exit(end.code or 0)
    return child


if __name__ == "__main__":
    os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="1")
    import tensorflow as tf

    import nematus.training.loop  # noqa: F401
    from nematus.cli.launcher import launch

    for line in sys.stdin:
        children = list(map(start, json.loads(line)))
        print([os.waitstatus_to_exitcode(os.waitpid(each, 0)[1]) for each in children], flush=True)
