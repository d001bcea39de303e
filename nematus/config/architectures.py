"""The options that belong to one architecture."""

from dataclasses import dataclass

from nematus.config.option import FRACTION, POSITIVE, Options, at_least, one_of, option


@dataclass
class RnnOptions(Options):
    """RNN"""

    rnn_enc_depth: int = option(1, "stacked encoder levels", old=["enc_depth"], check=POSITIVE)
    rnn_enc_transition_depth: int = option(
        1,
        "GRU transitions in each encoder level",
        old=["enc_recurrence_transition_depth"],
        check=POSITIVE,
    )
    rnn_dec_depth: int = option(1, "stacked decoder levels", old=["dec_depth"], check=POSITIVE)
    rnn_dec_base_transition_depth: int = option(
        2,
        "GRU transitions in the decoder's first level",
        old=["dec_base_recurrence_transition_depth"],
        check=at_least(2),
    )
    rnn_dec_high_transition_depth: int = option(
        1,
        "GRU transitions in each higher decoder level",
        old=["dec_high_recurrence_transition_depth"],
        check=POSITIVE,
    )
    rnn_dec_deep_context: bool = option(
        False, "give the attended context to higher decoder levels", old=["dec_deep_context"]
    )
    rnn_layer_normalization: bool = option(
        False,
        "use layer normalisation",
        flags=["--rnn_layer_normalisation"],
        old=["use_layer_norm", "layer_normalisation", "rnn_layer_normalization"],
    )
    rnn_dropout_embedding: float = option(
        0.0, "dropout on embeddings", old=["dropout_embedding"], check=FRACTION
    )
    rnn_dropout_hidden: float = option(
        0.0, "dropout on hidden states", old=["dropout_hidden"], check=FRACTION
    )
    rnn_dropout_source: float = option(
        0.0, "dropout of whole source words", old=["dropout_source"], check=FRACTION
    )
    rnn_dropout_target: float = option(
        0.0, "dropout of whole target words", old=["dropout_target"], check=FRACTION
    )
    rnn_dropout_inputs: float = option(
        0.0,
        "dropout on embeddings and the encoder's output, with a new mask for each word",
        check=FRACTION,
    )
    rnn_dropout_output: float = option(0.0, "dropout on the output layer alone", check=FRACTION)
    theano_compat: bool = option(
        False, "place the GRUs' biases as the Theano version did, so that the model converts to it"
    )
    rnn_lexical_model: bool = option(
        False, "predict from the attended source embeddings too", old=["lexical_model"]
    )
    output_hidden_activation: str = option(
        "tanh",
        "of the layer before the softmax: tanh, relu, prelu or linear",
        check=one_of("tanh", "relu", "prelu", "linear"),
        metavar="NAME",
    )
    softmax_mixture_size: int = option(1, "softmaxes to mix in the output layer", check=POSITIVE)


@dataclass
class TransformerOptions(Options):
    """Transformer"""

    transformer_enc_depth: int = option(6, "encoder layers", check=POSITIVE)
    transformer_dec_depth: int = option(6, "decoder layers", check=POSITIVE)
    transformer_ffn_hidden_size: int = option(
        2048, "inner width of the feed-forward sublayers", check=POSITIVE
    )
    transformer_num_heads: int = option(8, "heads in each attention sublayer", check=POSITIVE)
    transformer_dropout_embeddings: float = option(
        0.1, "dropout on embeddings, positions included", check=FRACTION
    )
    transformer_dropout_residual: float = option(
        0.1, "dropout on each sublayer's output", check=FRACTION
    )
    transformer_dropout_relu: float = option(
        0.1, "dropout on the input of the ReLU layers", check=FRACTION
    )
    transformer_dropout_attn: float = option(0.1, "dropout on attention's weights", check=FRACTION)
    transformer_drophead: float = option(
        0.0, "dropout of whole attention heads, for a sentence at a time", check=FRACTION
    )
