"""The options that define a model: all that translation needs from a saved config."""

from dataclasses import dataclass

from nematus.config.option import (
    FRACTION,
    NOT_NEGATIVE,
    POSITIVE,
    Check,
    Options,
    at_least,
    one_of,
    option,
)
from nematus.errors import NematusError
from nematus.text.pipeline import Pipeline

WHOLE_DICTIONARY = -1
_VOCABULARY_SIZE = Check("at least 3, or -1 for all", lambda size: size >= 3 or size == -1)


@dataclass
class ModelOptions(Options):
    """model"""

    dictionaries: list[str] = option([], "one dictionary per source factor, then the target's")
    model_type: str = option(
        "rnn", "rnn or transformer", check=one_of("rnn", "transformer"), metavar="NAME"
    )
    factors: int = option(1, "factors in each source token", check=POSITIVE)
    bag_factors: list[int] = option(
        [], "factors, counted from 0, that hold members joined by +", check=NOT_NEGATIVE
    )
    embedding_size: int = option(
        512, "width of a source token's embedding", old=["dim_word"], check=POSITIVE
    )
    dim_per_factor: list[int] = option(
        [], "width of each factor; they add up to --embedding_size", check=POSITIVE
    )
    target_embedding_size: int | None = option(
        None, "width of a target word's embedding (default: --embedding_size)", check=POSITIVE
    )
    state_size: int = option(1000, "width of the GRU states", old=["dim"], check=POSITIVE)
    source_vocab_sizes: list[int] = option(
        [],
        "ids to keep of each source dictionary (default: all)",
        old=["n_words_src"],
        check=_VOCABULARY_SIZE,
    )
    target_vocab_size: int = option(
        WHOLE_DICTIONARY,
        "ids to keep of the target dictionary (default: all)",
        old=["n_words"],
        check=_VOCABULARY_SIZE,
    )
    tie_decoder_embeddings: bool = option(False, "use the target embeddings as the output matrix")
    tie_encoder_decoder_embeddings: bool = option(
        False, "use the first source factor's embeddings for the target too"
    )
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
    rnn_dropout_output: float = option(0.0, "dropout on the output layer alone", check=FRACTION)
    theano_compat: bool = option(
        False, "place the GRUs' biases as the Theano version did, so that the model converts to it"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        factors = self.factors
        if len(self.dictionaries) != factors + 1:
            raise NematusError(
                f"--dictionaries needs {factors + 1} files, one for each of {factors} source "
                f"factors and one for the target, but has {len(self.dictionaries)}"
            )
        if factors == 1 and not self.dim_per_factor:
            self.dim_per_factor = [self.embedding_size]
        if len(self.dim_per_factor) != factors:
            raise NematusError(
                f"--dim_per_factor needs one width for each of {factors} factors, "
                f"but has {len(self.dim_per_factor)}"
            )
        if sum(self.dim_per_factor) != self.embedding_size:
            raise NematusError(
                f"--dim_per_factor adds up to {sum(self.dim_per_factor)}, "
                f"but --embedding_size is {self.embedding_size}"
            )
        unsized = factors - len(self.source_vocab_sizes)
        if unsized < 0:
            raise NematusError(f"--source_vocab_sizes has more sizes than the {factors} factors")
        self.source_vocab_sizes = self.source_vocab_sizes + [WHOLE_DICTIONARY] * unsized
        if any(index >= factors for index in self.bag_factors):
            raise NematusError(f"--bag_factors counts from 0, and there are {factors} factors")
        if self.tie_encoder_decoder_embeddings and self.target_width != self.dim_per_factor[0]:
            raise NematusError(
                "--tie_encoder_decoder_embeddings needs a --target_embedding_size equal to the "
                f"first factor's width, {self.dim_per_factor[0]}"
            )

    def check_pipeline(self, pipeline: Pipeline, path: str) -> None:
        if (pipeline.factors, {*pipeline.bag_factors}) != (self.factors, {*self.bag_factors}):
            raise NematusError(
                f"{path} makes {pipeline.factors} factors with bags {[*pipeline.bag_factors]}, "
                f"but --factors is {self.factors} and --bag_factors {self.bag_factors}"
            )

    @property
    def target_width(self) -> int:
        tied = self.tie_encoder_decoder_embeddings
        return self.target_embedding_size or (
            self.dim_per_factor[0] if tied else self.embedding_size
        )
