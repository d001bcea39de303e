"""The features that the benchmark covers, each as one script's arguments."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

SMALL, LARGE = SIZES = ("small", "large")
UPDATES = 40
TRAIN, SERVER, API = "train", "server", "api"

_TRANSLATE = "-m {model} -i {source} -o {scratch}/out -k {beam} -n"
_SCORE = "-m {model} -s {source} -o {scratch}/out"


@dataclass(frozen=True)
class Feature:
    script: str
    arguments: str = ""
    # By model type: training options that replace the model's own.
    changes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    in_original: tuple[str, ...] = ("rnn", "transformer")


def _ours(arguments: str) -> Feature:
    return Feature("translate", arguments, in_original=())


_DEEP = {
    "rnn": {"rnn_enc_depth": 2, "rnn_enc_transition_depth": 2, "rnn_dec_depth": 2},
    "transformer": {"transformer_enc_depth": 8, "transformer_dec_depth": 8},
}
# The original insists on a limit in tokens that holds all candidates of the longest sentence.
_FEW_SENTENCES = {
    "batch_size": 8,
    "token_batch_size": 0,
    "maxlen": 50,
    "max_tokens_per_device": 4000,
}

FEATURES = {
    "train": Feature(TRAIN),
    "deep": Feature(TRAIN, changes=_DEEP),
    "validation": Feature(TRAIN, "--valid_datasets {source} {target} --valid_freq {half}"),
    "saving": Feature(TRAIN, "--save_freq {quarter}"),
    "risk": Feature(
        TRAIN,
        # With candidates from a beam, which is its default, the original crashes.
        "--reload {model} --no_reload_training_progress --loss_function MRT --samplesN 8 "
        "--sample_way randomly_sample",
        {"rnn": _FEW_SENTENCES, "transformer": _FEW_SENTENCES},
        in_original=("transformer",),
    ),
    "translate": Feature("translate", _TRANSLATE),
    "n_best": Feature("translate", f"{_TRANSLATE} --n_best"),
    "ensemble": Feature("translate", _TRANSLATE.replace("{model}", "{model} {model}")),
    "sampling": Feature("translate", f"{_TRANSLATE} --translation_strategy sampling"),
    "raw": _ours(_TRANSLATE.replace("{source}", "{raw} --raw")),
    "bfloat16": _ours(f"{_TRANSLATE} --precision bfloat16"),
    "int8": _ours(f"{_TRANSLATE} --precision int8"),
    "shortlist": _ours(f"{_TRANSLATE} --shortlist {{shortlist}}"),
    "score": Feature("score", f"{_SCORE} -t {{target}}"),
    "rescore": Feature("rescore", f"{_SCORE} -i {{n_best}}"),
    "api": Feature(API, "{model} {source} {beam}", in_original=()),
    "server": Feature(SERVER, "-m {model}"),
}
