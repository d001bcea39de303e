"""Helpers for the tests of train.py."""

import json

import tensorflow as tf

from support import CASES, TEXT, write_lines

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


def script(path, body):
    write_lines(path, ["#!/bin/sh", body]).chmod(0o755)
    return path
