"""The options of minimum risk training, and the language in which its metric is named."""

import math
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from nematus.config.inference import BEAM_SEARCH, BEAM_WIDTH, SAMPLING, WIDEST_BEAM
from nematus.config.option import NOT_NEGATIVE, POSITIVE, Options, one_of, option
from nematus.errors import NematusError

RANDOMLY = "randomly_sample"

# Each metric's arguments and their defaults. One whose default is empty must be given.
_METRICS: dict[str, dict[str, Any]] = {
    "SENTENCEBLEU": {"n": 4},
    "CHRF": {"n": 6, "beta": 1.0},
    "METEOR": {"meteor_language": "", "meteor_path": ""},
    "BEER": {"beer_language": "", "beer_path": ""},
}
_LARGEST_ARGUMENT = 100
_INTERPOLATE = "INTERPOLATE"


class MetricChoice(NamedTuple):
    weight: float
    name: str
    arguments: dict[str, Any]

    def command(self) -> list[str]:
        """What starts the metric's program; empty for a metric that is built in."""
        if self.name not in ("METEOR", "BEER"):
            return []
        language, place = self.arguments.values()
        folder = Path(place).expanduser().absolute()
        if self.name == "BEER":
            if not (beer := shutil.which(folder / "beer")):
                raise NematusError(f"cannot run BEER: there is no executable {folder / 'beer'}")
            return [str(beer), "-l", language, "--workingMode", "interactive"]
        if len(jars := list(folder.glob("meteor-*.jar"))) != 1:
            raise NematusError(f"METEOR needs one meteor-*.jar in {folder}, which has {len(jars)}")
        if not (java := shutil.which("java")):
            raise NematusError("cannot run METEOR: there is no java on the PATH")
        return [java, "-Xmx2G", "-jar", str(jars[0]), "-", "-", "-l", language, "-stdio"]


def _parse_metric(text: str, weight: float) -> MetricChoice:
    name, _, given = text.strip().partition(" ")
    if name not in _METRICS:
        raise ValueError(f"{name!r} is not one of {', '.join(_METRICS)}")
    arguments = dict(_METRICS[name])
    for setting in filter(str.strip, given.split(",")):
        key, _, value = map(str.strip, setting.partition("="))
        if key not in arguments:
            raise ValueError(f"{name} takes {' and '.join(arguments)}, not {key!r}")
        arguments[key] = type(arguments[key])(value)
    for key, found in arguments.items():
        if found == "":
            raise ValueError(f"{name} needs {key}=...")
        if not (isinstance(found, str) or 0 < found <= _LARGEST_ARGUMENT):
            raise ValueError(f"{key} must be above 0 and at most {_LARGEST_ARGUMENT}")
    return MetricChoice(weight, name, arguments)


def parse_metrics(text: str) -> list[MetricChoice]:
    """Read `NAME key=value,...`, or `INTERPOLATE w=0.5,0.5; NAME ...; NAME ...`."""
    try:
        if not text.lstrip().startswith(_INTERPOLATE):
            return [_parse_metric(text, 1.0)]
        head, *metrics = text.split(";")
        listed = head.strip().removeprefix(_INTERPOLATE).strip().removeprefix("w=")
        weights = list(map(float, listed.split(",")))
        if len(weights) != len(metrics) or not math.isclose(sum(weights), 1):
            raise ValueError("give one weight for each metric, and let them add up to 1")
        return list(map(_parse_metric, metrics, weights, strict=True))
    except ValueError as error:
        raise NematusError(f"cannot read --mrt_loss {text!r}: {error}") from None


@dataclass
class RiskOptions(Options):
    """minimum risk training (--loss_function MRT)"""

    samplesN: int = option(
        100,
        f"candidate translations to generate for each sentence; at most {WIDEST_BEAM:,}",
        old=["mrt_samples"],
        check=BEAM_WIDTH,
    )
    sample_way: str = option(
        BEAM_SEARCH,
        f"where candidates come from: {BEAM_SEARCH}, or {RANDOMLY}, which drops repeats",
        check=one_of(BEAM_SEARCH, RANDOMLY),
        metavar="NAME",
    )
    mrt_loss: str = option(
        "SENTENCEBLEU n=4",
        "a candidate's risk is 1 less this metric: 'SENTENCEBLEU n=N', 'CHRF n=N,beta=B', "
        "'METEOR meteor_language=L,meteor_path=FOLDER', 'BEER beer_language=L,beer_path=FOLDER' "
        "or 'INTERPOLATE w=W,W; METRIC; METRIC'",
        metavar="METRIC",
    )
    mrt_alpha: float = option(
        0.005, "candidates count by their probability to this power", check=NOT_NEGATIVE
    )
    mrt_reference: bool = option(False, "make the reference one of the candidates")
    mrt_ml_mix: float = option(
        0.0, "add this times the reference's cross-entropy per word to the risk", check=NOT_NEGATIVE
    )
    max_len_a: float = option(
        1.5,
        "candidates stay below max_len_a * x + max_len_b tokens, where x is the length of the "
        "batch's longest source with its closing symbol, and below --translation_maxlen",
        check=NOT_NEGATIVE,
    )
    max_len_b: int = option(5, "tokens that candidates may have beyond --max_len_a's")
    max_sentences_of_sampling: int = option(
        0,
        "generate candidates for at most this many sentences at once; 0 leaves it to the search",
        check=NOT_NEGATIVE,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_metrics(self.mrt_loss)


@dataclass
class SamplingOptions(Options):
    """translating while training"""

    translation_strategy: str = option(
        BEAM_SEARCH,
        f"how validation translates: {BEAM_SEARCH}, or {SAMPLING}, which takes the best of "
        "--beam_size random translations",
        check=one_of(BEAM_SEARCH, SAMPLING),
        metavar="NAME",
    )
    sampling_temperature: float = option(
        1.0,
        "divide the logits by this wherever training draws translations at random; below 1 it "
        "favours likely words",
        check=POSITIVE,
    )
