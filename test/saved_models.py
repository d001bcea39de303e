"""Saved models for tests: copies of the parity cases, and new ones with random weights."""

import json
import shutil

import numpy as np
import pytest

from nematus.checkpoint.arrays import write_arrays
from nematus.config.model import ModelOptions
from nematus.config.saved import config_of
from nematus.corpus.encoding import Codec
from nematus.inference.saved_model import SavedModel, named_weights
from nematus.models.building import new_model
from support import CASES, TEXT

DROP = object()


def edit_config(prefix, **changes):
    path = prefix.with_name(prefix.name + ".json")
    config = json.loads(path.read_bytes()) | changes
    path.write_text(json.dumps({k: v for k, v in config.items() if v is not DROP}))
    return config


def copy_case(case, folder):
    """The model, with its dictionaries beside it."""
    shutil.copytree(CASES / case, folder, dirs_exist_ok=True)
    prefix = folder / ("model.npz" if case.startswith("theano") else "model-1500")
    for dictionary in edit_config(prefix)["dictionaries"]:
        shutil.copy(CASES / dictionary, folder)
    return prefix


def random_model(prefix, dictionaries=("zh.json", "en.json"), **settings):
    """No weight is left at 0 or 1, so that each has an effect."""
    settings = {"embedding_size": 8, "state_size": 8} | settings
    options = ModelOptions(dictionaries=[str(TEXT / name) for name in dictionaries], **settings)
    codec = Codec.load(options)
    options, random = codec.sized(options), np.random.default_rng(1)
    arrays = {
        name: random.normal(0, 0.5, values.shape).astype(np.float32)
        for name, values in named_weights(new_model(options, 1)).items()
    }
    write_arrays(str(prefix), arrays)
    config = config_of(options, codec.vocabularies)
    prefix.with_name(prefix.name + ".json").write_text(json.dumps(config))
    return prefix


def weights_of(prefix):
    return named_weights(SavedModel.open(str(prefix)).load())


def same_weights(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[k], second[k]) for k in first)


def costs(command, model, source="test.zh"):
    lines = command("score", "-m", model, "-s", TEXT / source, "-t", TEXT / "test.en")
    return list(map(float, lines))


def close_to(values):
    return pytest.approx(list(map(float, values)), rel=1e-4, abs=1e-4)


def lines_of(path):
    return path.read_text(encoding="utf-8").splitlines()
