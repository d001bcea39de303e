"""The options that define a model: all that translation needs from a saved config."""

from dataclasses import dataclass

from nematus.config.architectures import RnnOptions, TransformerOptions
from nematus.config.option import (
    NOT_NEGATIVE,
    POSITIVE,
    Check,
    one_of,
    option,
)
from nematus.errors import NematusError
from nematus.text.pipeline import Pipeline

WHOLE_DICTIONARY = -1
_VOCABULARY_SIZE = Check("at least 3, or -1 for all", lambda size: size >= 3 or size == -1)


@dataclass
class ModelOptions(TransformerOptions, RnnOptions):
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
    state_size: int = option(
        1000, "width of the GRU states or the Transformer's layers", old=["dim"], check=POSITIVE
    )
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
    layer_normalization_type: str = option(
        "layernorm",
        "layernorm, or rmsnorm, which does not centre",
        flags=["--layer_normalisation_type"],
        old=["layer_normalization_type"],
        check=one_of("layernorm", "rmsnorm"),
        metavar="NAME",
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
        if self.model_type == "transformer":
            self._check_transformer()
        elif self.rnn_lexical_model and self.softmax_mixture_size > 1:
            raise NematusError("--rnn_lexical_model cannot go with --softmax_mixture_size")

    def _check_transformer(self) -> None:
        size, heads = self.state_size, self.transformer_num_heads
        if not self.embedding_size == self.target_width == size:
            raise NematusError(
                f"a Transformer needs source and target embeddings as wide as --state_size {size}, "
                f"but they are {self.embedding_size} and {self.target_width}"
            )
        if size % heads or size % 2 or size < 4:
            raise NematusError(
                f"--state_size {size} must be even, at least 4, and a multiple of "
                f"--transformer_num_heads {heads}"
            )
        if self.softmax_mixture_size > 1:
            raise NematusError("--softmax_mixture_size needs --model_type rnn")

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
