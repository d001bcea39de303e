"""A Transformer as a model folder for CTranslate2."""

import logging
import os
import tempfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from nematus import limits
from nematus.config.model import ModelOptions
from nematus.errors import NematusError
from nematus.inference.saved_model import SavedModel, named_weights
from nematus.runtime import start_tensorflow
from nematus.text.files import read_json
from nematus.text.vocabulary import EOS_ID, RESERVED, Vocabulary

logger = logging.getLogger(__name__)

Weights = Mapping[str, np.ndarray]

_END, _START, _UNKNOWN = RESERVED
_EPSILON = 1e-5


def export(name: str, folder: str, quantization: str | None = None) -> None:
    model = SavedModel.open(name)
    _check(model, folder)
    start_tensorflow()
    spec = _spec(model)
    spec.validate()
    spec.optimize(quantization)
    final = Path(folder).resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=final.parent) as stage:
        (staged := Path(stage, "model")).mkdir()
        spec.save(str(staged))
        staged.replace(final)
    logger.info("Saved %s", folder)


def _check(model: SavedModel, folder: str) -> None:
    obstacles = {
        "an RNN": model.options.model_type != "transformer",
        "--bag_factors": model.options.bag_factors,
        "a target dictionary without <GO> and <UNK>": model.codec.target.unknown_id != 2,
    }
    for feature, present in obstacles.items():
        if present:
            raise NematusError(f"cannot export {model.prefix}: CTranslate2 cannot run {feature}")
    if os.path.exists(folder) and (os.path.isfile(folder) or os.listdir(folder)):
        raise NematusError(f"{folder} exists; give a new or empty folder")
    if not find_spec("ctranslate2"):
        raise NematusError("exporting needs CTranslate2: pip install ctranslate2")


def _spec(model: SavedModel) -> Any:
    from ctranslate2.specs import TransformerSpec

    options, loaded = model.options, model.load()
    weights = _within(named_weights(loaded), "transformer_model")
    spec = TransformerSpec.from_config(
        (options.transformer_enc_depth, options.transformer_dec_depth),
        options.transformer_num_heads,
        num_source_embeddings=options.factors,
        rms_norm=options.layer_normalization_type == "rmsnorm",
    )
    config = spec.config
    config.eos_token, config.unk_token, config.add_source_eos = _END, _UNKNOWN, True
    config.bos_token = config.decoder_start_token = _START
    config.layer_norm_epsilon = _EPSILON

    for factor, vocabulary in enumerate(model.codec.sources):
        ids = _source_ids(vocabulary, options.dictionaries[factor])
        table = weights["encoder_embedding_layer/embedding_table" + f"_{factor}" * bool(factor)]
        spec.register_source_vocabulary(list(ids))
        spec.encoder.embeddings[factor].weight = table[list(ids.values())]
    words = model.codec.target.decode(range(len(RESERVED), model.codec.target.size))
    spec.register_target_vocabulary([*RESERVED, *words])
    spec.decoder.embeddings.weight, spec.decoder.projection.weight = _target_tables(
        weights, options
    )

    times = np.arange(limits.SENTENCE_TOKENS + 1)
    positions = loaded.position_signal(times).numpy()
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.scale_embeddings = options.state_size**0.5
        stack.position_encodings.encodings = positions
        for number, layer in enumerate(stack.layer, 1):
            _set_layer(layer, _within(weights, f"{side}/layer_{number}"))
        final = f"{side}/layer_{len(stack.layer)}/final_transform"
        _set_norm(stack.layer_norm, _within(weights, final))
    return spec


def _source_ids(vocabulary: Vocabulary, path: str) -> dict[str, int]:
    """CTranslate2 gives each token its own row, also where a dictionary repeats an id."""
    tokens = list(read_json(path, "dictionary", limits.DICTIONARY_BYTES))
    unknown = vocabulary.unknown_id
    ids = zip(tokens, vocabulary.encode(tokens), strict=True)
    known = {token: index for token, index in ids if index != unknown}
    return {_END: EOS_ID, _START: unknown, _UNKNOWN: unknown} | known


def _target_tables(weights: Weights, options: ModelOptions) -> tuple[np.ndarray, np.ndarray]:
    side = "encoder" if options.tie_encoder_decoder_embeddings else "decoder"
    table = weights[f"{side}_embedding_layer/embedding_table"]
    return table, weights.get("softmax_projection_layer/embedding_table", table)


def _within(weights: Weights, scope: str) -> Weights:
    prefix = f"{scope}/"
    return {k.removeprefix(prefix): v for k, v in weights.items() if k.startswith(prefix)}


def _set_layer(layer: Any, weights: Weights) -> None:
    _set_attention(layer.self_attention, weights, "self", ["queries keys values", "context"])
    if hasattr(layer, "attention"):
        _set_attention(layer.attention, weights, "cross", ["queries", "keys values", "context"])
    _set_norm(layer.ffn.layer_norm, _within(weights, "pre_ffn_sublayer"))
    for number, linear in enumerate([layer.ffn.linear_0, layer.ffn.linear_1], 1):
        linear.weight = weights[f"ff_layer_{number}/dense_layer_weights"].T
        linear.bias = weights[f"ff_layer_{number}/dense_layer_biases"]


def _set_attention(attention: Any, weights: Weights, kind: str, fused: list[str]) -> None:
    _set_norm(attention.layer_norm, _within(weights, f"pre_{kind}_attn_sublayer"))
    own = _within(weights, f"{kind}_attn_sublayer")
    for linear, parts in zip(attention.linear, fused, strict=True):
        matrices = [own[f"{part}_projection/dense_layer_weights"] for part in parts.split()]
        linear.weight = np.hstack(matrices).T


def _set_norm(norm: Any, weights: Weights) -> None:
    if "rms_norm/scale" in weights:
        norm.gamma = weights["rms_norm/scale"]
    else:
        norm.gamma, norm.beta = weights["layer_norm/scale"], weights["layer_norm/offset"]
