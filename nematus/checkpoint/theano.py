"""Where a Theano model's numbers differ from ours, beyond their names."""

import re
from collections.abc import Mapping

import numpy as np

from nematus.checkpoint.names import theano_name
from nematus.config.model import ModelOptions
from nematus.errors import NematusError

NO_EFFECT = "decoder_c_tt"  # added to every attention score, so the softmax cancels it
_READS_SOURCE = re.compile(r"encoder_(r_)?Wx?")
_READS_TARGET = re.compile(r"decoder_Wx?|ff_logit_prev_W")
_UNKNOWN_ID = 1  # whatever the dictionary says


def dropout_scale(name: str, options: ModelOptions) -> float:
    """The factor that moves test-time dropout from a matrix's input into the matrix."""
    kept = 1 - options.rnn_dropout_hidden
    # A tied table is the output matrix too. What reads it as embeddings must undo its factor.
    target_table = kept if options.tie_decoder_embeddings else 1
    source_table = target_table if options.tie_encoder_decoder_embeddings else 1
    embedding = 1 - options.rnn_dropout_embedding
    stored = theano_name(name) or ""
    if stored.startswith("Wemb"):
        return target_table if stored == "Wemb_dec" else source_table
    if _READS_SOURCE.fullmatch(stored):
        return (1 - options.rnn_dropout_source) * embedding / source_table
    if _READS_TARGET.fullmatch(stored):
        return (1 - options.rnn_dropout_target) * embedding / target_table
    return kept


def check_expressible(options: ModelOptions) -> None:
    obstacles = {
        "a Transformer": options.model_type != "rnn",
        "--bag_factors": options.bag_factors,
        "--rnn_lexical_model": options.rnn_lexical_model,
        "--softmax_mixture_size": options.softmax_mixture_size > 1,
        "--output_hidden_activation other than tanh": options.output_hidden_activation != "tanh",
        "RMS normalisation": (
            options.rnn_layer_normalization and options.layer_normalization_type != "layernorm"
        ),
        "target embeddings of another width": options.target_width != options.embedding_size,
        "--rnn_dec_depth above 1 without --theano_compat": (
            options.rnn_dec_depth > 1 and not options.theano_compat
        ),
    }
    if found := [feature for feature, present in obstacles.items() if present]:
        raise NematusError(f"the Theano version cannot express {', '.join(found)}")


def theano_arrays(
    weights: Mapping[str, np.ndarray], options: ModelOptions, unknown_ids: list[int]
) -> dict[str, np.ndarray]:
    """The arrays with which Theano computes the same. `unknown_ids` has one for each factor."""
    weights = dict(weights)
    for name, values in list(weights.items()):
        # Our deeper transitions may have no biases; Theano's always do.
        if match := re.fullmatch(r"(.*/)state_to_(gates|proposal)", name):
            weights.setdefault(f"{match[1]}{match[2]}_bias", np.zeros_like(values[0]))
    arrays = {str(theano_name(name)): values for name, values in weights.items()}
    # Theano has one vocabulary size for all factors. Ids past a factor's own size are unknown.
    size = max(options.source_vocab_sizes)
    for factor, unknown_id in enumerate(unknown_ids):
        table = arrays[name := f"Wemb{factor or ''}"]
        rows = np.arange(size)
        rows[len(table) :] = unknown_id
        if not options.tie_encoder_decoder_embeddings:
            rows[_UNKNOWN_ID] = unknown_id
        arrays[name] = table[rows]
    return arrays | {NO_EFFECT: np.zeros(1, np.float32)}
