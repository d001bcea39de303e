"""The effects of those flags of the original that no test of a larger feature shows."""

import json
import logging
import shutil

import pytest
from toy_models import RNN, lines_of
from training_support import FROZEN, VALIDATION, arrays, progress, script

from nematus.cli import translate
from nematus.errors import NematusError
from nematus.inference.scorer import Scorer
from support import TEXT, toy_training, write_lines

TRANSFORMER = ["--model_type", "transformer", "--state_size", 12, "--transformer_num_heads", 2]
TRANSFORMER += ["--transformer_enc_depth", 1, "--transformer_dec_depth", 1]


@pytest.fixture
def scored(monkeypatch):
    """Each batch that is scored."""
    batches, batch_costs = [], Scorer.batch_costs

    def watched(self, pairs):
        batches.append(pairs)
        return batch_costs(self, pairs)

    monkeypatch.setattr(Scorer, "batch_costs", watched)
    return batches


def test_sides_vocabularies_and_validation_batches(command, caplog, scored, tmp_path):
    flags = [
        *("--source_dataset", TEXT / "train.zh", "--target_dataset", TEXT / "train.en"),
        *("--valid_source_dataset", TEXT / "test.zh", "--valid_target_dataset", TEXT / "test.en"),
        *("--dictionaries", TEXT / "zh.json", TEXT / "en.json", "--model", tmp_path / "model"),
        *("--source_vocab_sizes", 20, "--target_vocab_size", 25, "--embedding_size", 6),
        *("--state_size", 4, "--valid_freq", 1, "--valid_batch_size", 6, "--finish_after", 1),
    ]
    command("train", *flags)
    for count, name in ((600, "train"), (16, "test")):
        assert f"Read {count} pairs from {TEXT}/{name}.zh and {TEXT}/{name}.en" in caplog.text
    saved = arrays(tmp_path / "model-1")
    shapes = [saved[f"{side}/embedding/embeddings"].shape for side in ("encoder", "decoder")]
    assert shapes == [(20, 6), (25, 6)]
    assert sorted(map(len, scored)) == [4, 6, 6]

    scored.clear()
    command("train", *flags, "--valid_token_batch_size", 1)
    assert list(map(len, scored)) == [1] * 16


def test_validation_samples_for_a_script_in_the_working_folder(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    scorer = script(tmp_path / "scorer", 'cp "$1" seen; echo 1').name
    search = ["--translation_strategy", "sampling", "--sampling_temperature", 3, "--beam_size", 1]
    flags = [*VALIDATION, "--valid_script", scorer, "--valid_freq", 1, "--finish_after", 1]
    command("train", *toy_training(tmp_path), *FROZEN, *flags, *search)
    again = ["translate", "-m", RNN, "-i", TEXT / "test.zh", "--seed", 1, *search]
    seen = lines_of(tmp_path / "seen")
    assert seen == command(*again) != command(*again, "--sampling_temperature", 1)


@pytest.mark.parametrize(
    "flags",
    [
        ["--transformer_enc_depth", 2],
        [*TRANSFORMER, "--rnn_dec_depth", 2],
        [*TRANSFORMER, "--rnn_use_dropout"],
        [*TRANSFORMER, "--theano_compat"],
    ],
)
def test_flags_of_the_other_architecture_are_refused(flags, command, tmp_path):
    flag = [word for word in flags if isinstance(word, str)][-1]
    with pytest.raises(NematusError, match=f"{flag} cannot go with --model_type"):
        command("train", *toy_training(tmp_path), *flags)


@pytest.mark.parametrize(
    "flags",
    [
        [*TRANSFORMER, "--output_hidden_activation", "relu"],
        ["--layer_normalisation_type", "rmsnorm"],
    ],
)
def test_idle_model_flags_are_pointed_out(flags, command, caplog, tmp_path):
    with pytest.raises(NematusError, match="missing"):
        command("train", *toy_training(tmp_path), *flags, "--datasets", "missing", "missing")
    assert f"{flags[-2]} has no effect" in caplog.text


def test_a_run_cannot_replace_its_prior(command, tmp_path):
    prior = ["--prior_model", tmp_path / "model", "--map_decay_c", 1]
    with pytest.raises(NematusError, match="would replace --prior_model"):
        command("train", *toy_training(tmp_path), *prior)


def test_a_prior_is_checked_like_a_reloaded_model(command, tmp_path):
    flags = [*toy_training(tmp_path), "--prior_model", RNN, "--finish_after", 1]
    with pytest.raises(NematusError, match="--output_hidden_activation is relu, but tanh"):
        command("train", *flags, "--output_hidden_activation", "relu")

    command("train", *flags)
    dictionary = json.loads((TEXT / "zh.json").read_bytes())
    dictionary["不"], dictionary["要"] = dictionary["要"], dictionary["不"]
    other = write_lines(tmp_path / "other.json", [json.dumps(dictionary)])
    flags += ["--prior_model", tmp_path / "model-1", "--dictionaries", other, TEXT / "en.json"]
    with pytest.raises(NematusError, match="other.json is not the dictionary"):
        command("train", *flags)


def test_a_step_that_is_ahead_of_the_updates_is_saved_so(command, tmp_path):
    """The original's --no_reload_training_progress leaves its models in this state."""
    for path in RNN.parent.glob(f"{RNN.name}.*"):
        shutil.copyfile(path, tmp_path / path.name)
    write_lines(tmp_path / f"{RNN.name}.progress.json", ['{"uidx": 10}'])
    flags = ["--reload", tmp_path / RNN.name, "--finish_after", 11]
    command("train", *toy_training(tmp_path, "next"), *flags)
    assert arrays(tmp_path / "next-11")["time"] == 1501


@pytest.mark.parametrize("name", ["score", "rescore"])
def test_the_batch_size_of_scoring(name, command, scored, tmp_path):
    listed = [f"{n} ||| {line}" for n, line in enumerate(lines_of(TEXT / "test.en"))]
    path = write_lines(tmp_path / "list", listed)
    targets = ["-t", TEXT / "test.en"] if name == "score" else ["-i", path]
    command(name, "-m", RNN, "-s", TEXT / "test.zh", *targets, "-b", 6, "-p", 1)
    assert sorted(map(len, scored)) == [4, 6, 6]


def test_verbose_logs_the_models_options(caplog, monkeypatch):
    def stop(_):
        raise InterruptedError

    monkeypatch.setattr("nematus.inference.saved_model.SavedModel.load", stop)
    for flags in ([], ["-v"]):
        with caplog.at_level(logging.INFO, "nematus"), pytest.raises(InterruptedError):
            caplog.handler.setLevel(logging.DEBUG)
            translate.main(["-m", str(RNN), "-i", str(TEXT / "test.zh"), *flags])
        assert ("state_size=14" in caplog.text) == bool(flags)


@pytest.mark.parametrize("limit", [["--finish_after", 8], ["--max_epochs", 1]])
def test_a_linear_schedule_validates_its_last_update(limit, command, tmp_path, monkeypatch):
    losses = iter([2.0, 1.0])
    monkeypatch.setattr("nematus.training.update.Updater.__call__", lambda *_: 1.0)
    monkeypatch.setattr("nematus.training.validation.measure", lambda *_: {"": next(losses)})
    flags = [*VALIDATION, "--valid_freq", 5, "--learning_schedule", "linear", *limit]
    command("train", *toy_training(tmp_path), *flags)
    assert progress(tmp_path / "model")["uidx"] == 8


def test_resuming_computes_only_the_updates_that_remain(command, tmp_path, monkeypatch):
    updates = []
    monkeypatch.setattr(
        "nematus.training.update.Updater.__call__",
        lambda _, pairs, seed, update: updates.append((update, pairs)) or 1.0,
    )
    flags = [*toy_training(tmp_path), "--reload", "--finish_after"]
    command("train", *flags, 5)
    command("train", *flags, 7)
    command("train", *flags, 7, "--model", tmp_path / "unbroken")
    assert updates[:7] == updates[7:]
