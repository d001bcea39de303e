"""Where train.py meets other programs: scripts, TensorBoard, and the function `nmt.train`."""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.util.event_pb2 import Event
from training_support import FROZEN, TRAINED, VALIDATION, arrays, models, progress, script

from nematus.errors import NematusError
from nematus.nmt import train
from support import CASES, ROOT, TEXT, logged_losses, run, toy_training


def test_preprocessing_rewrites_the_corpus_for_each_epoch(command, caplog, tmp_path):
    writer = script(
        tmp_path / "write; exit 1 $HOME",  # a shell would take this name apart
        f"cd {tmp_path}; echo $NEMATUS_SEED $NEMATUS_EPOCH >> calls\n"
        "test $NEMATUS_EPOCH = 2 && exit 3\n"
        f"for l in zh en; do head -$((80 + 80 * NEMATUS_EPOCH)) {TEXT}/train.$l > $l; done",
    )
    flags = ["--datasets", tmp_path / "zh", tmp_path / "en", "--preprocess_script", writer]
    with pytest.raises(NematusError, match="--preprocess_script .* exit status 3"):
        command("train", *toy_training(tmp_path), *flags)
    assert re.findall(r"Read (\d+) pairs", caplog.text) == ["80", "160"]
    assert (tmp_path / "calls").read_text() == "1 0\n1 1\n1 2\n"
    assert models(tmp_path) == ["model-3"]


def test_the_external_script_finds_one_file_that_translates_and_reloads(command, caplog, tmp_path):
    # It is slow, so each model must wait for it; and it fails, which must stop nothing.
    keeper = script(
        tmp_path / "keeper",
        f"cd {tmp_path}; echo $# >> calls; sleep 0.5; name=best_$(wc -l < calls)\n"
        "cp model.npz.dev.npz $name; cp model.npz.dev.npz.json $name.json; exit 2",
    )
    flags = ["--external_validation_script", keeper, "--valid_freq", 1, "--finish_after", 2]
    command("train", *toy_training(tmp_path, "model.npz"), *FROZEN, *flags)
    assert caplog.text.count("script failed with exit status 2") == 2
    assert (tmp_path / "calls").read_text() == "0\n0\n"
    assert [np.load(tmp_path / f"best_{n}")["time"] for n in (1, 2)] == [1, 2]
    translations = command("translate", "-m", tmp_path / "best_2", "-i", TEXT / "test.zh")
    assert translations == (CASES / "rnn/beam5.txt").read_text().splitlines()

    flags = ["--reload", tmp_path / "best_2", "--lrate", 0, "--finish_after", 1]
    command("train", *toy_training(tmp_path, "next"), *flags)
    name = "decoder/embedding/embeddings"
    np.testing.assert_equal(arrays(tmp_path / "next-1")[name], np.load(tmp_path / "best_2")[name])


def test_no_script_in_a_reloaded_config_is_run(command, tmp_path):
    marker = script(tmp_path / "marker", f"touch {tmp_path}/ran; echo 1")
    folder = shutil.copytree(CASES / "rnn", tmp_path / "given", copy_function=shutil.copyfile)
    config = json.loads((folder / "model-1500.json").read_text())
    for kind in ("valid", "preprocess", "external_validation"):
        config[f"{kind}_script"] = str(marker)
    (folder / "model-1500.json").write_text(json.dumps(config))
    flags = ["--reload", "--finish_after", 1501, *VALIDATION, "--valid_freq", 1]
    command("train", *toy_training(folder), *flags)
    assert len(progress(folder / "model-1501")["history_errs"]) == 1
    assert not (tmp_path / "ran").exists()


def test_the_script_gets_translations_as_the_flags_ask(command, tmp_path):
    source = tmp_path / "other.zh"
    source.write_text("".join((TEXT / "train.zh").read_text().splitlines(True)[:40]))
    scorer = script(tmp_path / "scorer", f'cp "$1" {tmp_path}/seen; echo 1')
    search = ["--beam_size", 3, "--normalization_alpha", 9, "--translation_maxlen", 8]
    flags = ["--valid_bleu_source_dataset", source, "--valid_script", scorer, "--valid_freq", 1]
    flags += ["--valid_batch_size", 7, "--finish_after", 1]
    command("train", *toy_training(tmp_path), *FROZEN, *flags, *search)
    translate = ["translate", "-m", CASES / "rnn/model-1500", "-i", source, *search]
    seen = (tmp_path / "seen").read_text().splitlines()
    assert seen == command(*translate) != command(*translate, "--normalization_alpha", 0)
    assert max(len(line.split()) for line in seen) == 7


def test_summaries(command, caplog, tmp_path):
    flags = ["--summaryFreq", 2, "--finish_after", 4, "--disp_freq", 1, "--batch_size", 600]
    flags += [*VALIDATION, "--valid_freq", 3, "--summary_dir", tmp_path / "board"]
    command("train", *toy_training(tmp_path), *flags)
    (path,) = (tmp_path / "board").glob("events.out.tfevents.*")
    events = map(Event.FromString, tf.data.TFRecordDataset(str(path)).as_numpy_iterator())
    found = {(each.step, v.tag): v.simple_value for each in events for v in each.summary.value}
    words = len((TEXT / "train.en").read_text().split()) + 600
    expected = {(3, "valid_cross_entropy"): progress(tmp_path / "model")["history_errs"][0]}
    for step in (2, 4):
        cost = logged_losses(caplog.text)[step - 1] * words / 600
        expected |= {(step, "mean_cost"): cost, (step, "t"): step, (step, "learning_rate"): 0.01}
    assert found == pytest.approx(expected)


def test_token_probabilities_answer_each_line_and_train_nothing(command, tmp_path):
    flags = ["--datasets", TEXT / "test.zh", TEXT / "test.en", "--maxlen", 3, "--batch_size", 5]
    flags += ["--use_dropout", "--print_per_token_pro", tmp_path / "out"]
    command("train", *toy_training(tmp_path), *TRAINED[:2], *flags)
    lists = list(map(json.loads, (tmp_path / "out").read_text().splitlines()))
    targets = (TEXT / "test.en").read_text().splitlines()
    assert list(map(len, lists)) == [len(line.split()) + 1 for line in targets]
    costs = np.loadtxt(CASES / "rnn/scores.txt")
    assert [-np.log(each).sum() for each in lists] == pytest.approx(costs, abs=1e-4, rel=1e-4)
    assert os.listdir(tmp_path) == ["out"]


def recipe(folder, **changes):
    """The keywords of the published factored recipe, with small sizes."""
    return {
        "saveto": str(folder / "model.npz"),
        "reload_": True,
        "datasets": [str(TEXT / "train.factors.zh"), str(TEXT / "train.en")],
        "valid_datasets": [str(TEXT / "test.factors.zh"), str(TEXT / "test.en")],
        "dictionaries": [str(TEXT / f"{name}.json") for name in ("zh", "pinyin", "tone", "en")],
        **{"factors": 3, "dim_per_factor": [6, 4, 2], "dim_word": 12, "dim": 8, "n_words": 30},
        **{"n_words_src": 20, "decay_c": 0.0, "clip_c": 1.0, "optimizer": "adadelta", "maxlen": 50},
        **{"validFreq": 1, "dispFreq": 1000, "saveFreq": 1, "sampleFreq": 10000, "finish_after": 3},
        **{"use_dropout": False, "dropout_embedding": 0.2, "dropout_source": 0.1, "lrate": 0.0001},
        **changes,
    }


def test_the_function_has_the_theano_meanings(tmp_path):
    loss = train(**recipe(tmp_path))
    assert loss == min(progress(tmp_path / "model.npz-3")["history_errs"])
    config = json.loads((tmp_path / "model.npz-3.json").read_text())
    assert (config["source_vocab_sizes"], config["batch_size"]) == ([20] * 3, 16)
    assert config["rnn_dropout_embedding"] == config["rnn_dropout_source"] == 0

    train(**recipe(tmp_path, use_dropout=True, overwrite=True, finish_after=4, clip_c=-1.0))
    assert models(tmp_path) == ["model.npz", "model.npz-4"]
    config = json.loads((tmp_path / "model.npz-4.json").read_text())
    rates = [config[f"rnn_dropout_{place}"] for place in ("hidden", "source", "target")]
    assert (rates, config["clip_c"]) == ([0.2, 0.1, 0], 0)


@pytest.mark.parametrize(
    "name, value",
    [
        ("encoder", "lstm"),
        ("weight_normalisation", True),
        ("deep_fusion_lm", "lm.npz"),
        ("enc_depth_bidirectional", 0),
        ("anneal_restarts", 2),
        ("objective", "RAML"),
        ("dim_wrod", 3),
    ],
)
def test_the_function_refuses_by_name_what_it_lacks(name, value, tmp_path):
    with pytest.raises(NematusError, match=name):
        train(**recipe(tmp_path, **{name: value}))


def test_a_theano_run_goes_on_in_place_and_keeps_its_files(tmp_path):
    originals = sorted((CASES / "theano_factors").glob("model.npz*"))
    for path in originals:
        shutil.copyfile(path, tmp_path / path.name)
    saved = json.loads(originals[1].read_text())
    names = ("dim", "dim_word", "dim_per_factor", "factors", "n_words", "n_words_src")
    names += ("layer_normalisation", "tie_decoder_embeddings")
    keywords = {name: saved[name] for name in names}
    keywords["dictionaries"] = [CASES / path for path in saved["dictionaries"]]
    loss = train(**recipe(tmp_path, **keywords, optimizer="sgd", lrate=0, validFreq=9))
    assert loss == pytest.approx(np.loadtxt(CASES / "theano_factors/scores.txt").mean(), rel=1e-4)
    for path in originals:
        assert (tmp_path / "model.npz.earlier-1" / path.name).read_bytes() == path.read_bytes()


def test_a_recipe_imports_nmt_from_its_folder_in_the_c_locale(tmp_path):
    keywords = recipe(tmp_path / "模型", finish_after=1, sampleFreq=1, translation_maxlen=3)
    (tmp_path / "config.py").write_text(f"from nmt import train\nprint(train(**{keywords!r}))")
    environment = {"PYTHONPATH": str(ROOT / "nematus"), "LC_ALL": "C", "PATH": os.environ["PATH"]}
    result = subprocess.run(
        [sys.executable, "config.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert re.search("INFO: SOURCE: [一-龥]", result.stderr), result.stderr
    assert [float(result.stdout)] == progress(tmp_path / "模型/model.npz")["history_errs"]


def test_nmt_is_train_under_another_name():
    assert "--valid_script" in run("nematus/nmt.py", "--help").stdout
    assert os.access(ROOT / "nematus/nmt.py", os.X_OK)
