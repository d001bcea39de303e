"""Real training processes that are killed, signalled, or left without disk space."""

import os
import random
import re
import signal

import numpy as np
import pytest
from training_support import VALIDATION, arrays, forked_training, models, progress, script

from support import TEXT, toy_training, write_lines

# A checkpoint is complete by the sixth line of the log, so those kills always move the run on.
KILL_POINTS = {"start": (1, 5), "file": (1, 40), "save": (1, 20), "log": (6, 12)}
ARCHITECTURES = {
    "rnn": ["--use_dropout", "--dropout_source", 0.1],
    "transformer": [
        *("--model_type", "transformer", "--state_size", 12, "--transformer_num_heads", 2),
        *("--transformer_enc_depth", 1, "--transformer_dec_depth", 1),
        *("--transformer_ffn_hidden_size", 16, "--token_batch_size", 80),
        *("--learning_schedule", "warmup-plateau-decay", "--warmup_steps", 9),
    ],
}


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    with forked_training(tmp_path_factory.mktemp("log")) as run:
        yield lambda *arguments, **faults: run({"arguments": arguments, **faults})[0]


def contents(folder):
    """Reading checks the checksums, so a model of mixed files cannot pass."""
    found = {name: (arrays(folder / name), progress(folder / name)) for name in models(folder)}
    assert all(values["time"] == state["uidx"] for values, state in found.values())
    return found


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_run_killed_ten_times_equals_an_unbroken_one(architecture, train, tmp_path):
    corpus = [
        write_lines(tmp_path / name, (TEXT / name).read_text().splitlines()[:70])
        for name in ("train.zh", "train.en")
    ]
    flags = [
        *("--datasets", *corpus, "--batch_size", 8, "--maxibatch_size", 2, *VALIDATION),
        *("--exponential_smoothing", 0.05, "--valid_freq", 3, "--save_freq", 2, "--disp_freq", 1),
        *("--finish_after", 61, "--keep_checkpoints", 2, "--reload", "latest_checkpoint"),
        *ARCHITECTURES[architecture],
    ]
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    assert train(*toy_training(whole), *flags)[0] == 0

    draw, in_mid_save, starts = random.Random(architecture), 0, set()
    for kind in ["save", "log", "file", "start", "log", "save", "log", "start", "save", "log"]:
        point = (kind, draw.randint(*KILL_POINTS[kind]))
        status, log = train(*toy_training(broken), *flags, kill_at=point)
        assert status == -signal.SIGKILL, log
        starts.update(re.findall(r"Initial uidx=(\d+)", log))
        in_mid_save += any(broken.glob(".model.saving-*"))
        contents(broken)
    assert in_mid_save >= 3 and len(starts) >= 4

    assert train(*toy_training(broken), *flags)[0] == 0
    assert sorted(os.listdir(broken)) == sorted(os.listdir(whole))
    assert models(whole) == ["model", "model-60", "model-61"]
    assert progress(whole / "model-61")["eidx"] >= 3
    np.testing.assert_equal(contents(broken), contents(whole))


def test_a_signal_during_validation_saves_and_does_not_skip_it(train, tmp_path):
    # The first call stops the training process, and would outlast it.
    once = tmp_path / "once"
    scorer = script(
        tmp_path / "scorer",
        f"test -e {once} && exec echo 7; touch {once}; kill -TERM $PPID; exec sleep 60",
    )
    flags = [*toy_training(tmp_path), *VALIDATION, "--valid_freq", 10, "--valid_script", scorer]
    flags += ["--exponential_smoothing", 0.1, "--translation_maxlen", 3, "--finish_after", 10]
    assert train(*flags, "--reload")[0] == 128 + signal.SIGTERM
    stopped = arrays(tmp_path / "model-10")
    name = "encoder/embedding/embeddings"
    assert not np.array_equal(stopped[name], stopped[f"{name}_smooth"])

    assert train(*flags, "--reload")[0] == 0
    assert models(tmp_path) == ["model", "model-10", "model.best-valid-script"]
    state = progress(tmp_path / "model-10")
    assert (state["valid_script_scores"], len(state["history_errs"])) == ([7], 1)
    np.testing.assert_equal(arrays(tmp_path / "model.best-valid-script"), stopped)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_saves(number, train, tmp_path):
    sender = script(tmp_path / "sender", f'test "$NEMATUS_EPOCH" = 0 || kill -{number:d} $PPID')
    status, log = train(*toy_training(tmp_path), "--preprocess_script", sender, "--disp_freq", 2)
    assert status == 128 + number
    pattern = r"INFO: \[.{19}\] Epoch: 0 Update: 2 Loss/word: \S+ Words/sec: \S+ Sents/sec: \S+\n"
    assert re.search(pattern, log)
    assert models(tmp_path) == ["model-8"]
    assert not progress(tmp_path / "model-8")["estop"]


def test_a_full_disk_stops_the_run_and_harms_no_model(train, tmp_path):
    flags = [*toy_training(tmp_path), *VALIDATION, "--valid_freq", 1, "--keep_checkpoints", 1]
    assert train(*flags, "--finish_after", 1)[0] == 0
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    status, log = train(*flags, "--reload", largest_file=20_000)
    assert status == 1
    assert "ERROR: cannot keep the corpus in a temporary file" in log
    status, log = train(*flags, "--reload", "--keep_train_set_in_memory", largest_file=20_000)
    assert status == 1
    assert re.search("ERROR: .*model-2 was not saved, but earlier models are intact", log)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
