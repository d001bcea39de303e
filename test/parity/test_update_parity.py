"""Combinations of an update's options, against the losses that the original logged for them.

Each adds flags to a case's `losses.txt` command.
"""

import json

import pytest

from support import CASES, logged_losses

# The original's schedule went on from the saved step, 1500. Ours restarts when the progress does.
WITH_PROGRESS = "--finish_after 1510"
RECORDED = [
    (
        "rnn",
        "--gradient_aggregation_steps 3 --decay_c 0.01 --learning_schedule warmup-plateau-decay "
        f"--warmup_steps 1502 --plateau_steps 3 {WITH_PROGRESS}",
        "1.98841 1.49299 1.59045 1.61237 1.42652 1.61020 1.29884 1.54122 1.59195 1.36173",
    ),
    (
        "rnn_tied_smoothed",
        "--max_tokens_per_device 60 --token_batch_size 150 --clip_c 0 --learning_rate 0.001",
        "0.42895 0.59714 0.52278 0.39264 0.61784 0.53993 0.50248 0.48912 0.74852 0.55991",
    ),
    (
        "rnn",
        "--max_sentences_per_device 7 --batch_size 90 --loss_function per-token-cross-entropy "
        "--clip_c 0.1 --label_smoothing 0.1",
        "0.11626 0.11152 0.11253 0.11313 0.11582 0.12163 0.12175 0.11677 0.11127 0.11215",
    ),
]


@pytest.mark.parametrize("case, flags, losses", RECORDED, ids=["steps", "tokens", "sentences"])
def test_ten_losses(case, flags, losses, command, caplog, monkeypatch, tmp_path):
    monkeypatch.chdir(CASES)
    _, *arguments = json.loads((CASES / case / "commands.json").read_text())["losses.txt"].split()
    if WITH_PROGRESS in flags:
        arguments.remove("--no_reload_training_progress")
    command("train", *arguments, *flags.split(), "--model", tmp_path / "model")
    assert logged_losses(caplog.text) == pytest.approx(list(map(float, losses.split())), rel=1e-3)
