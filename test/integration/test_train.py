import os
import pty
import re
import shutil
import subprocess
import sys
import termios
from contextlib import suppress

import numpy as np
import pytest
import tensorflow as tf
from training_support import FROZEN, VALIDATION, arrays, models, progress, script

from nematus.checkpoint.files import find_model
from nematus.errors import NematusError
from nematus.training.update import Updater
from support import CASES, ROOT, TEXT, logged_losses, refusal, toy_training


def start(folder, *arguments, **streams):
    line = [sys.executable, ROOT / "nematus/train.py", *toy_training(folder), *arguments]
    return subprocess.Popen(list(map(str, line)), **streams)


def test_a_resumed_run_equals_an_unbroken_one(command, caplog, tmp_path):
    flags = ["--use_dropout", "--token_batch_size", 1500, "--max_epochs", 2, "--reload"]
    command("train", *toy_training(tmp_path, "whole"), *flags)
    (whole,) = models(tmp_path)
    command("train", *toy_training(tmp_path, "parts"), *flags, "--finish_after", 3)
    command("train", *toy_training(tmp_path, "parts"), *flags, "--keep_train_set_in_memory")
    assert "Initial uidx=3" in caplog.text
    resumed = arrays(tmp_path / whole.replace("whole", "parts"))
    np.testing.assert_equal(resumed, arrays(tmp_path / whole))
    command("train", *toy_training(tmp_path, "parts"), *flags)
    assert "Training is already complete" in caplog.text


def test_a_used_prefix_loses_nothing_and_seeds_differ(command, caplog, tmp_path):
    command("train", *toy_training(tmp_path), "--finish_after", 1)
    first = arrays(tmp_path / "model-1")
    command("train", *toy_training(tmp_path), "--finish_after", 1, "--seed", 2)
    assert "model.earlier-1" in caplog.text
    np.testing.assert_equal(arrays(tmp_path / "model.earlier-1" / "model-1"), first)
    name = "encoder/embedding/embeddings"
    assert not np.allclose(arrays(tmp_path / "model-1")[name], first[name])


def test_a_damaged_checkpoint_is_named_and_left_alone(command, tmp_path):
    for suffix in (".index", ".data-00000-of-00001", ".json", ".progress.json"):
        for path in (CASES / "rnn").glob("model-1500.*"):
            shutil.copyfile(path, tmp_path / path.name)
        damaged = tmp_path / f"model-1500{suffix}"
        os.truncate(damaged, damaged.stat().st_size // 2)
        with pytest.raises(NematusError, match="model-1500.*(damaged|not a JSON)"):
            command("train", *toy_training(tmp_path), "--reload", "--finish_after", 1501)
        assert len(os.listdir(tmp_path)) == 4


def test_a_run_killed_between_its_first_best_models_loses_neither(command, caplog, tmp_path):
    flags = [*toy_training(tmp_path), *VALIDATION, "--valid_references", TEXT / "test.en"]
    flags += ["--valid_freq", 2, "--finish_after", 2, "--translation_maxlen", 3, "--reload"]
    command("train", *flags)
    whole = {name: arrays(tmp_path / name) for name in models(tmp_path)}
    for path in [*tmp_path.glob("model-2.*"), *tmp_path.glob("model.best-*")]:
        path.unlink()
    command("train", *flags)
    assert "Initial uidx=2" in caplog.text
    np.testing.assert_equal({name: arrays(tmp_path / name) for name in models(tmp_path)}, whole)


def test_weights_that_are_not_finite_are_never_saved(command, monkeypatch, tmp_path):
    monkeypatch.setattr(Updater, "arrays", lambda _: {"weight": tf.constant([1, np.nan])})
    with pytest.raises(NematusError, match="model-1 was not saved.*weight is not finite"):
        command("train", *toy_training(tmp_path), "--finish_after", 1)
    assert not models(tmp_path)


def test_a_model_never_reads_another_corpus_dictionary(command, tmp_path):
    (work := tmp_path / "work").mkdir()
    dictionaries = [shutil.copy(TEXT / name, work) for name in ("zh.json", "en.json")]
    flags = ["--reload", CASES / "rnn/model-1500", "--lrate", 0, "--finish_after", 1501]
    command("train", *toy_training(work), "--dictionaries", *dictionaries, *flags)
    moved = work.rename(tmp_path / "moved")
    work.mkdir()
    shutil.copy(TEXT / "old.en.json", work / "en.json")
    translate = ["translate", "-m", moved / "model", "-i", TEXT / "test.zh"]
    assert command(*translate) == (CASES / "rnn/beam5.txt").read_text().splitlines()
    (moved / "en.json").unlink()
    with pytest.raises(NematusError, match="en.json has changed since training"):
        command(*translate)
    other = ["--dictionaries", TEXT / "zh.json", work / "en.json", "--reload"]
    with pytest.raises(NematusError, match="not the dictionary that the reloaded model"):
        command("train", *toy_training(moved), *other)


def test_going_back_and_fine_tuning_in_place_lose_nothing(command, tmp_path):
    flags = [*toy_training(tmp_path), *VALIDATION, "--valid_freq", 2, "--save_freq", 2]
    command("train", *flags, "--finish_after", 6)
    command("train", *flags, "--finish_after", 4, "--reload", tmp_path / "model-2", "--lrate", 1e-4)
    assert progress(tmp_path / "model")["uidx"] == 6
    assert models(tmp_path / "model.earlier-1") == ["model-4", "model-6"]

    afresh = ["--reload", tmp_path / "model", "--no_reload_training_progress", "--finish_after", 1]
    command("train", *flags, *afresh)
    assert models(tmp_path / "model.earlier-2") == ["model", "model-2", "model-4"]
    assert find_model(str(tmp_path / "model")) == str(tmp_path / "model-1")


@pytest.mark.parametrize("flag", ["valid", "preprocess", "external_validation"])
@pytest.mark.parametrize(
    "content, cause",
    [
        ("#!/bin/sh\r\n", "Windows"),
        ("echo 1\n", "#!"),
        ("#!/no/such\n", "interpreter"),
        ("#!/usr/bin/env no-such\n", "interpreter"),
    ],
)
def test_a_script_that_cannot_run_is_found_at_once(flag, content, cause, command, tmp_path):
    (path := tmp_path / "validate.sh").write_bytes(content.encode())
    path.chmod(0o755)
    with pytest.raises(NematusError, match=cause):
        command("train", *toy_training(tmp_path), *VALIDATION, f"--{flag}_script", path)


def test_patience_keeps_the_best_model_and_samples_show(command, caplog, tmp_path):
    shown = ["--sample_freq", 2, "--beam_freq", 3, "--beam_size", 2, "--label_smoothing", 0.3]
    validation = [*VALIDATION, "--valid_freq", 1, "--patience", 1, "--valid_token_batch_size", 50]
    command("train", *toy_training(tmp_path), *FROZEN, *shown, *validation, "--n_best")
    assert "--n_best has no effect" in caplog.text
    assert "Early Stop!" in caplog.text
    assert models(tmp_path) == ["model", "model-3"]
    assert progress(tmp_path / "model")["uidx"] == 1
    costs = [float(cost) for cost in (CASES / "rnn/scores.txt").read_text().split()]
    assert progress(tmp_path / "model-3")["history_errs"] == pytest.approx([np.mean(costs)] * 3)
    assert len(re.findall(r"SAMPLE: \w.* \. \n", caplog.text)) == 10
    assert caplog.text.count("SAMPLE 1: ") == 10


def test_a_script_and_bleu_each_choose_a_model(command, caplog, tmp_path):
    # The third call fails, and must not count as a score of 0.
    scorer = script(
        tmp_path / "my scorer.sh",
        f'cp "$1" {tmp_path}/seen; echo >> {tmp_path}/calls\n'
        f"case $(wc -l < {tmp_path}/calls) in 1) echo -3;; 2) echo -1 ok;; 3) exit 1;; "
        "*) echo -2;; esac",
    )
    references = [TEXT / "test.en", CASES / "rnn/beam5.txt"]
    command(
        *("train", *toy_training(tmp_path), *VALIDATION, "--valid_freq", 1, "--finish_after", 4),
        *("--valid_script", scorer, "--valid_references", *references, "--beam_size", 5),
        *FROZEN,
    )
    assert "Validation script failed" in caplog.text
    last = progress(tmp_path / "model-4")
    assert last["valid_script_scores"] == [-3, -1, -2]
    assert last["valid_bleu_scores"] == pytest.approx([100] * 4)  # by the second reference
    assert last["bad_counter"] == 2
    assert progress(tmp_path / "model.best-valid-script")["uidx"] == 2
    assert progress(tmp_path / "model.best-valid-bleu")["uidx"] == 1
    assert (tmp_path / "seen").read_text() == references[1].read_text()


def test_adadelta_learns_and_saves_its_state(command, caplog, tmp_path):
    flags = ["--optimizer", "adadelta", "--finish_after", 40, "--disp_freq", 10]
    command("train", *toy_training(tmp_path), *flags, "--target_embedding_size", 5)
    losses = logged_losses(caplog.text)
    assert losses == sorted(losses, reverse=True)
    assert arrays(tmp_path / "model-40")["decoder/embedding/embeddings/Adadelta"].shape == (35, 5)


def test_a_diverging_run_stops_with_finite_weights(command, tmp_path):
    with pytest.raises(NematusError, match="not finite"):
        command("train", *toy_training(tmp_path), "--lrate", 1e30, "--finish_after", 20)
    (saved,) = models(tmp_path)
    assert all(np.isfinite(values).all() for values in arrays(tmp_path / saved).values())


def test_a_terminal_gets_a_progress_bar(tmp_path):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    with start(tmp_path, "--max_epochs", 2, stderr=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert re.search(r"16/16 \[\d\d:\d\d<00:00", shown.decode())


@pytest.mark.parametrize(
    "change, message",
    [
        (["--datasets", TEXT / "train.zh", TEXT / "test.en"], "test.en has 16; line 17"),
        (["--dictionaries", TEXT / "zh.json", "absent.json"], "dictionary absent.json"),
        (["--dictionaries", TEXT / "zh.json", TEXT / "train.en"], "not a JSON dictionary"),
        (["--reload", "absent"], "no model absent"),
        (["--reload", CASES / "rnn/model-1500", "--dim", 9], "does not fit the options"),
        ([*VALIDATION, "--valid_script", "./absent.sh"], "cannot run --valid_script"),
        (["--dictionaries", TEXT / "en.json", TEXT / "zh.json"], "seem to be swapped"),
        (["--valid_datasets", TEXT / "test.en", TEXT / "test.zh"], "0% of .*test.en"),
        (["--valid_datasets", TEXT / "test.zh", TEXT / "train.en"], "test.zh has 16"),
        (["--model", TEXT / "zh.json" / "model"], "cannot save --model"),
        (["--summary_freq", 1, "--summary_dir", TEXT / "zh.json"], "no writable folder"),
        (["--print_per_token_pro", "-"], "needs a trained model"),
        (["--preprocess_script", "false"], "failed with exit status 1"),
        (["--maxlen", 1], "no usable pair"),
        (["--model", TEXT / "zh"], "would overwrite the input"),
        (
            ["--factors", 2, "--dim_per_factor", 6, 6, "--dictionaries", *[TEXT / "zh.json"] * 3],
            "train.zh, line 1: expected 2 factors",
        ),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(change, message, command, tmp_path):
    with pytest.raises(NematusError, match=message):
        command("train", *toy_training(tmp_path / "new" / "run"), *change)
    assert not list(tmp_path.iterdir())


def test_bad_input_gets_one_message(tmp_path):
    stderr = refusal("nematus/train.py", *toy_training(tmp_path), "--maxlen", 1)
    assert re.fullmatch("ERROR: .* no usable pair: .* 600 longer than --maxlen 1\n", stderr)
