import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from saved_models import (
    DROP,
    close_to,
    copy_case,
    costs,
    edit_config,
    lines_of,
    random_model,
    same_weights,
    weights_of,
)
from theano_reference import sentence_cost

from nematus.checkpoint.arrays import Checkpoint
from nematus.errors import NematusError
from nematus.inference.saved_model import SavedModel
from support import CASES, TEXT, logged_losses

SOURCES = {"theano_deep": "test.zh", "theano_factors": "test.factors.zh"}
OLD_DICTIONARIES = ("old.zh.json", "old.en.json")
OLD_DROPOUT = {
    "use_dropout": True,
    "model_version": DROP,
    "dropout_embedding": 0.2,
    "dropout_hidden": 0.3,
    "dropout_source": 0.1,
    "dropout_target": 0.15,
}
STACKED = {
    "theano_compat": True,
    "rnn_layer_normalization": True,
    "rnn_enc_depth": 2,
    "rnn_dec_depth": 3,
    "rnn_enc_transition_depth": 2,
    "rnn_dec_base_transition_depth": 3,
    "rnn_dec_high_transition_depth": 2,
    "rnn_dec_deep_context": True,
}


def reference_costs(model, source="test.zh"):
    """What Theano's equations give, reading the files as Theano does."""
    arrays, config = dict(np.load(model)), edit_config(model)
    *factors, words = (json.loads((CASES / name).read_bytes()) for name in config["dictionaries"])

    def ids(tokens, dictionary, size):
        return [n if (n := dictionary.get(token, 1)) < size else 1 for token in tokens] + [0]

    def cost(line, translation):
        columns = zip(*(token.split("|") for token in line.split()), strict=True)
        rows = [ids(*each, config["n_words_src"]) for each in zip(columns, factors, strict=True)]
        target = ids(translation.split(), words, config["n_words"])
        return sentence_cost(arrays, config, np.array(rows).T, target)

    return list(map(cost, lines_of(TEXT / source), lines_of(TEXT / "test.en"), strict=True))


def convert(command, direction, model, output):
    command("theano_tf_convert", f"--from_{direction}", "--in", model, "--out", output)
    return output


@pytest.mark.parametrize("case", SOURCES)
def test_scores_are_those_that_theano_printed(case, command, tmp_path):
    model, expected = copy_case(case, tmp_path), close_to(lines_of(CASES / case / "scores.txt"))
    assert costs(command, model, SOURCES[case]) == expected
    assert reference_costs(model, SOURCES[case]) == expected


@pytest.mark.parametrize("case", SOURCES)
def test_conversion_there_and_back(case, command, tmp_path):
    model = copy_case(case, tmp_path)
    converted = convert(command, "theano", model, tmp_path / "new" / "tf")
    assert same_weights(weights_of(converted), weights_of(model))
    convert(command, "tf", converted, tmp_path / "back")
    before, after = dict(np.load(model)), dict(np.load(tmp_path / "back.npz"))
    assert same_weights(before | {"decoder_c_tt": np.zeros(1)}, after)
    assert same_weights(weights_of(tmp_path / "back.npz"), weights_of(model))


@pytest.mark.parametrize(
    "settings, source",
    [
        (STACKED, "test.zh"),
        ({"rnn_enc_depth": 3, "rnn_enc_transition_depth": 2}, "test.zh"),
        (
            {
                "dictionaries": ("zh.json", "pinyin.json", "tone.json", "old.en.json"),
                "factors": 3,
                "dim_per_factor": [4, 2, 2],
                "source_vocab_sizes": [20, 9, 5],
            },
            "test.factors.zh",
        ),
    ],
)
def test_theano_computes_the_same_with_our_model(settings, source, command, tmp_path):
    model = random_model(tmp_path / "ours", **{"dictionaries": OLD_DICTIONARIES} | settings)
    converted = convert(command, "tf", model, tmp_path / "theirs.npz")
    assert costs(command, model, source) == close_to(reference_costs(converted, source))


@pytest.mark.parametrize(
    "settings",
    [
        STACKED,
        {"tie_decoder_embeddings": True},
        {
            "tie_decoder_embeddings": True,
            "tie_encoder_decoder_embeddings": True,
            "source_vocab_sizes": [25],
            "target_vocab_size": 25,
        },
    ],
)
def test_the_first_models_scale_for_dropout_at_test_time(settings, command, tmp_path):
    ours = random_model(tmp_path / "ours", OLD_DICTIONARIES, **settings)
    model = convert(command, "tf", ours, tmp_path / "theirs.npz")
    edit_config(model, **OLD_DROPOUT)
    assert costs(command, model) == close_to(reference_costs(model))
    converted = convert(command, "theano", model, tmp_path / "tf")
    shutil.copy(f"{model}.json", f"{converted}.json")  # as the original's users must
    assert same_weights(weights_of(converted), weights_of(model))
    edit_config(model, model_version=0.1)
    assert same_weights(weights_of(model), weights_of(ours))


def test_a_config_of_2016_gets_theanos_defaults(tmp_path):
    model = copy_case("theano_factors", tmp_path)
    expected = weights_of(model)
    kept = (
        "dim",
        "dim_word",
        "n_words",
        "n_words_src",
        "factors",
        "dim_per_factor",
        "dictionaries",
    )
    edit_config(model, **{key: DROP for key in edit_config(model) if key not in kept})
    assert same_weights(weights_of(model), expected)


def test_training_goes_on_from_a_theano_model(command, caplog, tmp_path):
    model = copy_case("theano_deep", tmp_path)
    command(
        "train",
        *("--datasets", TEXT / "train.zh", TEXT / "train.en", "--dictionaries"),
        *(TEXT / name for name in OLD_DICTIONARIES),
        *("--dim_word", 12, "--dim", 14, "--layer_normalisation", "--tie_decoder_embeddings"),
        *("--enc_recurrence_transition_depth", 2, "--dec_base_recurrence_transition_depth", 3),
        *("--reload", model, "--model", tmp_path / "on", "--lrate", 0),
        *("--finish_after", 1, "--dispFreq", 1),
    )
    assert logged_losses(caplog.text)[0] < 0.5
    assert same_weights(weights_of(tmp_path / "on-1"), weights_of(model))
    assert "embedding_size" not in edit_config(tmp_path / "on-1")  # how the original knows


@pytest.mark.parametrize(
    "change, name",
    [
        ({"encoder": "lstm"}, "LSTM"),
        ({"decoder": "lstm_cond"}, "LSTM"),
        ({"dec_depth": 2, "decoder_deep": "gru_cond"}, "LSTM cells or attention in higher"),
        ({"deep_fusion_lm": "lm.npz"}, "deep fusion"),
        ({"weight_normalisation": True}, "weight normalisation"),
        ({"enc_depth": 2, "enc_depth_bidirectional": 1}, "one-way encoder levels"),
        ({"multilingual": True}, "multilingual"),
    ],
)
def test_theano_only_features_are_refused_by_name(change, name, tmp_path):
    edit_config(model := copy_case("theano_deep", tmp_path), **change)
    with pytest.raises(NematusError, match=f"model.npz.json: only the Theano version has {name}"):
        SavedModel.open(str(model))


@pytest.mark.parametrize(
    "case, message",
    [
        ("transformer", "a Transformer"),
        ("rnn_stacked", "--rnn_dec_depth above 1 without --theano_compat"),
        ("rnn_lexical_rmsnorm", "--rnn_lexical_model.*RMS"),
        ("rnn_softmax_mixture", "--softmax_mixture_size"),
    ],
)
def test_what_theano_cannot_express_is_refused(case, message, command, tmp_path):
    with pytest.raises(NematusError, match=f"cannot express.*{message}"):
        convert(command, "tf", CASES / case / "model-1500", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_conversion_loses_no_file(command, tmp_path):
    model = copy_case("theano_deep", tmp_path)
    for output in (model, tmp_path / "old.zh"):
        with pytest.raises(NematusError, match="would overwrite"):
            convert(command, "theano", model, output)
    original = model.read_bytes()
    convert(command, "tf", CASES / "rnn" / "model-1500", model)
    assert (tmp_path / "model.npz.earlier-1" / "model.npz").read_bytes() == original


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_object_arrays_are_never_unpickled(tmp_path):
    model, sign = copy_case("theano_deep", tmp_path), tmp_path / "ran"
    arrays, trap = dict(np.load(model)), np.array(Touch(sign), object)
    np.savez(model, **arrays, zipped_params=trap, history_errs=[], uidx=7, adam_t=1.0)
    assert weights_of(model)
    np.savez(model, **arrays | {"encoder_W": trap})
    with pytest.raises(NematusError, match="it has no encoder_W"):
        weights_of(model)
    assert not sign.exists()


def test_pickled_configs_and_dictionaries_get_the_way_out(tmp_path):
    model, sign = copy_case("theano_deep", tmp_path), tmp_path / "ran"
    for name in ("words.pkl", "model.npz.pkl"):
        (tmp_path / name).write_bytes(pickle.dumps(Touch(sign), protocol=0))
    edit_config(model, dictionaries=["/elsewhere/words.pkl", "old.en.json"])
    with pytest.raises(NematusError, match="words.pkl is a pickle.*convert it with"):
        SavedModel.open(str(model))
    (tmp_path / "old.zh.json").rename(tmp_path / "words.json")
    assert SavedModel.open(str(model)).options.dictionaries[0] == str(tmp_path / "words.json")
    (tmp_path / "model.npz.json").unlink()
    with pytest.raises(NematusError, match="model.npz.pkl is a pickle.*convert it with"):
        SavedModel.open(str(model))
    assert not sign.exists()


def test_a_damaged_npz_is_named(tmp_path):
    model = copy_case("theano_deep", tmp_path)
    whole, values = (
        model.read_bytes(),
        Checkpoint(str(model)).read("decoder/base/gru0/gates_bias", (28,)),
    )
    for damaged in (whole[:30_000], whole.replace(values.tobytes(), values[::-1].tobytes())):
        model.write_bytes(damaged)
        with pytest.raises(NematusError, match="model.npz is damaged"):
            weights_of(model)
