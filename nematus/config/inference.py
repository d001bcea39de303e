"""The options of translate.py, score.py and rescore.py."""

from dataclasses import dataclass
from typing import Any

from nematus.config.encoding import EncodingOptions
from nematus.config.option import NOT_NEGATIVE, POSITIVE, Check, Options, at_least, one_of, option
from nematus.limits import WIDEST_BEAM
from nematus.text.files import STANDARD_STREAM

BEAM_SEARCH, SAMPLING = "beam_search", "sampling"
SHORTLIST = ".shortlist.npz"
BEAM_WIDTH = Check(f"above 0 and at most {WIDEST_BEAM:,}", lambda size: 0 < size <= WIDEST_BEAM)


def normalization_option(*short_flags: str) -> Any:
    return option(
        0.0,
        "divide scores by length ** ALPHA; the bare flag means 1",
        flags=[*short_flags, "--normalization_alpha"],
        check=NOT_NEGATIVE,
        nargs="?",
        const=1.0,
        metavar="ALPHA",
    )


def length_limit_option() -> Any:
    return option(200, "translations stay below this many tokens", check=at_least(2))


def minibatch_option() -> Any:
    return option(80, "sentences in a batch", flags=["-b", "--minibatch_size"], check=POSITIVE)


def processes_option(default: int | None) -> Any:
    help = "batches that run side by side, sharing one copy of the models"
    return option(
        default,
        help if default else f"{help}; by default it follows the machine",
        flags=["-p", "--num_processes"],
        check=POSITIVE,
    )


@dataclass
class BatchOptions(Options):
    """batches and scores"""

    minibatch_size: int = minibatch_option()
    maxibatch_size: int = option(20, "batches to read and sort by length at once", check=POSITIVE)
    normalization_alpha: float = normalization_option("-n")


@dataclass
class SearchOptions(BatchOptions):
    """search"""

    beam_size: int = option(
        5,
        f"width of the beam, or samples drawn for each sentence; at most {WIDEST_BEAM:,}",
        flags=["-k", "--beam_size"],
        check=BEAM_WIDTH,
    )
    translation_maxlen: int = length_limit_option()
    max_ratio: float = option(
        0.0,
        "if not 0, a translation also has at most this many tokens for each of its source, "
        "closing symbols included",
        flags=["-mr", "--max-ratio"],
        check=NOT_NEGATIVE,
    )
    suppress_unk: bool = option(False, "never write the unknown word", flags=["--suppress-unk"])
    translation_strategy: str = option(
        BEAM_SEARCH,
        f"{BEAM_SEARCH}, or {SAMPLING}, which draws -k translations at random and ranks them",
        check=one_of(BEAM_SEARCH, SAMPLING),
        metavar="NAME",
    )
    sampling_temperature: float = option(
        1.0,
        "in sampling, divide the logits by this; below 1 it favours likely words",
        check=POSITIVE,
        nargs="?",
        const=1.0,
    )
    seed: int | None = option(
        None, "makes sampling repeatable, whatever the batching", check=NOT_NEGATIVE
    )

    @property
    def is_sampling(self) -> bool:
        return self.translation_strategy == SAMPLING

    def length_limit(self, source_tokens: int) -> int:
        """What the translation of such a sentence stays below."""
        by_ratio = self.max_ratio * (source_tokens + 1) + 1 if self.max_ratio else float("inf")
        return max(2, int(min(self.translation_maxlen, by_ratio)))


@dataclass
class LoadingOptions(Options):
    """models"""

    models: list[str] = option(
        [],
        "a saved model's prefix or folder; several translate as an ensemble, and score one by one",
        flags=["-m", "--models"],
        required=True,
    )
    num_processes: int | None = processes_option(None)
    precision: str = option(
        "float32",
        "of the matrix products: float32; bfloat16; or int8 in the output layer, with bfloat16 "
        "elsewhere if that is fast. The last two change results a little",
        check=one_of("float32", "bfloat16", "int8"),
        metavar="TYPE",
    )
    verbose: bool = option(
        False, "log more; score.py also prints each target", flags=["-v", "--verbose"]
    )


@dataclass
class DecodingOptions(LoadingOptions):
    """shortlist"""

    shortlist: str | None = option(
        None,
        "search only among the words that the shortlist command found likely for the source; "
        f"the bare flag takes the first model's PREFIX{SHORTLIST}",
        nargs="?",
        const="",
    )


@dataclass
class FileOptions(EncodingOptions, LoadingOptions):
    """input and output"""

    output: str = option(STANDARD_STREAM, "where results go", flags=["-o", "--output"])
    raw: bool = option(False, "plain text in and out, through the pipeline saved with the model")


@dataclass
class TranslateOptions(SearchOptions, FileOptions, DecodingOptions):
    """translation"""

    input: str = option(STANDARD_STREAM, "the source text", flags=["-i", "--input"])
    character_level: bool = option(
        False, "read each character of a line as a token", flags=["-c", "--character_level"]
    )
    keep_unk: bool = option(False, "with --raw, allow the unknown word, to count it")
    n_best: bool = option(
        False, "print the whole beam as ID ||| tokens ||| log-probability", old=["n-best"]
    )
    n_best_costs: bool = option(
        False, "as --n_best, but with positive costs, like those that rescore.py adds"
    )
    word_probabilities: bool = option(
        False,
        "print the probability of each token and of the closing symbol: on a second line, or as "
        "one more field of an n-best line",
        flags=["-wp", "--print-word-probabilities"],
    )
    output_alignment: str = option(
        "",
        "write the attention weights of each printed translation to this file",
        flags=["-a", "--output_alignment"],
    )
    json_alignment: bool = option(False, "write --output_alignment as JSON lists of links")


@dataclass
class ScoreOptions(BatchOptions, FileOptions):
    """sentence pairs"""

    source: str = option("", "the source text", flags=["-s", "--source"], required=True)
    target: str = option("", "its translations", flags=["-t", "--target"], required=True)


@dataclass
class RescoreOptions(BatchOptions, FileOptions):
    """n-best list"""

    source: str = option("", "the source text", flags=["-s", "--source"], required=True)
    input: str = option(
        STANDARD_STREAM,
        "the n-best list, with lines of ID ||| translation ||| scores",
        flags=["-i", "--input"],
    )
