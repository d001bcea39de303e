"""Training in narrow precisions, and the path that a GPU takes."""

import numpy as np
import pytest
import tensorflow as tf
from bigrams import CODEC, PAIRS, Run

from nematus.corpus.encoding import Pair
from nematus.errors import NematusError
from nematus.training.gradients import Gradients
from support import CASES, logged_losses, recorded


@pytest.mark.parametrize(
    "case, flags",
    [
        ("rnn_factors", ["--precision", "bfloat16"]),
        ("rnn", ["--precision", "float16", "--xla", "step"]),
        ("transformer_factors", ["--precision", "bfloat16", "--xla", "step"]),
    ],
)
def test_losses_stay_close_and_checkpoints_stay_float32(
    case, flags, command, caplog, tmp_path, monkeypatch
):
    monkeypatch.chdir(CASES)
    arguments, expected = recorded(case, "losses.txt")
    command(*arguments, *flags, "--finish_after", 4, "--model", tmp_path / "model")
    gaps = np.abs(np.divide(logged_losses(caplog.text), np.array(expected[:4], float)) - 1)
    assert 1e-5 < gaps.max() < 0.03
    types = tf.train.load_checkpoint(tmp_path / "model-4").get_variable_to_dtype_map()
    assert set(types.values()) == {tf.float32}


def test_an_overflow_halves_the_loss_scale_and_skips_no_update(monkeypatch, tmp_path):
    plain, scaled = Run("--decay_c", 0.1), Run("--decay_c", 0.1, "--precision", "float16")
    expected, compute = plain.update(), Gradients.__call__

    def overflowing(self, sub_batches, seed, update, scale):
        return compute(self, sub_batches, seed, update, np.nan if scale > 1024 else scale)

    monkeypatch.setattr(Gradients, "__call__", overflowing)
    assert scaled.update() == pytest.approx(expected)
    assert np.allclose(scaled.table, plain.table)
    resumed = Run("--precision", "float16", reload=scaled.save(tmp_path / "model"))
    assert resumed.arrays()["loss_scale"] == 1024

    scaled.model.table.assign(np.full_like(scaled.table, np.nan))
    with pytest.raises(NematusError, match="not finite"):
        scaled.update(PAIRS)


def test_an_epoch_of_many_lengths_needs_few_compilations():
    run, random = Run("--xla", "step", "--batch_size", 8), np.random.default_rng(0)
    for longest in random.integers(1, 100, 150):
        lengths = random.integers(1, longest + 1, (random.integers(1, 9), 2))
        run.update([Pair(CODEC.encode_source("a " * s, "", 0), [3] * t) for s, t in lengths])
    # One for each length of 8, 16, 24, 32, 48, 64, 96 and 128.
    assert run.updater.gradients.of_shard.experimental_get_tracing_count() <= 8
