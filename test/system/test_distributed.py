"""Real training on logical devices, and in worker processes on loopback."""

import re
import signal

import numpy as np
import pytest
from training_support import (
    VALIDATION,
    arrays,
    forked_training,
    models,
    progress,
    script,
    tf_configs,
)

from support import CASES, TEXT, logged_losses, toy_training, write_lines

# Two epochs, whose last batches have one sentence. Adam's usual epsilon would magnify rounding.
FLAGS = [
    *("--batch_size", 8, "--maxibatch_size", 2, "--max_epochs", 2, "--adam_epsilon", 1e-3),
    *("--exponential_smoothing", 0.05, *VALIDATION, "--valid_freq", 4, "--disp_freq", 1),
    *("--prior_model", CASES / "rnn/model-1500", "--map_decay_c", 0.1),
    *("--reload", "latest_checkpoint"),
]
LAST = "model-12"


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    """Each request is one worker's, and each worker has a folder of its own."""
    data = tmp_path_factory.mktemp("data")
    corpus = [
        write_lines(data / name, (TEXT / name).read_text().splitlines()[:41])
        for name in ("train.zh", "train.en")
    ]

    def call(folder, *requests, flags=()):
        configs = tf_configs(len(requests))
        for rank, request in enumerate(requests):
            start = toy_training(folder / str(rank))[:-2]  # no seed
            own = request.get("arguments", [])
            request["arguments"] = [*start, "--datasets", *corpus, *FLAGS, *flags, *own]
            request["environment"] = {"TF_CONFIG": configs[rank]}
        return run(*requests)

    with forked_training(data) as run:
        yield call


@pytest.fixture(scope="module")
def alone(train, tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    ((status, log),) = train(folder, {}, flags=["--seed", 1])
    assert status == 0, log
    return arrays(folder / "0" / LAST), logged_losses(log)


def assert_close(found, expected):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-3, atol=2e-5, err_msg=name)


@pytest.mark.parametrize(
    "workers",
    [[{"devices": 2}], [{}, {}]],
    ids=["two devices", "two workers"],
)
def test_the_updates_are_those_of_one_device(workers, train, alone, tmp_path):
    for status, log in train(tmp_path, *workers, flags=["--seed", 1]):
        assert status == 0, log
        assert f"among {sum(each.get('devices', 1) for each in workers)} devices" in log
        assert logged_losses(log) == pytest.approx(alone[1], rel=1e-4)
    assert_close(arrays(tmp_path / "0" / LAST), alone[0])
    assert not (tmp_path / "1").exists()


def test_a_killed_worker_leaves_a_checkpoint_to_resume_from(train, alone, tmp_path):
    (status, log), (killed, _) = train(tmp_path, {}, {"kill_at": ("log", 3)}, flags=["--seed", 1])
    assert (status, killed) == (1, -signal.SIGKILL)
    assert "ERROR: lost worker 1 (127.0.0.1:" in log
    assert models(tmp_path / "0") == ["model-3"]

    # From here on, the second worker has its seed, like all else, from the chief's checkpoint.
    stopped = train(tmp_path, {}, {"kill_at": ("log", 2, signal.SIGTERM)})
    assert [status for status, _ in stopped] == [128 + signal.SIGTERM] * 2
    assert models(tmp_path / "0") == ["model", "model-3", "model-5"]

    assert [status for status, _ in train(tmp_path, {}, {"devices": 2})] == [0, 0]
    assert_close(arrays(tmp_path / "0" / LAST), alone[0])
    assert len(progress(tmp_path / "0" / LAST)["history_errs"]) == 3


def test_the_chief_alone_draws_the_seed_runs_scripts_and_stops_early(train, tmp_path):
    calls = tmp_path / "calls"
    flags = ["--lrate", 0, "--patience", 0, "--sample_freq", 3, "--translation_maxlen", 5]
    flags += ["--preprocess_script", script(tmp_path / "script", f"echo $NEMATUS_EPOCH >> {calls}")]
    (first, chief), (second, other) = train(tmp_path, {}, {}, flags=flags)
    assert first == second == 0 and "Early Stop!" in chief and "Early Stop!" in other
    assert calls.read_text() == "0\n1\n"
    assert "Validation" in chief and "SAMPLE" in chief and "Validation" not in other
    assert len(set(re.findall(r"with seed (\d+)", chief + other))) == 1
    assert logged_losses(chief) == logged_losses(other)


def test_workers_that_differ_are_refused(train, tmp_path):
    for flags, difference in [
        (["--batch_size", 9], "--batch_size"),
        (["--datasets", TEXT / "train.zh", TEXT / "train.en"], "the corpus"),
    ]:
        for status, log in train(tmp_path, {}, {"arguments": flags}):
            assert status == 1 and f"and the chief differ in {difference}\n" in log
    assert not any(tmp_path.iterdir())
