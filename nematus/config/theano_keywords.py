"""From the keyword arguments of the Theano version's `nmt.train` to the options of train.py."""

import os
from collections.abc import Mapping
from typing import Any

from nematus.config.option import options_of
from nematus.config.training import LATEST_CHECKPOINT, TrainingOptions
from nematus.errors import NematusError
from nematus.text.vocabulary import Vocabulary

_DEFAULTS = {
    "saveto": "model.npz",
    "batch_size": 16,
    "valid_batch_size": 16,
    "clip_c": 0.0,
    "beam_freq": 0,
}
_RENAMED = {"mrt_samples": "samplesN"}
_DROPOUT_RATES = [f"dropout_{place}" for place in ("embedding", "hidden", "source", "target")]

# Features that only the Theano version has, each with the value that leaves it off.
_THEANO_ONLY = {
    "encoder": "gru",
    "decoder": "gru_cond",
    "decoder_deep": "gru",
    "weight_normalisation": False,
    "deep_fusion_lm": None,
    "concatenate_lm_decoder": False,
    "use_domain_interpolation": False,
    "multilingual": False,
    "anneal_restarts": 0,
    "encoder_truncate_gradient": -1,
    "decoder_truncate_gradient": -1,
    "mrt_samples_meanloss": 10,
    "model_version": 0.1,
}
# Settings of those features, which do nothing while they are off.
_THEIR_SETTINGS = ("domain_interpolation_", "raml_", "anneal_decay", "language_source_target")


def from_keywords(keywords: Mapping[str, Any]) -> TrainingOptions:
    given = {
        name: _plain(value)
        for name, value in keywords.items()
        if value is not None and value != [None, None] and not name.startswith(_THEIR_SETTINGS)
    }
    all_levels = {"enc_depth_bidirectional": given.get("enc_depth", 1)}
    for name, off in (_THEANO_ONLY | all_levels).items():
        if (value := given.pop(name, off)) != off:
            raise NematusError(f"{name}={value!r} is a Theano-only feature, and is not supported")
    if given.pop("reload_", False):
        given.setdefault("reload", LATEST_CHECKPOINT)
    if given.pop("overwrite", False):
        given.setdefault("keep_checkpoints", 1)
    if not given.get("use_dropout"):
        given = {name: value for name, value in given.items() if name not in _DROPOUT_RATES}
    for name in ("clip_c", "validFreq", "saveFreq", "sampleFreq"):  # -1 turns these off
        if isinstance(given.get(name), int | float):
            given[name] = max(given[name], 0)
    if "source_vocab_sizes" not in given:
        given["source_vocab_sizes"] = _source_sizes(given.pop("n_words_src", None), given)

    names = _RENAMED | {
        key: declared.name
        for declared in options_of(TrainingOptions)
        for key in (declared.name, *declared.old)
    }
    if unknown := sorted(given.keys() - names.keys()):
        raise NematusError(f"train() has no argument {', '.join(unknown)}")
    given = {names[key]: value for key, value in given.items()}
    options = TrainingOptions.from_given(_DEFAULTS | given)
    options.refuse_other_architecture(given)
    return options


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _source_sizes(size: int | None, given: Mapping[str, Any]) -> list[int]:
    """One size holds for every factor; by default, that of the first dictionary."""
    factors = given.get("factors", 1)
    if size is None and factors != 1 and given.get("dictionaries"):
        size = Vocabulary.load(given["dictionaries"][0]).size
    return [] if size is None else [size] * factors
