"""Helpers for the tests of train.py."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import tensorflow as tf

from support import CASES, ROOT, TEXT, write_lines

VALIDATION = ["--valid_datasets", TEXT / "test.zh", TEXT / "test.en"]
TRAINED = ["--reload", CASES / "rnn/model-1500", "--no_reload_training_progress"]
FROZEN = [*TRAINED, "--lrate", 0]


def arrays(prefix):
    reader = tf.train.load_checkpoint(prefix)
    return {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}


def progress(prefix):
    return json.loads(prefix.with_name(f"{prefix.name}.progress.json").read_text())


def models(folder):
    return sorted(path.stem for path in folder.glob("*.index"))


@contextmanager
def forked_training(folder):
    """Gives a function from the requests of fork_trainer.py to their exit codes and logs."""
    with subprocess.Popen(
        [sys.executable, ROOT / "test/system/fork_trainer.py"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "PYTHONPATH": str(ROOT)},
    ) as parent:

        def call(*requests):
            logs = [folder / f"stderr{number}" for number in range(len(requests))]
            requests = [
                {**request, "arguments": list(map(str, request["arguments"])), "log": str(log)}
                for request, log in zip(requests, logs, strict=True)
            ]
            print(json.dumps(requests), file=parent.stdin, flush=True)
            statuses, texts = (
                json.loads(parent.stdout.readline()),
                [log.read_text() for log in logs],
            )
            assert "Traceback" not in "".join(texts), "".join(texts)
            return list(zip(statuses, texts, strict=True))

        yield call


def tf_configs(workers):
    """Each worker's TF_CONFIG, for free ports on loopback."""
    with ExitStack() as stack:
        taken = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(workers)
        ]
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in taken]}
    tasks = [{"type": "worker", "index": index} for index in range(workers)]
    return [json.dumps({"cluster": cluster, "task": task}) for task in tasks]


def script(path, body):
    write_lines(path, ["#!/bin/sh", body]).chmod(0o755)
    return path
