import json
import shutil
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import pytest
import tensorflow as tf
from saved_models import (
    DROP,
    close_to,
    copy_case,
    edit_config,
    lines_of,
    random_model,
    same_weights,
    weights_of,
)

from nematus.checkpoint.arrays import Checkpoint, write_arrays, write_npz
from nematus.config.saved import SavedConfig
from nematus.errors import NematusError
from nematus.inference.saved_model import SavedModel, named_weights, read_model
from nematus.models.building import new_model
from nematus.text.pipeline import Pipeline
from nematus.text.vocabulary import Vocabulary
from support import CASES, ROOT, TEXT, logged_losses, shared

FORMAT_1 = ROOT / "test" / "samples" / "format_1"
SMALL = {
    **dict.fromkeys(["dim", "state_size", "dim_word", "embedding_size"], 8),
    **dict.fromkeys(["n_words", "n_words_src", "target_vocab_size"], 20),
    "target_embedding_size": 8,
    "transformer_ffn_hidden_size": 8,
    "dim_per_factor": [8],
    "source_vocab_sizes": [20],
}


def stored(prefix):
    reader = tf.train.load_checkpoint(str(prefix))
    return {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}


@pytest.mark.parametrize(
    "name, expected",
    [
        ("2017-05_theano_rnn", {"theano_compat": True, "source_vocab_sizes": [60000]}),
        ("2018-06_tf03_rnn_fork_key", {"tie_decoder_embeddings": True, "state_size": 1024}),
        ("2018-06_tf03_rnn_layernorm", {"rnn_layer_normalization": True, "theano_compat": False}),
        ("2018-07_tf03_rnn_deep_relpaths", {"rnn_dec_depth": 2, "rnn_dropout_hidden": 0}),
        ("2021-05_tf05_transformer", {"transformer_enc_depth": 4, "transformer_dropout_attn": 0.1}),
    ],
)
def test_real_configs_translate_at_reduced_size(name, expected, command, tmp_path):
    model = tmp_path / "model.npz"
    options = SavedConfig.read(shutil.copyfile(shared(f"configs/{name}.npz.json"), f"{model}.json"))
    assert {key: getattr(options.options, key) for key in expected} == expected
    config = edit_config(model, **{k: SMALL[k] for k in SMALL.keys() & edit_config(model)})
    write_arrays(str(model), named_weights(new_model(SavedConfig.read(options.path).options, 1)))
    for recorded, ours in zip(config["dictionaries"], ["zh.json", "en.json"], strict=True):
        with pytest.raises(NematusError, match=f"{recorded} is missing; put a copy beside"):
            SavedModel.open(str(model))
        shutil.copy(TEXT / ours, tmp_path / PurePosixPath(recorded).name)
    arguments = ("-m", model, "-i", TEXT / "test.zh", "--translation_maxlen", 3, "-k", 2)
    assert len(command("translate", *arguments)) == 16


def test_model_version_0_1_has_its_own_names(tmp_path):
    model = random_model(tmp_path / "model", rnn_layer_normalization=True)
    weights = weights_of(model)
    renames = {
        "forward-stack/level0/gru0": "forwardEncoder",
        "backward-stack/level0/gru0": "backwardEncoder",
        "base/gru0/": "",
        "base/attention/": "",
        "decoder/embedding": "decoder/y_embeddings_layer",
    }
    old = {}
    for name, values in weights.items():
        for new, former in renames.items():
            name = name.replace(new, former)
        if "/gru1/" in name:
            _, _, _, weight, *rest = name.split("/")
            name = "/".join(["decoder", f"{weight}_1", *rest])
        old |= {name: values, f"{name}/Adam_1": values + 1}
    write_arrays(str(model), old)
    edit_config(model, model_version=DROP, source_vocab_sizes=DROP, source_vocab_size=29)
    assert same_weights(weights_of(model), weights)
    bias = "decoder/base/gru1/gates_bias"
    assert np.array_equal(Checkpoint(str(model)).read(f"{bias}/Adam_1", (16,)), weights[bias] + 1)


def test_smoothed_weights_are_used_if_the_config_and_the_checkpoint_have_them(tmp_path):
    model = copy_case("rnn_tied_smoothed", tmp_path)
    arrays, smoothed = stored(model), weights_of(model)
    plain = {name: arrays[name] for name in smoothed}
    assert same_weights(smoothed, {name: arrays[f"{name}_smooth"] for name in smoothed})
    edit_config(model, exponential_smoothing=0)
    assert same_weights(weights_of(model), plain)
    edit_config(model, exponential_smoothing=0.02)
    write_arrays(str(model), plain)
    assert same_weights(weights_of(model), plain)
    del arrays["decoder/base/gru1/gates_bias_smooth"]
    write_arrays(str(model), arrays)
    with pytest.raises(NematusError, match="it has no decoder/base/gru1/gates_bias_smooth"):
        weights_of(model)


def test_one_file_under_any_name_is_a_model(tmp_path):
    model, copy = copy_case("rnn", tmp_path), tmp_path / "model.npz.best_bleu"
    write_npz(str(copy), stored(model))
    shutil.copy(f"{model}.json", f"{copy}.json")
    assert same_weights(weights_of(copy), weights_of(model))


def test_each_dictionary_is_parsed_once(monkeypatch, tmp_path):
    model, parsed, load = random_model(tmp_path / "model"), [], Vocabulary.load
    monkeypatch.setattr(Vocabulary, "load", lambda *given: parsed.append(given[0]) or load(*given))
    SavedModel.open(str(model))
    assert parsed == [str(TEXT / "zh.json"), str(TEXT / "en.json")]


def test_the_digest_chooses_among_dictionaries(tmp_path):
    model = random_model(tmp_path / "model")
    (tmp_path / "other").mkdir()
    other = shutil.copy(TEXT / "old.zh.json", tmp_path / "other" / "zh.json")
    edit_config(model, dictionaries=[str(other), "C:\\data\\en.json"])
    shutil.copy(TEXT / "en.json", tmp_path)
    with pytest.raises(NematusError, match="other/zh.json has changed since training"):
        SavedModel.open(str(model))
    own = shutil.copy(TEXT / "zh.json", tmp_path)
    assert SavedModel.open(str(model)).options.dictionaries[0] == own


@pytest.mark.parametrize(
    "case, change, message",
    [
        ("rnn", {"state_size": 10**12}, r"has shape \[\d+, \d+\], not"),
        ("rnn", {"target_vocab_size": 10**15}, "has shape"),
        ("rnn", {"rnn_enc_depth": 10**12}, "too few arrays for --rnn_enc_depth"),
        ("rnn", {"softmax_mixture_size": 10**12}, "does not fit"),
        ("rnn", {"factors": 10**12}, "--dictionaries needs"),
        ("rnn", {"dictionaries": ["/dev/zero", "en.json"]}, "/dev/zero is missing"),
        ("rnn_stacked", {"rnn_dec_depth": 1}, "no use for its decoder/high"),
        ("transformer", {"transformer_dec_depth": 10**12}, "too few arrays"),
        ("transformer", {"transformer_ffn_hidden_size": 10**12}, "has shape"),
        ("transformer", {"tie_decoder_embeddings": False}, "it has no"),
        ("transformer_factors", {"transformer_enc_depth": 1}, "does not fit"),
        ("theano_deep", {"n_words_src": 10**12}, "its Wemb has shape"),
        ("theano_deep", {"layer_normalisation": False}, "no use for its decoder_U_ln"),
        ("rnn", {"format_version": 2}, "format 2 is too new; please upgrade"),
        ("rnn", {"model_version": 0.3}, "model_version 0.3 is too new"),
        ("rnn", {"rnn_dropout_hidden": 10**400}, "model-1500.json: "),
        ("rnn", {"state_size": "big"}, "model-1500.json: --state_size cannot be 'big'"),
    ],
)
def test_a_config_that_does_not_fit(case, change, message, tmp_path):
    edit_config(model := copy_case(case, tmp_path), **change)
    with pytest.raises(NematusError, match=message):
        weights_of(model)


@pytest.mark.parametrize(
    "case, change",
    [
        ("transformer", {"transformer_num_heads": 4}),
        ("rnn", {"output_hidden_activation": "relu"}),
        ("rnn_stacked", {"theano_compat": True}),
    ],
)
def test_options_that_the_shapes_do_not_show_must_fit_too(case, change):
    saved = SavedModel.open(str(CASES / case / "model-1500"))
    with pytest.raises(NematusError, match=f"does not fit the options: --{next(iter(change))}"):
        read_model(replace(saved.options, **change), Checkpoint(saved.prefix))


@pytest.mark.parametrize("part", [".index", ".data-00000-of-00001"])
@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:40] + b[60:39:-1] + b[61:]]
)
def test_a_damaged_checkpoint_is_named(part, damage, tmp_path):
    model = random_model(tmp_path / "model")
    file = tmp_path / f"model{part}"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(NematusError, match=f"{model}.* damaged"):
        weights_of(model)


def test_no_script_in_a_config_is_run(command, tmp_path):
    model, script = copy_case("rnn", tmp_path), tmp_path / "script"
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    script.chmod(0o755)
    keys = ("valid_script", "preprocess_script", "external_validation_script")
    edit_config(model, **dict.fromkeys(keys, str(script)))
    command(
        "train",
        *("--datasets", TEXT / "train.zh", TEXT / "train.en"),
        *("--valid_datasets", TEXT / "test.zh", TEXT / "test.en", "--valid_freq", 1),
        *("--dictionaries", TEXT / "zh.json", TEXT / "en.json", "--dim_word", 12, "--dim", 14),
        *("--reload", model, "--no_reload_training_progress", "--finish_after", 1),
        *("--model", tmp_path / "on"),
    )
    assert not (tmp_path / "ran").exists()
    assert str(script) not in (tmp_path / "on-1.json").read_text()


def test_format_1_translates_and_scores_as_it_did(command):
    model = FORMAT_1 / "model-300"
    source, target = FORMAT_1 / "train.zh", FORMAT_1 / "train.en"
    translations = command("translate", "-m", model, "--raw", "-i", FORMAT_1 / "raw.zh")
    assert translations == lines_of(FORMAT_1 / "translations.txt")
    scores = command("score", "-m", model, "-s", source, "-t", target)
    assert list(map(float, scores)) == close_to(lines_of(FORMAT_1 / "scores.txt"))
    pipeline = Pipeline.load(FORMAT_1 / "pipeline.json")
    prepared = list(map(pipeline.encode_source, lines_of(FORMAT_1 / "raw.zh")))
    assert prepared == lines_of(source)[:5]


def test_format_1_trains_on(command, caplog, tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "moved")
    command(
        "train",
        *("--datasets", folder / "train.zh", folder / "train.en", "--dictionaries"),
        *(folder / f"train.{name}.json" for name in ("zh.0", "zh.1", "zh.2", "en")),
        *("--factors", 3, "--bag_factors", 1, 2, "--dim_per_factor", 6, 2, 2),
        *("--embedding_size", 10, "--state_size", 8, "--tie_decoder_embeddings"),
        *("--batch_size", 20, "--learning_rate", 0.03, "--finish_after", 302, "--disp_freq", 1),
        *("--model", folder / "model", "--reload"),
    )
    assert logged_losses(caplog.text) == close_to(lines_of(FORMAT_1 / "losses.txt"))
    assert (folder / "model-302.pipeline.json").exists()


def test_a_newer_pipeline_is_refused(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "moved")
    path = folder / "model-300.pipeline.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"pipeline_format": 2}))
    with pytest.raises(NematusError, match="please upgrade"):
        SavedModel.open(str(folder / "model-300")).load_pipeline()
