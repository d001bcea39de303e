"""What the configs of earlier eras mean, in today's terms."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nematus.config.model import ModelOptions
from nematus.errors import NematusError

# Key: the feature, and the values that do not ask for it.
_THEANO_ONLY: dict[str, tuple[str, tuple[Any, ...]]] = {
    "encoder": ("LSTM cells or other encoders than gru", ("gru",)),
    "decoder": ("LSTM cells or other decoders than gru_cond", ("gru_cond",)),
    "deep_fusion_lm": ("deep fusion", (False, "")),
    "weight_normalisation": ("weight normalisation", (False,)),
    "multilingual": ("multilingual training", (False,)),
}
_DROPOUT_KINDS = ("embedding", "hidden", "source", "target")
# Keys that went away without a place among an option's old names.
_RENAMED = {"deep_include_ctx": "dec_deep_context"}


def has_theano_layout(saved: Mapping[str, Any]) -> bool:
    """The original goes by the spelling of this one key."""
    return "embedding_size" not in saved or saved.get("theano_compat") is True


def model_options(saved: Mapping[str, Any]) -> ModelOptions:
    if "embedding_size" not in saved and "dim_word" not in saved:
        raise NematusError("not a model's config")
    if _model_version(saved) > 0.2:
        raise NematusError(f"model_version {saved['model_version']} is too new; please upgrade")
    saved = {new: saved[old] for old, new in _RENAMED.items() if old in saved} | dict(saved)
    values = ModelOptions.known_values(saved)
    values["theano_compat"] = has_theano_layout(saved)
    sizes = values.get("source_vocab_sizes", saved.get("source_vocab_size"))
    if isinstance(sizes, int) and isinstance(values.get("dictionaries"), list):
        values["source_vocab_sizes"] = [sizes] * (len(values["dictionaries"]) - 1)
    options = ModelOptions(**values)
    _refuse_theano_features(saved, options)
    if saved.get("rnn_use_dropout", saved.get("use_dropout")):
        return options
    no_dropout: dict[str, Any] = {f"rnn_dropout_{kind}": 0.0 for kind in _DROPOUT_KINDS}
    return replace(options, **no_dropout)


def scales_at_test_time(saved: Mapping[str, Any]) -> bool:
    """Before version 0.1, Theano made up for dropout when translating, not when training."""
    return has_theano_layout(saved) and _model_version(saved) < 0.1


def _model_version(saved: Mapping[str, Any]) -> float:
    version = saved.get("model_version") or 0
    if not isinstance(version, int | float):
        raise NematusError(f"model_version cannot be {version!r}")
    return version


def _refuse_theano_features(saved: Mapping[str, Any], options: ModelOptions) -> None:
    features = _THEANO_ONLY | {
        "enc_depth_bidirectional": ("one-way encoder levels", (options.rnn_enc_depth,))
    }
    if options.rnn_dec_depth > 1:
        features["decoder_deep"] = ("LSTM cells or attention in higher decoder levels", ("gru",))
    for key, (feature, harmless) in features.items():
        if saved.get(key) not in (None, *harmless):
            raise NematusError(f"only the Theano version has {feature} ({key} is {saved[key]!r})")


def theano_config(options: ModelOptions) -> dict[str, Any]:
    """What the Theano version needs to translate with a model."""
    return {
        "dictionaries": [os.path.abspath(path) for path in options.dictionaries],
        "factors": options.factors,
        "dim_per_factor": options.dim_per_factor,
        "dim_word": options.embedding_size,
        "dim": options.state_size,
        "n_words_src": max(options.source_vocab_sizes),
        "n_words": options.target_vocab_size,
        "encoder": "gru",
        "decoder": "gru_cond",
        "enc_depth": options.rnn_enc_depth,
        "dec_depth": options.rnn_dec_depth,
        "enc_recurrence_transition_depth": options.rnn_enc_transition_depth,
        "dec_base_recurrence_transition_depth": options.rnn_dec_base_transition_depth,
        "dec_high_recurrence_transition_depth": options.rnn_dec_high_transition_depth,
        "dec_deep_context": options.rnn_dec_deep_context,
        "layer_normalisation": options.rnn_layer_normalization,
        "tie_decoder_embeddings": options.tie_decoder_embeddings,
        "tie_encoder_decoder_embeddings": options.tie_encoder_decoder_embeddings,
        "use_dropout": False,
        "model_version": 0.1,
        "datasets": ["", ""],  # the original opens no model without them
    }
