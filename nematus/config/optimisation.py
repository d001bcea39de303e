"""The options of train.py that shape an update."""

from dataclasses import dataclass

from nematus.config.option import FRACTION, NOT_NEGATIVE, POSITIVE, Check, Options, one_of, option
from nematus.config.presets import PRESETS

SEEDS = 2**31


@dataclass
class UpdateOptions(Options):
    """optimisation"""

    preset: str | None = option(
        None,
        f"take defaults from {' or '.join(PRESETS)}",
        check=one_of(*PRESETS),
        metavar="NAME",
    )
    optimizer: str = option(
        "adam",
        "adam, or adadelta, which has no learning rate",
        check=one_of("adam", "adadelta"),
        metavar="NAME",
    )
    learning_rate: float = option(0.0001, "Adam's step size", old=["lrate"], check=NOT_NEGATIVE)
    adam_beta1: float = option(0.9, "decay of Adam's mean gradient", check=FRACTION)
    adam_beta2: float = option(0.999, "decay of Adam's mean squared gradient", check=FRACTION)
    adam_epsilon: float = option(1e-8, "added to Adam's denominator", check=POSITIVE)
    clip_c: float = option(1.0, "largest norm of the gradient; 0 for any", check=NOT_NEGATIVE)
    label_smoothing: float = option(0.0, "probability spread over all words", check=FRACTION)
    rnn_use_dropout: bool = option(
        False, "make 0.2 the default dropout on embeddings and hidden states", old=["use_dropout"]
    )
    max_epochs: int = option(5000, "stop after this many epochs", check=NOT_NEGATIVE)
    finish_after: int = option(
        10_000_000, "stop after this many updates; 0 for no limit", check=NOT_NEGATIVE
    )
    seed: int | None = option(
        None,
        "fixes the first weights, the shuffling and dropout (default: drawn, and logged)",
        check=Check(f"at least 0 and below {SEEDS}", lambda seed: 0 <= seed < SEEDS),
    )
    xla: str = option(
        "auto",
        "what XLA compiles: none; blocks (the loss and the optimiser); the whole step; or auto: "
        "step on a GPU, blocks on a CPU, none for a tiny vocabulary",
        check=one_of("auto", "none", "blocks", "step"),
        metavar="WHAT",
    )
